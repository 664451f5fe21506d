import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import {
  addInt64,
  formatInt64,
  INT64_MAX,
  INT64_MIN,
  narrow,
  parseInt64,
  readInt64,
  readRoundedInt64,
  writeInt64,
} from '../../src/numbers/int64.ts';
import { SEEDED } from '../support/store.ts';

const nearEdge = fc
  .tuple(
    fc.constantFrom(0n, 2n ** 31n, 2n ** 32n, 2n ** 53n, INT64_MAX - 2n),
    fc.bigInt(-2n, 2n),
    fc.constantFrom(1n, -1n),
  )
  .map(([edge, offset, sign]) => (edge + offset) * sign);
const nearBillions = fc
  .tuple(fc.bigInt(0n, INT64_MAX / 10n ** 9n), fc.bigInt(-600n, 600n))
  .map(([billions, offset]) => billions * 10n ** 9n + offset);
const int64 = fc.oneof(fc.bigInt(INT64_MIN, INT64_MAX), nearEdge, nearBillions);
const RUNS = { ...SEEDED, numRuns: 1000 };

test('every 64-bit integer survives text and bytes', () => {
  const view = new DataView(new ArrayBuffer(8));
  const property = fc.property(int64, (value) => {
    expect(String(formatInt64(narrow(value)))).toBe(String(value));
    expect(parseInt64(Slice.of(String(value)))).toBe(narrow(value));
    writeInt64(view, 0, narrow(value));
    expect(view.getBigInt64(0, true)).toBe(value);
    expect(readInt64(view, 0)).toBe(narrow(value));
    expect(readRoundedInt64(view, 0)).toBe(Number(value));
  });
  fc.assert(property, RUNS);
});

test('a sum is exact, or reported as an overflow', () => {
  const property = fc.property(int64, int64, (a, b) => {
    expect(addInt64(narrow(a), narrow(b))).toBe(BigInt.asIntN(64, a + b) === a + b ? narrow(a + b) : undefined);
  });
  fc.assert(property, RUNS);
});

test.each([
  '',
  '-',
  '-0',
  '+1',
  '01',
  ' 1',
  '1 ',
  '1.0',
  '9223372036854775808',
  '-9223372036854775809',
  '18446744073709551615',
  '18446744073709551616',
  '27670116110564327424',
  '99999999999999999999',
])('%j is no integer', (text) => {
  expect(parseInt64(Slice.of(text))).toBeUndefined();
});

test('integers on either side of each power of ten, and of the last billions that are exact, print in full', () => {
  const rounds = [...Array.from({ length: 16 }, (_, power) => 10 ** power), 9_007_199e9, 9_007_198e9, 2 ** 31];
  for (const value of rounds.flatMap((round) => [round - 1, round, round + 1, -round, 1 - round])) {
    expect(formatInt64(value).toString()).toBe(BigInt(value).toString());
  }
});
