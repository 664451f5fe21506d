import { afterEach, expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const { call } = server;
const MEGABYTE = 1024 ** 2;
const KILOBYTE_VALUE = 'x'.repeat(1000);

const figure = async (name) => Number((await server.client.info('all'))[name]);
const many = (count, commandFor) =>
  server.client.pipeline(Array.from({ length: count }, (_, index) => commandFor(index)));
const limit = (bytes, policy) => call('CONFIG', 'SET', 'maxmemory', bytes, 'maxmemory-policy', policy);

afterEach(() => limit(0, 'noeviction'));

test('with nothing to evict, a write is refused and leaves its key, while reads and deletions go on', async () => {
  await call('SET', 'k', 'old');
  await limit(1, 'volatile-lru');
  await expect(call('SET', 'k', 'new')).rejects.toThrow("OOM command not allowed when used memory > 'maxmemory'.");
  expect([await call('GET', 'k'), await call('DEL', 'k')]).toEqual(['old', 1]);
  await waitFor(async () => (await figure('current_eviction_exceeded_time')) > 0);
});

test('EXEC is refused if memory has run out since a write was queued', async () => {
  const other = await server.connect();
  await other.pipeline([['MULTI'], ['SET', 'k', 'v']]);
  await limit(1, 'noeviction');
  await expect(other.call('EXEC')).rejects.toThrow(/^EXECABORT .*OOM/);
});

test('writes evict no more than they need', async () => {
  await limit(MEGABYTE, 'allkeys-lru');
  expect(new Set(await many(3000, (index) => ['SET', index, KILOBYTE_VALUE]))).toEqual(new Set(['OK']));
  await waitFor(async () => (await figure('used_memory')) <= MEGABYTE);
  expect(await call('DBSIZE')).toBeGreaterThan(500);
});

test('nothing is evicted inside a transaction, and a lowered limit is then met in the background', async () => {
  await many(3000, (index) => ['SET', index, 'v']);
  const lower = ['CONFIG', 'SET', 'maxmemory', 1, 'maxmemory-policy', 'allkeys-random'];
  expect((await server.client.pipeline([['MULTI'], lower, ['DBSIZE'], ['EXEC']])).at(-1)).toEqual(['OK', 3000]);
  await waitFor(async () => (await call('DBSIZE')) === 0);
});

test('nothing is evicted while writes are paused', async () => {
  await call('SET', 'k', 'v');
  await call('CLIENT', 'PAUSE', 100_000, 'WRITE');
  await limit(1, 'allkeys-lru');
  expect(await server.client.pipeline([['DBSIZE'], ['CLIENT', 'UNPAUSE'], ['DBSIZE']])).toEqual([1, 'OK', 0]);
});

test('the holes that eviction leaves among small values are closed while large ones take their place', async () => {
  await call('CONFIG', 'SET', 'maxmemory-eviction-tenacity', 100);
  await limit(48 * MEGABYTE, 'allkeys-random');
  await many(24_000, (index) => ['SETRANGE', `small${index}`, 2000, 'x']);
  await many(1000, (index) => ['SETRANGE', `large${index}`, 30_000, 'x']);
  expect(await figure('allocator_active')).toBeLessThan(60 * MEGABYTE);
});

test('a command that checks a key and then changes it counts as one use', async () => {
  await call('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lfu', 'lfu-log-factor', 0, 'lfu-decay-time', 0);
  await call('SET', 'key', 1);
  const lines = ['INCR key', 'INCR key', 'SET key 1 XX', 'APPEND key 1', 'SETRANGE key 0 2', 'SETBIT key 7 1'];
  for (const line of lines) await call(...line.split(' '));
  expect(await call('OBJECT', 'FREQ', 'key')).toBe(5 + lines.length);
  await call('CONFIG', 'SET', 'lfu-log-factor', 10, 'lfu-decay-time', 1);
});

test('one large victim does not take the small keys with it', async () => {
  await call('HSET', 'large', ...Array.from({ length: 40_000 }, (_, index) => index));
  await call('EXPIRE', 'large', 1000);
  await many(100, (index) => ['SET', index, 'v', 'EX', 2000]);
  await limit(100_000, 'volatile-ttl');
  await waitFor(async () => (await figure('used_memory')) <= 100_000);
  expect(await call('DBSIZE')).toBe(100);
});

test("a client's unfinished request counts as used memory", async () => {
  const other = await server.connect();
  other.write(`*2\r\n$4\r\nECHO\r\n$${2 * MEGABYTE}\r\n${'x'.repeat(MEGABYTE)}`);
  await waitFor(async () => (await figure('mem_clients_normal')) > MEGABYTE);
  expect(await figure('used_memory')).toBeGreaterThan(MEGABYTE);
});

test('compaction packs sparse slabs and leaves values of every type whole', async () => {
  const types = {
    hash: { add: (key, text) => ['HSETEX', key, 'EX', 1000, 'FIELDS', 1, text, 'v'], read: ['HGETALL'] },
    set: { add: (key, text) => ['SADD', key, text], read: ['SMEMBERS'] },
    list: { add: (key, text) => ['RPUSH', key, text], read: ['LRANGE', 0, -1] },
    zset: { add: (key, text) => ['ZADD', key, 1, text], read: ['ZRANGE', 0, -1] },
    stream: { add: (key, text) => ['XADD', key, '*', 'f', text], read: ['XRANGE', '-', '+'] },
    string: { add: (key, text) => ['SET', key, text, 'EX', 1000], read: ['GET'] },
  };
  // Of each type, the keys take turns, so that deleting most of them leaves holes in every slab.
  const keyCount = 16;
  for (const [type, { add }] of Object.entries(types)) {
    await many(2400, (index) => add(`${type}:${index % keyCount}`, String(index).padEnd(1000)));
  }
  const readKept = () =>
    server.client.pipeline(Object.entries(types).map(([type, { read }]) => read.toSpliced(1, 0, `${type}:0`)));
  const before = await readKept();
  await call('CONFIG', 'RESETSTAT');
  await many(keyCount - 1, (index) => ['DEL', ...Object.keys(types).map((type) => `${type}:${index + 1}`)]);
  await waitFor(async () => (await call('MEMORY', 'PURGE')) && (await figure('allocator_active')) < 5 * MEGABYTE);
  expect(await figure('active_defrag_hits')).toBeGreaterThan(0);
  expect(await readKept()).toEqual(before);
});

test('compaction moves long values and elements whole, and a reused run starts as zeros', async () => {
  const text = (index) => String(index).padEnd(300_000, String.fromCharCode(97 + (index % 26)));
  const add = (index) => [
    ['SET', `string:${index}`, text(index)],
    ['HSET', `hash:${index}`, 'field', text(index)],
    ['RPUSH', `list:${index}`, text(index)],
    ['ZADD', `zset:${index}`, 1, text(index)],
    ['XADD', `stream:${index}`, 1, 'field', text(index)],
  ];
  const keysOf = (index) => add(index).map(([, key]) => key);
  for (let index = 0; index < 48; index++) await server.client.pipeline(add(index));
  const digest = () => call('DEBUG', 'DIGEST-VALUE', ...[0, 20, 46].flatMap(keysOf));
  const before = await digest();
  await call('CONFIG', 'RESETSTAT');
  await many(48, (index) => ([0, 20, 46].includes(index) ? ['PING'] : ['DEL', ...keysOf(index)]));
  await waitFor(async () => (await figure('allocator_resident')) <= 24 * MEGABYTE);
  expect(await figure('active_defrag_hits')).toBeGreaterThan(0);
  expect(await digest()).toEqual(before);
  await call('SETBIT', 'bits', 8 * 290_000, 1);
  expect(await call('BITCOUNT', 'bits')).toBe(1);
});

test.each([20_000, 100_000, 12_000_000])('after FLUSHALL, values of %i bytes go back to the OS', async (sizeBytes) => {
  await many(120_000_000 / sizeBytes, (index) => ['SETRANGE', index, sizeBytes, 'x']);
  const fullBytes = await figure('used_memory_rss');
  await call('FLUSHALL');
  await waitFor(async () => (await figure('used_memory_rss')) < fullBytes - 80 * MEGABYTE);
  // One segment that has hardly been used may stay.
  expect(await figure('allocator_resident')).toBeLessThanOrEqual(8 * MEGABYTE);
});
