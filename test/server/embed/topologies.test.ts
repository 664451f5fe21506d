import { Cluster, Redis } from 'ioredis';
import { startCluster, startSentinel } from 'redthread';
import { test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { ask } from './support.ts';

test.concurrent('a cluster serves its clients, and fails over when a master is cut off', async ({
  expect,
  onTestFinished,
}) => {
  const cluster = await startCluster({ masters: 3, replicas: 1, 'cluster-node-timeout': 1000 });
  onTestFinished(cluster.stop);
  const client = new Cluster(cluster.addresses);
  await Promise.all(['a', 'b', 'c'].map((key) => client.set(key, key)));
  client.disconnect();

  const master = await cluster.masterOf('a');
  expect(await ask(master, 'GET', 'a')).toBe('a');
  await waitFor(async () => (await Promise.all(cluster.nodes.map((node) => ask(node, 'DBSIZE')))).every(Boolean));
  await cluster.partition(master);
  const successor = await cluster.masterOf('a');
  expect(await ask(successor, 'GET', 'a')).toBe('a');
  await waitFor(async () => (await ask(master, 'CLUSTER', 'INFO')).includes('cluster_state:fail'));
  await cluster.reset();
  expect(await ask(successor, 'DBSIZE')).toBe(0);
  await waitFor(async () => (await ask(master, 'ROLE'))[0] === 'slave');
});

test.concurrent('Sentinels replace a master that is killed', async ({ expect, onTestFinished }) => {
  const group = await startSentinel({ replicas: 1, sentinels: 3, downAfterMs: 500 });
  onTestFinished(group.stop);
  const client = new Redis({ sentinels: group.addresses, name: group.name });
  await client.set('k', 'v');
  await client.wait(1, 0);
  client.disconnect();

  const master = await group.master();
  await master.kill();
  const successor = await group.master();
  expect(group.servers).toContain(successor);
  expect(await ask(successor, 'GETSET', 'k', 'w')).toBe('v');
});

test('a topology refuses what cannot work', async ({ expect }) => {
  await expect(startCluster({ masters: 0 })).rejects.toThrow('masters must be 1 or more');
  await expect(startSentinel({ port: 7000 })).rejects.toThrow('cannot share one port');
});
