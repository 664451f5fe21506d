import type { Call } from '../core/command/call.ts';
import { type Category, type Command, type Declaration, type Family, family } from '../core/command/command.ts';
import { CommandError, wrongArgumentCount } from '../core/command/errors.ts';
import type { Search } from './module.ts';

export interface SearchDeclaration extends Omit<Declaration, 'arity' | 'run'> {
  /** The least number of arguments, with the name. */
  readonly leastCount: number;
  /** The names under which a master of Redis sends it to its replicas. */
  readonly internalNames?: readonly string[];
  readonly categories: readonly Category[];
  /** Whether it can answer for one node of a cluster. One that has a key always can. */
  readonly isLocal?: boolean;
  run(call: Call, search: Search): void;
}

/** A user who is denied a command must not get at it by another of its names. */
function checkAllowed({ client, args }: Call, { core }: Search, name: string): void {
  const command = core.commands.named(name) as Command;
  if (core.clients.authority.permitsPrefixes({ client, command, args }, [], false)) return;
  throw new CommandError(`NOPERM User ${client.userName} has no permissions to run the '${command.shownName}' command`);
}

function declare(search: Search, declaration: SearchDeclaration, name: string): Declaration {
  const { leastCount, keys, isLocal = keys !== undefined, run } = declaration;
  const shownName = name.toUpperCase();
  const isInternal = name !== declaration.name;
  const needsAllShards = !isLocal && search.core.identity.mode === 'cluster';
  return {
    ...declaration,
    name,
    shownName,
    isInternal,
    arity: -1,
    run(call) {
      if (call.args.count < leastCount) throw wrongArgumentCount(shownName);
      if (needsAllShards) throw new CommandError(`ERR ${shownName} is not supported in cluster mode`);
      if (isInternal) checkAllowed(call, search, declaration.name);
      run(call, search);
    },
  };
}

/** Declares commands as Redis's module does: in upper case, and counting their own arguments. */
export function searchFamily(search: Search, declarations: readonly SearchDeclaration[]): Family {
  return family(
    { group: 'search', title: 'Search', module: 'search', categories: ['search'] },
    declarations.flatMap((declaration) =>
      [declaration.name, ...(declaration.internalNames ?? [])].map((name) => declare(search, declaration, name)),
    ),
  );
}
