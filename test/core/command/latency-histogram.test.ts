import { expect, test } from 'vitest';
import { LatencyHistogram } from '../../../src/core/command/latency-histogram.ts';

test('counts the durations in the buckets that end at or below a bound', () => {
  const histogram = new LatencyHistogram();
  for (const microseconds of [0, 1, 1.03, 2, 500, 1e9]) histogram.record(microseconds);
  const bounds = [0, 1006, 1007, 1024, 2048, 2 ** 30, 2 ** 31];
  expect(bounds.map((nanoseconds) => histogram.countUpTo(nanoseconds))).toEqual([1, 1, 2, 2, 4, 5, 6]);
  expect(histogram.count).toBe(6);
});
