import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SteadyMap } from '../../../src/core/common/steady-map.ts';
import { SEEDED } from '../../support/store.ts';

test('holds what a Map holds', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(99)), { size: 'max', maxLength: 300 });
  fc.assert(
    fc.property(fc.nat(100), steps, (count, changes) => {
      const [map, model] = [new SteadyMap(), new Map()];
      for (const [isSet, key] of [...Array.from({ length: count }, (_, key) => [true, key]), ...changes]) {
        if (isSet) for (const each of [map, model]) each.set(key, { key });
        else expect(map.delete(key)).toBe(model.delete(key));
        expect([map.size, map.has(key)]).toEqual([model.size, isSet]);
      }
      expect(new Map(map)).toEqual(model);
    }),
    { ...SEEDED, numRuns: 15 },
  );
});

test('visits every entry once while they are being deleted, and then keeps none of their keys', () => {
  const map = new SteadyMap();
  for (let key = 0; key < 1000; key++) map.set(key, {});
  let count = 0;
  for (const key of map.keys()) count += Number(map.delete(key));
  expect([count, map.size]).toEqual([1000, 0]);
  expect(map.map.size).toBeLessThanOrEqual(32);
});

test('keeps the order of arrival when its first entry goes and comes back, and lets go of that key', () => {
  const map = new SteadyMap();
  for (const key of ['a', 'b', 'c']) map.set(key, { key });
  map.delete('a');
  expect(map.first.key).toBe('b');
  map.set('a', { key: 'a' });
  const visited = [];
  map.forEach(({ key }) => void visited.push(key));
  expect([visited, [...map.keys()], [...map.values()].map(({ key }) => key)]).toEqual(Array(3).fill(['b', 'c', 'a']));
});

test('a few entries keep their order, and those deleted on the way are not visited', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(7)), { maxLength: 40 });
  fc.assert(
    fc.property(steps, fc.array(fc.nat(7), { minLength: 8 }), (changes, victims) => {
      const [visited, expected] = [new SteadyMap(), new Map()].map((map) => {
        for (const [isSet, key] of changes) {
          if (isSet) map.set(key, { key });
          else map.delete(key);
        }
        const keys = [];
        for (const key of map.keys()) {
          keys.push(key);
          if (victims[key] % 2 === 0) map.delete(key);
          map.delete(victims[key]);
        }
        return [keys, [...map.keys()]];
      });
      expect(visited).toEqual(expected);
    }),
    { ...SEEDED, numRuns: 300 },
  );
});
