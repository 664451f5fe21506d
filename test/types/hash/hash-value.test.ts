import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { Listpack } from '../../../src/core/structures/listpack.ts';
import { NEVER, SAME_EXPIRY } from '../../../src/types/hash/hash-fields.ts';
import { HashValue } from '../../../src/types/hash/hash-value.ts';
import { createStore, moveEverything, SEEDED } from '../../support/store.ts';

function createHash(store) {
  const record = new KeyRecord(store).create(Slice.of('key'), HashValue.type);
  HashValue.initialize(record);
  return new HashValue(record);
}

const collectInto = (map) => (field, value, expiryMs) => {
  if (map.has(field.toString())) throw new Error(`${field} came up twice`);
  map.set(field.toString(), [value.toString(), expiryMs]);
};

function contentOf(hash) {
  const content = new Map();
  hash.scan(0, Number.POSITIVE_INFINITY, collectInto(content));
  return content;
}

const sorted = (map) => Array.from(map, String).sort().join('\n');

function apply(hash, model, [action, field, value, expiryMs]) {
  const old = model.get(field);
  if (action === 'delete') {
    expect(hash.delete(Slice.of(field))).toBe(model.delete(field));
  } else if (action === 'expire' && old) {
    hash.setExpiry(Slice.of(field), expiryMs);
    model.set(field, [old[0], expiryMs]);
  } else if (action === 'get') {
    expect(hash.get(Slice.of(field))?.toString()).toBe(old?.[0]);
  } else if (action === 'add' && !old) {
    hash.addNew(Slice.of(field), Slice.of(value));
    model.set(field, [value, NEVER]);
  } else {
    const isKept = action === 'keep';
    expect(hash.set(Slice.of(field), Slice.of(value), isKept ? SAME_EXPIRY : expiryMs)).toBe(old === undefined);
    model.set(field, [value, isKept ? (old?.[1] ?? NEVER) : expiryMs]);
  }
}

const change = (fieldCount) =>
  fc.tuple(
    fc.constantFrom('set', 'add', 'get', 'keep', 'expire', 'delete'),
    fc.nat(fieldCount).map((index) => (index % 2 ? `f${index}` : String(index))),
    fc.constantFrom('', '7', '-70000', 'value', 'v'.repeat(40)),
    fc.oneof(fc.constant(NEVER), fc.integer({ min: 1, max: 30 })),
  );

test.each([0, 10, 512])('a hash with a listpack of up to %i fields holds what a map would', (maxEntries) => {
  const store = createStore({ 'hash-max-listpack-entries': maxEntries });
  const property = fc.property(fc.array(change(20), { size: 'medium' }), (changes) => {
    const hash = createHash(store);
    const model = new Map();
    for (const step of changes) {
      apply(hash, model, step);
      expect(hash.get(Slice.of(step[1]))?.toString()).toBe(model.get(step[1])?.[0]);
      expect(hash.nextExpiryMs).toBe(Math.min(...[...model.values()].map(([, expiryMs]) => expiryMs)));
    }
    expect(sorted(contentOf(new HashValue(hash.record)))).toEqual(sorted(model));
    hash.record.destroy()?.release(Number.POSITIVE_INFINITY);
    expect(store.arena.usedBytes).toBe(0);
  });
  fc.assert(property, { ...SEEDED, numRuns: 20 });
});

test('a small hash keeps its fields in the order of expiry, with those that stay last, as Redis expects', () => {
  const store = createStore();
  const hash = createHash(store);
  for (const [field, expiryMs] of Object.entries({ a: NEVER, b: 20, c: 10 })) {
    hash.set(Slice.of(field), Slice.of('v'), expiryMs);
  }
  const listpack = new Listpack(store.arena).open(hash.record.block);
  const elements = Array.from({ length: listpack.count }, (_, index) => listpack.read(listpack.seek(index)));
  expect(elements.join(' ')).toBe('c v 10 b v 20 a v 0');
});

function createLargeHash(store) {
  const hash = createHash(store);
  const model = new Map();
  for (let index = 0; index < 5000; index++) {
    model.set(`f${index}`, [`v${index}`, index % 3 ? 1 + ((index * 7919) % 1000) : NEVER]);
  }
  for (const [field, [value, expiryMs]] of model) hash.set(Slice.of(field), Slice.of(value), expiryMs);
  return { hash, model };
}

test('a capture gives a large hash as it was, while it changes and is released', () => {
  const store = createStore();
  const { hash, model } = createLargeHash(store);
  const original = sorted(model);
  const captured = new Map();
  const capture = hash.record.handle.capture(collectInto(captured));
  apply(hash, model, ['expire', 'f1', '', 5]);
  apply(hash, model, ['keep', 'f2', 'new', NEVER]);
  capture.step();
  hash.record.destroy().release(Number.POSITIVE_INFINITY);
  expect(capture.step()).toBe(true);
  expect(sorted(captured)).toEqual(original);
  expect(store.arena.usedBytes).toBe(0);
});

test('a compacted clone of a large hash has the same fields, and gives them up in the order of expiry', () => {
  const store = createStore();
  const { hash, model } = createLargeHash(store);
  const copy = hash.record.handle.clone();
  hash.record.destroy().release(Number.POSITIVE_INFINITY);
  for (let cursor; cursor !== 0; ) cursor = copy.compact(cursor ?? 0, moveEverything(store.arena));
  expect(sorted(contentOf(copy))).toEqual(sorted(model));
  expect(copy.sizeBytes).toBe(store.arena.usedBytes);

  const expiries = [];
  while (copy.nextExpiryMs !== NEVER) {
    const field = copy.nextToExpire().copy();
    expiries.push(model.get(field.toString())[1]);
    copy.delete(field);
  }
  const expected = [...model.values()].map(([, expiryMs]) => expiryMs).filter(Number.isFinite);
  expect(expiries.join()).toBe(expected.sort((a, b) => a - b).join());
});
