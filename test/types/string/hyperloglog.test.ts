import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ReplyError } from '../../support/client.ts';
import { useServer } from '../../support/server.ts';
import { SEEDED } from '../../support/store.ts';

const redis = useServer();
const { call } = redis;
const elements = (from, to) => Array.from({ length: to - from }, (_, index) => `element-${from + index}`);
const SPARSE_HEADER = `HYLL\x01${'\0'.repeat(10)}\x80`;

test.each([
  [3, 3, 'sparse', '633b053307342c027a155e80885f0c2969f21938'],
  [100, 100, 'sparse', 'b855bc95b86f46cbaf44f5782ae3a7adccf46915'],
  [1000, 994, 'sparse', '62aceaf2502332d19bfaa6a9b7db53a51cdc6e97'],
  [20_000, 19_902, 'dense', '1a8eb8766edbba444b22a593b05de410844cbab9'],
])("%i elements give Redis's count of %i, and its %s bytes", async (size, count, encoding, sha1) => {
  expect(await call('PFADD', 'h', ...elements(0, size))).toBe(1);
  expect(await call('PFCOUNT', 'h')).toBe(count);
  expect(await call('PFADD', 'h', 'element-0')).toBe(0);
  expect(await call('PFDEBUG', 'ENCODING', 'h')).toBe(encoding);
  expect(
    createHash('sha1')
      .update(await call('GET', 'h'), 'latin1')
      .digest('hex'),
  ).toBe(sha1);
});

test.each([
  [1000, 994],
  [20_000, 19_902],
])('the union of overlapping halves of %i elements counts as the whole does', async (size, count) => {
  await call('PFADD', 'a', ...elements(0, size * 0.6));
  await call('PFADD', 'b', ...elements(size * 0.4, size));
  expect(await call('PFCOUNT', 'a', 'b', 'missing')).toBe(count);
  await call('PFCOUNT', 'a');
  await call('PFMERGE', 'a', 'b');
  expect(await call('PFCOUNT', 'a')).toBe(count);
});

test('PFDEBUG shows runs and registers', async () => {
  await call('PFADD', 'h', 'a', 'b', 'c');
  expect(await call('PFDEBUG', 'DECODE', 'h')).toBe('Z:8436 v:1,1 Z:4274 v:2,1 Z:3068 v:1,1 Z:603');
  expect([await call('PFDEBUG', 'TODENSE', 'h'), await call('PFDEBUG', 'TODENSE', 'h')]).toEqual([1, 0]);
  expect((await call('PFDEBUG', 'GETREG', 'h')).indexOf(2)).toBe(8436 + 1 + 4274);
});

test('PFSELFTEST passes', async () => {
  expect(await call('PFSELFTEST')).toBe('OK');
});

test.each([
  ['text', 'hello', 'WRONGTYPE Key is not a valid HyperLogLog string value.'],
  ['a short dense one', `HYLL${'\0'.repeat(100)}`, 'WRONGTYPE Key is not a valid HyperLogLog string value.'],
  ['too few registers', `${SPARSE_HEADER}\x7f\xfe`, 'INVALIDOBJ Corrupted HLL object detected'],
  ['too many registers', `${SPARSE_HEADER}\x7f\xff\x83`, 'INVALIDOBJ Corrupted HLL object detected'],
  ['half a run', `${SPARSE_HEADER}\x7f`, 'INVALIDOBJ Corrupted HLL object detected'],
])('%s is an error', async (_, value, message) => {
  await call('SET', 'h', value);
  await expect(call('PFCOUNT', 'h')).rejects.toThrow(message);
  await expect(call('PFMERGE', 'target', 'h')).rejects.toThrow(message);
  await call('LPUSH', 'list', 'a');
  await expect(call('PFCOUNT', 'h', 'list')).rejects.toThrow(message);
  expect(await call('MGET', 'h', 'target')).toEqual([value, null]);
});

test('arbitrary runs give a reply or the error for corruption, and spoil no other key', async () => {
  const survives = async (runs) => {
    const value = SPARSE_HEADER + String.fromCharCode(...runs);
    const replies = await redis.client.pipeline([
      ['MSET', 'h', value, 'neighbour', value],
      ['PFADD', 'h', ...elements(0, 20)],
      ['PFCOUNT', 'h'],
      ['PFDEBUG', 'DECODE', 'h'],
      ['PFDEBUG', 'TODENSE', 'h'],
      ['GET', 'neighbour'],
    ]);
    for (const reply of replies) if (reply instanceof ReplyError) expect(reply.message).toMatch(/^INVALIDOBJ/);
    expect(replies.at(-1)).toBe(value);
  };
  await fc.assert(fc.asyncProperty(fc.uint8Array({ maxLength: 40, size: 'max' }), survives), SEEDED);
});
