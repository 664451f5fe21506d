/** Timestamps reach 2^63 - 1. They are numbers as far as those are exact, so only an odd one costs a BigInt. */

import type { Int64 } from '../../numbers/int64.ts';
import { narrow } from '../../numbers/int64.ts';

export function plus(a: Int64, b: Int64): Int64 {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  return narrow(BigInt(a) + BigInt(b));
}

export function minus(a: Int64, b: Int64): Int64 {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a - b)) return a - b;
  return narrow(BigInt(a) - BigInt(b));
}

export function later(a: Int64, b: Int64): Int64 {
  return a > b ? a : b;
}

export function earlier(a: Int64, b: Int64): Int64 {
  return a < b ? a : b;
}

/** Buckets of `bucketMs`, one of which starts at `alignmentMs`. */
export interface Grid {
  readonly bucketMs: Int64;
  readonly alignmentMs: Int64;
}

/** The first bucket may start before 0, and is then known by the timestamp 0. */
export function bucketStartOf(timeMs: Int64, { bucketMs, alignmentMs }: Grid): Int64 {
  const offset = minus(timeMs, alignmentMs);
  const rest =
    typeof offset === 'number' && typeof bucketMs === 'number'
      ? offset % bucketMs
      : narrow(BigInt(offset) % BigInt(bucketMs));
  return minus(timeMs, rest < 0 ? plus(rest, bucketMs) : rest);
}
