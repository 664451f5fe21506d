import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Redis from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { peerProgram } from '../support/peers.ts';
import { REDTHREAD, waitFor } from '../support/process.ts';
import { sentinelForTest, toObject } from '../support/sentinel.ts';
import { serverForTest } from '../support/server.ts';
import { readData } from './fuzz/fuzzer.ts';

const SLOW = { timeout: 180_000 };
const PATIENCE_MS = 90_000;
const WRITES_OF_EACH_TYPE = [
  'APPEND string #',
  'RPUSH list #',
  'SADD set #',
  'HSET hash # #',
  'ZADD zset # #',
  'XADD stream * field #',
];

const commandOf = (kind) => (kind === 'ours' ? REDTHREAD : [peerProgram(kind)]);
const startData = (kind, args = [], options = {}) =>
  serverForTest(['--save', '', '--repl-diskless-sync-delay', 0, ...args], { command: commandOf(kind), ...options });

async function ask(server, question) {
  const client = await server.connect();
  return question(client).finally(() => client.close());
}

/** Sentinel cuts off a server's clients when it repoints it, and then the answer is no. */
async function follows(replica, master) {
  const info = await ask(replica, (client) => client.info('replication')).catch(() => ({}));
  return info.master_port === String(master.port) && info.master_link_status === 'up';
}

/** Writes to every type, half of the time from a script. */
function putUnderLoad(master, from) {
  const commands = Array.from({ length: 600 }, (_, index) => from + index).flatMap((number) => {
    const prefix = number % 2 === 0 ? [] : ['EVAL', 'return redis.call(unpack(ARGV))', 0];
    return WRITES_OF_EACH_TYPE.map((write) => [...prefix, ...write.replaceAll('#', number).split(' ')]);
  });
  return ask(master, (client) => client.pipeline(commands));
}

async function expectSameData(servers, data) {
  for (const server of servers) await expect.poll(() => ask(server, readData), { timeout: PATIENCE_MS }).toEqual(data);
}

/** A master that holds one key, its replicas, and Sentinels that know them all. */
async function deploy([masterKind, ...replicaKinds], sentinelKinds, quorum = 2) {
  const master = await startData(masterKind);
  await ask(master, (client) => client.call('SET', 'kept', 'yes'));
  const replicas = await Promise.all(
    replicaKinds.map((kind) => startData(kind, ['--replicaof', '127.0.0.1', master.port])),
  );
  for (const replica of replicas) await waitFor(() => follows(replica, master));
  const lines = [
    `sentinel monitor main 127.0.0.1 ${master.port} ${quorum}`,
    'sentinel down-after-milliseconds main 2000',
    'sentinel failover-timeout main 10000',
  ];
  const sentinels = await Promise.all(
    sentinelKinds.map((kind) => sentinelForTest(lines, { command: commandOf(kind) })),
  );
  for (const { list } of sentinels) {
    await waitFor(async () => (await list('SENTINELS')).length === sentinels.length - 1);
    const isSeen = (replica) => replica.flags === 'slave' && replica['master-link-status'] === 'ok';
    await waitFor(async () => (await list('REPLICAS')).filter(isSeen).length === replicas.length);
  }
  return { master, replicas, sentinels };
}

/** Waits until all name one replica as the master and the others follow it. */
async function successorAmong(replicas, sentinels) {
  const successor = await waitFor(async () => {
    const ports = await Promise.all(sentinels.map(async ({ describeMaster }) => (await describeMaster()).port));
    return replicas.find(({ port }) => ports.every((named) => named === String(port)));
  }, PATIENCE_MS);
  for (const other of replicas) if (other !== successor) await waitFor(() => follows(other, successor), PATIENCE_MS);
  expect(
    await ask(successor, (client) =>
      client.pipeline([
        ['GET', 'kept'],
        ['SET', 'new', 'yes'],
      ]),
    ),
  ).toEqual(['yes', 'OK']);
  return successor;
}

const three = (kind) => [kind, kind, kind];

describe('a failover', SLOW, () => {
  test.each([
    ["Redis's Sentinel over redthread", three('ours'), three('redis8'), 2],
    ['our Sentinel over Redis', three('redis8'), three('ours'), 2],
    ['our Sentinel over redthread', three('ours'), three('ours'), 2],
    ['a mixed quorum that needs every vote', ['ours', 'redis72', 'ours'], ['ours', 'redis74', 'valkey9'], 3],
  ])('by %s replaces the master, which comes back as a replica', async (_, dataKinds, sentinelKinds, quorum) => {
    const { master, replicas, sentinels } = await deploy(dataKinds, sentinelKinds, quorum);
    // On a loaded machine, the writes or a full sync can stall a master for long enough to have it replaced.
    const setDownAfter = (ms) =>
      Promise.all(sentinels.map((each) => each.ask('SET', 'main', 'down-after-milliseconds', ms)));
    await setDownAfter(PATIENCE_MS);
    await putUnderLoad(master, 0);
    const before = await ask(master, readData);
    await expectSameData(replicas, before);
    await master.stop();
    await setDownAfter(2000);
    const successor = await successorAmong(replicas, sentinels);
    await setDownAfter(PATIENCE_MS);
    expect(await ask(successor, readData)).toEqual(expect.arrayContaining(before));
    await putUnderLoad(successor, 1000);
    const returned = await startData(dataKinds[0], [], { port: master.port });
    await waitFor(() => follows(returned, successor), PATIENCE_MS);
    await expectSameData([returned, ...replicas], await ask(successor, readData));
  });

  test.each([
    ['ours', 'redis8'],
    ['redis8', 'ours'],
  ])('is led by %s with the votes of %s', async (leaderKind, voterKind) => {
    const { master, replicas, sentinels } = await deploy(['redis8', 'redis8'], [leaderKind, voterKind, voterKind]);
    // With a quorum that they cannot reach, they vote but never stand.
    for (const voter of sentinels.slice(1)) await voter.ask('SET', 'main', 'quorum', 9);
    await master.stop();
    await successorAmong(replicas, sentinels);
    expect(sentinels.map(({ output }) => output.includes('+elected-leader'))).toEqual([true, false, false]);
  });

  test('is finished by the others when its leader crashes after the promotion', async () => {
    const { replicas, sentinels } = await deploy(['redis8', 'redis8'], three('ours'));
    const [leader, ...others] = sentinels;
    await leader.ask('SIMULATE-FAILURE', 'crash-after-promotion');
    await leader.ask('FAILOVER', 'main');
    expect(await leader.exited).not.toBe(0);
    const restarted = await sentinelForTest(undefined, { dir: leader.dir, port: leader.port });
    await successorAmong(replicas, [restarted, ...others]);
  });

  test('is followed by ioredis', async () => {
    const { master, replicas, sentinels } = await deploy(three('ours'), three('ours'));
    const addresses = sentinels.map(({ port }) => ({ host: '127.0.0.1', port }));
    const redis = new Redis({ sentinels: addresses, name: 'main', maxRetriesPerRequest: null }).on('error', () => {});
    onTestFinished(() => redis.disconnect());
    expect([await redis.incr('count'), await redis.wait(2, 0)]).toEqual([1, 2]);
    await master.stop();
    expect(await redis.incr('count')).toBe(2);
    const successor = await successorAmong(replicas, sentinels);
    expect(await ask(successor, (client) => client.call('GET', 'count'))).toBe('2');
  });
});

test.each(['redis6', 'redis72', 'redis74', 'redis8'])(
  "the stock sentinel.conf of %s passes to us and back with the Sentinel's id",
  async (peer) => {
    const master = await startData('redis8');
    const lines = readFileSync(join(peerProgram(peer), '../../etc/redis-sentinel.conf'), 'utf8')
      .replace(/^pidfile .*/m, 'pidfile sentinel.pid')
      .replace(/^(sentinel monitor \S+) \S+ \d+/m, `$1 127.0.0.1 ${master.port}`)
      .split('\n');
    const ours = await sentinelForTest(lines);
    const id = await ours.ask('MYID');
    await ours.ask('SET', 'mymaster', 'quorum', 5);
    await ours.stop();
    for (const kind of [peer, 'ours']) {
      const next = await sentinelForTest(undefined, { dir: ours.dir, command: commandOf(kind) });
      expect([await next.ask('MYID'), (await next.describeMaster('mymaster')).quorum]).toEqual([id, '5']);
      await next.ask('FLUSHCONFIG');
      await next.stop();
    }
  },
);

test("replies have the fields and the errors of Redis's", SLOW, async () => {
  const { sentinels } = await deploy(['redis8', 'redis8'], ['ours', 'redis8']);
  const answers = sentinels.map(async ({ client, list, describeMaster }) => {
    const members = [await describeMaster(), ...(await list('REPLICAS')), ...(await list('SENTINELS'))];
    const requests = [
      'DEBUG',
      'DEBUG ping-period 0',
      'CONFIG GET *',
      'CONFIG SET loglevel',
      'CONFIG SET loglevel loud',
      'CKQUORUM main',
      'GET-MASTER-ADDR-BY-NAME main',
      'GET-MASTER-ADDR-BY-NAME other',
      'IS-MASTER-DOWN-BY-ADDR 127.0.0.1 0 1 *',
      'MONITOR main 127.0.0.1 0 1',
      'MONITOR other 127.0.0.1 65536 1',
      'MONITOR other 127.0.0.1 x 1',
      'MONITOR other 127.0.0.1 0 0',
      'SET main quorum 0',
      'SET main client-reconfig-script x',
      'SIMULATE-FAILURE help',
      'PENDING-SCRIPTS',
      'RESET other',
      'NONSENSE',
    ];
    const replies = [];
    for (const protocol of [2, 3]) {
      replies.push(Object.keys(toObject(await client.call('HELLO', protocol))));
      for (const request of requests) replies.push(await client.raw('SENTINEL', ...request.split(' ')));
    }
    const commands = (await client.call('COMMAND', 'LIST')).sort();
    return { fields: members.map(Object.keys), replies, commands, info: await client.info('sentinel') };
  });
  const [ours, theirs] = await Promise.all(answers);
  expect(ours).toEqual(theirs);
});
