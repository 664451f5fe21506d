import { expect, test } from 'vitest';
import { Region } from '../../src/bytes/region.ts';
import { COLON, writeDouble, writeNumberLine } from '../../src/protocol/resp.ts';

const AROUND_POWERS = Array.from({ length: 16 }, (_, power) => [10 ** power - 1, 10 ** power, -(10 ** power)]).flat();
const target = Region.allocate(64);
const textUpTo = (end) => target.bytes.toString('latin1', 3, end);

test('a number of any length makes a line', () => {
  for (const value of [...Array(1100).keys(), ...AROUND_POWERS]) {
    expect(textUpTo(writeNumberLine(target, 3, COLON, value))).toBe(`:${value}\r\n`);
  }
});

test('a score of any length is announced with that length', () => {
  for (const value of [...AROUND_POWERS, Number.MAX_SAFE_INTEGER, 0.5]) {
    expect(textUpTo(writeDouble(target, 3, value, 2))).toBe(`$${String(value).length}\r\n${value}\r\n`);
    expect(textUpTo(writeDouble(target, 3, value, 3))).toBe(`,${value}\r\n`);
  }
});
