import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { SlotIndex } from '../../src/cluster/slot-index.ts';
import { Clock } from '../../src/core/common/clock.ts';
import { KeyspaceContext } from '../../src/core/keyspace/context.ts';
import { Keyspace } from '../../src/core/keyspace/keyspace.ts';
import { setString } from '../../src/types/string/whole-strings.ts';
import { slotOfKey } from '../support/cluster.ts';
import { createStore, moveEverything } from '../support/store.ts';

test.each([
  ['123456789', 0x31c3],
  ['', 0],
  ['{123456789}.a{b}', 0x31c3],
  ['}x{123456789}', 0x31c3],
])('the slot of %j is %i', (key, slot) => {
  expect(slotOfKey(key)).toBe(slot);
});

test('braces that are empty or open make no tag', () => {
  expect(['{}{a}', '{a', 'a}'].map(slotOfKey)).not.toContain(slotOfKey('a'));
  expect(slotOfKey('{{a}}')).toBe(slotOfKey('{a'));
});

test('the index follows writes, expiries, renames and compaction, and frees all its memory', () => {
  const store = createStore();
  const { arena, random } = store;
  const keyspace = new Keyspace(new KeyspaceContext(store, new Clock()), 1);
  keyspace.addIndex(SlotIndex);
  const [db] = keyspace.databases;
  const startBytes = arena.usedBytes;
  const model = new Set();
  const pickName = () => (random.below(4) ? `{big}${random.below(8000)}` : `small${random.below(500)}`);
  for (let step = 0; step < 15_000; step++) {
    const [name, other] = [pickName(), pickName()];
    const key = Slice.of(name);
    const action = model.has(name) ? random.below(4) : 0;
    if (action === 0) setString(db, key, Slice.of('v'.repeat(random.below(80))), undefined, 'set');
    else if (action === 1) db.setExpiry(key, db.inspect(key), 2 ** 50);
    else if (action === 2 || name === other) db.disown(key);
    else db.move(key, db, Slice.of(other), 'rename');
    for (const each of [name, other]) model[db.inspect(Slice.of(each)) ? 'add' : 'delete'](each);
  }
  const bySlot = db.data.index(SlotIndex);
  const relocate = moveEverything(arena);
  for (const compact of [(at) => bySlot.compact(at, relocate), (at) => db.data.compactKeys(at, relocate, [])]) {
    for (let cursor = compact(0); cursor !== 0; ) cursor = compact(cursor);
  }

  const listed = bySlot.slots.flatMap((slot) => bySlot.keysOf(slot, db.size).map((key) => `${slot} ${key}`));
  expect(listed.sort()).toEqual([...model].map((name) => `${slotOfKey(name)} ${name}`).sort());
  expect(bySlot.countOf(slotOfKey('big'))).toBeGreaterThan(3000);
  expect(bySlot.keysOf(slotOfKey('big'), 3)).toHaveLength(3);
  keyspace.flush(undefined, false);
  expect(arena.usedBytes).toBe(startBytes);
});
