/** The arrays that tables are made of, and how long they should be. */
import { operationError } from './errors.ts';
import { charge } from './meter.ts';
import type { Value } from './values.ts';

export const SLOT_BYTES = 8;
/** V8 stores a longer array as a dictionary. */
export const MAX_SLOTS = 2 ** 25;
const MAX_ARRAY_BITS = 26;

export function blankSlots(count: number): Value[] {
  if (count > MAX_SLOTS) throw operationError('table overflow');
  charge(count * SLOT_BYTES);
  const slots = new Array<Value>(count);
  // Holes read as undefined. One real undefined gives all these arrays the same kind of elements in V8.
  if (count > 0) slots[0] = undefined;
  return slots;
}

/** The exponent of the smallest power of two that is at least `count`. */
export function bitsFor(count: number): number {
  return 32 - Math.clz32(count - 1);
}

export function isIndexUpTo(key: Value, max: number): key is number {
  return typeof key === 'number' && (key | 0) === key && key > 0 && key <= max;
}

/** Counts the keys of a table, to size its array: the largest power of two that would be more than half full. */
export class KeyCensus {
  keyCount = 0;
  /** How many of the keys an array could hold, and the greatest of those. */
  indexCount = 0;
  maxIndex = 0;
  /** Set by `chooseArray`: its length, and how many keys fall within that. */
  arrayLength = 0;
  arrayKeyCount = 0;
  private readonly indexesByBits = new Int32Array(MAX_ARRAY_BITS + 1);

  clear(): void {
    if (this.indexCount > 0) for (let bits = bitsFor(this.maxIndex); bits >= 0; bits--) this.indexesByBits[bits] = 0;
    this.keyCount = this.indexCount = this.maxIndex = 0;
  }

  add(key: Value): void {
    this.keyCount++;
    if (!isIndexUpTo(key, 1 << MAX_ARRAY_BITS)) return;
    this.indexesByBits[bitsFor(key)]++;
    this.indexCount++;
    if (key > this.maxIndex) this.maxIndex = key | 0;
  }

  chooseArray(): void {
    this.arrayLength = this.arrayKeyCount = 0;
    for (let bits = 0, covered = 0; bits <= MAX_ARRAY_BITS && 1 << bits < this.indexCount * 2; bits++) {
      covered += this.indexesByBits[bits];
      if (this.indexesByBits[bits] === 0 || covered * 2 <= 1 << bits) continue;
      this.arrayLength = 1 << bits;
      this.arrayKeyCount = covered;
    }
  }
}
