import { expect, onTestFinished, test, vi } from 'vitest';
import { Region } from '../../src/bytes/region.ts';
import { SpareRegions } from '../../src/bytes/spare-regions.ts';

const MB = 2 ** 20;

test('many small spares do not crowd out a large one', () => {
  const spares = new SpareRegions(64 * MB);
  for (let count = 0; count < 2000; count++) spares.release(Region.allocate(256));
  const large = spares.borrow(70_000);
  spares.release(large);
  expect(spares.take(100_000)).toBe(large);
});

test('a spare that is in steady use stays, while an idle one of its size goes', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const spares = new SpareRegions(64 * MB);
  const [idle, used] = [spares.borrow(MB), spares.borrow(MB)];
  spares.release(idle);
  spares.release(used);
  for (let step = 0; step < 10; step++) {
    vi.advanceTimersByTime(500);
    spares.release(spares.borrow(MB));
  }
  expect(spares.take(MB)).toBe(used);
  expect(spares.take(MB)).toBeUndefined();
});
