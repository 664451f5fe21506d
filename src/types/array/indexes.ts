/** An index is an unsigned 64-bit integer. In the form of an Int64, it is a bigint only past 2^53. */

import type { Int64 } from '../../numbers/int64.ts';
import { narrow, UINT64_MAX } from '../../numbers/int64.ts';

/** One less than the greatest 64-bit integer, so that a length always fits. */
export const MAX_INDEX = UINT64_MAX - 1n;

export const DIGIT_BITS = 5;
export const LAST_DIGIT = (1 << DIGIT_BITS) - 1;
/** The digits of the levels below this one lie in the low 32 bits. */
const LOW_LEVELS = 6;
/** How many indexes one child of a node covers, by the node's level. */
export const SPANS = Array.from({ length: 14 }, (_, level) => 2 ** (DIGIT_BITS * level));

/** The digit of an index in base 32, where level 0 is the least significant. */
export function digitOf(index: Int64, level: number): number {
  if (typeof index === 'bigint') return Number((index >> BigInt(DIGIT_BITS * level)) & BigInt(LAST_DIGIT));
  return (level < LOW_LEVELS ? index >>> (DIGIT_BITS * level) : Math.floor(index / SPANS[level])) & LAST_DIGIT;
}

/** The exact sum, which may be out of range. */
export function offsetIndex(index: Int64, distance: number): Int64 {
  if (typeof index === 'number' && index + distance <= Number.MAX_SAFE_INTEGER) return index + distance;
  return narrow(BigInt(index) + BigInt(distance));
}

export function wrapIndex(index: Int64, size: Int64): Int64 {
  if (index < size) return index;
  return typeof index === 'number' && typeof size === 'number' ? index % size : narrow(BigInt(index) % BigInt(size));
}

/** From `start` to `end`, both included. It runs backwards if `end` is the lower. */
export class IndexRange {
  readonly isReverse: boolean;
  readonly low: Int64;
  readonly high: Int64;

  constructor(
    readonly start: Int64,
    end: Int64,
  ) {
    this.isReverse = end < start;
    this.low = this.isReverse ? end : start;
    this.high = this.isReverse ? start : end;
  }

  /** Rounded past 2^53. */
  get length(): number {
    return distanceBetween(this.low, this.high) + 1;
  }
}

export const ALL_INDEXES = new IndexRange(0, MAX_INDEX);

/** Rounded past 2^53. */
export function distanceBetween(a: Int64, b: Int64): number {
  return Math.abs(typeof a === 'number' && typeof b === 'number' ? b - a : Number(BigInt(b) - BigInt(a)));
}
