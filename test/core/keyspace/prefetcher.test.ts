import { expect, test } from 'vitest';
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
