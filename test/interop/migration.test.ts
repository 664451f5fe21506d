import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { formCluster, startNode, waitForAgreement, waitForSync } from '../support/cluster.ts';
import { contentOf, fillSlot, heldCount, keepCounting, reach, SLOT, TAG, waitUntilIdle } from '../support/migration.ts';
import { peerProgram } from '../support/peers.ts';
import { scratchFolder, waitFor } from '../support/process.ts';

const LONG = { timeout: 180_000 };
const beginImport = (node) => node.call('CLUSTER', 'MIGRATION', 'IMPORT', SLOT, SLOT);
const setKeyDelay = (node, microseconds) => node.call('CONFIG', 'SET', 'rdb-key-save-delay', microseconds);
const waitForCount = (node, count) => waitFor(async () => (await heldCount(node)) === count);

async function start(kind, args = [], options = {}) {
  const node = await startNode(args, { ...options, ...(kind !== 'redthread' && { command: [peerProgram(kind)] }) });
  onTestFinished(() => node.stop());
  return node;
}

async function expectFollowing(replica) {
  expect((await replica.client.info('replication')).master_link_status).toBe('up');
  expect(replica.output).not.toMatch(/CRITICAL/);
}

test('a slot moves to Redis and back under writes, and each has a replica of the other kind', LONG, async () => {
  const nodes = await Promise.all(['redthread', 'redis8', 'redis8', 'redthread'].map((kind) => start(kind)));
  await formCluster(nodes.slice(0, 2), nodes.slice(2));
  await fillSlot(nodes[0]);
  const content = await contentOf(nodes[0]);
  const counting = keepCounting(nodes.slice(0, 2));
  for (const [from, to] of [
    [0, 1],
    [1, 0],
  ]) {
    await nodes[from].call(
      'FUNCTION',
      'LOAD',
      'REPLACE',
      "#!lua name=lib\nredis.register_function('f', function() end)",
    );
    await setKeyDelay(nodes[from], 100_000);
    const id = await beginImport(nodes[to]);
    for (const node of nodes.slice(0, 2)) await reach(node, id, 'completed');
    await counting.progress();
    await waitForAgreement(nodes);
    for (const node of [nodes[from], nodes[from + 2]]) await waitForCount(node, 0);
    for (const node of [nodes[to], nodes[to + 2]]) expect(await contentOf(node)).toEqual(content);
  }
  expect(await counting.stop()).toEqual([]);
  expect(await nodes[0].call('DEBUG', 'INTERNAL_SECRET')).toBe(await nodes[1].call('DEBUG', 'INTERNAL_SECRET'));
  for (const replica of nodes.slice(2)) await expectFollowing(replica);
});

test.each([
  ['redthread', 'redis8'],
  ['redis8', 'redthread'],
])('no acknowledged write is lost when either side of a move from %s to %s is killed', LONG, async (...kinds) => {
  const dirs = kinds.map(() => scratchFolder());
  onTestFinished(() => dirs.map((dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 3 })));
  const args = ['--appendonly', 'yes'];
  const nodes = await Promise.all(kinds.map((kind, index) => start(kind, args, { dir: dirs[index] })));
  await formCluster(nodes);
  await fillSlot(nodes[0]);
  const content = await contentOf(nodes[0]);
  const counting = keepCounting(nodes);
  let id;
  for (const victim of [1, 0]) {
    await setKeyDelay(nodes[0], 500_000);
    id = await beginImport(nodes[1]);
    await reach(nodes[0], id, 'send-bulk-and-stream');
    await counting.progress();
    const { dir, port, busPort } = nodes[victim];
    await nodes[victim].stop();
    nodes[victim] = await start(kinds[victim], args, { dir, port, busPort });
    await waitUntilIdle(nodes[0]);
  }
  await reach(nodes[1], id, 'completed');
  expect(await counting.stop()).toEqual([]);
  expect(await contentOf(nodes[1])).toEqual(content);
});

test.each([
  ['redis8', (_, destination) => beginImport(destination)],
  ['valkey9', (source, { id }) => source.call('CLUSTER', 'MIGRATESLOTS', 'SLOTSRANGE', SLOT, SLOT, 'NODE', id)],
])(
  'replicas follow masters that are %s through a migration, also after a full sync in the middle',
  LONG,
  async (kind, move) => {
    const nodes = await Promise.all([kind, kind, 'redthread', 'redthread', 'redthread'].map((each) => start(each)));
    const [source, destination, ...replicas] = nodes;
    const latecomer = replicas[2];
    await formCluster(nodes.slice(0, 2), nodes.slice(2, 4));
    await latecomer.call('CLUSTER', 'MEET', '127.0.0.1', destination.port, destination.busPort);
    await waitForAgreement(nodes);
    await fillSlot(source);
    const content = await contentOf(source);
    await setKeyDelay(source, 1_500_000);
    await move(source, destination);
    await waitFor(async () => (await heldCount(replicas[1])) > 0);
    await latecomer.call('CLUSTER', 'REPLICATE', destination.id);
    await waitForSync(latecomer, destination);
    await waitFor(async () => (await heldCount(latecomer)) > 0);
    for (const replica of replicas.slice(1)) expect(await replica.call('KEYS', '*')).toEqual([]);
    await waitForCount(replicas[0], 0);
    await waitForAgreement(nodes);
    for (const replica of replicas.slice(1)) {
      await waitFor(async () => (await replica.call('DBSIZE')) === 6);
      expect(await contentOf(replica)).toEqual(content);
    }
    for (const replica of replicas) await expectFollowing(replica);
    expect(await destination.call('EXISTS', `${TAG}list`)).toBe(1);
  },
);

test(
  'a replica that is Valkey follows redthread through a migration, and takes the secret for no address',
  LONG,
  async () => {
    const nodes = await Promise.all(['redthread', 'redthread', 'valkey9', 'valkey9'].map((kind) => start(kind)));
    await formCluster(nodes.slice(0, 2), nodes.slice(2));
    await nodes[0].call('SET', `${TAG}key`, 1);
    await waitForCount(nodes[2], 1);
    await reach(nodes[1], await beginImport(nodes[1]), 'completed');
    await Promise.all([waitForCount(nodes[2], 0), waitForCount(nodes[3], 1)]);
    await waitForAgreement(nodes);
    await expect(nodes[2].call('GET', `${TAG}key`)).rejects.toThrow(`127.0.0.1:${nodes[1].port}`);
  },
);
