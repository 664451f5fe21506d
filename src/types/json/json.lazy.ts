export { jsonArrayAppend, jsonArrayInsert, jsonArrayPop, jsonArrayTrim } from './commands/arrays.ts';
export { jsonGet, jsonGetMany } from './commands/getting.ts';
export {
  jsonArrayIndex,
  jsonArrayLength,
  jsonDebug,
  jsonObjectKeys,
  jsonObjectLength,
  jsonResp,
  jsonStringLength,
  jsonTypeOf,
} from './commands/inspecting.ts';
export { jsonClear, jsonDelete } from './commands/removing.ts';
export { jsonIncrement, jsonMultiply, jsonPower, jsonStringAppend, jsonToggle } from './commands/scalars.ts';
export { jsonMerge, jsonSet, jsonSetMany } from './commands/setting.ts';
export type { JsonNode, JsonType } from './node.ts';
export type { Path } from './path/path.ts';
export { compilePath } from './path/path-parser.ts';
export { toJson } from './printing.ts';
export { selectValues, toJsonArray } from './querying.ts';
export { digestJson, loadJson, saveJson } from './storage/stored-form.ts';
