import { checkNames } from '../core/command/args.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { CommandError } from '../core/command/errors.ts';
import { keysFrom } from '../core/command/key-specs.ts';
import { ROUTING_KINDS } from '../core/common/command-error.ts';
import type { Transactions } from './transactions.ts';

const IN_ANY_STATE = Flag.NoScript | Flag.Loading | Flag.Stale | Flag.Fast | Flag.AllowBusy;

export function transactionCommands(transactions: Transactions): Family {
  const { watches } = transactions;
  return family({ group: 'transactions', categories: ['transaction'] }, [
    {
      name: 'multi',
      arity: 1,
      flags: IN_ANY_STATE | Flag.ControlsTransaction,
      since: '1.2.0',
      syntax: '',
      summary: 'Starts a transaction: the commands that follow are queued until EXEC.',
      run({ client, reply }) {
        if (client.transaction !== undefined) throw new CommandError('ERR MULTI calls can not be nested');
        transactions.begin(client);
        reply.ok();
      },
    },
    {
      name: 'exec',
      arity: 1,
      flags: Flag.NoScript | Flag.Loading | Flag.Stale | Flag.SkipSlowlog | Flag.ControlsTransaction,
      since: '1.2.0',
      syntax: '',
      summary: 'Runs the queued commands as one, unless a watched key has changed.',
      // Cluster clients must see a redirection as it is, to follow or retry it.
      wordRefusal: ({ kind, message }) =>
        ROUTING_KINDS.includes(kind)
          ? message
          : `EXECABORT Transaction discarded because of: ${message.replace(/^ERR /, '')}`,
      run(call) {
        const { client, reply } = call;
        if (client.transaction === undefined) throw new CommandError('ERR EXEC without MULTI');
        transactions.execute(client, client.transaction, reply);
        call.propagateNothing();
      },
    },
    {
      name: 'discard',
      arity: 1,
      flags: IN_ANY_STATE | Flag.ControlsTransaction,
      since: '2.0.0',
      syntax: '',
      summary: 'Drops the queued commands, and stops watching keys.',
      run({ client, reply }) {
        if (client.transaction === undefined) throw new CommandError('ERR DISCARD without MULTI');
        transactions.discard(client);
        reply.ok();
      },
    },
    {
      name: 'watch',
      arity: -2,
      flags: IN_ANY_STATE | Flag.ControlsTransaction,
      keys: [keysFrom(1, {}, 'RO')],
      since: '2.2.0',
      syntax: 'key [key ...]',
      summary: 'Makes the next EXEC fail if any of the keys changes before it.',
      run({ client, args, reply }) {
        if (client.transaction !== undefined) throw new CommandError('ERR WATCH inside MULTI is not allowed');
        const keys = args.range(1);
        checkNames(keys);
        for (const key of keys) watches.add(client, key);
        reply.ok();
      },
    },
    {
      name: 'unwatch',
      arity: 1,
      flags: IN_ANY_STATE,
      since: '2.2.0',
      syntax: '',
      summary: 'Stops watching all keys.',
      run({ client, reply }) {
        watches.clear(client);
        reply.ok();
      },
    },
  ]);
}
