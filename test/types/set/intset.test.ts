import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { narrow } from '../../../src/numbers/int64.ts';
import { Intset, isValidIntset } from '../../../src/types/set/intset.ts';
import { createStore, SEEDED } from '../../support/store.ts';

const fromHex = (hex) => Slice.over(Buffer.from(hex.replaceAll(' ', ''), 'hex'));
const integers = fc
  .constantFrom(3n, 16n, 32n, 63n)
  .chain((bits) => fc.bigInt(-(2n ** bits), 2n ** bits - 1n))
  .map(narrow);

test("an intset has Redis's bytes, and widens for a large integer", () => {
  const intset = new Intset(createStore().arena).create();
  for (const value of [5, -2]) intset.add(value);
  expect(intset.toSlice().equals(fromHex('02000000 02000000 feff 0500'))).toBe(true);
  intset.add(65536);
  expect(intset.toSlice().equals(fromHex('04000000 03000000 feffffff 05000000 00000100'))).toBe(true);
});

test('an intset holds what a sorted set of integers would', () => {
  const { arena } = createStore();
  const property = fc.property(fc.array(fc.tuple(fc.boolean(), integers), { size: 'medium' }), (changes) => {
    const intset = new Intset(arena).create();
    const model = new Set();
    for (const [isAddition, value] of changes) {
      if (isAddition) expect(intset.add(value)).toBe(model.size < model.add(value).size);
      else if (model.delete(value)) intset.removeAt(intset.search(value));
      else expect(intset.search(value)).toBeLessThan(0);
    }
    const copy = new Intset(arena).createFrom(intset.toSlice());
    const held = Array.from({ length: copy.count }, (_, index) => copy.at(index));
    expect(held).toEqual([...model].sort((a, b) => (a < b ? -1 : 1)));
    expect(isValidIntset(copy.toSlice())).toBe(true);
    for (const { block } of [intset, copy]) arena.free(block);
    expect(arena.usedBytes).toBe(0);
  });
  fc.assert(property, SEEDED);
});

test.each([
  ['no whole header', '02000000'],
  ['an unknown width', '03000000 01000000 010000'],
  ['a wrong count', '02000000 02000000 0100'],
  ['integers out of order', '02000000 02000000 0200 0100'],
  ['a repeated integer', '02000000 02000000 0100 0100'],
])('bytes with %s are no intset', (_, hex) => {
  expect(isValidIntset(fromHex(hex))).toBe(false);
});
