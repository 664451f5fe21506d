import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { isAtRest } from '../../../src/core/keyspace/settler.ts';
import { FieldExpiryIndex } from '../../../src/types/hash/field-expiry-index.ts';
import { HashValue } from '../../../src/types/hash/hash-value.ts';
import { End, ListValue } from '../../../src/types/list/list-value.ts';
import { SetValue } from '../../../src/types/set/set-value.ts';
import { SortedSetValue } from '../../../src/types/sorted-set/sorted-set-value.ts';
import { readString, setString } from '../../../src/types/string/whole-strings.ts';
import { createKeyspace, START_MS } from './support.ts';

const membersOf = (value) => {
  const members = [];
  value.forEach((member) => void members.push(member.toString()));
  return members;
};

/** Each holds distinct texts. */
const KINDS = {
  hash: {
    kind: HashValue,
    add: (hash, text) => hash.set(text, text),
    remove: (hash, text) => hash.delete(text),
  },
  list: {
    kind: ListValue,
    add: (list, text) => list.pushOne(text.length % 2 ? End.Head : End.Tail, text),
    remove: (list, text) => list.remove(text, 1, End.Head),
  },
  set: { kind: SetValue, add: (set, text) => set.add(text), remove: (set, text) => set.delete(text) },
  'sorted set': {
    kind: SortedSetValue,
    add: (set, text) => set.set(text, text.length / 2),
    remove: (set, text) => set.remove(text),
  },
};

test.each(Object.keys(KINDS))('a %s keeps its content as it moves into its record and out again', (name) => {
  const { kind, add, remove } = KINDS[name];
  const { db, keyspace, context, arena, random } = createKeyspace();
  const model = new Map();
  const textFor = (id) => {
    const number = random.below(4 + id * 6);
    if (id % 2 === 0) return `${number ** 7}`;
    return `member ${number}`.padEnd(random.below(100) === 0 ? 9000 : 0);
  };
  let inlineCount = 0;
  for (let step = 0; step < 6000; step++) {
    const id = random.below(10);
    const key = Slice.of(`key ${id}`);
    const members = model.get(id) ?? new Set();
    const action = random.below(100);
    if (action < 8 && members.size > 0) {
      db.setExpiry(key, db.inspect(key), [undefined, START_MS + 1 + step, 2 ** 50][action % 3]);
    } else if (action === 8) {
      db.delete(key);
      members.clear();
    } else {
      const text = action < 20 && members.size > 0 ? [...members][0] : textFor(id);
      const value = db.editOrCreate(key, kind);
      if (members.delete(text)) remove(value, Slice.of(text));
      else if (members.add(text)) add(value, Slice.of(text));
      value.edit.changed('event');
      db.context.edits.close();
    }
    model.set(id, members);
    if (random.below(4) === 0) {
      context.settler.settle();
      expect(members.size === 0 || isAtRest(db.inspect(key)) || db.inspect(key).sizeBytes > 256).toBe(true);
    }
    if (db.inspect(key)?.isInline) inlineCount++;
    const value = db.read(key, kind);
    expect((value ? membersOf(value) : []).sort()).toEqual([...members].sort());
  }
  expect(inlineCount).toBeGreaterThan(1000);
  expect(inlineCount).toBeLessThan(5500);
  keyspace.flush(undefined, false);
  context.settler.settle();
  expect(arena.usedBytes).toBe(0);
});

test('a small hash takes one block, with its expiry and those of its fields', () => {
  const { db, keyspace, context, arena } = createKeyspace();
  keyspace.addIndex(FieldExpiryIndex);
  const key = Slice.of('key');
  const hash = db.editOrCreate(key, HashValue);
  hash.set(Slice.of('field'), Slice.of('value'), START_MS + 5);
  hash.edit.changed('hset');
  db.context.edits.close();
  db.setExpiry(key, db.inspect(key), START_MS + 9);
  context.settler.settle();
  const record = db.inspect(key);
  expect([record.sizeBytes, arena.capacityOf(record.ref)]).toEqual([56, 56]);
  expect([db.data.expiring.first, db.data.expiring.firstMs]).toEqual([record.ref, START_MS + 9]);
  expect(db.data.index(FieldExpiryIndex).nextExpiryMs).toBe(START_MS + 5);
});

test('a key that has become a string in the meantime is left as it is', () => {
  const { db, context } = createKeyspace();
  const key = Slice.of('key');
  const set = db.editOrCreate(key, SetValue);
  set.add(Slice.of('member'));
  set.edit.changed('sadd');
  db.context.edits.close();
  db.delete(key);
  setString(db, key, Slice.of('ab'), undefined, 'set');
  context.settler.settle();
  expect(readString(db, key).toString()).toBe('ab');
});

test('a collection moves into its record even if its database is swapped first', () => {
  const { db, keyspace, context } = createKeyspace();
  const key = Slice.of('key');
  const set = db.editOrCreate(key, SetValue);
  set.add(Slice.of('member'));
  set.edit.changed('sadd');
  db.context.edits.close();
  keyspace.swap(db, keyspace.databases[1]);
  context.settler.settle();
  expect(keyspace.databases[1].inspect(key).isInline).toBe(true);
});
