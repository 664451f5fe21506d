import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, subcommandSyntaxError } from '../core/command/errors.ts';
import { INT64_MAX } from '../numbers/int64.ts';
import type { SlowLog } from './slow-log.ts';

const FLAGS = Flag.Admin | Flag.Loading | Flag.Stale;
const DEFAULT_COUNT = 10;
const BAD_COUNT = new CommandError('ERR count should be greater than or equal to -1');

export function slowlogCommands(slowLog: SlowLog): Family {
  return family({ group: 'server', categories: [] }, [
    { name: 'slowlog', arity: -2, flags: Flag.None, since: '2.2.12', syntax: '', summary: 'The log of slow commands.' },
    {
      name: 'slowlog|get',
      arity: -2,
      flags: FLAGS,
      since: '2.2.12',
      tips: ['request_policy:all_nodes', 'nondeterministic_output'],
      syntax: '[count]',
      summary: 'Gives the latest slow commands: 10 by default, and all for -1.',
      run({ args, reply }) {
        if (args.count > 3) throw subcommandSyntaxError(args);
        const count = args.count === 3 ? args.integerBetween(2, -1, INT64_MAX, BAD_COUNT) : DEFAULT_COUNT;
        const entries = slowLog.entries.slice(0, count < 0 ? undefined : count);
        reply.value(
          entries.map(({ id, second, microseconds, words, address, clientName }) => [
            id,
            second,
            microseconds,
            words,
            address,
            clientName,
          ]),
        );
      },
    },
    {
      name: 'slowlog|len',
      arity: 2,
      flags: FLAGS,
      since: '2.2.12',
      tips: ['request_policy:all_nodes', 'response_policy:agg_sum', 'nondeterministic_output'],
      syntax: '',
      summary: 'Counts the entries of the slow log.',
      run: ({ reply }) => reply.integer(slowLog.entries.length),
    },
    {
      name: 'slowlog|reset',
      arity: 2,
      flags: FLAGS,
      since: '2.2.12',
      tips: ['request_policy:all_nodes', 'response_policy:all_succeeded'],
      syntax: '',
      summary: 'Empties the slow log.',
      run({ reply }) {
        slowLog.reset();
        reply.ok();
      },
    },
    helpFor('slowlog', '6.2.0'),
  ]);
}
