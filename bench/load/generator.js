// The load generator: a pool of threads, each with its share of the connections and of the rate.
import { Piscina } from 'piscina';
import { bucketsOf, merge, percentilesMs } from './histogram.js';

const PROGRESS_MS = 1000;
/** A closed loop waits for the server, unless the generator is the slower of the two. */
const MAX_BUSY_SHARE = 0.9;
/** An open loop that sends this late, as a share of the latency, measures itself as much as the server. */
const MAX_LATE_SHARE = 0.5;
const NEGLIGIBLE_MS = 0.1;

/**
 * @typedef {object} Plan
 * @property {object} target see `parseTarget`
 * @property {'open' | 'closed' | 'replay' | 'fill' | 'trace'} mode
 * @property {number} connectionCount
 * @property {number} [seconds] for all but `fill`
 * @property {object} [mix] see `createRequests`; for all but `trace`
 * @property {number} [depth] the requests that are sent at once
 * @property {number} [rate] requests a second, for `open`
 * @property {'even' | 'poisson'} [arrivals] for `open`
 * @property {{ path: string, speed: number }} [trace]
 */

function summarize(plan, shares) {
  const sum = (field) => shares.reduce((total, share) => total + share[field], 0);
  const [latency, lateness] = ['latency', 'lateness'].map((field) => merge(shares.map((share) => share[field])));
  const seconds = Math.max(plan.seconds ?? 0, ...shares.map(({ lastAnswerMs }) => lastAnswerMs / 1000));
  const latencyMs = percentilesMs(latency);
  const lateMs = percentilesMs(lateness);
  const busyShare = Math.max(...shares.map((share) => share.busyShare));
  const isLate = (name) => lateMs[name] > Math.max(NEGLIGIBLE_MS, latencyMs[name] * MAX_LATE_SHARE);
  const isOpen = plan.mode === 'open' || plan.mode === 'trace';
  return {
    rate: sum('answeredCount') / seconds,
    seconds,
    requests: sum('answeredCount'),
    errors: sum('errorCount'),
    firstError: shares.find(({ errorCount }) => errorCount > 0)?.firstError,
    unanswered: sum('unansweredCount'),
    latencyMs,
    generator: {
      isLimit: isOpen ? isLate('p50') || isLate('p99') : busyShare > MAX_BUSY_SHARE,
      ...(isOpen ? { lateMs } : { busyShare }),
      cpuMicroseconds: shares[0].processMicroseconds / sum('answeredCount'),
    },
    histogram: bucketsOf(latency),
  };
}

/** Keep one for many runs: its threads are then warm. */
export class Generator {
  constructor(threadCount = 1) {
    this.threadCount = threadCount;
    const filename = new URL('thread.js', import.meta.url).href;
    // By default an idle thread blocks, and could not finish closing its sockets.
    this.pool = new Piscina({ filename, minThreads: threadCount, maxThreads: threadCount, atomics: 'disabled' });
  }

  /** `onProgress` is given the number of replies so far, once a second. After a failure, only `close` is left. */
  async run(given, onProgress = () => {}) {
    const plan = { ...given, threadCount: Math.min(this.threadCount, given.connectionCount) };
    const gate = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
    const progress = new Float64Array(new SharedArrayBuffer(plan.threadCount * Float64Array.BYTES_PER_ELEMENT));
    const timer = setInterval(() => onProgress(progress.reduce((sum, count) => sum + count, 0)), PROGRESS_MS);
    const tasks = Array.from(progress, (_, threadIndex) => this.pool.run({ plan, threadIndex, gate, progress }));
    const shares = await Promise.all(tasks).finally(() => clearInterval(timer));
    return summarize(plan, shares);
  }

  /** Sends the mix's `fill` for each key. Throws if the server refuses one. */
  async fill(target, mix, onProgress) {
    const { firstError } = await this.run(
      { target, mix, mode: 'fill', connectionCount: 2 * this.threadCount },
      onProgress,
    );
    if (firstError) throw new Error(`${target.label}: ${firstError}`);
  }

  close() {
    return this.pool.destroy();
  }
}

export async function withGenerator(threadCount, use) {
  const generator = new Generator(threadCount);
  try {
    return await use(generator);
  } finally {
    await generator.close();
  }
}
