import { Slice } from '../../bytes/slice.ts';
import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import { Arguments } from '../arguments.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import { explain } from '../query/explaining.ts';
import { Query } from '../query/query.ts';
import { Walk } from '../storage/terms.ts';
import { openIndex } from './access.ts';
import { SearchRequest } from './search-request.ts';

function explanationOf(call: Call, search: Search): string[] {
  const index = openIndex(call, search);
  const { options } = new SearchRequest(new Arguments(call.args, 3), search, index);
  const { root, fields } = new Query(index, call.args.text(2), options);
  return [...explain(root, fields, index, options), ''];
}

export function explainQuery(call: Call, search: Search): void {
  call.reply.text(explanationOf(call, search).join('\n'));
}

export function explainQueryInLines(call: Call, search: Search): void {
  const lines = explanationOf(call, search);
  call.reply.array(lines.length);
  for (const line of lines) call.reply.label(line);
}

export function listTags(call: Call, search: Search): void {
  const { args, reply } = call;
  const index = openIndex(call, search);
  const field = index.fieldNamed(args.text(2));
  if (field?.type !== 'TAG') throw new CommandError(field ? 'Not a tag field' : 'No such field');
  index.catchUp();
  const terms = index.contents.tags.get(field)?.terms;
  reply.set(terms?.size ?? 0);
  terms?.walk(new Slice(), (tag) => {
    reply.bulk(tag);
    return Walk.On;
  });
}

function contentOf(index: SearchIndex, key: Slice): ReplyValue {
  index.catchUp();
  return (index.openKey(key)?.loadAll('first').flat() as string[] | undefined) ?? null;
}

export function getDocument(call: Call, search: Search): void {
  call.reply.value(contentOf(openIndex(call, search), call.args.bytes(2)));
}

export function getDocuments(call: Call, search: Search): void {
  const index = openIndex(call, search);
  call.reply.value(call.args.range(2).map((key) => contentOf(index, key)));
}
