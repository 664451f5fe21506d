import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { ActiveExpiry } from '../../../src/core/keyspace/active-expiry.ts';
import { ExpiryFactor } from '../../../src/core/keyspace/context.ts';
import { EventClass } from '../../../src/core/keyspace/event-class.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { bytesOfString, StringValue } from '../../../src/types/string/string-value.ts';
import { readString, setString } from '../../../src/types/string/whole-strings.ts';
import { moveEverything } from '../../support/store.ts';
import { createKeyspace, START_MS } from './support.ts';

const describeRecord = (record) => `${bytesOfString(record, new Slice())}@${record.expiry}`;

function contentOf(keyspace) {
  const content = new Map();
  for (const db of keyspace.databases) {
    const record = new KeyRecord(db.store);
    db.data.keys.scan(0, db.size, (ref) =>
      content.set(`${db.index}/${record.open(ref).key()}`, describeRecord(record)),
    );
  }
  return content;
}

/** Makes random changes, each both through the gate and to a plain map. */
function createChanger({ keyspace, clock, random, arena }, model) {
  const expiry = new ActiveExpiry(keyspace);
  const pickKey = () => {
    const db = keyspace.databases[random.below(2)];
    const name = `k${random.below(300)}`;
    return { db, key: Slice.of(name), id: `${db.index}/${name}` };
  };
  const pickExpiry = () => (random.below(4) === 0 ? undefined : clock.nowMs + random.below(400));
  const transfer = (from, method) => {
    const to = pickKey();
    if (to.id === from.id) return;
    from.db[method](from.key, to.db, to.key, method);
    model.set(to.id, { ...model.get(from.id) });
    if (method === 'move') model.delete(from.id);
  };
  const set = ({ db, key, id }) => {
    const entry = { text: String(random.below(10)).repeat([1, 2, 30, 400][random.below(4)]), expiry: pickExpiry() };
    setString(db, key, Slice.of(entry.text), entry.expiry, 'set');
    model.set(id, entry);
  };
  const changes = [
    set,
    (from) => transfer(from, 'move'),
    (from) => transfer(from, 'copy'),
    ({ db, key, id }) => db.delete(key) && model.delete(id),
    ({ db, key, id }) => {
      model.get(id).expiry = pickExpiry();
      db.setExpiry(key, db.inspect(key), model.get(id).expiry);
    },
    ({ db, key, id }) => {
      const value = db.edit(key, StringValue);
      value.resize(value.bytes.length + 1);
      value.edit.changed('append');
      db.context.edits.close();
      model.get(id).text += '\0';
    },
    () => {
      clock.nowMs++;
      while (expiry.step());
      for (const [id, entry] of model) if (entry.expiry < clock.nowMs) model.delete(id);
    },
    ({ db }) => {
      if (random.below(10) > 0) return;
      db.data.compactKeys(0, moveEverything(arena), []);
      db.data.expiring.compact(0, moveEverything(arena));
    },
  ];
  return (count) => {
    for (let left = count; left > 0; left--) {
      const target = pickKey();
      (model.has(target.id) ? changes[random.below(changes.length)] : set)(target);
    }
  };
}

test.each([1, 2, 3])('keys change, move and expire on time as in a plain map: seed %i', (seed) => {
  const parts = createKeyspace(seed);
  const model = new Map();
  const change = createChanger(parts, model);
  for (let round = 0; round < 10; round++) {
    change(500);
    const expected = [...model].map(([id, { text, expiry }]) => `${id}=${text}@${expiry}`);
    expect([...contentOf(parts.keyspace)].map((pair) => pair.join('=')).sort()).toEqual(expected.sort());
  }
  expect(parts.context.expiredCount).toBeGreaterThan(0);
  parts.keyspace.flush(undefined, false);
  expect(parts.arena.usedBytes).toBe(0);
});

test.each([1, 2, 3])('the mark and beforeChange are enough to keep the data of one moment: seed %i', (seed) => {
  const parts = createKeyspace(seed);
  const { keyspace, context } = parts;
  const change = createChanger(parts, new Map());
  change(1000);
  const before = contentOf(keyspace);
  const saved = [];
  const save = (db, record) => {
    if (!record.mark) saved.push(`${db.index}/${record.key()}=${describeRecord(record)}`);
    record.mark = true;
  };
  context.birthMark = true;
  context.hooks.beforeChange.add(save);
  change(1000);
  for (const db of keyspace.databases)
    db.data.keys.scan(0, db.size, (ref) => save(db, new KeyRecord(db.store).open(ref)));
  expect(saved.sort()).toEqual([...before].map((pair) => pair.join('=')).sort());
});

test.each([
  ['a master', [], { isSeen: false, size: 0 }],
  ['a replica', [ExpiryFactor.Replica], { isSeen: false, size: 2 }],
  ['a paused master', [ExpiryFactor.Paused], { isSeen: false, size: 2 }],
  ['a replica that is loading', [ExpiryFactor.Replica, ExpiryFactor.Loading], { isSeen: true, size: 2 }],
])('reads and active expiry on %s', (_, factors, expected) => {
  const { keyspace, context, clock, db } = createKeyspace();
  for (const name of ['read', 'unread']) setString(db, Slice.of(name), Slice.of('v'), START_MS, 'set');
  clock.nowMs++;
  for (const factor of factors) context.setExpiryFactor(factor, true);
  const isSeen = db.find(Slice.of('read')) !== undefined;
  new ActiveExpiry(keyspace).step();
  expect({ isSeen, size: db.size }).toEqual(expected);
});

test('active expiry gives the databases turns, and announces each key', () => {
  const { keyspace, context, clock } = createKeyspace();
  for (const db of keyspace.databases) {
    for (let index = 0; index < 1000; index++) setString(db, Slice.of(`k${index}`), Slice.of('v'), START_MS, 'set');
  }
  const announced = [0, 0];
  context.hooks.event.add((db, eventClass) => {
    if (eventClass === EventClass.Expired) announced[db.index]++;
  });
  clock.nowMs++;
  const expiry = new ActiveExpiry(keyspace);
  expect(expiry.staleShare).toBe(1);
  expiry.step();
  expiry.step();
  expect(announced[1]).toBe(announced[0]);
  while (expiry.step());
  expect(announced).toEqual([1000, 1000]);
});

test('an expiry reads back exactly, on either side of what six bytes hold', () => {
  const { db, context } = createKeyspace();
  context.setExpiryFactor(ExpiryFactor.Loading, true);
  const key = Slice.of('key');
  const expiries = [0, -1, 2 ** 32, 2 ** 48 - 1, 2 ** 48, START_MS, 2n ** 63n - 1n, -(2n ** 63n), 2 ** 53 - 1, 1];
  for (const expiry of expiries) {
    setString(db, key, Slice.of('value'), expiry, 'set');
    expect([db.inspect(key).expiry, db.data.expiring.firstMs]).toEqual([expiry, Number(expiry)]);
  }
  for (const expiry of expiries) {
    db.setExpiry(key, db.inspect(key), expiry);
    expect([db.inspect(key).expiry, readString(db, key).toString()]).toEqual([expiry, 'value']);
  }
});
