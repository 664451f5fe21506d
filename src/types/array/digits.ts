/**
 * The first word of each node of an array's trie has a bit for each digit that is in use. The node's entries are in the
 * order of their digits, so the rank of one is the number of bits set below its own.
 */

import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { LAST_DIGIT } from './indexes.ts';

export const WORD_BYTES = 4;
export const ALL_DIGITS = -1;

export function countOnes(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x5555_5555);
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

export function hasDigit(used: number, digit: number): boolean {
  return (used & (1 << digit)) !== 0;
}

export function rankOf(used: number, digit: number): number {
  return used === ALL_DIGITS ? digit : countOnes(used & ~(ALL_DIGITS << digit));
}

export function highestDigit(used: number): number {
  return LAST_DIGIT - Math.clz32(used);
}

export function lowestDigit(used: number): number {
  return highestDigit(used & -used);
}

/** The digits from `first` to `last`, both included. */
export function digitsBetween(first: number, last: number): number {
  return (ALL_DIGITS << first) & (ALL_DIGITS >>> (LAST_DIGIT - last));
}

/** The index of a node's first word in its region. */
export function wordOf(arena: Arena, node: Ref): number {
  return arena.offsetOf(node) >> 2;
}

export function usedDigitsOf(arena: Arena, node: Ref): number {
  return arena.regionOf(node).words[wordOf(arena, node)];
}

/** Makes an entry of `width` words for a digit that is not in use. The node is at `at`, and its entries at `first`. */
export function openEntry(words: Int32Array, at: number, first: number, width: number, digit: number): void {
  const used = words[at];
  const opened = first + rankOf(used, digit) * width;
  for (let word = first + countOnes(used) * width - 1; word >= opened; word--) words[word + width] = words[word];
  words[at] = used | (1 << digit);
}

/** Likewise drops the entries of some digits that are in use. */
export function closeEntries(words: Int32Array, at: number, first: number, width: number, dropped: number): void {
  const used = words[at];
  const lowest = lowestDigit(dropped);
  let to = first + rankOf(used, lowest) * width;
  for (let from = to, left = used & (ALL_DIGITS << lowest); left !== 0; left &= left - 1, from += width) {
    if (left & -left & ~dropped) for (let word = 0; word < width; word++) words[to++] = words[from + word];
  }
  words[at] = used & ~dropped;
}
