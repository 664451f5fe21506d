// Each server with a replica of its own kind.
import { setTimeout as sleep } from 'node:timers/promises';
import { benchmarkKey, fill, runBenchmark } from '../lib/load.js';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const KEY_COUNT = 1_000_000;
const VALUE = 'x'.repeat(16);
const POLL_MS = 5;

/** Ends once the replica has applied a write that was made after this began. */
async function waitForReplica(master) {
  await master.client.incr('replicated');
  while ((await master.client.wait(1, 1000)) < 1);
}

/** From REPLICAOF on an empty server until its link is up. */
async function timeFullSync(master, replica) {
  await replica.client.replicaof('NO', 'ONE');
  await replica.client.flushall();
  const startedMs = performance.now();
  await replica.client.replicaof('127.0.0.1', master.port);
  while ((await replica.info('replication', 'master_link_status')) !== 'up') await sleep(POLL_MS);
  const seconds = (performance.now() - startedMs) / 1000;
  if ((await replica.client.dbsize()) < KEY_COUNT) throw new Error(`${replica.name} did not get every key`);
  return { rate: KEY_COUNT / seconds, seconds };
}

async function compare({ rounds, benchmarkProgram, report, match }, masters, replicas) {
  const sync = (master) => timeFullSync(master, replicas[masters.indexOf(master)]);
  for (const master of masters) {
    await fill(master, 0, KEY_COUNT, (number) => ['SET', benchmarkKey(number), VALUE]);
    await sync(master);
  }
  const syncTitle = 'a full sync of 1M keys';
  if (match.test(syncTitle)) {
    const comparison = await compareInRounds(masters, rounds, sync);
    const times = Object.entries(comparison.servers).map(([name, { seconds }]) => `${name} ${seconds.toFixed(2)} s`);
    report(
      { title: syncTitle, ...comparison },
      `${describeComparison(syncTitle, comparison)}\n    ${times.join(', ')}`,
    );
  }
  for (const [pipeline, requests] of [
    [1, 40_000],
    [16, 480_000],
  ]) {
    const title = `SET with one replica, pipeline ${pipeline}`;
    if (!match.test(title)) continue;
    const measure = async (master) => {
      const args = ['-r', KEY_COUNT, '-d', VALUE.length, '-t', 'set', '-P', pipeline];
      const figures = await runBenchmark(benchmarkProgram, master, requests, args);
      await waitForReplica(master);
      return figures;
    };
    for (const master of masters) await measure(master);
    const comparison = await compareInRounds(masters, rounds, measure);
    report({ title, ...comparison }, describeComparison(title, comparison));
  }
}

export function replication(context) {
  const args = ['--repl-diskless-sync-delay', 0];
  return withServers(context.kinds, args, (masters) =>
    withServers(context.kinds, args, (replicas) => compare(context, masters, replicas)),
  );
}
