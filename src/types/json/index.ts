import { EventClass } from '../../core/keyspace/event-class.ts';
import { hasLargeHandle } from '../../core/keyspace/type-definition.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { TypeModule } from '../type-module.ts';
import { JSON_MODULE, jsonCommands } from './commands/declarations.ts';
import { digestJson, loadJson, saveJson } from './json.lazy.ts';
import { framedBytesOf, JSON_TYPE_NAME, JsonValue } from './json-value.ts';

export const jsonType: TypeModule<JsonValue> = {
  name: JSON_TYPE_NAME,
  kind: JsonValue,
  prefetchBytes: 1152,
  module: JSON_MODULE,
  eventClass: EventClass.Module,
  digestNumber: 5,
  stored: {
    reads: JSON_TYPE_NAME,
    typeOf: () => RdbType.Module,
    isSavedInPieces: hasLargeHandle,
    save: saveJson,
    load: loadJson,
  },
  packedBytes: framedBytesOf,
  encodingName: () => 'raw',
  digest: digestJson,
  survivesRefusal: () => true,
  attach: ({ commands }) => commands.add(jsonCommands),
};
