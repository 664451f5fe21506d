import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const t = useServer();
const NAMES = ['a', 'b', 'c', 'd', 'e'];
const ROUNDS = 3000;

test.each([
  ['HRANDFIELD', ['HSET', 'key', ...NAMES.flatMap((name) => [name, 1])]],
  ['SRANDMEMBER', ['SADD', 'key', ...NAMES]],
  ['ZRANDMEMBER', ['ZADD', 'key', ...NAMES.flatMap((name) => [1.5, name])]],
])('%s gives each pair of a listpack about as often as any other', async (name, fill) => {
  await t.client.call(...fill);
  const counts = new Map();
  for (const picks of await t.client.pipeline(Array(ROUNDS).fill([name, 'key', 2]))) {
    counts.set(picks.join(''), (counts.get(picks.join('')) ?? 0) + 1);
  }
  expect([...counts.keys()].sort()).toEqual(['ab', 'ac', 'ad', 'ae', 'bc', 'bd', 'be', 'cd', 'ce', 'de']);
  // Seven standard deviations.
  for (const count of counts.values()) expect(Math.abs(count - ROUNDS / 10)).toBeLessThan(115);
});
