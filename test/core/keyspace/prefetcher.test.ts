import { expect, test } from 'vitest';
import { Random } from '../../../src/numbers/random.ts';
import { useServer } from '../../support/server.ts';

const t = useServer();
const LARGE_COUNT = 20_000;
const numbers = (length) => Array.from({ length }, (_, number) => number);

test.each([0, 2, 64, 128])('pipelines give the same answers with a window of %i', async (size) => {
  const { client } = t;
  await client.call('CONFIG', 'SET', 'prefetch-batch-max-size', size);
  await client.call('HSET', 'hash', ...numbers(LARGE_COUNT).flatMap((number) => [`f${number}`, number]));
  await client.call('ZADD', 'sorted', ...numbers(LARGE_COUNT).flatMap((number) => [number, `m${number}`]));
  const some = numbers(300);
  const texts = some.map((number) => 'v'.repeat(300 - number));
  await client.pipeline(some.map((number) => ['SET', `k${number}`, texts[number]]));

  expect(await client.pipeline(some.map((number) => ['GET', `k${number}`]))).toEqual(texts);
  expect(await client.call('MGET', 'none', ...some.map((number) => `k${number}`))).toEqual([null, ...texts]);
  expect(await client.pipeline(some.map((number) => ['HGET', 'hash', `f${number}`]))).toEqual(some.map(String));
  expect(await client.pipeline(some.map((number) => ['ZRANK', 'sorted', `m${number}`]))).toEqual(some);
  const fading = [['HLEN', 'hash'], ['DEL', 'hash'], ['HGET', 'hash', 'f1'], ['PING']];
  expect(await client.pipeline(fading)).toEqual([LARGE_COUNT, 1, null, 'PONG']);
});

test('pipelines of commands with many keys or members find each of them among many', async () => {
  const { client } = t;
  const many = numbers(270_000);
  for (let from = 0; from < many.length; from += 30_000) {
    await client.call('HSET', 'hash', ...many.slice(from, from + 30_000).flatMap((number) => [`f${number}`, number]));
  }
  await client.call('MSET', ...numbers(LARGE_COUNT).flatMap((number) => [`k${number}`, number]));
  const random = new Random(7);
  const lists = numbers(200).map(() =>
    numbers(1 + random.below(random.below(8) ? 12 : 300)).map(() => random.below(999)),
  );
  const spelt = (list) => list.map(String);
  const mixed = (list, index) =>
    index % 3
      ? ['MGET', ...list.map((number) => `k${number}`)]
      : ['HMGET', 'hash', ...list.map((number) => `f${number}`)];

  expect(await client.pipeline(lists.map((list) => mixed(list, 1)))).toEqual(lists.map(spelt));
  expect(await client.pipeline(lists.map((list) => mixed(list, 0)))).toEqual(lists.map(spelt));
  expect(await client.pipeline(lists.map(mixed))).toEqual(lists.map(spelt));
  await client.pipeline(numbers(100).map((number) => ['RENAME', `k${number}`, `renamed${number}`]));
  for (const number of numbers(100)) expect(await client.call('GET', `renamed${number}`)).toBe(`${number}`);
  await client.pipeline(numbers(100).map((number) => ['HSET', 'hash', `a${number}`, 'x', `b${number}`, 'y']));
  for (const number of numbers(100)) expect(await client.call('HGET', 'hash', `b${number}`)).toBe('y');
});

test('pops from both ends of two large sorted sets in turn take the right members', async () => {
  const { client } = t;
  const keys = ['a', 'b'];
  for (const key of keys) {
    await client.call('ZADD', key, ...numbers(LARGE_COUNT).flatMap((number) => [number, `${key}${number}`]));
  }
  for (const number of numbers(20)) {
    for (const key of keys) {
      const [lowest, highest] = [3 * number, LARGE_COUNT - 1 - number].map((rank) => `${key}${rank}`);
      expect((await client.call('ZPOPMIN', key, 3))[0]).toBe(lowest);
      expect((await client.call('ZPOPMAX', key))[0]).toBe(highest);
      expect(await client.call('ZMSCORE', key, lowest, highest)).toEqual([null, null]);
    }
  }
});
