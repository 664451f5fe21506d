import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { createEntry, keyOf } from '../../../src/core/structures/entry.ts';
import { HashTable } from '../../../src/core/structures/hash-table.ts';
import { joinTables } from '../../../src/core/structures/table-join.ts';
import { GAP } from '../../../src/core/structures/table-segment.ts';
import { createStore } from '../../support/store.ts';

const { arena, hasher, random } = createStore();
const range = (from, to) => Array.from({ length: to - from }, (_, index) => `key:${from + index}`);

function tableOf(names, of, multiplier) {
  const table = new HashTable({ arena, random, hasher: { of } }, multiplier);
  for (const name of names) table.insert(Slice.of(name), createEntry(arena, Slice.of(name), 0));
  return table;
}

function join(table, other, isShared, limit = Number.POSITIVE_INFINITY) {
  const names = [];
  joinTables(table, other, isShared, (key, entry) => {
    expect(keyOf(arena, entry).equals(key)).toBe(true);
    return names.push(String(key)) < limit;
  });
  return names.sort();
}

const ownHash = (key) => hasher.ofRange(key.region, key.start, key.length);

test.each([
  ['small tables', 40, ownHash],
  ['tables of many segments', 20_000, ownHash],
  ['keys that share their hashes', 400, (key) => ownHash(key) % 64],
  ['the two hashes that share the last rank', 6, (key) => GAP - (ownHash(key) % 2), 1],
])('a join tells shared keys from the others: %s', (_, size, of, multiplier) => {
  const table = tableOf(range(0, size), of, multiplier);
  const other = tableOf(range(size / 2, 2 * size), of);
  expect(join(table, other, true)).toEqual(range(size / 2, size).sort());
  expect(join(table, other, false)).toEqual(range(0, size / 2).sort());
  expect(join(table, table, true)).toHaveLength(size);
  expect(join(table, tableOf([], of), false)).toHaveLength(size);
  expect(join(table, other, true, 2)).toHaveLength(2);
});
