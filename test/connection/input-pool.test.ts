import { expect, onTestFinished, test, vi } from 'vitest';
import { EMPTY_REGION, Region } from '../../src/bytes/region.ts';
import { InputPool } from '../../src/connection/input-pool.ts';

const MB = 2 ** 20;

test('fresh memory follows the bytes received, not the size announced', () => {
  const pool = new InputPool();
  const first = pool.grow(EMPTY_REGION, 0, 1000, 500 * MB);
  first.bytes.write('kept');
  const second = pool.grow(first, 4, 1001, 500 * MB);
  expect([first.sizeBytes, second.sizeBytes]).toEqual([1000, 2000]);
  expect(second.bytes.toString('latin1', 0, 4)).toBe('kept');
});

test('a released region serves the next request of about its size, once', () => {
  const pool = new InputPool();
  const region = Region.allocate(MB);
  pool.release(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, 0)).not.toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, 2 * MB)).not.toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, MB / 2)).toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, MB / 2)).not.toBe(region);
});

test('spares are let go after a moment, and a huge one at once', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const pool = new InputPool();
  pool.release(Region.allocate(100 * MB));
  expect(pool.grow(EMPTY_REGION, 0, 1000, 100 * MB).sizeBytes).toBe(1000);
  pool.release(Region.allocate(MB));
  vi.runAllTimers();
  expect(pool.grow(EMPTY_REGION, 0, 1000, MB).sizeBytes).toBe(1000);
});
