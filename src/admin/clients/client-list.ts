/** The subcommands of CLIENT that look at other clients, or act on them. */

import { type Client, ClientFlag } from '../../core/clients/client.ts';
import { outputClassOf } from '../../core/clients/output-limits.ts';
import type { Args } from '../../core/command/args.ts';
import type { Call } from '../../core/command/call.ts';
import { type Family, family } from '../../core/command/command.ts';
import { CommandError, echoed, SYNTAX_ERROR, subcommandSyntaxError } from '../../core/command/errors.ts';
import { Options, parsed } from '../../core/command/options.ts';
import type { Core } from '../../core/core.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import { CLIENT_ADMIN_FLAGS, CLIENT_FLAGS, CLIENT_TRAITS, readSwitch } from './client.ts';
import { disconnect } from './disconnect.ts';

type Filter = (client: Client) => boolean;

const TYPES = ['normal', 'slave', 'pubsub', 'master'];

function readTypeFilter(args: Args, at: number): Filter {
  const type = args.is(at, 'replica') ? 'slave' : args.word(at);
  if (!TYPES.includes(type)) throw new CommandError(`ERR Unknown client type '${echoed(args.bytes(at))}'`);
  return (client) => (client.flags & ClientFlag.Master ? 'master' : outputClassOf(client)) === type;
}

function killFilters({ clients, clock }: Core) {
  const having = <T>(read: (client: Client) => T, wanted: T): Filter => {
    return (client) => read(client) === wanted;
  };
  return new Options({
    id: parsed((args, at) => {
      const id = args.integerBetween(at, 1, INT64_MAX, new CommandError('ERR client-id should be greater than 0'));
      return having((client) => client.id, id);
    }),
    type: parsed(readTypeFilter),
    addr: parsed((args, at) => having((client) => client.address, args.text(at))),
    laddr: parsed((args, at) => having((client) => client.localAddress, args.text(at))),
    user: parsed((args, at) => {
      if (!clients.authority.hasUser(args.text(at))) {
        throw new CommandError(`ERR No such user '${echoed(args.bytes(at))}'`);
      }
      return having((client) => client.userName, args.text(at));
    }),
    maxage: parsed((args, at): Filter => {
      const seconds = args.integer(at, new CommandError('ERR maxage is not an integer or out of range'));
      if (seconds <= 0) throw new CommandError('ERR maxage should be greater than 0');
      return (client) => Math.floor(clock.nowMs / 1000) - Math.floor(client.createdMs / 1000) >= seconds;
    }),
    skipme: parsed((args, at) => readSwitch(args, at, 'yes', 'no')),
  });
}

export function clientListCommands(core: Core, describe: (client: Client, args?: Args) => string): Family {
  const { clients, blocking } = core;
  const killOptions = killFilters(core);
  const matching = (filter: Filter): Client[] => [...clients.byId.values()].filter(filter);

  function listed(args: Args): Client[] {
    if (args.count === 2) return matching(() => true);
    if (args.count === 4 && args.is(2, 'type')) return matching(readTypeFilter(args, 3));
    if (args.count < 4 || !args.is(2, 'id')) throw SYNTAX_ERROR;
    const invalid = new CommandError('ERR Invalid client ID');
    const ids = new Set(args.range(3).map((_, offset) => args.integer(3 + offset, invalid)));
    return [...ids].flatMap((id) => clients.byId.get(id) ?? []);
  }

  function replyWithLines({ client, args, reply }: Call, shown: readonly Client[]): void {
    reply.verbatim(shown.map((other) => `${describe(other, other === client ? args : undefined)}\n`).join(''));
  }

  function kill(filter: Filter): number {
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
      syntax: '[TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [ID client-id [client-id ...]]',
      summary: 'Describes connections, one on each line.',
      run: (call) => replyWithLines(call, listed(call.args)),
    },
    {
      name: 'client|kill',
      arity: -3,
      flags: CLIENT_ADMIN_FLAGS,
      since: '2.4.0',
      syntax:
        '[ip:port] [ID client-id] [TYPE <NORMAL | MASTER | SLAVE | REPLICA | PUBSUB>] [USER username] ' +
        '[ADDR ip:port] [LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds]',
      summary: 'Closes the connection with an address, or those that pass every filter.',
      run({ client, args, reply }) {
        if (args.count === 3) {
          if (kill(({ address }) => address === args.text(2)) === 0) throw new CommandError('ERR No such client');
          return reply.ok();
        }
        const { skipme = true, ...found } = killOptions.read(args, 2);
        const filters = Object.values(found).filter((filter) => filter !== undefined);
        reply.integer(kill((other) => !(skipme && other === client) && filters.every((filter) => filter(other))));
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
