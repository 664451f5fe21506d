import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortBy } from '../../../src/core/common/sort-by.ts';
import { SEEDED } from '../../support/store.ts';

test('few items and many come out as a stable sort leaves them', () => {
  const property = fc.property(fc.array(fc.nat(9), { maxLength: 60, size: 'max' }), (measures) => {
    const items = [...measures.entries()];
    expect(sortBy([...items], ([, measure]) => measure)).toEqual(items.toSorted((a, b) => a[1] - b[1]));
  });
  fc.assert(property, SEEDED);
});
