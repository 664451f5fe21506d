import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Arena } from '../../../src/core/memory/arena.ts';
import { narrow } from '../../../src/numbers/int64.ts';
import { Random } from '../../../src/numbers/random.ts';
import { ALL_INDEXES, IndexRange } from '../../../src/types/array/indexes.ts';
import { SparseArray } from '../../../src/types/array/sparse-array.ts';

const BASES = [0n, 0n, 0n, 1000n, 2n ** 30n - 99n, 2n ** 32n - 99n, 2n ** 53n - 99n, 2n ** 64n - 201n];
const TEXTS = [
  '',
  'seven!!',
  'eight!!!',
  '-1234567',
  '9007199254740991',
  '-999999999999999',
  '0123456789',
  ...[9, 20, 63, 64, 65, 99].map((length) => String(length).padEnd(length, 'abc')),
];

function contentOf(array, range = ALL_INDEXES) {
  const content = [];
  array.forEach(range, (index, element) => content.push([index, String(element)]));
  return content;
}

const sorted = (entries) => [...entries].sort(([a], [b]) => (a < b ? -1 : 1));

test.each([1, 2, 3])('an array follows a map, a capture sees one moment of it, and all is freed: seed %i', (seed) => {
  const random = new Random(seed);
  const pickIndex = () => narrow(BASES[random.below(BASES.length)] + BigInt(random.below(200)));
  const arena = new Arena();
  const array = new SparseArray(arena);
  const model = new Map();

  function change() {
    const index = pickIndex();
    if (random.below(12) > 0) {
      const text = TEXTS[random.below(TEXTS.length)];
      expect(array.set(index, Slice.of(text))).toBe(!model.has(index));
      model.set(index, text);
      return;
    }
    const range = new IndexRange(index, random.below(8) > 0 ? index : pickIndex());
    const inside = sorted(model).filter(([at]) => at >= range.low && at <= range.high);
    expect(contentOf(array, range)).toEqual(range.isReverse ? inside.reverse() : inside);
    expect([array.countIn(range), array.remove(range)]).toEqual([inside.length, inside.length]);
    for (const [at] of inside) model.delete(at);
  }

  for (let round = 0; round < 8; round++) {
    for (let left = 400; left > 0; left--) change();
    const [before, captured] = [sorted(model), []];
    const capture = array.capture((index, element) => captured.push([index, String(element)]));
    while (!capture.step()) for (let left = 20; left > 0; left--) change();
    expect(sorted(captured)).toEqual(before);
    const relocate = (block) => [arena.duplicate(block), arena.free(block)][0];
    for (let cursor = array.compact(0, relocate); cursor !== 0; ) cursor = array.compact(cursor, relocate);
    expect(BigInt(array.length)).toBe(BigInt(sorted(model).at(-1)?.[0] ?? -1) + 1n);
  }
  const copy = array.clone();
  while (!array.release(50));
  expect(contentOf(copy)).toEqual(sorted(model));
  while (!copy.release(50));
  expect([arena.usedBytes, array.leafCount]).toEqual([0, 0]);
});

test('a leaf takes at most twice what its elements need, whatever they were before', () => {
  const array = new SparseArray(new Arena());
  const fill = (length) => {
    for (let index = 0; index < 3200; index++) array.set(index, Slice.of('x'.repeat(length)));
    return array.sizeBytes / array.count;
  };
  expect(fill(20)).toBeLessThan(30);
  for (const length of [64, 24, 50, 9]) expect(fill(length)).toBeLessThan(2 * (length + 9));
  expect(fill(1)).toBeLessThan(2 * 9);
  for (let index = 0; index < 3200; index += 32) array.remove(new IndexRange(index + 1, index + 31));
  expect(array.sizeBytes / array.count).toBeLessThan(2 * 24);
});

test.each([33, 65, 129, 161])('a run of %i elements leaves little room unused', (count) => {
  const array = new SparseArray(new Arena());
  for (let index = 0; index < count; index++) array.set(index, Slice.of('x'.repeat(64)));
  expect(array.sizeBytes / count).toBeLessThan(1.3 * (64 + 8));
});
