import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortIndexes } from '../../../src/core/common/merge-sort.ts';
import { SEEDED } from '../../support/store.ts';

test('indexes come out as a stable sort leaves them', () => {
  const property = fc.property(fc.array(fc.nat(20), { maxLength: 200, size: 'max' }), (measures) => {
    const compare = (a, b) => measures[a] - measures[b];
    const sorted = new Int32Array(measures.length);
    sortIndexes(sorted, sorted.slice(), measures.length, compare);
    expect([...sorted]).toEqual([...measures.keys()].sort(compare));
  });
  fc.assert(property, SEEDED);
});
