import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { replyWithPicks } from '../../src/core/command/random-picks.ts';
import { Random } from '../../src/numbers/random.ts';

function pick(names, count, random, maxLength = Number.POSITIVE_INFINITY) {
  const picked = [];
  const reply = {
    array() {},
    bulk(name) {
      reply.isAbandoned = picked.push(names.indexOf(name)) >= maxLength;
    },
  };
  const collection = {
    size: names.length,
    forEach: (visit) => names.map((name) => visit(name)),
    draw: () => random.below(names.length),
    show: (index, visit) => visit(names[index]),
  };
  replyWithPicks(reply, random, collection, count);
  return picked;
}

const NAMES = [...'abcdefghijkl'].map(Slice.of);

test.each([2, 9, -5])('with a count of %i, every element is picked about equally often', (count) => {
  const random = new Random(1);
  const tally = NAMES.map(() => 0);
  const rounds = 6000;
  for (let round = 0; round < rounds; round++) for (const index of pick(NAMES, count, random)) tally[index]++;
  const expected = (rounds * Math.abs(count)) / NAMES.length;
  for (const times of tally) expect(Math.abs(times / expected - 1)).toBeLessThan(0.1);
});

test('a positive count never repeats an element', () => {
  for (let count = 0; count <= 14; count++) {
    expect(new Set(pick(NAMES, count, new Random(count))).size).toBe(Math.min(count, NAMES.length));
  }
});

test('an endless reply stops once nobody will read it', () => {
  expect(pick(NAMES, -(2 ** 62), new Random(1), 100)).toHaveLength(100);
});
