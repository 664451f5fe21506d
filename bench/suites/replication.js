// Each server with a replica of its own kind.
import { setTimeout as sleep } from 'node:timers/promises';
import { compareInRounds, describeComparison, medianRatio } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { describeRatio } from '../lib/targets.js';
import { compareWorkload, prepareWorkload } from '../lib/workload.js';
import { stock } from '../lib/workloads.js';

const POLL_MS = 5;
const SET_TARGET = 1;
const SYNC_TIME_TARGET = 1.5;

/** A measurement is over once the replica has caught up, so that its work does not fall into the next. */
async function untilReplicated({ client }, _, run) {
  const figures = await run();
  await client.incr('replicated');
  while ((await client.wait(1, 1000)) < 1);
  return figures;
}

/** From REPLICAOF on an empty server until its link is up. */
async function timeFullSync(master, replica) {
  await replica.client.replicaof('NO', 'ONE');
  await replica.client.flushall('SYNC');
  const startedMs = performance.now();
  await replica.client.replicaof('127.0.0.1', master.port);
  while ((await replica.info('replication', 'master_link_status')) !== 'up') await sleep(POLL_MS);
  const seconds = (performance.now() - startedMs) / 1000;
  const keyCount = await master.client.dbsize();
  if ((await replica.client.dbsize()) !== keyCount) throw new Error(`${replica.name} did not get every key`);
  return { rate: keyCount / seconds, seconds };
}

async function compareSyncs({ rounds, report }, title, masters, sync) {
  const { servers, samples } = await compareInRounds(masters, rounds, sync);
  const ratio = medianRatio(samples.redthread, samples.Redis, 'seconds');
  const result = { title, most: SYNC_TIME_TARGET, ratio, peer: 'Redis', servers, samples };
  const times = Object.entries(servers).map(([name, { seconds }]) => `${name} ${seconds.toFixed(2)} s`);
  report(result, `${title}: ${describeRatio(result)}\n    ${times.join(', ')}`);
}

async function compare(context, masters, replicas) {
  const sync = (master) => timeFullSync(master, replicas[masters.indexOf(master)]);
  await prepareWorkload(context, masters, stock('set'));
  for (const master of masters) await sync(master);
  const syncTitle = `time of a full sync of ${context.keyCount.toLocaleString('en')} keys`;
  if (context.match.test(syncTitle)) await compareSyncs(context, syncTitle, masters, sync);
  for (const pipeline of [1, 16]) {
    const workload = stock('set', { pipeline, around: untilReplicated });
    const title = `${workload.title}, one replica`;
    if (!context.match.test(title)) continue;
    const result = { title, least: SET_TARGET, ...(await compareWorkload(context, masters, workload)) };
    context.report(result, describeComparison(title, result));
  }
}

export function replication(context) {
  const args = ['--repl-diskless-sync-delay', 0];
  return withServers(context.kinds, args, (masters) =>
    withServers(context.kinds, args, (replicas) => compare(context, masters, replicas)),
  );
}
