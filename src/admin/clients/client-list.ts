/** The subcommands of CLIENT that look at other clients, or act on them. */

import type { Client } from '../../core/clients/client.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { type Family, family } from '../../core/command/command.ts';
import { CommandError, subcommandSyntaxError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { CLIENT_ADMIN_FLAGS, CLIENT_FLAGS, CLIENT_TRAITS } from './client.ts';
import type { ClientFilter } from './client-filters.ts';
import { FILTER_SYNTAX, filterReader, isFilterName } from './client-filters.ts';
import { disconnect } from './disconnect.ts';

export function clientListCommands(core: Core, describe: (client: Client, args?: Args) => string): Family {
  const { clients, blocking } = core;
  const readFilters = filterReader(core, describe);
  const matching = (filter: ClientFilter): Client[] => [...clients.byId.values()].filter(filter);

  function listed({ client, args }: Call): Client[] {
    // Redis's form with ids alone keeps their order, and has its own errors.
    if (args.count < 4 || !args.is(2, 'id') || args.range(4).some(isFilterName)) {
      return matching(readFilters(args, client, false));
    }
    const invalid = new CommandError('ERR Invalid client ID');
    const ids = new Set(args.range(3).map((_, offset) => args.integer(3 + offset, invalid)));
    return [...ids].flatMap((id) => clients.byId.get(id) ?? []);
  }

  function replyWithLines({ client, args, reply }: Call, shown: readonly Client[]): void {
    reply.verbatim(shown.map((other) => `${describe(other, other === client ? args : undefined)}\n`).join(''));
  }

  function kill(filter: ClientFilter): number {
    const victims = matching(filter);
    for (const victim of victims) disconnect(core, victim);
    return victims.length;
  }

  return family(CLIENT_TRAITS, [
    {
      name: 'client|info',
      arity: 2,
      flags: CLIENT_FLAGS,
      since: '6.2.0',
      tips: ['nondeterministic_output'],
      syntax: '',
      summary: 'Describes this connection.',
      run: (call) => replyWithLines(call, [call.client]),
    },
    {
      name: 'client|list',
      arity: -2,
      flags: CLIENT_ADMIN_FLAGS,
      since: '2.4.0',
      tips: ['nondeterministic_output'],
      syntax: FILTER_SYNTAX,
      summary: 'Describes the connections that pass every filter, one on each line. NOT- before a filter reverses it.',
      run: (call) => replyWithLines(call, listed(call)),
    },
    {
      name: 'client|kill',
      arity: -3,
      flags: CLIENT_ADMIN_FLAGS,
      since: '2.4.0',
      syntax: `[ip:port] ${FILTER_SYNTAX}`,
      summary: 'Closes the connection with an address, or those that pass every filter.',
      run({ client, args, reply }) {
        if (args.count === 3) {
          if (kill(({ address }) => address === args.text(2)) === 0) throw new CommandError('ERR No such client');
          return reply.ok();
        }
        reply.integer(kill(readFilters(args, client, true)));
      },
    },
    {
      name: 'client|unblock',
      arity: -3,
      flags: CLIENT_ADMIN_FLAGS,
      since: '5.0.0',
      syntax: 'client-id [TIMEOUT | ERROR]',
      summary: "Ends the wait of another connection's blocking command.",
      run({ args, reply }) {
        if (args.count > 4) throw subcommandSyntaxError(args);
        const asError = args.is(3, 'error');
        if (args.count === 4 && !asError && !args.is(3, 'timeout')) {
          throw new CommandError('ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR');
        }
        const target = clients.byId.get(args.integer(2));
        const wait = target && blocking.waiters.get(target)?.wait;
        if (!target || !wait?.onTimeout) return reply.integer(0);
        blocking.finish(target, (theirs) =>
          asError ? theirs.error('UNBLOCKED client unblocked via CLIENT UNBLOCK') : wait.onTimeout?.(theirs),
        );
        reply.integer(1);
      },
    },
  ]);
}
