import { type Family, Flag, family } from '../../core/command/command.ts';
import { helpFor } from '../../core/command/command-table.ts';
import { CommandError } from '../../core/command/errors.ts';
import type { Core } from '../../core/core.ts';
import { HELLO_CHANNEL } from '../hello.ts';
import type { Sentinel } from '../sentinel.ts';
import { actionSubcommands } from './actions.ts';
import { configuringSubcommands } from './configuring.ts';
import { querySubcommands } from './queries.ts';

const ONLY_HELLO = new CommandError('ERR Only HELLO messages are accepted by Sentinel instances.');

/** SENTINEL, and the forms that ROLE and PUBLISH take in a Sentinel. */
export function sentinelCommands(sentinel: Sentinel, { config, blocking }: Core): Family[] {
  return [
    family({ group: 'sentinel', categories: [] }, [
      {
        name: 'sentinel',
        arity: -2,
        flags: Flag.Admin,
        since: '2.8.4',
        syntax: '',
        summary: 'Asks and directs Sentinel.',
      },
      ...querySubcommands(sentinel),
      ...actionSubcommands(sentinel, blocking),
      ...configuringSubcommands(sentinel, config),
      helpFor('sentinel', '6.2.0'),
    ]),
    family({ group: 'server', categories: ['admin', 'dangerous'] }, [
      {
        name: 'role',
        arity: 1,
        flags: Flag.NoScript | Flag.Loading | Flag.Stale | Flag.Fast,
        since: '2.8.12',
        syntax: '',
        summary: 'Says that this is a Sentinel, and names the masters that it watches.',
        run: ({ reply }) => reply.value(['sentinel', [...sentinel.groups.keys()]]),
      },
    ]),
    family({ group: 'pubsub', categories: [] }, [
      {
        name: 'publish',
        arity: 3,
        flags: Flag.PubSub | Flag.Loading | Flag.Stale | Flag.Fast,
        since: '2.0.0',
        syntax: 'channel message',
        summary: "Takes another Sentinel's hello message.",
        findChannels: () => [{ index: 1, isPattern: false }],
        run({ args, reply }) {
          if (args.text(1) !== HELLO_CHANNEL) throw ONLY_HELLO;
          sentinel.onHello(args.text(2));
          reply.integer(1);
        },
      },
    ]),
  ];
}
