import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { SetValue } from '../../../src/types/set/set-value.ts';
import { createStore, moveEverything, SEEDED } from '../../support/store.ts';

function createSet(store) {
  const record = new KeyRecord(store).create(Slice.of('key'), SetValue.type);
  SetValue.initialize(record);
  return new SetValue(record);
}

function membersOf(set) {
  const members = [];
  set.scan(0, Number.POSITIVE_INFINITY, (member) => members.push(member.toString()));
  return members.sort();
}

const members = fc.oneof(
  { weight: 12, arbitrary: fc.integer({ min: -9, max: 9 }).map(String) },
  { weight: 1, arbitrary: fc.constantFrom('', 'a', '01', '9223372036854775807', 'x'.repeat(300)) },
);
const changes = fc.array(fc.tuple(fc.constantFrom('add', 'add', 'add', 'delete', 'pop'), members), { size: 'medium' });

test('a set holds what a plain one would, through every change of encoding', () => {
  const store = createStore({ 'set-max-intset-entries': 12, 'set-max-listpack-entries': 10 });
  const property = fc.property(changes, (steps) => {
    const set = createSet(store);
    const model = new Set();
    for (const [action, member] of steps) {
      if (action === 'add') expect(set.add(Slice.of(member))).toBe(model.size < model.add(member).size);
      else if (action === 'delete') expect(set.delete(Slice.of(member))).toBe(model.delete(member));
      else if (model.size > 0) set.pop((popped) => expect(model.delete(popped.toString())).toBe(true));
      expect(set.has(Slice.of(member))).toBe(model.has(member));
    }
    expect(membersOf(new SetValue(set.record))).toEqual([...model].sort());
    set.record.destroy()?.release(Number.POSITIVE_INFINITY);
    expect(store.arena.usedBytes).toBe(0);
  });
  fc.assert(property, SEEDED);
});

test('a large set can be cloned, compacted, and captured while it changes and is released', () => {
  const store = createStore();
  const set = createSet(store);
  const original = Array.from({ length: 6000 }, (_, index) => `m${index}`).sort();
  for (const member of original) set.add(Slice.of(member));
  const table = set.record.handle;
  const copy = table.clone();
  for (let cursor; cursor !== 0; ) cursor = copy.compact(cursor ?? 0, moveEverything(store.arena));

  const captured = [];
  const capture = table.capture((member) => captured.push(member.toString()));
  capture.step();
  set.add(Slice.of('late'));
  set.pop(() => {});
  set.record.destroy().release(Number.POSITIVE_INFINITY);
  expect(capture.step()).toBe(true);
  expect(captured.sort()).toEqual(original);
  expect(membersOf(copy)).toEqual(original);
  expect(store.arena.usedBytes).toBe(copy.sizeBytes);
});
