// A thread of the load generator's pool. Each task is one thread's share of a run.
import { traceSchedule } from '../trace/schedule.js';
import { Channel } from './channel.js';
import { runClosedLoop } from './closed-loop.js';
import { gaps } from './distributions.js';
import { batchOf, createRequests } from './mix.js';
import { runOpenLoop } from './open-loop.js';
import { Tally } from './tally.js';

/** How long replies are waited for after the last request was due. */
const DRAIN_MS = 5000;
const MAX_FILL_SECONDS = 3600;
const FILL_BATCH_BYTES = 64 * 1024;
/** Ready-made requests cover the keys twice over, unless they would take more than this. */
const MAX_READY_BYTES = 128 * 2 ** 20;
const MIN_READY_REQUESTS = 65_536;

function steadySchedule({ mix, rate, arrivals, depth, seconds, threadCount }, threadIndex, channelCount) {
  const nextRequest = createRequests(mix);
  const nextGapMs = gaps(arrivals, rate / depth / threadCount, Math.random);
  return {
    dueMs: (nextGapMs() * threadIndex) / threadCount,
    channelIndex: 0,
    count: depth,
    take: () => batchOf(nextRequest, depth),
    advance() {
      this.dueMs += nextGapMs();
      if (this.dueMs >= seconds * 1000) this.dueMs = Number.POSITIVE_INFINITY;
      this.channelIndex = (this.channelIndex + 1) % channelCount;
    },
  };
}

function freshBatches({ mix, depth }) {
  const nextRequest = createRequests(mix);
  return () => [batchOf(nextRequest, depth), depth];
}

/** Sending these costs next to nothing, so the server has the CPUs to itself. */
function readyBatches({ mix, depth, threadCount }) {
  const nextRequest = createRequests(mix);
  const wantedCount = Math.max(2 * mix.keyCount, MIN_READY_REQUESTS) / threadCount;
  const batches = [];
  for (let sizeBytes = 0; batches.length * depth < wantedCount && sizeBytes < MAX_READY_BYTES / threadCount; ) {
    batches.push([Buffer.from(batchOf(nextRequest, depth), 'latin1'), depth]);
    sizeBytes += batches.at(-1)[0].length;
  }
  let turn = 0;
  return () => batches[turn++ % batches.length];
}

/** One request for each key. */
function fillingBatches({ mix, threadCount }, threadIndex) {
  let key = threadIndex;
  const nextRequest = createRequests({ ...mix, commands: [mix.fill] }, Math.random, () => key);
  return () => {
    let [text, count] = ['', 0];
    for (; key < mix.keyCount && text.length < FILL_BATCH_BYTES; key += threadCount, count++) text += nextRequest();
    return count > 0 && [text, count];
  };
}

const BATCHES = { closed: freshBatches, replay: readyBatches, fill: fillingBatches };

/** Does what takes time before the clock starts, and returns a function that runs the load. */
function prepare(plan, threadIndex, channelCount) {
  const { mode } = plan;
  if (mode in BATCHES) {
    const nextBatch = BATCHES[mode](plan, threadIndex);
    return (channels, _, times) => runClosedLoop(channels, nextBatch, times);
  }
  const schedule = (mode === 'trace' ? traceSchedule : steadySchedule)(plan, threadIndex, channelCount);
  return (channels, tally, times) => runOpenLoop(channels, schedule, tally, times);
}

/** Returns when every thread has called it, so that all start together. */
function meet(gate, threadCount) {
  let arrived = Atomics.add(gate, 0, 1) + 1;
  Atomics.notify(gate, 0);
  for (; arrived < threadCount; arrived = Atomics.load(gate, 0)) Atomics.wait(gate, 0, arrived);
}

export default async function runShare({ plan, threadIndex, gate, progress }) {
  const { target, connectionCount, threadCount, seconds = MAX_FILL_SECONDS } = plan;
  const tally = new Tally(progress.subarray(threadIndex));
  const channelCount = Math.ceil((connectionCount - threadIndex) / threadCount);
  const run = prepare(plan, threadIndex, channelCount);
  const channels = [];
  // One after another, since a burst of connections can overflow the server's backlog.
  while (channels.length < channelCount) channels.push(await Channel.open(target, tally));
  meet(gate, threadCount);

  const startMs = performance.now();
  const endMs = startMs + seconds * 1000;
  const [idleBefore, cpuBefore] = [performance.eventLoopUtilization(), process.cpuUsage()];
  await Promise.race([run(channels, tally, { startMs, endMs, deadlineMs: endMs + DRAIN_MS }), tally.failed]);
  const busyShare = performance.eventLoopUtilization(idleBefore).utilization;
  const { user, system } = process.cpuUsage(cpuBefore);
  for (const channel of channels) channel.close(tally.abandon);
  const counters = channels.map(({ counter }) => counter);
  return {
    ...tally.toResult(startMs),
    busyShare,
    processMicroseconds: user + system,
    errorCount: counters.reduce((sum, { errorCount }) => sum + errorCount, 0),
    firstError: counters.find(({ errorCount }) => errorCount > 0)?.firstError,
  };
}
