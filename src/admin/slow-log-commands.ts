import type { Args } from '../core/command/args.ts';
import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, subcommandSyntaxError } from '../core/command/errors.ts';
import type { Reply } from '../core/command/reply.ts';
import type { Core } from '../core/core.ts';
import { INT64_MAX } from '../numbers/int64.ts';
import { CommandLog } from './command-log.ts';
import type { TrafficListener, TrafficMeter } from './traffic-meter.ts';

const FLAGS = Flag.Admin | Flag.Loading | Flag.Stale;
const DEFAULT_COUNT = 10;
const BAD_COUNT = new CommandError('ERR count should be greater than or equal to -1');

const BAD_TYPE = new CommandError('ERR type should be one of the following: slow, large-request, large-reply');
const TYPE_SYNTAX = '<SLOW | LARGE-REQUEST | LARGE-REPLY>';

function readCount(args: Args): number {
  const count = args.integerBetween(2, -1, INT64_MAX, BAD_COUNT);
  return count < 0 ? Number.POSITIVE_INFINITY : count;
}

function replyWithEntries(reply: Reply, count: number, log: CommandLog): void {
  const entries = log.entries.slice(0, count);
  reply.value(
    entries.map(({ id, second, amount, words, address, clientName }) => [
      id,
      second,
      amount,
      words,
      address,
      clientName,
    ]),
  );
}

/** Valkey's COMMANDLOG, which adds two logs by size to the slow log. */
export function commandLogCommands(core: Core, slowLog: CommandLog, meter: TrafficMeter): Family {
  const { config } = core;
  const [requests, replies] = (['request', 'reply'] as const).map(
    (side) =>
      new CommandLog(
        core,
        config.setting(`commandlog-${side}-larger-than`),
        config.setting(`commandlog-large-${side}-max-len`),
      ),
  );
  const logs = new Map(Object.entries({ slow: slowLog, 'large-request': requests, 'large-reply': replies }));
  const record: TrafficListener = (client, command, args, { requestBytes, replyBytes }) => {
    requests.offer(client, command, args, requestBytes);
    replies.offer(client, command, args, replyBytes);
  };
  const thresholds = ['commandlog-request-larger-than', 'commandlog-reply-larger-than'] as const;
  config.follow(thresholds, () =>
    meter.toggle(
      record,
      thresholds.some((name) => config.get(name) >= 0),
    ),
  );

  function logOf(args: Args): CommandLog {
    const log = logs.get(args.word(args.count - 1));
    if (log === undefined) throw BAD_TYPE;
    return log;
  }

  return family({ group: 'server', categories: [] }, [
    {
      name: 'commandlog',
      arity: -2,
      flags: Flag.None,
      since: '8.1.0',
      syntax: '',
      summary: 'The logs of slow and of large commands, as in Valkey.',
    },
    {
      name: 'commandlog|get',
      arity: 4,
      flags: FLAGS,
      since: '8.1.0',
      tips: ['request_policy:all_nodes', 'nondeterministic_output'],
      syntax: `count ${TYPE_SYNTAX}`,
      summary: 'Gives the latest entries of a log, or all for -1.',
      run: ({ args, reply }) => replyWithEntries(reply, readCount(args), logOf(args)),
    },
    {
      name: 'commandlog|len',
      arity: 3,
      flags: FLAGS,
      since: '8.1.0',
      tips: ['request_policy:all_nodes', 'response_policy:agg_sum', 'nondeterministic_output'],
      syntax: TYPE_SYNTAX,
      summary: 'Counts the entries of a log.',
      run: ({ args, reply }) => reply.integer(logOf(args).entries.length),
    },
    {
      name: 'commandlog|reset',
      arity: 3,
      flags: FLAGS,
      since: '8.1.0',
      tips: ['request_policy:all_nodes', 'response_policy:all_succeeded'],
      syntax: TYPE_SYNTAX,
      summary: 'Empties a log.',
      run({ args, reply }) {
        logOf(args).reset();
        reply.ok();
      },
    },
    helpFor('commandlog', '8.1.0'),
  ]);
}

export function slowlogCommands(slowLog: CommandLog): Family {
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
        replyWithEntries(reply, args.count === 3 ? readCount(args) : DEFAULT_COUNT, slowLog);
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
