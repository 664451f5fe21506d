import { readdirSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { formCluster, startNode, viewOf, waitForAgreement } from '../support/cluster.ts';
import {
  contentOf,
  fillSlot,
  heldCount,
  keepCounting,
  reach,
  SLOT,
  slowDown,
  statusOf,
  TAG,
} from '../support/migration.ts';
import { scratchFolder, waitFor } from '../support/process.ts';
import { ON_CORE } from '../support/server.ts';

const beginImport = (node) => node.call('CLUSTER', 'MIGRATION', 'IMPORT', SLOT, SLOT);
const waitForCount = (node, count) => waitFor(async () => (await heldCount(node)) === count);

// Each test leaves the slot where the next one expects it.
describe('two masters, the second with a replica', () => {
  let nodes;
  beforeAll(async () => {
    nodes = await Promise.all([0, 1, 2].map(() => startNode([...ON_CORE, '--cluster-node-timeout', 60_000])));
    await formCluster([nodes[1], nodes[0]], [nodes[2]]);
    // The master with the replica has the lower slots, and is to be the second.
    await reach(nodes[0], await beginImport(nodes[0]), 'completed');
    await waitForAgreement(nodes);
  });
  afterAll(() => Promise.all(nodes.map((node) => node.stop())));

  test.each([
    ['CLUSTER MIGRATION IMPORT 1 2 3', 'wrong number of arguments'],
    ['CLUSTER MIGRATION IMPORT 5 9 9 12', 'Slot 9 specified multiple times'],
    ['CLUSTER MIGRATION IMPORT 8000 9000', 'slots belong to different source nodes'],
    ['CLUSTER MIGRATION IMPORT 9000 9000', 'already the owner'],
    ['CLUSTER MIGRATION STATUS SOME', 'unknown argument'],
    ['CLUSTER SYNCSLOTS SYNC id 9000 9000', 'only allowed for internal clients'],
    ['TRIMSLOTS RANGES 2 1 1', 'invalid number of ranges'],
    ['TRIMSLOTS RANGES 1 8000 9000', 'the slot 8192 is served by this node'],
  ])('%s is refused', async (line, error) => {
    await expect(nodes[0].call(...line.split(' '))).rejects.toThrow(error);
  });

  test('a wrong secret opens no internal connection', async () => {
    await expect(nodes[0].call('AUTH', 'internal connection', 'f'.repeat(40))).rejects.toThrow('WRONGPASS');
  });

  test('keys on their way are hidden and not evicted, and go when the import is cancelled', async () => {
    const [source, destination, replica] = nodes;
    for (let index = 0; index < 12; index++) await source.call('SET', TAG + index, 'x'.repeat(1_200_000), 'PX', 6e5);
    await source.call('CONFIG', 'SET', 'rdb-key-save-delay', 2_000_000);
    const id = await beginImport(destination);
    await waitFor(async () => (await heldCount(replica)) > 0);
    for (const node of [destination, replica]) {
      const views = [
        ['DBSIZE'],
        ['KEYS', '*'],
        ['SCAN', 0, 'COUNT', 1000],
        ['RANDOMKEY'],
        ['CLUSTER', 'COUNTKEYSINSLOT', SLOT],
      ];
      expect(await node.client.pipeline(views)).toEqual([0, [], ['0', []], null, 0]);
    }
    await expect(destination.call('CLUSTER', 'SETSLOT', SLOT, 'STABLE')).rejects.toThrow(
      'active atomic slot migration',
    );
    await destination.client.pipeline([
      ['CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lru', 'maxmemory', 1],
      ['CLUSTER', 'MIGRATION', 'CANCEL', 'ID', 'another'],
      ['CONFIG', 'SET', 'maxmemory', 0],
    ]);
    expect((await destination.client.info('stats')).evicted_keys).toBe('0');
    expect(await destination.call('CLUSTER', 'MIGRATION', 'CANCEL', 'ID', id)).toBe(1);
    await Promise.all([destination, replica].map((node) => waitForCount(node, 0)));
    await reach(source, id, 'failed');
    expect(await source.call('DBSIZE')).toBe(12);
    await source.call('FLUSHALL');
  });

  test('a slot moves with its keys, its functions and the writes made meanwhile', async () => {
    const [source, destination, replica] = nodes;
    await fillSlot(source);
    await source.call('SET', '{a}stays', 1);
    await source.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('f', function() return 1 end)");
    const content = await contentOf(source);
    const counting = keepCounting([source, destination]);
    const popped = (await source.connect()).raw('BLPOP', `${TAG}none`, 0);
    await slowDown(source);
    const id = await beginImport(destination);
    await reach(source, id, 'send-bulk-and-stream');
    await counting.progress();
    // The first attempt is lost, and the second must not add to what that left.
    await slowDown(source, false);
    await source.call('CLUSTER', 'MIGRATION', 'CANCEL', 'ALL');
    await Promise.all([source, destination].map((node) => reach(node, id, 'completed')));
    expect(await counting.stop()).toEqual([]);
    expect(await statusOf(destination, id)).toMatchObject({ slots: `${SLOT}-${SLOT}`, retries: 1, last_error: '' });
    expect(await popped).toMatch(/^-MOVED/);
    expect(await destination.call('GET', counting.load.key)).toBe(String(counting.load.lowest));
    await waitForAgreement(nodes);
    for (const node of [destination, replica]) expect(await contentOf(node)).toEqual(content);
    expect(await replica.call('FUNCTION', 'LIST')).toHaveLength(1);
    await waitForCount(source, 1);
  });

  test('a replica that is promoted during an import deletes what had arrived', async () => {
    const [source, destination, replica] = nodes;
    await destination.call('FLUSHALL');
    await reach(source, await beginImport(source), 'completed');
    await waitForAgreement(nodes);
    for (let index = 0; index < 12; index++) await source.call('SET', TAG + index, 'x'.repeat(1_200_000));
    await source.call('CONFIG', 'SET', 'rdb-key-save-delay', 2_000_000);
    const id = await beginImport(destination);
    await waitFor(async () => (await heldCount(replica)) > 0);
    await replica.call('CLUSTER', 'FAILOVER', 'TAKEOVER');
    await reach(destination, id, 'canceled');
    await waitForCount(replica, 0);
    expect(await source.call('DBSIZE')).toBe(13);
  });
});

describe('when a node is killed', () => {
  async function start(options) {
    const node = await startNode([...ON_CORE, '--appendonly', 'yes'], options);
    onTestFinished(() => node.stop());
    return node;
  }

  async function startPair() {
    const dirs = [scratchFolder(), scratchFolder()];
    onTestFinished(() => dirs.map((dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 3 })));
    const nodes = await Promise.all(dirs.map((dir) => start({ dir })));
    await formCluster(nodes);
    async function restart(index) {
      const { dir, port, busPort } = nodes[index];
      await nodes[index].stop();
      nodes[index] = await start({ dir, port, busPort });
    }
    return { nodes, restart };
  }

  test('a destination that dies in the snapshot comes back without its keys, and a source is asked again', async () => {
    const { nodes, restart } = await startPair();
    for (let index = 0; index < 12; index++) await nodes[0].call('SET', TAG + index, 'x'.repeat(1_200_000));
    const counting = keepCounting(nodes);
    await nodes[0].call('CONFIG', 'SET', 'rdb-key-save-delay', 2_000_000);
    await beginImport(nodes[1]);
    await waitFor(async () => (await heldCount(nodes[1])) > 0);
    await restart(1);
    expect(await heldCount(nodes[1])).toBe(0);
    expect(readdirSync(nodes[1].dir).filter((name) => name.startsWith('before-trim-'))).toHaveLength(1);
    const id = await beginImport(nodes[1]);
    await reach(nodes[1], id, 'accumulate-buffer');
    await restart(0);
    await reach(nodes[1], id, 'completed');
    expect(await counting.stop()).toEqual([]);
    await restart(1);
    expect(await heldCount(nodes[1])).toBe(13);
  });

  test('the slots take no writes while the destination may have claimed them, and the others do', async () => {
    const { nodes, restart } = await startPair();
    const [source, destination] = nodes;
    const replica = await destination.connect();
    // This replica acknowledges the snapshot and nothing after it, so the destination stops short of its claim.
    await destination.call('CONFIG', 'SET', 'cluster-slot-migration-write-pause-timeout', 600_000);
    replica.send('PSYNC', '?', -1);
    await waitFor(async () => /state=online/.test((await destination.client.info('replication')).slave0));
    await source.call('CONFIG', 'SET', 'cluster-slot-migration-write-pause-timeout', 50);
    const counting = keepCounting([source]);
    const id = await beginImport(destination);
    await reach(source, id, 'send-stream');
    await counting.progress();
    await waitFor(async () => {
      const { master_repl_offset } = await destination.client.info('replication');
      if ((await statusOf(destination, id)).state !== 'accumulate-buffer') return true;
      replica.send('REPLCONF', 'ACK', master_repl_offset);
    });
    await reach(destination, id, 'takeover');
    await waitFor(async () => /^-TRYAGAIN/.test(await source.client.raw('GET', counting.load.key)));
    expect(await source.call('SET', '{c}other', 1)).toBe('OK');
    await restart(1);
    await reach(source, id, 'failed');
    expect(await counting.stop()).toEqual([]);
    expect((await viewOf(source))[source.id].slots).toEqual(['0-8191']);
  });
});

test('a destination takes no writes that the source could take back with the slots', async () => {
  const nodes = await Promise.all([0, 1].map(() => startNode([...ON_CORE, '--cluster-node-timeout', 60_000])));
  onTestFinished(() => Promise.all(nodes.map((node) => node.stop())));
  const [source, destination] = nodes;
  await formCluster(nodes);
  await reach(destination, await destination.call('CLUSTER', 'MIGRATION', 'IMPORT', 0, 0), 'completed');
  const counting = keepCounting(nodes);
  await counting.progress();
  await source.call('DEBUG', 'DROP-CLUSTER-PACKET-FILTER', -2);
  const id = await beginImport(destination);
  await waitFor(async () => /^-TRYAGAIN/.test(await destination.client.raw('GET', counting.load.key)));
  expect(await destination.call('SET', '{a}other', 1)).toBe('OK');
  // To the source this is the same as a destination that has failed.
  // In one batch, so that the ping with which the destination connects again is not dropped.
  await source.client.pipeline([
    ['CLUSTER', 'FORGET', destination.id],
    ['CLUSTER', 'ADDSLOTSRANGE', 0, 0, 8192, 16383],
    ['DEBUG', 'DROP-CLUSTER-PACKET-FILTER', -1],
  ]);
  await counting.progress();
  await waitFor(async () => /^-MOVED/.test(await destination.client.raw('GET', counting.load.key)));
  expect((await statusOf(destination, id)).state).not.toBe('completed');
  expect(await counting.stop()).toEqual([]);
});
