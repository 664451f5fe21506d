import { type Family, Flag, family } from '../core/command/command.ts';
import { helpFor } from '../core/command/command-table.ts';
import { CommandError, echoed } from '../core/command/errors.ts';
import type { LatencyHistogram } from '../core/command/latency-histogram.ts';
import type { Reply } from '../core/command/reply.ts';
import type { Core } from '../core/core.ts';
import type { LatencyMonitor, LatencySeries } from '../core/execution/latency-monitor.ts';
import { ADMIN } from './config.ts';

const TIPS = ['nondeterministic_output', 'request_policy:all_nodes', 'response_policy:special'];
const GRAPH_ROWS = 4;
const GRAPH_COLUMNS = 80;
const FIRST_BOUND_NANOSECONDS = 1024;

function drawGraph(event: string, { samples, maxMilliseconds }: LatencySeries): string {
  const values = samples.slice(-GRAPH_COLUMNS).map(({ milliseconds }) => milliseconds);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rows = Array.from({ length: GRAPH_ROWS }, (_, row) =>
    values.map((value) => (value * GRAPH_ROWS > high * (GRAPH_ROWS - 1 - row) ? '#' : ' ')).join(''),
  );
  const title = `${event} - high ${high} ms, low ${low} ms (all time high ${maxMilliseconds} ms)`;
  return [title, '-'.repeat(GRAPH_COLUMNS), ...rows, ''].join('\n');
}

function diagnose({ byEvent, thresholdMs }: LatencyMonitor): string {
  if (byEvent.size === 0) {
    return thresholdMs.value === 0
      ? 'Latency monitoring is off. Turn it on with CONFIG SET latency-monitor-threshold <milliseconds>.\n'
      : `No pause has reached ${thresholdMs.value} ms.\n`;
  }
  const lines = [...byEvent].map(([event, { samples, maxMilliseconds }]) => {
    const averageMs = Math.round(samples.reduce((sum, { milliseconds }) => sum + milliseconds, 0) / samples.length);
    return `${event}: ${samples.length} latency spikes, ${averageMs} ms on average, ${maxMilliseconds} ms at worst.\n`;
  });
  return `${lines.join('')}SLOWLOG GET shows which commands were slow.\n`;
}

/** Cumulative counts at each power of two that adds any. */
function replyWithHistogram(reply: Reply, histogram: LatencyHistogram): void {
  const { count } = histogram;
  reply.map(2);
  reply.text('calls');
  reply.integer(count);
  reply.text('histogram_usec');
  const end = reply.begin('map');
  let pairCount = 0;
  for (let bound = FIRST_BOUND_NANOSECONDS, shown = 0; shown < count; bound *= 2) {
    const reached = histogram.countUpTo(bound);
    if (reached === shown) continue;
    reply.integer(Math.floor(bound / 1000));
    reply.integer(reached);
    shown = reached;
    pairCount++;
  }
  end(pairCount);
}

export function latencyCommands({ latency, commands }: Core): Family {
  const { byEvent } = latency;
  return family({ group: 'server', categories: [] }, [
    {
      name: 'latency',
      arity: -2,
      flags: Flag.None,
      since: '2.8.13',
      syntax: '',
      summary: 'Reports on pauses and durations.',
    },
    {
      name: 'latency|latest',
      arity: 2,
      flags: ADMIN,
      since: '2.8.13',
      tips: TIPS,
      syntax: '',
      summary: 'Gives the latest and the longest pause of each kind.',
      run({ reply }) {
        reply.value(
          [...byEvent].map(([event, { samples, maxMilliseconds }]) => {
            const { second, milliseconds } = samples[samples.length - 1];
            return [event, second, milliseconds, maxMilliseconds];
          }),
        );
      },
    },
    {
      name: 'latency|history',
      arity: 3,
      flags: ADMIN,
      since: '2.8.13',
      tips: TIPS,
      syntax: 'event',
      summary: 'Gives the recent pauses of one kind.',
      run({ args, reply }) {
        reply.value(byEvent.get(args.text(2))?.samples.map(({ second, milliseconds }) => [second, milliseconds]) ?? []);
      },
    },
    {
      name: 'latency|graph',
      arity: 3,
      flags: ADMIN,
      since: '2.8.13',
      tips: TIPS,
      syntax: 'event',
      summary: 'Draws the recent pauses of one kind.',
      run({ args, reply }) {
        const series = byEvent.get(args.text(2));
        if (!series) throw new CommandError(`ERR No samples available for event '${echoed(args.bytes(2))}'`);
        reply.verbatim(drawGraph(args.text(2), series));
      },
    },
    {
      name: 'latency|doctor',
      arity: 2,
      flags: ADMIN,
      since: '2.8.13',
      tips: TIPS,
      syntax: '',
      summary: 'Sums up the pauses in words.',
      run: ({ reply }) => reply.verbatim(diagnose(latency)),
    },
    {
      name: 'latency|reset',
      arity: -2,
      flags: ADMIN,
      since: '2.8.13',
      tips: ['request_policy:all_nodes', 'response_policy:agg_sum'],
      syntax: '[event [event ...]]',
      summary: 'Forgets the pauses of some kinds, or of all.',
      run({ args, reply }) {
        const events = args.count > 2 ? args.texts(2) : [...byEvent.keys()];
        reply.integer(events.filter((event) => byEvent.delete(event)).length);
      },
    },
    {
      name: 'latency|histogram',
      arity: -2,
      flags: ADMIN,
      since: '7.0.0',
      tips: TIPS,
      syntax: '[command [command ...]]',
      summary: 'Gives the distribution of durations of some commands, or of all.',
      run({ args, reply }) {
        const names = new Set(args.range(2).map((_, index) => args.word(index + 2)));
        const measured = commands.all.filter(
          ({ name, container, stats }) =>
            stats.histogram && (names.size === 0 || names.has(name) || (container && names.has(container.name))),
        );
        reply.map(measured.length);
        for (const { name, stats } of measured) {
          reply.text(name);
          replyWithHistogram(reply, stats.histogram as LatencyHistogram);
        }
      },
    },
    helpFor('latency', '2.8.13'),
  ]);
}
