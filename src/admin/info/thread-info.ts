/** INFO threads: a line for each thread. docs/benchmarks.md gives the meaning of the fields. */

import { Total } from '../../connection/gauges.ts';
import type { Core } from '../../core/core.ts';
import type { Endpoint } from '../../core/execution/endpoint.ts';
import type { Info } from '../../core/execution/info.ts';
import { InfoLines } from '../../core/execution/info-lines.ts';
import { twoDecimals } from '../../core/execution/info-numbers.ts';
import type { LinkMemory } from '../../io-workers/link.ts';
import { Figure, ThreadMeter } from '../../io-workers/thread-meter.ts';
import { Doorbell } from '../../ring/doorbell.ts';
import { RingFigures } from '../../ring/ring.ts';
import { RATE_SAMPLE_MS, Rate } from './rate.ts';

type Fields = Record<string, string | number>;

const mean = (sum: number, count: number): string => twoDecimals(count === 0 ? 0 : sum / count);
const microseconds = (ms: number): number => Math.round(ms * 1000);

/** Other threads write the counters, so CONFIG RESETSTAT only moves the mark that they are read from. */
function sinceReset(info: Info, read: () => number): () => number {
  let mark = 0;
  info.reset.add(() => {
    mark = read();
  });
  return () => read() - mark;
}

function threadFields(
  { info, clock, cron }: Core,
  endpoint: Endpoint,
  meter: ThreadMeter,
  bell: Doorbell,
): () => Fields {
  const total = (figure: Total) => sinceReset(info, () => endpoint.gauges.total(figure));
  const counter = (figure: Figure) => sinceReset(info, () => meter.get(figure));
  const [reads, writes, inputBytes] = [Total.Reads, Total.Writes, Total.InputBytes].map(total);
  const [batches, busyMs] = [Figure.Batches, Figure.BusyMs].map(counter);
  const [collections, collectionMs] = [Figure.Collections, Figure.CollectionMs].map(counter);
  const wakeUps = sinceReset(info, () => bell.wakeUpCount);
  const arrivals = sinceReset(info, () => endpoint.arrivalCount);
  const busyRate = new Rate(clock, busyMs);
  cron.every(RATE_SAMPLE_MS, busyRate.sample);
  info.reset.add(() => meter.forgetPeaks());
  return () => ({
    clients: endpoint.clientCount,
    moves_in: arrivals(),
    reads: reads(),
    writes: writes(),
    busy_usec: microseconds(busyMs()),
    // A worker's busy time arrives a little late, which can put more than a second of it into one second.
    busy_share: twoDecimals(Math.min(busyRate.perSecond / 1000, 1)),
    batches: batches(),
    batch_reads_avg: mean(reads(), batches()),
    batch_reads_max: meter.get(Figure.MostReadsInBatch),
    batch_bytes_avg: mean(inputBytes(), batches()),
    wakeups: wakeUps(),
    gc_pauses: collections(),
    gc_usec: microseconds(collectionMs()),
    gc_max_usec: microseconds(meter.get(Figure.LongestCollectionMs)),
  });
}

function ringFields(info: Info, link: LinkMemory): () => Fields {
  const rings = [new RingFigures(link.requests), new RingFigures(link.replies)];
  const [requests, replies] = rings;
  const [requestWaits, replyWaits] = rings.map((ring) => sinceReset(info, () => ring.fullWaitCount));
  for (const ring of rings) info.reset.add(() => ring.forgetPeak());
  return () => ({
    request_ring_bytes: requests.depthBytes,
    request_ring_peak_bytes: requests.peakBytes,
    request_ring_full_waits: requestWaits(),
    reply_ring_bytes: replies.depthBytes,
    reply_ring_peak_bytes: replies.peakBytes,
    reply_ring_full_waits: replyWaits(),
  });
}

/** The commands that the core runs before it publishes, whichever thread read them. */
function turnFields({ info, loop, executor }: Core): () => Fields {
  const turns = { count: 0, commandCount: 0, mostCommands: 0 };
  loop.beforePublish.add(() => {
    const size = executor.commandCount - turns.commandCount;
    if (size === 0) return;
    turns.count++;
    turns.commandCount += size;
    turns.mostCommands = Math.max(turns.mostCommands, size);
  });
  // The executor's count starts again too.
  info.reset.add(() => {
    turns.count = turns.commandCount = turns.mostCommands = 0;
  });
  return () => ({
    turns: turns.count,
    turn_commands_avg: mean(turns.commandCount, turns.count),
    turn_commands_max: turns.mostCommands,
  });
}

function coreLine(core: Core): (() => Fields)[] {
  const { loop, cron, info, threadMemory } = core;
  const meter = new ThreadMeter(ThreadMeter.allocate(), loop.host.gauges);
  // An observer lasts as long as its thread, so a core that never runs must not make one.
  let isWatching = false;
  loop.beforePublish.add(() => meter.endBatch());
  cron.every(RATE_SAMPLE_MS, () => {
    if (!isWatching) meter.watchCollector();
    isWatching = true;
    meter.noteBusyTime();
  });
  info.reset.add(meter.noteBusyTime);
  return [threadFields(core, loop.endpoints[0], meter, new Doorbell(threadMemory.bell)), turnFields(core)];
}

function workerLine(core: Core, endpoint: Endpoint, link: LinkMemory): (() => Fields)[] {
  return [
    threadFields(core, endpoint, new ThreadMeter(link.meter, endpoint.gauges), new Doorbell(link.workerBell)),
    ringFields(core.info, link),
  ];
}

export function attachThreadInfo(core: Core): void {
  const workerLines = core.threadMemory.links.map((link, index) =>
    workerLine(core, core.loop.endpoints[index + 1], link),
  );
  const lines = [coreLine(core), ...workerLines];
  const fields = Object.fromEntries(
    lines.map((parts, thread) => [`io_thread_${thread}`, new InfoLines('=', ',', parts)]),
  );
  core.info.add('threads', () => fields);
}
