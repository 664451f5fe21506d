/** Compares the definitions of search indexes. Their contents follow from the keys, and dictionaries cannot be listed. */
import { type RemoteServer, toMap } from '../remote/remote-server.ts';
import type { Value } from '../remote/reply-parser.ts';

const RULE_PARTS = ['key_type', 'prefixes', 'filter'];
/** A field begins with its identifier, name and type, each after a label. The rest differs between versions. */
const FIELD_WORDS = 6;

async function describeIndex({ connection }: RemoteServer, name: string): Promise<string> {
  const info = toMap(await connection.call<Value[]>('FT.INFO', name));
  const rule = toMap(info.get('index_definition') as Value[]);
  const fields = (info.get('attributes') as Value[][]).map((field) => field.slice(0, FIELD_WORDS));
  const synonyms = [...toMap(await connection.call<Value[]>('FT.SYNDUMP', name))];
  const groups = synonyms.map(([word, ids]) => JSON.stringify([word, (ids as string[]).toSorted()])).sort();
  return JSON.stringify([RULE_PARTS.map((part) => rule.get(part)), fields, groups]);
}

/** Equal for equal definitions, by the name of the index. */
export async function describeIndexes(server: RemoteServer): Promise<Map<string, string>> {
  const names = (await server.hasCommand('FT._LIST')) ? await server.connection.call<string[]>('FT._LIST') : [];
  const descriptions = await Promise.all(names.map((name) => describeIndex(server, name)));
  return new Map(names.map((name, at) => [name, descriptions[at]]));
}
