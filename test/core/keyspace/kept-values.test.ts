import { expect, test } from 'vitest';
import { KeptValues } from '../../../src/core/keyspace/kept-values.ts';

test('keeps only what is worth it, and gives a place away only once it has long been unused', () => {
  const kept = new KeptValues();
  const offerMany = (first, era) =>
    Array.from({ length: 50_000 }, (_, at) => first + at).filter((ref) =>
      kept.offer(ref, { ref, isWorthKeeping: true }, era),
    );
  expect(kept.offer(1, { isWorthKeeping: false }, 0)).toBe(false);
  const [busy, ...idle] = offerMany(1, 0);
  expect(idle).toHaveLength(4095);
  expect(offerMany(100_000, 1000)).toEqual([]);
  expect(kept.find(busy, 1_500_000).ref).toBe(busy);
  expect(offerMany(100_000, 2_000_000)).toHaveLength(4095);
  expect(kept.find(busy, 2_000_000).ref).toBe(busy);
  expect(idle.filter((ref) => kept.find(ref, 2_000_000))).toEqual([]);
});
