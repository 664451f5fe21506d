import { expect, test } from 'vitest';
import { boot, folderForTest } from '../../persistence/rig.ts';
import { useServer } from '../../support/server.ts';

const t = useServer();
const LONG = 'x'.repeat(70);
const range = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();

/** A stream with so long a name is never kept awake. */
const streamKey = (id) => `stream:${id}:${'-'.repeat(256)}`;

const SHAPES = {
  'a session hash': (key) => ['HSET', key, 'user', 1, 'token', LONG],
  'a hash table': (key) => ['HSET', key, ...range(30, (index) => [index, LONG])],
  'a set with a long member': (key) => ['SADD', key, LONG],
  'a sorted set with a long member': (key) => ['ZADD', key, 1, LONG],
  'a list of two nodes': (key) => ['RPUSH', key, ...range(2, () => 'x'.repeat(5000))],
  'a stream': (key) => ['XADD', key, '*', 'field', 'value'],
};

test.each(Object.entries(SHAPES))('%s has no object on the heap, and is evicted to fit maxmemory', async (_, write) => {
  const server = await boot(folderForTest(), { save: '', 'maxmemory-policy': 'allkeys-lru' });
  for (let index = 0; index < 500; index++) server.call(...write(`key:${index}`));
  const { handles, arena } = server.core.store;
  const fullBytes = arena.usedBytes;
  expect(handles.size).toBe(0);
  server.call('CONFIG', 'SET', 'maxmemory', server.info('used_memory'));
  for (let index = 500; index < 1500; index++) server.call(...write(`key:${index}`));
  expect(handles.size).toBe(0);
  expect(server.call('DBSIZE')).toBeGreaterThan(400);
  expect(arena.usedBytes).toBeLessThan(fullBytes * 1.05);
});

test('edits of many parked values lose nothing, and leave them parked', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const keys = range(600, (index) => `set:${index}`);
  for (const key of keys) server.call('SADD', key, LONG, `from ${key}`);
  for (const [index, key] of keys.entries()) {
    for (const other of [keys[(index * 7 + 1) % 600], key]) {
      expect(server.call('SMOVE', key, other, `from ${key}`)).toBe(other === key ? 0 : 1);
    }
  }
  expect(keys.map((key) => server.call('SCARD', key))).toEqual(keys.map(() => 2));
  const streams = keys.map(streamKey);
  for (const stream of streams) {
    server.call('XADD', stream, '1-1', 'field', 'value');
    server.call('XGROUP', 'CREATE', stream, 'group', 0);
  }
  server.call('XREADGROUP', 'GROUP', 'group', 'reader', 'STREAMS', ...streams, ...streams.map(() => '>'));
  expect(streams.map((stream) => server.call('XACK', stream, 'group', '1-1'))).toEqual(streams.map(() => 1));
  expect(server.core.store.handles.size).toBe(0);
  server.call('FLUSHALL');
  expect(server.core.store.arena.usedBytes).toBe(0);
});

test('a parked value shows nothing of the one whose objects it is given', async () => {
  const { client } = t;
  const histories = range(200, (index) => {
    const [hash, set, sorted] = ['hash', 'set', 'sorted'].map((type) => `${type}:${index}`);
    const stream = streamKey(index);
    const some = range(26 + (index % 60), (number) => `${LONG}${number}`);
    const ifEvery = (period, command) => (index % period === 0 ? command : ['PING']);
    const history = [
      ['HSET', hash, ...some.flatMap((field) => [field, index])],
      ifEvery(2, ['HPEXPIREAT', hash, 4e12, 'FIELDS', 1, some[0]]),
      ['HPEXPIREAT', hash, 5e12, 'FIELDS', 1, some[1]],
      ['HPEXPIRETIME', hash, 'FIELDS', 3, ...some.slice(0, 3)],
      ['SADD', set, ...some],
      ['SREM', set, some[index % 26]],
      ['ZADD', sorted, ...some.flatMap((member, number) => [number % 7, member])],
      ['ZPOPMAX', sorted, 3],
      ...range(3, (number) => [['XADD', stream, `${index + 1}-${number}`, 'field', 'value']]),
      ifEvery(2, ['XGROUP', 'CREATE', stream, `group ${index}`, 0]),
      ifEvery(4, ['XREADGROUP', 'GROUP', `group ${index}`, 'reader', 'STREAMS', stream, '>']),
      ifEvery(8, ['XNACK', stream, `group ${index}`, 'FAIL', 'IDS', 1, `${index + 1}-1`]),
      ifEvery(3, ['XDEL', stream, `${index + 1}-0`]),
      ['XINFO', 'GROUPS', stream],
      ['XINFO', 'STREAM', stream],
    ];
    return [history];
  });
  const sizes = histories.map((_, index) => [
    ['MEMORY', 'USAGE', streamKey(index)],
    ['DEBUG', 'DIGEST-VALUE', `hash:${index}`, `set:${index}`, `sorted:${index}`],
  ]);
  const inTurn = [];
  for (const step of histories[0].keys()) inTurn.push(await client.pipeline(histories.map((history) => history[step])));
  const outcome = await client.pipeline(sizes.flat());
  await client.call('FLUSHALL');
  for (const [index, history] of histories.entries()) {
    expect(inTurn.map((replies) => replies[index])).toEqual(await client.pipeline(history));
  }
  expect(outcome).toEqual(await client.pipeline(sizes.flat()));
});

test('the groups of parked streams outlast the edits and the save that never look at them', async () => {
  const dir = folderForTest();
  const [server, plain] = [await boot(dir, { save: '' }), await boot(folderForTest(), { save: '' })];
  const keys = range(40, streamKey);
  const steps = [
    (key) => ['XADD', key, '1-1', 'field', 'value'],
    (key) => ['XGROUP', 'CREATE', key, 'group', 0],
    (key) => ['XREADGROUP', 'GROUP', 'group', 'reader', 'STREAMS', key, '>'],
    (key) => ['XADD', key, '2-1', 'field', 'value'],
    (key) => ['XLEN', key],
  ];
  for (const step of steps) for (const key of keys) server.call(...step(key));
  for (const key of keys) for (const step of steps) plain.call(...step(key));
  server.call('BGSAVE');
  const acknowledge = (each) => keys.map((key) => each.call('XACK', key, 'group', '1-1'));
  expect(acknowledge(server)).toEqual(keys.map(() => 1));
  await server.settle();
  server.kill();
  const loaded = await boot(dir, { save: '' });
  expect(loaded.digest()).toBe(plain.digest());
  expect(acknowledge(loaded)).toEqual(keys.map(() => 1));
});

test('a parked stream keeps its groups while its descriptor grows and shrinks', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const keys = range(100, streamKey);
  const names = range(12, (index) => `${LONG}${index}`);
  const onAll = (action, name, ...rest) =>
    new Set(keys.map((key) => server.call('XGROUP', action, key, name, ...rest)));
  for (const key of keys) server.call('XADD', key, '1-1', 'field', 'value');
  for (const name of names) onAll('CREATE', name, 0);
  for (const name of names) expect(onAll('CREATECONSUMER', name, 'reader')).toEqual(new Set([1]));
  for (const name of names.slice(1)) expect(onAll('DESTROY', name)).toEqual(new Set([1]));
  expect(onAll('CREATECONSUMER', names[0], 'reader')).toEqual(new Set([0]));
  expect(server.core.store.handles.size).toBe(0);
  server.call('FLUSHALL');
  expect(server.core.store.arena.usedBytes).toBe(0);
});
