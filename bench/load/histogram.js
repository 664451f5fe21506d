// Times, kept in microseconds to three digits.
import { build, decodeFromCompressedBase64, encodeIntoCompressedBase64 } from 'hdr-histogram-js';

const HOUR_MICROSECONDS = 3.6e9;
const PERCENTILES = { p50: 50, p90: 90, p99: 99, p999: 99.9, max: 100 };

export const createHistogram = () => build({ bitBucketSize: 64, highestTrackableValue: HOUR_MICROSECONDS });

export function record(histogram, timeMs, count) {
  histogram.recordValueWithCount(Math.max(Math.round(timeMs * 1000), 1), count);
}

/** For another thread, which gives it to `merge`. */
export const pack = encodeIntoCompressedBase64;

export function merge(packed) {
  const sum = createHistogram();
  for (const text of packed) sum.add(decodeFromCompressedBase64(text, 64));
  return sum;
}

export function percentilesMs(histogram) {
  const entries = Object.entries(PERCENTILES);
  return Object.fromEntries(entries.map(([name, percent]) => [name, histogram.getValueAtPercentile(percent) / 1000]));
}

/** Pairs of a bucket's upper bound in milliseconds and its count, for the buckets that are not empty. */
export function bucketsOf(histogram) {
  const buckets = [];
  const iterator = histogram.recordedValuesIterator;
  for (iterator.reset(); iterator.hasNext(); ) {
    const { valueIteratedTo, countAtValueIteratedTo } = iterator.next();
    buckets.push([valueIteratedTo / 1000, countAtValueIteratedTo]);
  }
  return buckets;
}
