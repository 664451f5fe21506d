import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { peerProgram, startPeer } from '../support/peers.ts';
import { waitFor } from '../support/process.ts';
import { asNode, caughtUp, follow, QUIET, startNode, syncCounts, waitForField } from '../support/replication.ts';
import { Dice } from './fuzz/dice.ts';
import { readData } from './fuzz/fuzzer.ts';

const FAMILY_NAMES = [
  'strings',
  'bitmaps',
  'hyperloglog',
  'keys',
  'lists',
  'hashes',
  'sets',
  'sorted-sets',
  'geo',
  'streams',
  'sort',
];
const families = await Promise.all(
  FAMILY_NAMES.map(async (name) => (await import(`./fuzz/families/${name}.ts`)).family),
);
const ROUND_COUNT = Number(process.env.REPLICATION_ROUNDS ?? 2);
const DATABASE_COUNT = 16;
const SCRIPT = 'return redis.pcall(unpack(ARGV))';
const FIELD_EXPIRY = /^H(?:P?EXPIRE|PERSIST|GETEX|SETEX)/;
/** Older versions take odd numbers and damaged HyperLogLogs that Redis 8.8 refuses. */
const ONCE_LENIENT = /^(?:SORT|PFMERGE) /;
/** Valkey takes no hexadecimal floats. */
const HEXADECIMAL = / \(?[-+]?0x/i;
const CRASHES_REDIS_6 = /^ZRANGESTORE/;
const NOT_PORTABLE = [FIELD_EXPIRY, ONCE_LENIENT, HEXADECIMAL, CRASHES_REDIS_6];
/** These would wipe the evidence, or move the load out of its database. */
const ALWAYS_LEFT_OUT = /^(?:FLUSHALL|FLUSHDB|SWAPDB|SELECT|CONFIG|DEBUG)\b/;

async function startPeerNode(peer, args = []) {
  const server = await startPeer(peer, [...QUIET, ...args]);
  onTestFinished(() => server.stop());
  return asNode(server);
}

/** Random commands of every type, each family in a database of its own, some in scripts and some in transactions. */
async function putUnderLoad(master, dice, leftOut = []) {
  const client = await master.connect();
  for (const [index, family] of families.entries()) {
    const commands = dice
      .times(150, 150, () =>
        dice
          .pick(...family.commands)(dice)
          .flat(Number.POSITIVE_INFINITY)
          .map(String),
      )
      .filter((command) => ![ALWAYS_LEFT_OUT, ...leftOut].some((pattern) => pattern.test(command.join(' '))))
      .flatMap((command) => {
        // Inside a transaction, nothing blocks.
        const mayBlock = /^B[LRZ]|^XREAD/.test(command[0]);
        if (mayBlock || dice.chance(0.1)) return [['MULTI'], ['INCR', 'count'], command, ['EXEC']];
        return [dice.chance(0.2) ? ['EVAL', SCRIPT, 0, ...command] : command];
      });
    await client.pipeline([['SELECT', index], ...commands]);
  }
  client.close();
}

async function readEverything(node) {
  const client = await node.connect();
  const databases = [];
  for (let index = 0; index < DATABASE_COUNT; index++) {
    await client.call('SELECT', index);
    databases.push((await readData(client)).map(normalize));
  }
  client.close();
  return databases;
}

/** Versions print scores differently, and only some keep -0. A HyperLogLog's bytes depend on when it was last counted. */
function normalize([key, type, content]) {
  if (type === 'zset')
    return [key, content.map((text, index) => (index % 2 === 1 ? Number(text.replace('inf', 'Infinity')) + 0 : text))];
  return [key, type === 'string' && content.startsWith('HYLL') ? content.slice(16) : content];
}

async function expectSameData(master, replica) {
  await caughtUp(master, replica);
  expect(await readEverything(replica)).toEqual(await readEverything(master));
  expect(replica.output.split('\n').filter((line) => /CRITICAL(?!.*INVALIDOBJ)/.test(line))).toEqual([]);
}

/** A full sync, the stream, and a partial resync, all under load. */
async function checkPairing(master, replica, leftOut) {
  const dice = new Dice(7);
  await putUnderLoad(master, dice, leftOut);
  await replica.call('REPLICAOF', '127.0.0.1', master.port);
  for (let round = 0; round < ROUND_COUNT; round++) {
    await putUnderLoad(master, dice, leftOut);
    await expectSameData(master, replica);
  }
  await master.call('CLIENT', 'KILL', 'TYPE', 'replica');
  await putUnderLoad(master, dice, leftOut);
  await expectSameData(master, replica);
  expect(await syncCounts(master)).toEqual({ full: 1, partial: 1 });
  await master.call('SET', 'last', 1);
  expect(await master.call('WAIT', 1, 0)).toBe(1);
}

const diskless = (answer) => ['--repl-diskless-sync', answer];

test.each([
  ['redis6', 'no', [ONCE_LENIENT, CRASHES_REDIS_6]],
  ['redis72', 'yes', [ONCE_LENIENT]],
  ['redis74', 'no', [ONCE_LENIENT]],
  ['redis8', 'yes', []],
  ['redis8', 'no', []],
  ['valkey9', 'yes', []],
])('as a replica of %s with repl-diskless-sync %s, it ends up with the same data', async (peer, answer, leftOut) => {
  await checkPairing(await startPeerNode(peer, diskless(answer)), await startNode(), leftOut);
});

test.each([
  ['redis72', 'yes', [FIELD_EXPIRY]],
  ['redis72', 'no', [FIELD_EXPIRY]],
  ['redis8', 'yes', []],
  ['valkey9', 'yes', [FIELD_EXPIRY, HEXADECIMAL]],
])('as the master of %s with repl-diskless-sync %s, it passes on the same data', async (peer, answer, leftOut) => {
  await checkPairing(await startNode(diskless(answer)), await startPeerNode(peer), leftOut);
});

test('as its own replica, it ends up with the same data', async () => {
  const [master, replica] = await Promise.all([startNode(), startNode()]);
  await checkPairing(master, replica);
  expect(await replica.call('DEBUG', 'DIGEST')).toBe(await master.call('DEBUG', 'DIGEST'));
});

test('redis-cli --rdb fetches a snapshot that Redis loads', async () => {
  const master = await startNode();
  await putUnderLoad(master, new Dice(1));
  const args = ['-h', '127.0.0.1', '-p', master.port, '--rdb', join(master.dir, 'fetched.rdb')];
  await promisify(execFile)(peerProgram('redis8', 'redis-cli'), args.map(String));
  const redis = await startPeerNode('redis8', ['--dir', master.dir, '--dbfilename', 'fetched.rdb']);
  expect(await readEverything(redis)).toEqual(await readEverything(master));
});

test('redis-cli --functions-rdb fetches the functions alone', async () => {
  const master = await startNode();
  await master.call('SET', 'k', 1);
  await master.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('one', function() return 1 end)");
  const args = ['-h', '127.0.0.1', '-p', master.port, '--functions-rdb', join(master.dir, 'fetched.rdb')];
  await promisify(execFile)(peerProgram('redis8', 'redis-cli'), args.map(String));
  const redis = await startPeerNode('redis8', ['--dir', master.dir, '--dbfilename', 'fetched.rdb']);
  expect([await redis.call('FCALL', 'one', 0), await redis.call('DBSIZE')]).toEqual([1, 0]);
});

// The steps of docs/migration.md.
test.each(['redis6', 'redis72', 'redis8', 'valkey9'])(
  'a live %s moves here, and back from 7.2 on, and loses no write',
  async (peer) => {
    const [old, ours] = await Promise.all([startPeerNode(peer), startNode()]);
    await putUnderLoad(old, new Dice(2), NOT_PORTABLE);
    await old.call('SET', 'writes', 0);
    const canReturn = peer !== 'redis6';
    let acknowledgedCount = 0;
    /** Writes until the server says that it is a replica, as an application would. */
    async function handOver(from, to) {
      const application = await from.connect();
      const writing = (async () => {
        for (;;) acknowledgedCount = await application.call('INCR', 'writes');
      })().catch((error) => error.message);
      await from.call('FAILOVER', 'TO', '127.0.0.1', to.port, 'TIMEOUT', 30_000);
      expect(await writing).toMatch(/^READONLY|^UNBLOCKED/);
      await waitForField(from, 'master_failover_state', 'no-failover');
      expect((await to.call('ROLE'))[0]).toBe('master');
      expect(await to.call('GET', 'writes')).toBe(String(acknowledgedCount));
      if (!canReturn) return;
      await putUnderLoad(to, new Dice(3), NOT_PORTABLE);
      await expectSameData(to, from);
    }
    const isOnline = (master) => waitFor(async () => (await master.info()).slave0?.includes('state=online'));
    await follow(ours, old);
    await isOnline(old);
    await handOver(old, ours);
    if (canReturn) await handOver(ours, old);
    expect((await syncCounts(ours)).full + (await syncCounts(old)).full).toBe(1);
  },
);

test("a Valkey master's field expiries past Redis's limit arrive, by a full sync and in its stream", async () => {
  const [master, replica] = await Promise.all([startPeerNode('valkey9'), startNode()]);
  const times = [2n ** 46n, 2n ** 48n - 1n, 2n ** 48n, 2n ** 62n].map(String);
  async function write(key) {
    for (const time of times) {
      await master.call('HSETEX', key, 'PXAT', time, 'FIELDS', 1, `set ${time}`, 'v');
      await master.call('HSET', key, `changed ${time}`, 'v');
      await master.call('HPEXPIREAT', key, time, 'FIELDS', 1, `changed ${time}`);
    }
  }
  await write('synced');
  await follow(replica, master);
  await write('streamed');
  await caughtUp(master, replica);
  await replica.call('DEBUG', 'RELOAD');
  for (const key of ['synced', 'streamed']) {
    for (const way of ['set', 'changed']) {
      const expiries = await replica.call('HPEXPIRETIME', key, 'FIELDS', 4, ...times.map((time) => `${way} ${time}`));
      expect(expiries).toEqual([2 ** 46, 2 ** 48 - 1, 2 ** 48 - 1, 2 ** 48 - 1]);
    }
  }
});
