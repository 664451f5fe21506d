import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../src/bytes/slice.ts';
import {
  formatDouble,
  formatDoubleInFull,
  formatFixed,
  parseDouble,
  parseLenientDouble,
} from '../../src/numbers/double.ts';
import { SEEDED } from '../support/store.ts';

const parse = (text) => parseDouble(Slice.of(text));
const MANY = { ...SEEDED, numRuns: 2000 };

test.each([
  ['-0', '0.1', '-1.5', 'inf', '-inf', '4611686018427387904', '9223372036854776000', '1e+20', '5e-324'],
  ['0.000001', '1e-7', '0.0012345678', '1.2345678e-4', '1.23451234567e+4', '1.7976931348623157e+308'],
])('the texts from %s on are printed as they are read', (...texts) => {
  expect(texts.map((text) => formatDouble(parse(text)))).toEqual(texts);
});

test('digits are those of Grisu2 where they are not the shortest', () => {
  expect(formatDouble(1e23)).toBe('99999999999999990000000');
  const nearEdges = ['0.008145640000000001', '419.81757700000003', '4.7316775700000004'];
  expect([0.00814564, 419.817577, 4.73167757].map(formatDouble)).toEqual(nearEdges);
});

test('a decimal of up to 15 digits is printed as it was given, or else with 16 or more', () => {
  const decimal = fc.stringMatching(/^(0\.0{0,2}|[1-9]\d{0,3}\.\d{0,9}|[1-9]\d{0,8}\.\d{0,4})[1-9]$/);
  const isKept = (text) => {
    const printed = formatDouble(Number(text));
    return printed === text || printed.replace(/^[0.]+|\.|e.*/g, '').length >= 16;
  };
  fc.assert(fc.property(decimal, isKept), MANY);
});

test('every double reads back from its text', () => {
  const readsBack = (value) => Object.is(parse(formatDouble(value)), value);
  fc.assert(fc.property(fc.double({ noNaN: true }), readsBack), MANY);
});

test('short decimals are rounded correctly', () => {
  const decimal = fc.stringMatching(/^-?\d{1,12}\.\d{0,12}$/);
  fc.assert(
    fc.property(decimal, (text) => Object.is(parse(text), Number(text))),
    MANY,
  );
});

test("C's other spellings are read too", () => {
  const texts = [
    '007',
    '+1',
    '.5',
    '5.',
    '1E2',
    '0x10',
    '-0x1.8p1',
    '0x1p-1074',
    `0x0.${'0'.repeat(400)}1p1604`,
    'Infinity',
  ];
  expect(texts.map(parse)).toEqual([7, 1, 0.5, 5, 100, 16, -3, 5e-324, 1, Number.POSITIVE_INFINITY]);
});

test.each(['', '-', '.', ' 1', '1 ', '1\0', '1e', '1..2', '0x', 'nan', 'infinit', '1e400', '1e-400', '0xap9999'])(
  '%j is no double',
  (text) => expect(parse(text)).toBeUndefined(),
);

test('the end of a range may be empty, padded or out of range', () => {
  const values = ['', ' 1', '2\0x', '1e400', '1e-400', ' ', 'nan'].map((text) => parseLenientDouble(Slice.of(text)));
  expect(values).toEqual([0, 1, 2, Number.POSITIVE_INFINITY, 0, undefined, undefined]);
});

test("C's formats round a tie to the even digit", () => {
  const full = [0.1, 1e17, -1e-5, 2 ** 50 + 0.25].map(formatDoubleInFull);
  expect(full).toEqual(['0.10000000000000001', '1e+17', '-1.0000000000000001e-05', '1125899906842624.2']);
  const fixed = [0.125, 0.375, -0, 1e21].map((value) => formatFixed(value, 2));
  expect(fixed).toEqual(['0.12', '0.38', '-0.00', '1000000000000000000000.00']);
});
