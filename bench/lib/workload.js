// Measuring one workload on several servers: its data, a number of requests that fills the time, and the rounds.
import { benchmarkKey, fillAll, runBenchmark } from './load.js';
import { compareInRounds } from './rounds.js';

/** Large values get fewer keys, so that they fit in this. */
const DATA_LIMIT_BYTES = 256 * 2 ** 20;
const FILL_BATCH_BYTES = 2 ** 20;
const LEAST_REQUESTS = 200;

/**
 * @typedef {object} Workload
 * @property {string} title
 * @property {Array} args what `redis-benchmark` runs: `-t` and a test, or a command
 * @property {number} [clients] 50 by default
 * @property {number} [pipeline]
 * @property {number} [valueBytes] in requests, and in the keys that are there beforehand
 * @property {number} [ttlSeconds] of the keys that are there beforehand
 * @property {number} [target] the least ratio to the faster peer that redthread aims at
 * @property {(servers: Server[]) => Promise} [prepare] runs once, before any measurement
 * @property {(server: Server, count: number, run: () => Promise) => Promise} [around] wraps each measurement
 */

/** Gives the servers exactly these string keys, unless they have them from the workload before. */
async function loadKeys(servers, keyCount, valueBytes, ttlSeconds) {
  const contents = [keyCount, valueBytes, ttlSeconds].join();
  const stale = servers.filter((server) => server.contents !== contents);
  if (stale.length === 0) return;
  await Promise.all(stale.map(({ client }) => client?.flushall('SYNC')));
  const rest = ['x'.repeat(valueBytes), ...(ttlSeconds ? ['EX', ttlSeconds] : [])];
  const batchSize = Math.min(1000, Math.ceil(FILL_BATCH_BYTES / valueBytes));
  await fillAll(stale, 0, keyCount, (number) => ['SET', benchmarkKey(number), ...rest], batchSize);
  for (const server of stale) server.contents = contents;
}

/** Loads the workload's data, and resolves to a function that measures `count` requests on one of the servers. */
export async function prepareWorkload(context, servers, workload) {
  const { clients = 50, pipeline = 1, valueBytes = context.valueBytes, around = (_, __, run) => run() } = workload;
  const keyCount = Math.min(context.keyCount, Math.ceil(DATA_LIMIT_BYTES / valueBytes));
  await loadKeys(servers, keyCount, valueBytes, workload.ttlSeconds);
  await workload.prepare?.(servers);
  const args = ['-c', clients, '-P', pipeline, '-r', keyCount, '-d', valueBytes, ...workload.args];
  return (server, count) => around(server, count, () => runBenchmark(context.benchmarkProgram, server, count, args));
}

/**
 * The number of requests that takes the servers `seconds` on average, from trial runs that also let V8 settle on this
 * workload. All get the same number, so that their data stays the same.
 */
export async function countForTime(servers, measure, { clients = 50, pipeline = 1 }, seconds) {
  const least = Math.max(LEAST_REQUESTS, 2 * clients * pipeline);
  const inWholePipelines = (count) => Math.ceil(Math.max(least, count) / pipeline) * pipeline;
  for (let count = inWholePipelines(least); ; ) {
    let tookSeconds = 0;
    for (const server of servers) tookSeconds += count / (await measure(server, count)).rate / servers.length;
    const factor = seconds / tookSeconds;
    if (factor < 5) return inWholePipelines(count * factor);
    count = inWholePipelines(count * Math.min(factor / 3, 100));
  }
}

export async function compareWorkload(context, servers, workload) {
  const measure = await prepareWorkload(context, servers, workload);
  const requests = await countForTime(servers, measure, workload, context.seconds);
  return { requests, ...(await compareInRounds(servers, context.rounds, (server) => measure(server, requests))) };
}
