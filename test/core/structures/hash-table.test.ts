import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { NULL } from '../../../src/core/memory/ref.ts';
import { createEntry, keyOf } from '../../../src/core/structures/entry.ts';
import { HashTable, MIN_PREFETCHED_SIZE } from '../../../src/core/structures/hash-table.ts';
import { createStore, moveEverything } from '../../support/store.ts';

/** A table beside a plain set of its keys. With `hashCount`, there are only so many different hashes. */
function createSubject(seed, hashCount) {
  const { arena, hasher, random } = createStore({}, seed);
  const table = new HashTable({
    arena,
    random,
    hasher: hashCount ? { of: (key) => hasher.of(key) % hashCount } : hasher,
  });
  const model = new Set();
  const names = [];
  const nameOf = (entry) => keyOf(arena, entry).toString();
  let serial = 0;
  function add() {
    const name = `key:${serial++}`;
    table.insert(Slice.of(name), createEntry(arena, Slice.of(name), 0));
    model.add(name);
    names.push(name);
  }
  function remove() {
    const [name] = names.splice(random.below(names.length), 1);
    arena.free(table.remove(Slice.of(name)));
    model.delete(name);
  }
  function change(count) {
    for (let left = count; left > 0; left--) add();
    for (let left = -count; left > 0 && model.size > 0; left--) remove();
  }
  function check() {
    expect(table.size).toBe(model.size);
    expect(names.filter((name) => nameOf(table.find(Slice.of(name))) !== name)).toEqual([]);
    expect(table.find(Slice.of('absent'))).toBe(NULL);
  }
  return { arena, random, table, model, nameOf, change, check };
}

describe.each([
  ['well spread hashes', 1, undefined],
  ['another secret', 2, undefined],
  ['colliding hashes', 3, 200],
])('a table with %s', (_, seed, hashCount) => {
  test('finds its keys as it grows and shrinks, and ends with no memory', () => {
    const { arena, change, check } = createSubject(seed, hashCount);
    for (const count of [5, -5, 8000, -7000, 3000, -3990, -10]) {
      change(count);
      check();
    }
    expect(arena.usedBytes).toBe(0);
  });

  test.each([300, -300])('scans each key that stays exactly once, while it changes by %i a step', (growth) => {
    const { table, model, nameOf, change } = createSubject(seed, hashCount);
    change(growth > 0 ? 1500 : 7000);
    const before = [...model];
    const seen = [];
    let cursor = 0;
    do {
      cursor = table.scan(cursor, 200, (entry) => seen.push(nameOf(entry)));
      if (model.size > 500 && model.size < 9000) change(growth);
    } while (cursor !== 0);
    const unique = new Set(seen);
    expect(unique.size).toBe(seen.length);
    expect(before.filter((name) => model.has(name) && !unique.has(name))).toEqual([]);
  });

  test.each([40, -40, -9000])('is captured as it was, while it changes by %i a step', (growth) => {
    const { table, model, nameOf, change } = createSubject(seed, hashCount);
    change(6000);
    const before = [...model].sort();
    const seen = [];
    const capture = table.capture((entry) => seen.push(nameOf(entry)));
    while (!capture.step()) change(growth);
    expect(seen.sort()).toEqual(before);
  });

  test('is whole after all its blocks have moved', () => {
    const { arena, random, table, change, check } = createSubject(seed, hashCount);
    change(6000);
    const relocate = moveEverything(arena);
    for (let cursor = table.compact(0, relocate); cursor !== 0; cursor = table.compact(cursor, relocate)) {
      change(random.below(2000) - 1000);
    }
    check();
    while (!table.release(100, (entry) => arena.free(entry)));
    expect(arena.usedBytes).toBe(0);
  });

  test.each([7, 5000])('draws each of %i keys as often as any other', (size) => {
    const { table, change } = createSubject(seed, hashCount);
    change(size);
    const expected = 40;
    const counts = new Map();
    table.scan(0, size, (entry) => counts.set(entry, 0));
    for (let left = size * expected; left > 0; left--) {
      const entry = table.randomEntry();
      counts.set(entry, counts.get(entry) + 1);
    }
    const chiSquared = [...counts.values()].reduce((total, count) => total + (count - expected) ** 2 / expected, 0);
    expect(chiSquared).toBeLessThan(size + 4 * Math.sqrt(2 * size));
  });
});

test('a table in which every key has the same hash still works', () => {
  const { change, check } = createSubject(1, 1);
  change(600);
  change(-300);
  check();
});

test.each([0, 100, 10_000])(
  'a table that expects %i entries holds more and fewer, and a scan gives their hashes',
  (count) => {
    const store = createStore();
    for (const size of [3, 12_000]) {
      const table = new HashTable(store);
      table.expect(count);
      const keys = Array.from({ length: size }, (_, index) => Slice.of(`key ${index}`));
      for (const key of keys) table.insert(key, createEntry(store.arena, key, 0));
      const wrong = [];
      table.forEach((entry, hash) => {
        if (hash !== store.hasher.of(keyOf(store.arena, entry))) wrong.push(entry);
      });
      expect(wrong).toEqual([]);
      for (const key of keys) store.arena.free(table.remove(key));
      expect([table.size, table.sizeBytes, store.arena.usedBytes]).toEqual([0, 0, 0]);
    }
  },
);

test('a look-up after a prefetch sees whatever has become of the entry since', () => {
  const store = createStore();
  const { arena, hasher } = store;
  const table = new HashTable(store);
  const keys = Array.from({ length: MIN_PREFETCHED_SIZE + 100 }, (_, index) => Slice.of(`key:${index}`));
  for (const key of keys) table.insert(key, createEntry(arena, key, 0));
  // The former entries stay readable, so a look-up that trusted one would find its key there.
  const copy = (entry) => arena.duplicate(entry);
  const pass = (step) => {
    for (let cursor = step(0); cursor !== 0; ) cursor = step(cursor);
  };
  const changes = [
    (key) => table.replace(key, table.find(key), copy(table.find(key))),
    () => pass((cursor) => table.compact(cursor, (block) => block, copy)),
    (key) => table.remove(key),
  ];
  for (const change of changes) {
    const [key] = keys;
    const entries = new Int32Array(1);
    table.prefetch(Int32Array.of(hasher.of(key)), 1, entries);
    expect(table.find(key)).toBe(entries[0]);
    change(key);
    let present = NULL;
    table.forEach((entry) => {
      if (keyOf(arena, entry).equals(key)) present = entry;
    });
    expect(present).not.toBe(entries[0]);
    expect(table.find(key)).toBe(present);
  }
});
