import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { Random } from '../../src/numbers/random.ts';
import { IdList } from '../../src/search/matching/id-list.ts';
import { Column, END } from '../../src/search/storage/column.ts';
import { NumberTree } from '../../src/search/storage/number-tree.ts';
import { Space } from '../../src/search/storage/space.ts';
import { Terms, Walk } from '../../src/search/storage/terms.ts';
import { createStore, moveEverything } from '../support/store.ts';

const ascending = (numbers) => [...numbers].sort((a, b) => a - b);
const firstFrom = (sorted, target) => sorted.find((id) => id >= target) ?? END;

function setUp() {
  const store = createStore();
  const space = new Space(store);
  return {
    space,
    random: new Random(7),
    compact: () => [...space.compact(moveEverything(store.arena))],
    expectFreed() {
      expect(space.totalBytes).toBe(store.arena.usedBytes);
      Array.from(space.release());
      expect(store.arena.usedBytes).toBe(0);
    },
  };
}

test.each([false, true])('postings follow additions and removals anywhere in them, with details: %s', (hasDetails) => {
  const { space, random, compact, expectFreed } = setUp();
  const terms = new Terms(space, hasDetails);
  const name = Slice.of('term');
  const model = new Map();
  for (const [limit, addsOutOfTen] of [
    [3000, 9],
    [2 ** 22, 7],
    [3000, 2],
    [40, 5],
  ]) {
    for (let step = 0; step < 5000; step++) {
      const id = step % 3 === 0 ? step % limit : random.below(limit);
      if (random.below(10) >= addsOutOfTen) {
        if (model.delete(id)) terms.removePosting(terms.find(name), id);
      } else if (!model.has(id)) {
        model.set(id, hasDetails ? String(id).repeat(random.below(100) === 0 ? 200 : 1) : undefined);
        terms.addPosting(terms.intern(name), id, hasDetails ? Slice.of(model.get(id)) : undefined);
      }
    }
    compact();
    const ids = ascending(model.keys());
    const cursor = terms.cursorOver(terms.find(name));
    const read = [];
    for (let id = cursor.seek(0); id !== END; id = cursor.seek(id + 1)) {
      read.push([id, hasDetails ? cursor.bytes.toString('latin1', cursor.detailsAt, cursor.at) : undefined]);
    }
    expect(read).toEqual(ids.map((id) => [id, model.get(id)]));
    const targets = Array.from({ length: 200 }, () => random.below(limit));
    expect(targets.map((target) => cursor.seek(target))).toEqual(targets.map((target) => firstFrom(ids, target)));
  }
  for (const id of model.keys()) terms.removePosting(terms.find(name), id);
  expect({ terms: terms.size, bytes: space.sizeBytes }).toEqual({ terms: 0, bytes: 0 });
  expectFreed();
});

test('a walk gives the terms in order, and skips the runs that it is told to', () => {
  const { space, compact, expectFreed } = setUp();
  const terms = new Terms(space, false);
  const names = Array.from({ length: 2000 }, (_, number) => `shared-${(number * 7919) % 2000}`);
  for (const name of names) terms.addPosting(terms.intern(Slice.of(name)), 0);
  compact();
  const seen = [];
  terms.walk(Slice.of('shared-1'), (name) => {
    if (String(name) === 'shared-5') return Walk.Stop;
    seen.push(String(name));
    return /^shared-(1|23)$/.test(String(name)) ? name.length : Walk.On;
  });
  expect(seen).toEqual(names.filter((name) => /^shared-(1$|23$|(?!23)[2-4])/.test(name)).sort());
  expectFreed();
});

test('a number tree gives the pairs of any interval, and shrinks with them', () => {
  const { space, random, compact, expectFreed } = setUp();
  const tree = new NumberTree(space);
  const model = new Map();
  for (const draw of [(id) => id, () => random.below(5) - 2, () => random.fraction() * 100, () => undefined]) {
    for (let id = 0; id < 3000; id++) {
      if (random.below(20) === 0) continue;
      if (model.has(id)) tree.remove(model.get(id), id);
      const value = draw(id);
      if (value === undefined) model.delete(id);
      else tree.add(model.set(id, value).get(id), id);
    }
    compact();
    for (const [min, max] of [
      [0, 0],
      [-Infinity, Infinity],
      [1, 50.5],
      [2000, 2100],
      [3, 2],
    ]) {
      const ids = [];
      tree.forEach({ min, max }, (id) => ids.push(id));
      expect(ascending(ids)).toEqual(
        ascending(model.keys()).filter((id) => model.get(id) >= min && model.get(id) <= max),
      );
      expect(tree.estimate({ min, max }) > 0).toBe(ids.length > 0);
    }
  }
  expect(space.sizeBytes).toBeLessThan(model.size * 100);
  expectFreed();
});

test('a column finds its filled and vacant cells, and frees the pages that empty', () => {
  const { space, compact } = setUp();
  const column = Column.ofDoubles(space);
  for (let id = 0; id < 9000; id++) column.set(id, id / 2);
  column.set(1_000_000, 0);
  compact();
  expect([column.get(8999), column.get(9000), column.nextVacant(5), column.nextFilled(9000)]).toEqual([
    4499.5,
    Number.NaN,
    9000,
    1_000_000,
  ]);
  for (let id = column.nextFilled(0); id !== END; id = column.nextFilled(id)) column.clear(id);
  expect(space.sizeBytes).toBe(0);
});

test.each([10, 5000])('a list of %i ids can be read from anywhere', (count) => {
  const { random } = setUp();
  const ids = Array.from({ length: count }, () => random.below(20_000));
  const list = new IdList();
  for (const id of ids) list.add(id);
  list.sort();
  const sorted = ascending(ids);
  const targets = [...sorted.slice(0, 100).flatMap((id) => [id, id + 1]), ...ids.slice(0, 100), 20_000, 0];
  expect(targets.map((target) => list.seek(target))).toEqual(targets.map((target) => firstFrom(sorted, target)));
});
