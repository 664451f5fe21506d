/** Keeps the latest samples of `latency-stage-sampling`, and gives them as histograms or as a timeline. */
import { Mark, STAGES } from '../connection/stage-marks.ts';
import { type Family, family } from '../core/command/command.ts';
import type { ReplyValue } from '../core/command/reply.ts';
import type { Core } from '../core/core.ts';
import type { StageSample } from '../core/execution/stage-sampler.ts';
import { ADMIN } from './config.ts';

const MAX_SAMPLES = 10_000;
const MAX_TIMELINE_SAMPLES = 1000;
const TIPS = ['nondeterministic_output', 'request_policy:all_nodes', 'response_policy:special'];
const ON_SOCKET_THREAD = ['read', 'parse', 'encoding', 'write'];
const ON_CORE = ['execution', 'aof'];

const rounded = (microseconds: number): number => Math.round(microseconds * 1000) / 1000;

/** As in LATENCY HISTOGRAM: powers of two, each with the number of samples up to it. */
function histogramOf(sorted: Float64Array): number[] {
  const counts = new Map<number, number>();
  for (const [index, duration] of sorted.entries())
    counts.set(2 ** Math.ceil(Math.log2(Math.max(duration, 1))), index + 1);
  return [...counts].flat();
}

function describe(samples: readonly StageSample[], from: Mark, to: Mark): ReplyValue {
  const sorted = Float64Array.from(samples, ({ times }) => times[to] - times[from]).sort();
  const figure =
    (microseconds: number): ReplyValue =>
    (reply) =>
      reply.double(rounded(microseconds));
  const at = (share: number) => figure(sorted[Math.ceil(share * sorted.length) - 1]);
  const histogram = histogramOf(sorted);
  return {
    samples: sorted.length,
    mean_usec: figure(sorted.reduce((sum, duration) => sum + duration) / sorted.length),
    p50_usec: at(0.5),
    p99_usec: at(0.99),
    max_usec: at(1),
    histogram_usec(reply) {
      reply.map(histogram.length / 2);
      for (const number of histogram) reply.integer(number);
    },
  };
}

/** In the Trace Event Format. Work lies on the track of the thread that did it, and waits on one for each socket thread. */
function timelineOf(samples: readonly StageSample[], threadCount: number): string {
  const pid = process.pid;
  const threads = Array.from({ length: threadCount }, (_, index) => (index === 0 ? 'core' : `worker ${index}`));
  const tracks = [...threads, ...threads.map((name) => `requests of ${name}, waiting`)];
  const names = tracks.map((name, track) => ({ ph: 'M', name: 'thread_name', pid, tid: track + 1, args: { name } }));
  const spans = samples.flatMap(({ threadIndex, command, commandCount, times }, sample) =>
    STAGES.flatMap((name, mark) => {
      const isWork = ON_SOCKET_THREAD.includes(name);
      const track = ON_CORE.includes(name) ? 0 : threadIndex + (isWork ? 0 : threadCount);
      const [ts, dur] = [rounded(times[mark]), rounded(times[mark + 1] - times[mark])];
      return dur > 0 ? [{ ph: 'X', name, pid, tid: track + 1, ts, dur, args: { sample, command, commandCount } }] : [];
    }),
  );
  return JSON.stringify({ displayTimeUnit: 'ns', traceEvents: [...names, ...spans] });
}

export function stageCommands({ config, info, loop }: Core): Family {
  const { stages } = loop;
  let samples: StageSample[] = [];
  stages.finished.add((sample) => {
    if (samples.push(sample) === 2 * MAX_SAMPLES) samples = samples.slice(MAX_SAMPLES);
  });
  info.reset.add(() => {
    stages.collect();
    samples = [];
  });
  config.follow(['latency-stage-sampling'], () => {
    stages.isOn = config.get('latency-stage-sampling') > 0;
  });
  const latest = (count: number): StageSample[] => {
    stages.collect();
    return samples.slice(-count);
  };

  return family({ group: 'server', categories: [] }, [
    {
      name: 'latency|stages',
      arity: -2,
      flags: ADMIN,
      since: '8.8.0',
      tips: TIPS,
      syntax: '[command [command ...]]',
      summary: "Gives the time that sampled requests spent in each stage. redthread's own.",
      run({ args, reply }) {
        const names = new Set(args.range(2).map((_, index) => args.word(2 + index)));
        const isChosen = ({ command }: StageSample) => names.has(command) || names.has(command.split('|')[0]);
        const chosen = latest(MAX_SAMPLES).filter((sample) => names.size === 0 || isChosen(sample));
        const spans = [
          ...STAGES.map((name, mark) => [name, mark, mark + 1] as const),
          ['total', Mark.Polled, Mark.Written] as const,
        ];
        reply.value(
          new Map(chosen.length === 0 ? [] : spans.map(([name, from, to]) => [name, describe(chosen, from, to)])),
        );
      },
    },
    {
      name: 'latency|timeline',
      arity: 2,
      flags: ADMIN,
      since: '8.8.0',
      tips: TIPS,
      syntax: '',
      summary: "Gives the latest sampled requests as JSON for Perfetto. redthread's own.",
      run: ({ reply }) => reply.text(timelineOf(latest(MAX_TIMELINE_SAMPLES), loop.endpoints.length)),
    },
  ]);
}
