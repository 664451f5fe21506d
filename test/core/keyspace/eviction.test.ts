import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Evictor } from '../../../src/core/keyspace/eviction.ts';
import { setString } from '../../../src/types/string/whole-strings.ts';
import { createKeyspace, START_MS } from './support.ts';

const DAY_MS = 86_400_000;
const keys = Array.from({ length: 1000 }, (_, index) => Slice.of(`k${index}`));

/** The even keys have an expiry, and the lower a key's number, the earlier. */
function createFull(policy) {
  const parts = createKeyspace();
  parts.context.access.countsFrequency = policy.endsWith('lfu');
  for (const [index, key] of keys.entries()) {
    setString(parts.db, key, key, index % 2 === 0 ? START_MS + DAY_MS + index : undefined, 'set');
  }
  const evictor = new Evictor(parts.keyspace, { value: policy }, { value: 5 });
  const evict = (count) => Array.from({ length: count }, () => evictor.evictOne()).filter(Boolean).length;
  return { ...parts, evict, countLeft: (some) => some.filter((key) => parts.db.inspect(key)).length };
}

test.each([
  ['noeviction', 0],
  ...['lru', 'lfu', 'random', 'ttl'].map((rule) => [`volatile-${rule}`, 500]),
  ...['lru', 'lfu', 'random'].map((rule) => [`allkeys-${rule}`, 1000]),
])('%s can evict %i of 1000 keys, half of which expire', (policy, count) => {
  const { db, evict } = createFull(policy);
  expect(evict(2000)).toBe(count);
  expect(db.data.expiring.size).toBe(count === 0 ? 500 : 0);
});

test.each(['allkeys-lru', 'allkeys-lfu', 'volatile-lru', 'volatile-lfu'])('%s spares the keys in use', (policy) => {
  const { db, clock, evict, countLeft } = createFull(policy);
  evict(20);
  clock.nowMs += 5000;
  const used = keys.slice(0, 300).filter((key) => db.find(key));
  evict(200);
  expect(countLeft(used)).toBe(used.length);
});

test('volatile-ttl evicts in the very order of expiry', () => {
  const { evict, countLeft } = createFull('volatile-ttl');
  evict(100);
  expect([countLeft(keys.slice(0, 200)), countLeft(keys.slice(200))]).toEqual([100, 800]);
});

test('a candidate that has lost its expiry is not evicted by a volatile policy', () => {
  const { db, evict } = createFull('volatile-lru');
  evict(20);
  for (const key of keys.slice(10)) if (db.inspect(key)?.hasExpiry) db.setExpiry(key, db.inspect(key), undefined);
  const { size } = db.data.expiring;
  expect(evict(100)).toBe(size);
});

test('the LFU counter rises ever more slowly, and falls with each idle minute', () => {
  const { db, clock, context } = createFull('allkeys-lfu');
  const frequencyAfter = (uses) => {
    for (let left = uses; left > 0; left--) db.find(keys[0]);
    return context.access.frequency(db.inspect(keys[0]));
  };
  expect([frequencyAfter(0), frequencyAfter(1)]).toEqual([5, 6]);
  const frequency = frequencyAfter(1000);
  expect(frequency).toBeGreaterThan(12);
  expect(frequency).toBeLessThan(30);
  clock.nowMs += 3 * 60_000;
  expect(frequencyAfter(0)).toBe(frequency - 3);
});
