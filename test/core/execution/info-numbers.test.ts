import { expect, test } from 'vitest';
import { humanBytes, percentage, twoDecimals } from '../../../src/core/execution/info-numbers.ts';

test('sizes, ratios and shares are shown as Redis shows them', () => {
  expect([0, 1023, 1536, 5 * 2 ** 32].map(humanBytes)).toEqual(['0B', '1023B', '1.50K', '20.00G']);
  expect([0, 1, 2 / 3, 123_456_789.5].map(twoDecimals)).toEqual(['0.00', '1.00', '0.67', '123456789.50']);
  expect([0, 1 / 3, 1].map(percentage)).toEqual(['0.00%', '33.33%', '100.00%']);
});

test('a half is rounded as by printf', () => {
  expect([0.125, 0.375, 0.615, 0.025].map(twoDecimals)).toEqual(['0.12', '0.38', '0.61', '0.03']);
  expect(percentage(1 / 32)).toBe('3.12%');
});

test('a number never gets the text of another that shares its place', () => {
  const counts = Array.from({ length: 2000 }, (_, index) => (index * 7) % 1000);
  expect(counts.map(humanBytes)).toEqual(counts.map((count) => `${count}B`));
});
