import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Table } from '../../../src/scripting/lua/table.ts';

const key = fc.oneof(
  fc.integer({ min: -2, max: 40 }),
  fc.string({ maxLength: 1 }),
  fc.constantFrom(0.5, 2 ** 40, true, false, null, new Table(), () => {}),
);
const assignments = fc.array(fc.tuple(key, fc.option(fc.nat(), { nil: undefined, freq: 3 })), { size: 'large' });

test('a table holds what a Map would, and its length is a border', () => {
  const property = fc.property(assignments, (pairs) => {
    const table = new Table();
    const model = new Map();
    for (const [key, value] of pairs) {
      table.set(key, value);
      if (value === undefined) model.delete(key);
      else model.set(key, value);
    }
    const walked = [];
    table.walk((key, value) => walked.push([key, value]));
    expect(walked).toHaveLength(model.size);
    expect(walked.every(([key, value]) => model.get(key) === value)).toBe(true);
    expect(pairs.every(([key]) => table.get(key) === model.get(key))).toBe(true);
    expect([table.length === 0 || model.has(table.length), model.has(table.length + 1)]).toEqual([true, false]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

const entriesOf = (table) => {
  const entries = [];
  table.walk((key, value) => entries.push([key, value]));
  return entries;
};

test('a table that is looked at only in the end is laid out like one that is looked at all the time', () => {
  const numbered = fc.array(fc.tuple(fc.integer({ min: 1, max: 300 }), fc.nat()), { minLength: 60, maxLength: 300 });
  const property = fc.property(numbered, assignments, (first, then) => {
    const [unseen, watched] = [new Table(), new Table()];
    for (const [key, value] of [...first, ...then.slice(0, 5)]) {
      unseen.set(key, value);
      watched.set(key, value);
      watched.count();
    }
    expect(first.every(([key]) => unseen.get(key) === watched.get(key))).toBe(true);
    expect([unseen.length, entriesOf(unseen)]).toEqual([watched.length, entriesOf(watched)]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
