import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { OutOfMemory } from '../../../src/core/memory/ref.ts';
import { Random } from '../../../src/numbers/random.ts';
import { gather } from '../../../src/types/sorted-set/gathering.ts';
import { ScoreInterval } from '../../../src/types/sorted-set/members.ts';
import { SortedSetValue } from '../../../src/types/sorted-set/sorted-set-value.ts';
import { createStore, moveEverything, SEEDED, starve } from '../../support/store.ts';

function createSet(store, size = 0) {
  const record = new KeyRecord(store).create(Slice.of('key'), SortedSetValue.type);
  SortedSetValue.initialize(record);
  const set = new SortedSetValue(record);
  for (let index = 0; index < size; index++) set.set(Slice.of(`m${index}`), index % 100);
  return set;
}

function contentOf(set) {
  const pairs = [];
  set.forEach((member, score) => {
    pairs.push([member.toString(), score]);
  });
  return pairs;
}

const destroy = (record) => record.destroy()?.release(Number.POSITIVE_INFINITY);
const inOrder = (pairs) => [...pairs].sort((a, b) => a[1] - b[1] || (a[0] < b[0] ? -1 : 1));

const member = fc.oneof(fc.nat(60).map(String), fc.string({ maxLength: 2 }));
const score = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.double({ noNaN: true })).map((value) => value + 0);
const step = fc.record({ action: fc.constantFrom('set', 'set', 'set', 'remove', 'trim'), member, score });

test.each([0, 8, 128])('a sorted set agrees with a map when up to %i members are packed', (entries) => {
  const store = createStore({ 'zset-max-listpack-entries': entries });
  const property = fc.property(fc.array(step, { maxLength: 120, size: 'max' }), (steps) => {
    const set = createSet(store);
    const model = new Map();
    for (const { action, member, score } of steps) {
      if (action === 'set') {
        set.set(Slice.of(member), score);
        model.set(member, score);
      } else if (action === 'remove') {
        expect(set.remove(Slice.of(member))).toBe(model.delete(member));
      } else {
        set.removeSpan(set.spanOf(new ScoreInterval(score, true, score + 1, false)));
        for (const [name, value] of model) if (value > score && value <= score + 1) model.delete(name);
      }
    }
    const expected = inOrder(model);
    expect(expected.map(([name]) => set.rankOf(Slice.of(name)))).toEqual([...expected.keys()]);
    expect(contentOf(set)).toEqual(expected);
    destroy(set.record);
    expect(store.arena.usedBytes).toBe(0);
  });
  fc.assert(property, { ...SEEDED, numRuns: 30 });
});

test('a capture shows the members as they were, through changes and deletion', () => {
  const store = createStore();
  const random = new Random(3);
  const set = createSet(store, 8000);
  const before = contentOf(set);
  const captured = [];
  const capture = set.record.handle.capture((name, value) => captured.push([name.toString(), value]));
  capture.step();
  set.set(Slice.of(`m${random.below(8000)}`), -1);
  set.set(Slice.of('new'), 5);
  set.remove(Slice.of(`m${random.below(8000)}`));
  set.removeSpan({ from: 10, to: 12 });
  destroy(set.record);
  while (!capture.step());
  expect(inOrder(captured).join()).toBe(before.join());
  expect(store.arena.usedBytes).toBe(0);
});

test('compaction moves every block of a large set, and a copy shares none', () => {
  const store = createStore();
  const { arena } = store;
  const set = createSet(store, 5000);
  const before = contentOf(set).join();
  const large = set.record.handle;
  expect(large.sizeBytes).toBe(arena.usedBytes - arena.capacityOf(set.record.ref) - store.handles.heapBytes);
  const copy = new KeyRecord(store).createLike(set.record, Slice.of('copy'), undefined);
  copy.unshareValue();

  let movedBytes = 0;
  const move = (block) => {
    movedBytes += arena.capacityOf(block);
    return moveEverything(arena)(block);
  };
  for (let cursor = large.compact(0, move); cursor !== 0; ) cursor = large.compact(cursor, move);
  expect(movedBytes).toBeGreaterThanOrEqual(large.sizeBytes);
  expect(contentOf(set).join()).toBe(before);
  for (let index = 0; index < 5000; index++) set.remove(Slice.of(`m${index}`));
  expect(set.isVacant).toBe(true);
  expect(contentOf(new SortedSetValue(copy)).join()).toBe(before);
  destroy(set.record);
  destroy(copy);
  expect(arena.usedBytes).toBe(0);
});

test('pops from both ends of a set that is large enough to be prefetched come in order', () => {
  const store = createStore();
  const set = createSet(store, 17_000);
  const before = contentOf(set).join();
  const lowest = [];
  const highest = [];
  for (let turn = 0; !set.isVacant; turn++) {
    const isHighest = turn % 3 === 0;
    set.pop(isHighest, (name, value) => (isHighest ? highest : lowest).push([name.toString(), value]));
  }
  expect([...lowest, ...highest.reverse()].join()).toBe(before);
  destroy(set.record);
  expect(store.arena.usedBytes).toBe(0);
});

test.each([10, 200])('a result of %i members that runs out of memory at any point leaves nothing behind', (size) => {
  const store = createStore();
  for (let nth = 1, storedCount = 0; storedCount !== size; nth++) {
    const set = createSet(store);
    const feed = starve(store, nth);
    try {
      gather(store, (members) => {
        for (let index = 0; index < 2 * size; index++) members.merge(Slice.of(`m${index % size}`), index, Math.max);
        set.fill(members);
      });
      storedCount = set.size;
    } catch (error) {
      expect(error).toBeInstanceOf(OutOfMemory);
    }
    feed();
    destroy(set.record);
    expect(store.arena.usedBytes).toBe(0);
  }
});
