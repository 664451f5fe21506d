/**
 * A node of an array's trie. It has room for the digits that are in use alone, rounded up to a power of two.
 *
 *     leaf, at level 0:  digits in use: 32 bits │ capture stamp: 4 bytes │ slot │ …
 *     branch:            digits in use: 32 bits │ child: 4 bytes │ …
 *
 * Entries are in the order of their digits, so the rank of one is the number of bits set below its own.
 */

import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import { LAST_DIGIT } from './indexes.ts';
import { SLOT_WORDS } from './slot.ts';

export const STAMP_WORD = 1;
const LEAF_HEADER_WORDS = 2;
const WORD_BYTES = 4;
const FULL = -1;

export function countOnes(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x5555_5555);
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

export function rankOf(used: number, digit: number): number {
  return used === FULL ? digit : countOnes(used & ~(FULL << digit));
}

export function highestDigit(used: number): number {
  return LAST_DIGIT - Math.clz32(used);
}

export function lowestDigit(used: number): number {
  return highestDigit(used & -used);
}

/** The digits from `first` to `last`, both included. */
export function digitsBetween(first: number, last: number): number {
  return (FULL << first) & (FULL >>> (LAST_DIGIT - last));
}

/** How far an entry is from the start of its node, in words. */
export function entryWord(level: number, rank: number): number {
  return level === 0 ? LEAF_HEADER_WORDS + rank * SLOT_WORDS : 1 + rank;
}

/** The index of a node's first word in its region. */
export function wordOf(arena: Arena, node: Ref): number {
  return arena.offsetOf(node) >> 2;
}

export function usedDigitsOf(arena: Arena, node: Ref): number {
  return arena.regionOf(node).words[wordOf(arena, node)];
}

function roomFor(count: number): number {
  return count <= 1 ? 1 : 1 << (32 - Math.clz32(count - 1));
}

export function hasRoomFor(used: number, digit: number): boolean {
  const count = countOnes(used);
  return (used & (1 << digit)) !== 0 || roomFor(count) > count;
}

/** A node with one entry, for the caller to fill. */
export function createNode(account: ArenaAccount, level: number, digit: number): Ref {
  const node = account.allocate(entryWord(level, 1) * WORD_BYTES);
  account.arena.regionOf(node).words[wordOf(account.arena, node)] = 1 << digit;
  return node;
}

/** Makes an entry for a digit that is not in use, and returns the node, which may have moved. */
export function addDigit(account: ArenaAccount, old: Ref, level: number, digit: number): Ref {
  const { arena } = account;
  const used = usedDigitsOf(arena, old);
  const count = countOnes(used);
  const node = hasRoomFor(used, digit)
    ? old
    : account.move(old, entryWord(level, 2 * count) * WORD_BYTES, entryWord(level, count) * WORD_BYTES);
  const { words } = arena.regionOf(node);
  const at = wordOf(arena, node);
  const first = at + entryWord(level, rankOf(used, digit));
  const width = level === 0 ? SLOT_WORDS : 1;
  for (let word = at + entryWord(level, count) - 1; word >= first; word--) words[word + width] = words[word];
  words[at] = used | (1 << digit);
  return node;
}

/** Drops the entries of some digits that are in use. Returns the node, which may have moved, or NULL if none is left. */
export function dropDigits(account: ArenaAccount, node: Ref, level: number, dropped: number): Ref {
  const { words } = account.arena.regionOf(node);
  const at = wordOf(account.arena, node);
  const used = words[at];
  const kept = used & ~dropped;
  if (kept === 0) {
    account.free(node);
    return NULL;
  }
  const width = level === 0 ? SLOT_WORDS : 1;
  const first = lowestDigit(dropped);
  let to = at + entryWord(level, rankOf(used, first));
  for (let from = to, left = used & (FULL << first); left !== 0; left &= left - 1, from += width) {
    if (left & -left & kept) for (let word = 0; word < width; word++) words[to++] = words[from + word];
  }
  words[at] = kept;
  const room = roomFor(countOnes(kept));
  if (room === roomFor(countOnes(used))) return node;
  return account.shrink(node, entryWord(level, room) * WORD_BYTES, (to - at) * WORD_BYTES);
}
