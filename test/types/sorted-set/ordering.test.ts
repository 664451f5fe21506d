import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { keyOf } from '../../../src/core/structures/entry.ts';
import { Ordering } from '../../../src/types/sorted-set/ordering.ts';
import { ScoreTable } from '../../../src/types/sorted-set/score-table.ts';
import { createStore, SEEDED } from '../../support/store.ts';

const store = createStore();

function expectOrdered(scores) {
  const table = new ScoreTable(store);
  const pairs = scores.map((score, index) => [`m${index}`, score]);
  for (const [member, score] of pairs) table.add(Slice.of(member), score);
  const listed = (ordering) =>
    pairs.map((_, rank) => [`${keyOf(store.arena, ordering.entryAt(rank))}`, ordering.scoreAt(rank)]);
  const given = (order) => {
    const ordering = new Ordering(store.arena, order.length);
    for (const [member, score] of order) ordering.add(score, table.entries.find(Slice.of(member)));
    return ordering.finish();
  };
  const expected = pairs.toSorted((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1));
  expect(listed(given(pairs))).toEqual(expected);
  expect(listed(given(expected))).toEqual(expected);
  expect(listed(given(expected.toReversed()))).toEqual(expected);
  expect(listed(given(pairs.toSorted((a, b) => b[1] - a[1])))).toEqual(expected);
  table.release(Number.POSITIVE_INFINITY);
}

test.each([
  ['few and tied', fc.integer({ min: -2, max: 2 })],
  ['evenly spread', fc.nat(1e6)],
  ['of any size', fc.double({ noNaN: true })],
  ['as close as doubles can be', fc.nat(9).map((steps) => steps * Number.MIN_VALUE)],
])('scores that are %s come out in order', (_, score) => {
  fc.assert(fc.property(fc.array(score, { maxLength: 80, size: 'max' }), expectOrdered), SEEDED);
});

test('so do thousands', () => {
  expectOrdered(Array.from({ length: 5000 }, (_, index) => ((index * 7919) % 1000) ** 3));
});
