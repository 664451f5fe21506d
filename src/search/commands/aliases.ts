import type { Call } from '../../core/command/call.ts';
import { CommandError, wrongArgumentCount } from '../../core/command/errors.ts';
import { engineOf } from '../indexing/engine.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';
import { checkAccess, isConditional, openIndex, recordAs } from './access.ts';

function checkCount({ args, command }: Call, count: number): void {
  if (args.count > count) throw wrongArgumentCount(command.shownName);
}

/** The index that has the command's alias, if the user may use it. */
function holderOf(call: Call, search: Search): SearchIndex | undefined {
  const holder = search.engine?.catalog.byAlias.get(call.args.text(1));
  if (holder) checkAccess(call, search, holder);
  return holder;
}

function targetOf(call: Call, search: Search): SearchIndex {
  checkCount(call, 3);
  const index = openIndex(call, search, call.args.text(2));
  if (index.definition.name === call.args.text(2)) return index;
  throw new CommandError('Unknown index name (or name is an alias itself)');
}

function point(call: Call, search: Search, index: SearchIndex | undefined, recordedName: string): void {
  engineOf(search).catalog.setAlias(call.args.text(1), index);
  recordAs(recordedName, call, search);
}

export function aliasAdd(call: Call, search: Search): void {
  const index = targetOf(call, search);
  if (!holderOf(call, search)) point(call, search, index, '_FT._ALIASADDIFNX');
  else if (!isConditional(call)) throw new CommandError('Alias already exists');
  call.reply.ok();
}

export function aliasUpdate(call: Call, search: Search): void {
  holderOf(call, search);
  point(call, search, targetOf(call, search), '_FT.ALIASUPDATE');
  call.reply.ok();
}

export function aliasDelete(call: Call, search: Search): void {
  checkCount(call, 2);
  if (holderOf(call, search)) point(call, search, undefined, '_FT._ALIASDELIFX');
  else if (!isConditional(call)) throw new CommandError('Alias does not exist');
  call.reply.ok();
}
