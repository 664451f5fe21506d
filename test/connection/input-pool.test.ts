import { expect, onTestFinished, test, vi } from 'vitest';
import { EMPTY_REGION, Region } from '../../src/bytes/region.ts';
import { InputPool } from '../../src/connection/input-pool.ts';

const MB = 2 ** 20;
const READ_BYTES = 2 ** 16;
const whole = (announcedBytes) => ({ announcedBytes, argumentsLeft: 1 });

test('fresh memory follows the bytes received, not the size announced', () => {
  const pool = new InputPool(READ_BYTES);
  const first = pool.grow(EMPTY_REGION, 0, 1000, whole(500 * MB));
  first.bytes.write('kept');
  const second = pool.grow(first, 4, 1025, whole(500 * MB));
  expect([first.sizeBytes, second.sizeBytes]).toEqual([1024, 2048]);
  expect(second.bytes.toString('latin1', 0, 4)).toBe('kept');
});

test('a released region serves the next request of about its size, once', () => {
  const pool = new InputPool(READ_BYTES);
  const region = Region.allocate(MB);
  pool.release(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, whole(0))).not.toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, whole(2 * MB))).not.toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, whole(MB / 2))).toBe(region);
  expect(pool.grow(EMPTY_REGION, 0, 100, whole(MB / 2))).not.toBe(region);
});

test('a value that options follow picks a spare too, but never one smaller than a doubling', () => {
  const pool = new InputPool(READ_BYTES);
  const region = Region.allocate(MB);
  pool.release(region);
  const announcement = { announcedBytes: MB - 100, argumentsLeft: 3 };
  expect(pool.grow(Region.allocate(0.75 * MB), 0, 0.8 * MB, announcement).sizeBytes).toBe(1.5 * MB);
  expect(pool.grow(EMPTY_REGION, 0, 100, announcement)).toBe(region);
});

test('the first of several long values picks a spare with room for them all, but no fresh memory', () => {
  const pool = new InputPool(READ_BYTES);
  const [forOne, forFour, forMany] = [MB, 4 * MB, 32 * MB].map(Region.allocate);
  for (const region of [forOne, forFour, forMany]) pool.release(region);
  const grow = () => pool.grow(EMPTY_REGION, 0, 1000, { announcedBytes: MB, argumentsLeft: 7 });
  expect([grow(), grow(), grow()].map(({ sizeBytes }) => sizeBytes)).toEqual([4 * MB, MB, 1024]);
});

test('spares are let go after a moment, and a huge one at once', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const pool = new InputPool(READ_BYTES);
  pool.release(Region.allocate(100 * MB));
  expect(pool.grow(EMPTY_REGION, 0, 1000, whole(100 * MB)).sizeBytes).toBe(1024);
  pool.release(Region.allocate(MB));
  vi.runAllTimers();
  expect(pool.grow(EMPTY_REGION, 0, 1000, whole(MB)).sizeBytes).toBe(1024);
});

test.each([300, READ_BYTES + 45, 2 * READ_BYTES - 1, 2 * READ_BYTES + 45, MB + 45])(
  'a second request of %i bytes takes no fresh memory, whether or not it announces its size',
  (sizeBytes) => {
    for (const announcedBytes of [0, sizeBytes]) {
      const pool = new InputPool(READ_BYTES);
      const receive = () => {
        const regions = [EMPTY_REGION];
        for (let length = 0; length < sizeBytes; ) {
          const [region, keptBytes] = [regions.at(-1), length];
          length = Math.min(length + READ_BYTES, sizeBytes);
          if (length > region.sizeBytes) regions.push(pool.grow(region, keptBytes, length, whole(announcedBytes)));
        }
        pool.release(regions.at(-1));
        return regions;
      };
      const first = receive();
      expect(receive().every((region) => first.includes(region))).toBe(true);
    }
  },
);
