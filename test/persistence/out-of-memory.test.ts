import { totalmem } from 'node:os';
import { expect, test, vi } from 'vitest';
import { OutOfMemory } from '../../src/core/memory/ref.ts';
import { RdbType } from '../../src/core/rdb/format.ts';
import { FieldExpiryIndex } from '../../src/types/hash/field-expiry-index.ts';
import { starve } from '../support/store.ts';
import { createRig, fileOf } from './rdb/rig.ts';
import { afterRestart, boot, folderForTest } from './rig.ts';

const AOF_ON = { appendonly: 'yes', save: '' };
const LARGE_BYTES = 70_000;
const [SMALL, LARGE] = [300, LARGE_BYTES].map((length) => 'x'.repeat(length));
const DATA = [
  'SET string old',
  'HSET hash f 1 g 2',
  'SADD set 1 2',
  'ZADD sorted 1 x 2 y',
  'RPUSH list a',
  'PFADD counter x',
  'BF.RESERVE filter 0.01 2',
  'PEXPIREAT hash 9999999999999',
];
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join(' ');

/** Cuts each command short at each of its allocations, and lists those after which the AOF gives other data. */
async function findDifferences(minBytes, lines) {
  const server = await boot(folderForTest(), AOF_ON);
  const run = (line) => server.call(...line.split(' '));
  const differences = [];
  for (const line of lines) {
    for (let nth = 1, isRefused = true; isRefused; nth++) {
      for (const setup of ['FLUSHALL', ...DATA]) run(setup);
      const feed = starve(server.core.store, nth, minBytes);
      isRefused = /^OOM/.test(run(line));
      feed();
      if (nth === 1) expect(isRefused, line.slice(0, 20)).toBe(true);
      const digest = server.digest();
      expect(run('DEBUG LOADAOF')).toBe('OK');
      if (server.digest() !== digest) differences.push(`${line.slice(0, 20)} at ${nth}`);
    }
  }
  return differences;
}

test('whichever block a write of strings is refused, the AOF has what the server has', async () => {
  const lines = [
    `MSET string ${SMALL} new ${SMALL} hash ${SMALL}`,
    `MSETEX 2 string ${SMALL} new ${SMALL} PXAT 9999999999999`,
    `APPEND string ${SMALL}`,
    `PFADD counter ${many(12, String)}`,
    `BF.MADD filter ${many(8, String)}`,
    'BITFIELD string SET u8 0 1 SET u8 8000 1',
  ];
  expect(await findDifferences(0, lines)).toEqual([]);
});

test('so it has when a write of a collection is refused a large block', async () => {
  const lines = [
    `HSET hash f 3 h ${LARGE}`,
    `HSETEX hash PXAT 9999999999999 FIELDS 2 f 3 h ${LARGE}`,
    `SADD set 3 ${LARGE}`,
    `ZADD sorted 3 x 4 ${LARGE}`,
    `ZADD new 4 ${LARGE}`,
    `RPUSH list b ${LARGE}`,
    `LPUSH new ${LARGE}`,
  ];
  expect(await findDifferences(LARGE_BYTES, lines)).toEqual([]);
});

test.each([
  ['ZADD key 1 x 2 y', `ZADD key 3 x 4 ${'z'.repeat(40)}`, 1, 0],
  ['XADD key 1 f v', `XADD key 2 f ${LARGE}`, 1, LARGE_BYTES],
])(
  'a write that may have left half a change after %s stops the server, unlogged',
  async (first, second, nth, minBytes) => {
    const dir = folderForTest();
    const server = await boot(dir, AOF_ON);
    server.call(...first.split(' '));
    const digest = server.digest();
    starve(server.core.store, nth, minBytes);
    expect(() => server.call(...second.split(' '))).toThrow(/Out of memory in the middle of '[zx]add'/);
    server.kill();
    expect(await afterRestart(dir, AOF_ON, (loaded) => loaded.digest())).toBe(digest);
  },
);

test('a load that is refused memory frees no block twice', () => {
  const file = fileOf((writer) => {
    writer.byte(RdbType.Hash);
    writer.text('key');
    writer.length(30);
    for (let index = 0; index < 60; index++) writer.text(`element ${index}`.padEnd(60, '.'));
  });
  for (let nth = 1; nth <= 6; nth++) {
    const rig = createRig();
    starve(rig.core.store, nth, 0);
    const { arena } = rig.core.store;
    const { allocate, free } = arena;
    const live = new Set();
    arena.allocate = (sizeBytes) => {
      const ref = allocate(sizeBytes);
      live.add(ref);
      return ref;
    };
    arena.free = (ref) => {
      expect(live.delete(ref)).toBe(true);
      free.call(arena, ref);
    };
    expect(() => rig.load(file)).toThrow(OutOfMemory);
  }
});

test('a command that is refused a large block leaks nothing', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const { arena } = server.core.store;
  const run = (line) => server.call(...line.split(' '));
  const data = [
    `HSET hash f 1 g ${LARGE}`,
    `SADD set 1 ${LARGE}`,
    `ZADD sorted 2 ${LARGE}`,
    'ZADD other 1 x',
    `RPUSH list a ${LARGE}`,
  ];
  const lines = [
    ...['hash', 'set', 'sorted', 'list'].map((key) => `COPY ${key} copy`),
    'ZUNIONSTORE result 2 other sorted',
    'SUNIONSTORE result set',
    `RPUSH list ${LARGE}`,
  ];
  const leaks = [];
  for (const line of lines) {
    const { usedBytes } = arena;
    for (const setup of data) run(setup);
    const feed = starve(server.core.store, 1, LARGE_BYTES);
    expect(run(line), line.slice(0, 20)).toMatch(/^OOM/);
    feed();
    run('FLUSHALL SYNC');
    if (arena.usedBytes !== usedBytes) leaks.push(line.slice(0, 20));
  }
  expect(leaks).toEqual([]);
});

test('fields that expire can be deleted while large blocks are refused', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const fields = many(9000, String).split(' ');
  server.call('HSETEX', 'hash', 'PXAT', '9999999999999', 'FIELDS', '9000', ...fields.flatMap((field) => [field, 'v']));
  const feed = starve(server.core.store, 1, LARGE_BYTES);
  const deletedCount = server.call('HDEL', 'hash', ...fields);
  feed();
  expect(deletedCount).toBe(9000);
});

test('a rotation that is refused a large block keeps its element', async () => {
  const server = await boot(folderForTest(), { save: '' });
  server.call('RPUSH', 'list', 'a', LARGE);
  const feed = starve(server.core.store, 1, LARGE_BYTES);
  expect(server.call('RPOPLPUSH', 'list', 'list')).toMatch(/^OOM/);
  feed();
  expect(server.call('LLEN', 'list')).toBe(2);
  server.call('RPOPLPUSH', 'list', 'list');
  expect(['0', '1', '2'].map((index) => server.call('LINDEX', 'list', index) || '')).toEqual([LARGE, 'a', '']);
});

test('a write whose index is refused room is answered once, and the index catches up', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const { store, keyspace } = server.core;
  server.call('HSET', 'hash', ...many(600, (index) => `${index} v`).split(' '));
  const index = keyspace.databases[0].data.index(FieldExpiryIndex);
  index.changed = (...args) => {
    const feed = starve(store, 2);
    try {
      FieldExpiryIndex.prototype.changed.apply(index, args);
    } finally {
      feed();
    }
  };
  expect(server.call('HSETEX', 'hash', 'PXAT', '9999999999999', 'FIELDS', '1', 'f', 'v')).toBe(1);
  expect([index.size, keyspace.context.edits.count]).toEqual([0, 0]);
  delete index.changed;
  expect(server.call('INFO', 'keyspace')).toContain('subexpiry=1');
  server.call('FLUSHALL', 'SYNC');
  expect(store.arena.usedBytes).toBe(0);
});

test.runIf(process.platform === 'linux')('the writer is started before large blocks make a fork fail', async () => {
  const server = await boot(folderForTest(), { save: '' });
  const { arena } = server.core.store;
  const start = vi.spyOn(server.writer, 'start');
  const blocks = [arena.allocate(9 * 1024 ** 2)];
  expect(start).not.toHaveBeenCalled();
  while (arena.reservedBytes < totalmem() / 15) blocks.push(arena.allocate(9 * 1024 ** 2));
  expect(start).toHaveBeenCalledTimes(1);
  for (const block of blocks) arena.free(block);
  expect(arena.reservedBytes).toBe(0);
});
