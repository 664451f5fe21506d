import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import { DoublePair } from '../../src/numbers/double-pair.ts';
import {
  addLongDouble,
  compareLongDouble,
  formatLongDoubleInFull,
  parseLongDouble,
} from '../../src/numbers/long-double.ts';
import { Random } from '../../src/numbers/random.ts';

test('sums of pairs are those of long doubles, and print alike', () => {
  const random = new Random(1);
  const digits = () => random.below(10 ** random.below(8));
  const term = new DoublePair();
  for (let round = 0; round < 500; round++) {
    const sum = new DoublePair();
    for (let left = 10; left > 0; left--) {
      const text = Slice.of(`${random.below(2) ? '-' : ''}${digits()}.${digits()}`);
      const expected = addLongDouble(sum.toLongDouble(), parseLongDouble(text));
      expect(term.readDecimal(text) && sum.add(term) && compareLongDouble(sum.toLongDouble(), expected)).toBe(0);
      expect(sum.format()).toBe(formatLongDoubleInFull(expected));
    }
  }
});

test.each([
  ['0.1', '0.1'],
  ['-1e-5', '-1e-05'],
  ['0.000123', '0.000123'],
  ['99999999999999999.6', '1e+17'],
  ['12345678901234568.5', '12345678901234568'],
  ['1e400', '1e+400'],
])('%s is printed in full as %s', (text, printed) => {
  expect(formatLongDoubleInFull(parseLongDouble(Slice.of(text)))).toBe(printed);
});
