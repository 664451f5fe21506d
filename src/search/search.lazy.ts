export { aliasAdd, aliasDelete, aliasUpdate } from './commands/aliases.ts';
export { alterIndex, createIndex, dropIndex, dropIndexWithDocuments } from './commands/defining.ts';
export { describeIndex } from './commands/info.ts';
export { explainQuery, explainQueryInLines, getDocument, getDocuments, listTags } from './commands/inspecting.ts';
export { searchIndex } from './commands/search.ts';
export { rewriteIndexes } from './schema/rewriting.ts';
export { loadIndexes, saveIndexes, storedVersionOf } from './schema/stored-form.ts';
