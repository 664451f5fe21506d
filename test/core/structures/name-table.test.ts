import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { NameList } from '../../../src/core/structures/name-list.ts';
import { NameTable, NO_ID } from '../../../src/core/structures/name-table.ts';
import { createStore, moveEverything } from '../../support/store.ts';

function compactWhole(structure, arena) {
  let cursor = 0;
  do cursor = structure.compact(cursor, moveEverything(arena));
  while (cursor !== 0);
}

test.each([
  { nameCount: 3000, idCount: 3, padding: 0 },
  { nameCount: 5, idCount: 400, padding: 0 },
  { nameCount: 3, idCount: 15, padding: 70_000 },
])('agrees with a model for $nameCount names of up to $idCount ids', ({ nameCount, idCount, padding }) => {
  const store = createStore();
  const { arena, random } = store;
  const table = new NameTable(store);
  const names = Array.from({ length: nameCount }, (_, index) => Slice.of('x'.repeat(padding + (index % 300)) + index));
  const model = names.map(() => new Set());
  for (const addedShare of [0.9, 0.1, 0.6, 0.02]) {
    const wrong = [];
    for (let step = 0; step < 6 * nameCount * idCount && step < 10_000; step++) {
      const [index, id] = [random.below(nameCount), 2 ** 40 + random.below(idCount)];
      const [name, ids] = [names[index], model[index]];
      const isAdded = random.below(100) < 100 * addedShare;
      const expected = isAdded ? ids.size < ids.add(id).size : ids.delete(id);
      if ((isAdded ? table.add(name, id) : table.remove(name, id)) !== expected) wrong.push(step);
      if (table.holds(name, id) !== isAdded) wrong.push(step);
    }
    compactWhole(table, arena);
    expect(wrong).toEqual([]);
    expect(names.map((name) => table.idsOf(name))).toEqual(model.map((ids) => [...ids].sort((a, b) => a - b)));
    expect(table.select(() => true)).toHaveLength(model.filter((ids) => ids.size > 0).length);
    expect(table.idCount).toBe(model.reduce((sum, ids) => sum + ids.size, 0));
  }
  while (!table.release(100));
  expect(arena.usedBytes).toBe(0);
});

test('serves as a queue, whose memory follows its length', () => {
  const store = createStore();
  const table = new NameTable(store);
  const name = Slice.of('jobs');
  for (let id = 1; id <= 20_000; id++) table.add(name, id);
  for (let id = 1; id <= 19_998; id++) table.remove(name, table.idAfter(name, NO_ID));
  expect([table.idAfter(name, NO_ID), table.idAfter(name, 19_999), table.idAfter(name, 20_000)]).toEqual([
    19_999,
    20_000,
    NO_ID,
  ]);
  expect(store.arena.usedBytes).toBeLessThan(300);
});

test('a list gives its names back in order, wherever they have moved, and frees them', () => {
  const { arena } = createStore();
  const list = new NameList(arena);
  const names = Array.from({ length: 3000 }, (_, tag) => ['n'.repeat(tag === 7 ? 100_000 : tag % 1000), tag]);
  for (const [name, tag] of names) list.push(Slice.of(name), tag);
  compactWhole(list, arena);
  const drained = [];
  list.drain((name, tag) => drained.push([name.toString(), tag]));
  expect(drained).toEqual(names);
  expect([list.size, arena.usedBytes]).toEqual([0, 0]);
});
