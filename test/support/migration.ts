// Filling slots, writing to them while they move, and waiting for a migration to reach a state.
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { ReplyError } from './client.ts';
import { clusterInfo, slotOfKey } from './cluster.ts';
import { waitFor } from './process.ts';

/** Its slot is below 4,000, and so the first master's. */
export const TAG = '{b}';
export const SLOT = slotOfKey(TAG);

/** Makes a snapshot take a second for each key. */
export const slowDown = (node, isSlow = true) => node.call('CONFIG', 'SET', 'rdb-key-save-delay', isSlow ? 1e6 : 0);

export async function statusOf(node, id) {
  const [fields = []] = await node.call('CLUSTER', 'MIGRATION', 'STATUS', 'ID', id);
  return Object.fromEntries(fields.flatMap((field, at) => (at % 2 === 0 ? [[field, fields[at + 1]]] : [])));
}

export async function reach(node, id, state) {
  await waitFor(async () => (await statusOf(node, id)).state === state).catch(async () => {
    throw new Error(`Not ${state}: ${JSON.stringify(await statusOf(node, id))}\n${node.output.slice(-2000)}`);
  });
}

/** How many keys a node holds, whether or not clients can see them. */
export async function heldCount(node) {
  return Number(/keys=(\d+)/.exec((await node.client.info('keyspace')).db0 ?? '')?.[1] ?? 0);
}

export const waitUntilIdle = (node) =>
  waitFor(async () => (await clusterInfo(node)).cluster_slot_migration_active_tasks === '0');

/** A key of each type, large and small, with every kind of expiry. */
export async function fillSlot(node) {
  const many = Array.from({ length: 5000 }, (_, index) => `member:${index}`);
  const commands = [
    ['SET', 'text', 'x'.repeat(300_000), 'PXAT', 2 ** 42],
    ['RPUSH', 'list', ...many],
    ['SADD', 'set', ...many],
    ['ZADD', 'ranks', ...many.flatMap((member, index) => [index / 7, member])],
    ['HSET', 'hash', 'a', 1, 'b', 2],
    ['HPEXPIREAT', 'hash', 2 ** 42, 'FIELDS', 1, 'a'],
    ['XADD', 'stream', '1-1', 'f', 'v'],
  ];
  for (const [name, key, ...rest] of commands) await node.call(name, TAG + key, ...rest);
  await node.call('XGROUP', 'CREATE', `${TAG}stream`, 'group', 0);
  await node.call('XREADGROUP', 'GROUP', 'group', 'reader', 'STREAMS', `${TAG}stream`, '>');
}

export async function contentOf(node) {
  const reads = [
    ['GET', 'text'],
    ['PEXPIRETIME', 'text'],
    ['LRANGE', 'list', 0, -1],
    ['SORT_RO', 'set', 'ALPHA'],
    ['ZRANGE', 'ranks', 0, -1, 'WITHSCORES'],
    ['HPEXPIRETIME', 'hash', 'FIELDS', 2, 'a', 'b'],
    ['XRANGE', 'stream', '-', '+'],
    ['XPENDING', 'stream', 'group'],
  ];
  await node.call('READONLY');
  return node.client.pipeline(reads.map(([name, key, ...rest]) => [name, TAG + key, ...rest]));
}

/**
 * Counts a key up on whichever of the nodes takes the write. `lowest` is the count that the acknowledged writes have
 * reached, and `faults` has each reply that is not above it. A node that is restarted must keep its place in `nodes`.
 */
export function keepCounting(nodes) {
  const load = { key: `${TAG}count`, lowest: 0, faults: [], isOver: false };
  const writers = nodes.map(async (_, index) => {
    let client;
    while (!load.isOver) {
      const before = load.lowest;
      try {
        client ??= await nodes[index].connect();
        const count = await client.call('INCR', load.key);
        if (count <= before) load.faults.push(`${count} after ${before}`);
        load.lowest = Math.max(load.lowest, count);
      } catch (error) {
        if (!(error instanceof ReplyError)) client = undefined;
        await sleep(5);
      }
    }
  });
  /** Resolves once more writes have been taken. */
  async function progress() {
    const target = load.lowest + 10;
    await waitFor(() => load.lowest >= target);
  }
  async function stop() {
    await progress();
    load.isOver = true;
    await Promise.all(writers);
    return load.faults;
  }
  onTestFinished(() => Object.assign(load, { isOver: true }));
  return { load, progress, stop };
}
