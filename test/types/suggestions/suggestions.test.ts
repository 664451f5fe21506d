import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { encodeUtf8 } from '../../../src/bytes/text.ts';
import { EditDistance } from '../../../src/search/text/edit-distance.ts';
import { useServer } from '../../support/server.ts';

const { call } = useServer();

test('a short completion outranks a long one, and the prefix itself outranks all', async () => {
  for (const [text, score] of Object.entries({ 'hello world': 100, 'Help me': 80, hero: 70, he: 1 }))
    await call('FT.SUGADD', 's', text, score);
  const scored = await call('FT.SUGGET', 's', 'HE', 'WITHSCORES', 'MAX', 3);
  expect(scored).toEqual(['he', '2147483648', 'hero', '40.414520263671875', 'Help me', '32.65986251831055']);
  expect(await call('FT.SUGGET', 's', 'hell', 'FUZZY')).toEqual(['hello world', 'Help me']);
});

test('a payload stays until another is given, and the key goes with its last suggestion', async () => {
  await call('FT.SUGADD', 's', 'ab', 1, 'PAYLOAD', 'p');
  expect(await call('FT.SUGADD', 's', 'ab', 2, 'INCR')).toBe(1);
  expect(await call('FT.SUGGET', 's', 'a', 'WITHPAYLOADS', 'WITHSCORES')).toEqual(['ab', '2.1213202476501465', 'p']);
  expect([await call('FT.SUGDEL', 's', 'AB'), await call('FT.SUGDEL', 's', 'ab'), await call('EXISTS', 's')]).toEqual([
    0, 1, 0,
  ]);
});

test('a refused or empty suggestion leaves no key', async () => {
  await expect(call('FT.SUGADD', 's', 'a', 'much')).rejects.toThrow('invalid score');
  expect([await call('FT.SUGADD', 's', '', 1), await call('EXISTS', 's')]).toEqual([0, 0]);
});

test('completions are those that a look at every phrase finds', async () => {
  const text = fc
    .array(fc.constantFrom('a', 'A', 'b', 'c', 'é', 'É'), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join(''));
  const phrases = [...new Set(fc.sample(text, { seed: 21, numRuns: 600 }))];
  const lowered = (phrase) => Slice.of(encodeUtf8(phrase.toLowerCase()));
  for (const phrase of phrases) await call('FT.SUGADD', 's', encodeUtf8(phrase), 1);
  for (const [index, prefix] of fc.sample(text, { seed: 22, numRuns: 80 }).entries()) {
    const slack = index % 2;
    const pattern = new EditDistance(lowered(prefix), slack);
    const expected = phrases.filter((phrase) => pattern.toPrefixOf(lowered(phrase)) <= slack).map(encodeUtf8);
    const found = await call('FT.SUGGET', 's', encodeUtf8(prefix), 'MAX', 1000, ...(slack ? ['FUZZY'] : []));
    expect(found.sort()).toEqual(expected.sort());
  }
});
