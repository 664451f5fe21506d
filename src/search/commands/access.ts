import type { Call } from '../../core/command/call.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { SearchIndex } from '../indexing/search-index.ts';
import type { Search } from '../module.ts';

const FORBIDDEN = new CommandError('NOPERM User does not have the required permissions to query the index');
const BROKEN = new CommandError('OOM The index ran out of memory and is incomplete. Drop it and create it again');

/** LangGraph looks for the usual words in the reply to a query too. Where no library does, a query has Redis's own. */
function noSuchIndex({ command, isNested }: Call, name: string): CommandError {
  const isQuery = command.name === 'ft.search' || command.name === 'ft.aggregate';
  return new CommandError(isQuery && isNested ? `No such index ${name}` : `${name}: no such index`);
}

/** A user may use an index only if allowed every key that it can cover. */
export function checkAccess(
  call: Call,
  { core }: Search,
  index: Pick<SearchIndex, 'definition'>,
  writes = false,
): void {
  if (!core.clients.authority.permitsPrefixes(call, index.definition.prefixes, writes)) throw FORBIDDEN;
}

/** The index with this name or alias. A Query over it sees no expired key, and others must call `catchUp` for that. */
export function openIndex(call: Call, search: Search, name = call.args.text(1)): SearchIndex {
  const index = search.engine?.find(name);
  if (index === undefined) throw noSuchIndex(call, name);
  checkAccess(call, search, index);
  if (index.isBroken) throw BROKEN;
  index.useCount++;
  index.markUsed();
  return index;
}

/** Whether the command came by a name such as `FT._CREATEIFNX`, for which it is no error that there is nothing to do. */
export function isConditional({ command }: Call): boolean {
  return /ifn?x$/.test(command.name);
}

/** Logs and replicates the command under the name by which a master of Redis would send it. */
export function recordAs(name: string, call: Call, { engine }: Search): void {
  call.propagateNothing();
  engine?.record([name, ...call.args.range(1)]);
}
