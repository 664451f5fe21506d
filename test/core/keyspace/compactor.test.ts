import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Compactor } from '../../../src/core/keyspace/compactor.ts';
import { SetValue } from '../../../src/types/set/set-value.ts';
import { setString } from '../../../src/types/string/whole-strings.ts';
import { createKeyspace } from './support.ts';

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

/** How many blocks each step of a pass is offered. */
function runPass(compactor) {
  const counts = [];
  compactor.begin(1);
  for (let isOn = true; isOn; ) {
    const before = compactor.movedCount + compactor.keptCount;
    isOn = compactor.step();
    counts.push(compactor.movedCount + compactor.keptCount - before);
  }
  return counts;
}

test('a step among many sets of ordinary size is short, and a pass walks them about once', () => {
  const { keyspace, context, db, arena } = createKeyspace();
  const members = upTo(600).map((index) => Slice.of(`member:${index}`));
  const keys = upTo(200).map((index) => Slice.of(`set:${index}`));
  const change = (apply) => {
    for (const key of keys) {
      const set = db.editOrCreate(key, SetValue);
      apply(set);
      set.edit.changed('sadd');
      context.edits.close();
      context.settler.settle();
    }
  };
  change((set) => members.map((member) => set.add(member)));
  change((set) => members.filter((_, index) => index % 2).map((member) => set.delete(member)));
  const { activeBytes } = arena;

  const counts = runPass(new Compactor(keyspace));
  expect(arena.activeBytes).toBeLessThan(activeBytes);
  expect(Math.max(...counts)).toBeLessThan(20_000);
  expect(counts.reduce((sum, count) => sum + count)).toBeLessThan(1.5 * 200 * 300);
  expect(
    keys.every((key) => members.every((member, index) => db.read(key, SetValue).has(member) === !(index % 2))),
  ).toBe(true);
});

test('where only records are to be moved, a pass reads no others', () => {
  const { keyspace, db } = createKeyspace();
  const keys = upTo(20_000).map((index) => Slice.of(`key:${String(index).padStart(5)}`));
  for (const key of keys) setString(db, key, Slice.of('v'.repeat(200)), undefined, 'set');
  for (const key of keys.filter((_, index) => index % 4 === 0)) db.delete(key);

  const compactor = new Compactor(keyspace);
  runPass(compactor);
  expect(compactor.movedKeyCount).toBeGreaterThan(0);
  expect(compactor.keptKeyCount).toBe(0);
  expect(keys.filter((key) => db.inspect(key)).length).toBe(15_000);
});
