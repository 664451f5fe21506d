import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import {
  addLongDouble,
  compareLongDouble,
  formatLongDouble,
  LONG_DOUBLE_MAX,
  parseLongDouble,
} from '../../src/numbers/long-double.ts';

const parse = (text) => parseLongDouble(Slice.of(text));

test.each([
  ['0.1', '0.2', '0.3'],
  ['5.0e3', '2.0e2', '5200'],
  ['1e30', '1', '1000000000000000000024696061952'],
  ['1000', '0.1', '1000.09999999999999998'],
  ['18446744073709551616', '1', '18446744073709551616'],
  ['18446744073709551616', '3', '18446744073709551620'],
  ['0x1.8p1', '.5', '3.5'],
  ['0', '-1e-18', '0'],
  ['4e-4951', '1', '1'],
  ['0x1p-18', '0', '0.00000381469726562'],
  ['-2.5', '0e99999999999', '-2.5'],
])('%s plus %s is %s, as in Redis on x86', (a, b, sum) => {
  expect(formatLongDouble(addLongDouble(parse(a), parse(b)))).toBe(sum);
});

test.each([
  '',
  ' 1',
  '1 ',
  '1\n',
  '1\0',
  '.',
  '1e',
  '--1',
  '0x',
  'nan',
  '1.2e4932',
  '1e-4951',
  '1e999999999',
  '0x1p-999999999999',
])('%j is not a number', (text) => expect(parse(text)).toBeUndefined());

test('text is limited in length', () => {
  expect(formatLongDouble(parse('1'.padStart(5119, '0')))).toBe('1');
  expect(parse('1'.padStart(5120, '0'))).toBeUndefined();
});

test('a sum that is not finite is undefined', () => {
  expect(addLongDouble(parse('inf'), parse('1'))).toBeUndefined();
  expect(addLongDouble(LONG_DOUBLE_MAX, LONG_DOUBLE_MAX)).toBeUndefined();
});

test('values are ordered, infinities included', () => {
  const ascending = ['-inf', '-1e4932', '-1', '0', '1e-4000', '1', '1.0000000000000000002', 'Infinity'].map(parse);
  expect(ascending.toReversed().sort(compareLongDouble)).toEqual(ascending);
  expect(compareLongDouble(parse('0x10'), parse('16.0'))).toBe(0);
});
