// GET and SET along one dimension at a time, beside a server that stores nothing.
import { availableParallelism } from 'node:os';
import { nullKind } from '../lib/null-kind.js';
import { describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { compareWorkload } from '../lib/workload.js';
import { stock } from '../lib/workloads.js';

const PIPELINE = 16;

/** For each dimension, its points and the workload at one. */
const DIMENSIONS = {
  pipeline: [[1, 4, 16, 64, 256], (pipeline) => ({ pipeline })],
  clients: [[1, 4, 16, 50, 200, 1000], (clients) => ({ clients, pipeline: PIPELINE })],
  valueBytes: [[2 ** 4, 2 ** 8, 2 ** 12, 2 ** 16, 2 ** 20], (valueBytes) => ({ valueBytes })],
};
const THREAD_COUNTS = [1, 2, 4, 8, 16].filter((count) => count <= Math.max(4, availableParallelism()));

function workloadsAt(dimension, at, shape, suffix = '') {
  return ['get', 'set']
    .map((test) => stock(test, { ...shape, point: { dimension, at, command: test.toUpperCase() } }))
    .map((workload) => ({ ...workload, title: workload.title + suffix }));
}

async function measurePoints(context, kinds, workloads) {
  const chosen = workloads.filter(({ title }) => context.match.test(title));
  if (chosen.length === 0) return;
  await withServers(kinds, [], async (servers) => {
    for (const workload of chosen) {
      const { title, point } = workload;
      const result = { title, point, ...(await compareWorkload(context, servers, workload)) };
      context.report(result, describeComparison(title, result));
    }
  });
}

/** The peers' I/O threads take every connection, so here redthread's do too, whatever its default on this machine. */
function withThreads([ours, ...peers], count) {
  const given = (kind, ...args) => ({ ...kind, command: [...kind.command, '--io-threads', count, ...args] });
  // With I/O threads, Valkey can hang in the warm-up, which the C servers do not need.
  return [given(ours, '--io-core-clients', 0), ...peers.map((peer) => ({ ...given(peer), cold: true }))];
}

export async function sweep(context) {
  const ceiling = await nullKind();
  const workloads = Object.entries(DIMENSIONS).flatMap(([dimension, [points, shapeAt]]) =>
    points.flatMap((at) => workloadsAt(dimension, at, shapeAt(at))),
  );
  await measurePoints(context, [...context.kinds, ceiling], workloads);
  for (const count of THREAD_COUNTS) {
    const atCount = workloadsAt('threads', count, { pipeline: PIPELINE }, `, io-threads ${count}`);
    await measurePoints(context, [...withThreads(context.kinds, count), ceiling], atCount);
  }
}
