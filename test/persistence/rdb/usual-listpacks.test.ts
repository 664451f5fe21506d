import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { ListpackBuilder } from '../../../src/core/rdb/listpack-builder.ts';
import { checkInFull, countUsualRows } from '../../../src/core/rdb/listpack-check.ts';
import { Rows } from '../../../src/core/rdb/rows.ts';
import { parseDouble } from '../../../src/numbers/double.ts';
import { describeBothKernels } from '../../support/kernels.ts';
import { listpackElement } from '../../support/listpack-elements.ts';
import { SEEDED } from '../../support/store.ts';

const SCORED = { width: 2, hasScores: true };

function pack(texts) {
  const builder = new ListpackBuilder();
  for (const text of texts) builder.append(Slice.of(text));
  return builder.finish().copy();
}

const short = listpackElement.filter(({ length }) => length < 200);
const score = fc.oneof(fc.nat(3), fc.double({ noNaN: true }), fc.constantFrom('1.5', '1.50', '.5', 'x')).map(String);
const pairs = fc.array(fc.tuple(fc.oneof(short, fc.constantFrom('a', 'ab', 'b')), score), { maxLength: 4 });
const damage = fc.option(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 0x31, 0xc0, 0xf1, 0xff))), {
  freq: 2,
});

describeBothKernels(() => {
  test('what the kernel vouches for passes every full check', () => {
    let vouchedCount = 0;
    const isHonest = (rows, change, width) => {
      const listpack = pack(rows.flat());
      if (change) listpack.region.bytes[listpack.start + (change[0] % listpack.length)] = change[1];
      const count = countUsualRows(listpack, { width, hasScores: width === 2 });
      if (count === undefined) return;
      vouchedCount++;
      expect(checkInFull(listpack)).toBe(listpack);
      const read = new Rows(undefined, listpack, Math.max(width, 1));
      expect(read.count).toBe(count);
      const names = Array.from({ length: count }, (_, row) => String(read.text(row)));
      if (width > 0) expect(new Set(names).size).toBe(count);
      for (let row = 0, previous = 0; width === 2 && row < count; row++) {
        const next = parseDouble(read.text(row, 1));
        expect(next).toBeDefined();
        expect(row === 0 || previous < next || (previous === next && names[row - 1] < names[row])).toBe(true);
        previous = next;
      }
    };
    fc.assert(fc.property(pairs, damage, fc.nat(2), isHonest), { ...SEEDED, numRuns: 1500 });
    expect(vouchedCount).toBeGreaterThan(300);
  });

  test('it vouches for a full sorted set, and not once a member repeats or a score is out of place', () => {
    const rows = Array.from({ length: 128 }, (_, index) => [
      `member:${index + 100}`,
      String((index >> 1) * 1e5 * 1.0000025),
    ]);
    expect(countUsualRows(pack(rows.flat()), SCORED)).toBe(128);
    expect(countUsualRows(pack(rows.with(127, ['member:100', '1e9']).flat()), SCORED)).toBeUndefined();
    expect(countUsualRows(pack(rows.with(127, ['last', '5']).flat()), SCORED)).toBeUndefined();
  });
});
