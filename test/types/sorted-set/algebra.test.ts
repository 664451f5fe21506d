import fc from 'fast-check';
import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';
import { SEEDED } from '../../support/store.ts';

const { call } = useServer();

const nameOf = (number) => (number % 7 === 0 ? String(number) : `member:${number}`);
const inOrder = (scores) => [...scores].sort((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1));
const flat = (scores) => inOrder(scores).flat().map(String);

/** Sizes on both sides of the limits for a listpack, for the lists that are kept, and for a table of one segment. */
const input = fc.record({
  isPlain: fc.boolean(),
  first: fc.nat(60),
  size: fc.oneof(fc.nat(12), fc.nat(300), fc.constant(2600)),
  step: fc.integer({ min: 1, max: 3 }),
});

async function fill(key, { isPlain, first, size, step }) {
  const numbers = Array.from({ length: size }, (_, index) => first + index * step);
  const scores = new Map(numbers.map((number) => [nameOf(number), isPlain ? 1 : (number % 11) / 4]));
  const words = isPlain ? [...scores.keys()] : [...scores].flatMap(([name, score]) => [score, name]);
  if (size > 0) await call(isPlain ? 'SADD' : 'ZADD', key, ...words);
  return scores;
}

function combine(models, isKept) {
  const names = [...new Set(models.flatMap((model) => [...model.keys()]))].filter(isKept);
  return names.map((name) => [name, models.reduce((sum, model) => sum + (model.get(name) ?? 0), 0)]);
}

test('unions, intersections and differences agree with maps, whatever the encodings', async () => {
  const property = fc.asyncProperty(fc.array(input, { minLength: 1, maxLength: 4 }), async (inputs) => {
    const keys = inputs.map((_, index) => `input:${index}`);
    const models = await Promise.all(inputs.map((shape, index) => fill(keys[index], shape)));
    const expected = {
      ZUNION: combine(models, () => true),
      ZINTER: combine(models, (name) => models.every((model) => model.has(name))),
      ZDIFF: combine(models, (name) => !models.slice(1).some((model) => model.has(name))),
    };
    for (const [name, scores] of Object.entries(expected)) {
      expect(await call(name, keys.length, ...keys, 'WITHSCORES')).toEqual(flat(scores));
      expect(await call(`${name}STORE`, 'result', keys.length, ...keys)).toBe(scores.length);
      expect(await call('ZRANGE', 'result', 0, -1, 'WITHSCORES')).toEqual(flat(scores));
      if (scores.length === 0) continue;
      expect(await call('OBJECT', 'ENCODING', 'result')).toBe(scores.length > 128 ? 'skiplist' : 'listpack');
      expect(await call('ZSCORE', 'result', scores[0][0])).toBe(String(scores[0][1]));
    }
    expect(await call('ZINTERCARD', keys.length, ...keys, 'LIMIT', 200)).toBe(Math.min(expected.ZINTER.length, 200));
    await call('FLUSHALL');
  });
  await fc.assert(property, { ...SEEDED, numRuns: 40 });
});

test('a difference is a listpack if its only long member has been taken out', async () => {
  await fill('all', { first: 0, size: 20, step: 1 });
  for (const key of ['all', 'few']) await call('ZADD', key, 1, 'x'.repeat(65));
  expect(await call('ZDIFFSTORE', 'result', 2, 'all', 'few')).toBe(20);
  expect(await call('OBJECT', 'ENCODING', 'result')).toBe('listpack');
});
