import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from 'ioredis';
import { createCluster } from 'redis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { formCluster, slotOfKey, startNode, viewOf, waitForAgreement, waitForSync } from '../support/cluster.ts';
import { peerProgram } from '../support/peers.ts';
import { launch, waitFor } from '../support/process.ts';

const NODE_TIMEOUT_MS = 3000;
const LONG = { timeout: 300_000 };
const addressOf = ({ port }) => `127.0.0.1:${port}`;

/** Each of `kinds` is a peer's name, or undefined for redthread. */
function startNodes(kinds) {
  return Promise.all(
    kinds.map(async (peer) => {
      const options = peer ? { command: [peerProgram(peer)] } : {};
      const node = await startNode(['--save', '', '--cluster-node-timeout', NODE_TIMEOUT_MS], options);
      onTestFinished(() => node.stop());
      return node;
    }),
  );
}

async function runTool(name, ...args) {
  const tool = launch([join(dirname(peerProgram('redis8')), name), ...args]);
  expect(await tool.exited, tool.output).toBe(0);
  return tool.output;
}

const manage = (...args) => runTool('redis-cli', '--cluster', ...args, '--cluster-yes');

function reshard(source, target, slotCount) {
  const route = ['--cluster-from', source.id, '--cluster-to', target.id];
  return manage('reshard', addressOf(source), ...route, '--cluster-slots', slotCount);
}

const CLIENTS = {
  async ioredis(nodes) {
    const client = new Cluster(nodes.map(({ port }) => ({ host: '127.0.0.1', port }))).on('error', () => {});
    onTestFinished(() => client.disconnect());
    return client;
  },
  async 'node-redis'(nodes) {
    const rootNodes = nodes.map((node) => ({ url: `redis://${addressOf(node)}` }));
    const client = createCluster({ rootNodes, defaults: { disableOfflineQueue: true } }).on('error', () => {});
    await client.connect();
    onTestFinished(() => client.destroy());
    return client;
  },
};

/** Counts up these keys, a round at a time, and notes every failure and every count that is not the next. */
function keepCounting(client, keys) {
  const load = { roundCount: 0, faults: [], counts: new Map(), isOver: false };
  const count = async (key) => {
    const [before, after] = [load.counts.get(key) ?? 0, await client.incr(key)];
    if (after !== before + 1) load.faults.push(`${key} went from ${before} to ${after}`);
    load.counts.set(key, after);
  };
  const ended = (async () => {
    for (; !load.isOver; load.roundCount++) {
      await Promise.all(keys.map((key) => count(key).catch((error) => load.faults.push(error.message))));
    }
  })();
  return Object.assign(load, {
    async stop() {
      const target = load.roundCount + 2;
      await waitFor(() => load.roundCount >= target);
      load.isOver = true;
      await ended;
      return load.faults;
    },
  });
}

/** Keys in the lowest slots, which a reshard takes first. */
const lowKeys = (count) =>
  Array.from({ length: 200 * count }, (_, index) => `key:${index}`)
    .filter((key) => slotOfKey(key) < 100)
    .slice(0, count);

test(
  'redis-cli manages a cluster from creation to the removal of a node, and redis-benchmark loads it',
  LONG,
  async () => {
    const nodes = await startNodes(Array(7).fill(undefined));
    const [entry, ...others] = nodes.slice(0, 6);
    const newcomer = nodes[6];
    await manage('create', ...[entry, ...others].map(addressOf), '--cluster-replicas', 1);
    await waitForAgreement([entry, ...others]);
    const load = ['--cluster', '-h', '127.0.0.1', '-p', entry.port, '-n', 5000, '-r', 1000, '-t', 'set,get,mset', '-q'];
    expect((await runTool('redis-benchmark', ...load)).match(/requests per second/g)).toHaveLength(3);
    const countKeys = async () => /(\d+) keys in/.exec(await manage('check', addressOf(entry)))[1];
    const keyCount = await countKeys();

    await manage('add-node', addressOf(newcomer), addressOf(entry));
    await waitForAgreement(nodes);
    await reshard(entry, newcomer, 50);
    await waitForAgreement(nodes);
    expect((await viewOf(entry))[newcomer.id].slots).toEqual(['0-49']);
    // redis-cli goes on treating a node as a master after it has taken the last of its slots.
    await newcomer.call('CONFIG', 'SET', 'cluster-allow-replica-migration', 'no');
    await manage('rebalance', addressOf(entry), '--cluster-weight', `${newcomer.id}=0`);
    await waitForAgreement(nodes);
    await manage('del-node', addressOf(entry), newcomer.id);
    await waitForAgreement([entry, ...others]);
    expect(Object.keys(await viewOf(entry))).toHaveLength(6);
    expect([await countKeys(), Number(keyCount) > 0]).toEqual([keyCount, true]);
  },
);

test.each(Object.keys(CLIENTS))(
  '%s loses nothing in a reshard or a manual failover, and outlives a master',
  LONG,
  async (name) => {
    const nodes = await startNodes(Array(6).fill(undefined));
    const [source, target, , heir] = nodes;
    await formCluster(nodes.slice(0, 3), nodes.slice(3));
    const client = await CLIENTS[name](nodes);
    const load = keepCounting(client, lowKeys(100));
    await reshard(source, target, 60);
    await waitForAgreement(nodes);
    await heir.call('CLUSTER', 'FAILOVER');
    await waitForSync(source, heir);
    expect(await load.stop()).toEqual([]);

    await heir.call('SET', 'b', 'last');
    await heir.call('WAIT', 1, 0);
    await heir.stop('SIGKILL');
    await waitFor(async () => (await source.client.info('replication')).role === 'master');
    await waitFor(async () => (await client.get('b').catch(() => undefined)) === 'last', 60_000);
    for (const [key, count] of load.counts) expect(await client.incr(key)).toBe(count + 1);
  },
);

describe.each(['redis72', 'redis8', 'valkey9'])('in a cluster shared with %s', (peer) => {
  async function formMixed() {
    const nodes = await startNodes([undefined, peer, peer, peer, undefined, undefined]);
    await formCluster(nodes.slice(0, 3), nodes.slice(3));
    return nodes;
  }

  test('all describe the cluster alike, and slots and messages pass both ways', LONG, async () => {
    const nodes = await formMixed();
    const [ours, theirs] = nodes;
    await waitFor(async () => {
      const replies = await Promise.all(nodes.map((node) => node.client.raw('CLUSTER', 'SLOTS')));
      return new Set(replies).size === 1 && nodes.every(({ id }) => replies[0].includes(id));
    });
    const load = keepCounting(await CLIENTS.ioredis(nodes), lowKeys(20));
    for (const [from, to] of [
      [ours, theirs],
      [theirs, ours],
    ]) {
      const subscriber = await to.connect();
      await subscriber.call('SUBSCRIBE', 'news');
      await from.call('PUBLISH', 'news', 'hello');
      expect(await subscriber.read()).toEqual(['message', 'news', 'hello']);
      await reshard(from, to, 50);
      await waitForAgreement(nodes);
    }
    expect(await load.stop()).toEqual([]);
  });

  test('neither kind is failed over during a slow script', LONG, async () => {
    const nodes = await formMixed();
    const [ours, theirs, witness] = nodes;
    for (const master of [ours, theirs]) {
      await master.call('CONFIG', 'SET', 'busy-reply-threshold', 100);
      const ending = (await master.connect()).raw('EVAL', 'while true do end', 0);
      await sleep(3 * NODE_TIMEOUT_MS);
      expect((await viewOf(witness))[master.id].flags).toEqual(['master']);
      await master.call('SCRIPT', 'KILL');
      expect(await ending).toMatch(/killed/);
    }
  });

  test('each kind takes over from the other, when asked and after a crash', LONG, async () => {
    let nodes = await formMixed();
    for (const [key, master, replica] of [
      ['b', nodes[0], nodes[3]],
      ['c', nodes[1], nodes[4]],
    ]) {
      await master.call('SET', key, 'kept');
      await replica.call('CLUSTER', 'FAILOVER');
      await waitForSync(master, replica);
      await waitForAgreement(nodes);
      await replica.stop('SIGKILL');
      nodes = nodes.filter((node) => node !== replica);
      await waitFor(async () => (await master.client.info('replication')).role === 'master', 60_000);
      await waitForAgreement(nodes);
      expect(await master.call('GET', key)).toBe('kept');
    }
  });
});

test.each([
  [undefined, 'redis72'],
  [undefined, 'redis8'],
  ['redis72', undefined],
  ['redis8', undefined],
])('the nodes.conf of %s is read by %s (undefined is redthread)', async (writer, reader) => {
  const [node, other] = await startNodes([writer, writer]);
  await formCluster([node], [other]);
  await node.call('CLUSTER', 'SAVECONFIG');
  const describeView = async (server) =>
    Object.entries(await viewOf(server))
      .map(([id, { masterId, epoch, slots }]) => `${id} ${masterId} ${epoch} ${slots}`)
      .sort();
  const before = await describeView(node);
  node.child.kill('SIGKILL');
  await node.exited;
  const successor = await startNode([], { dir: node.dir, ...(reader && { command: [peerProgram(reader)] }) });
  onTestFinished(() => successor.stop());
  expect([successor.id, await describeView(successor)]).toEqual([node.id, before]);
});
