/**
 * Up to 32 neighbouring elements of an array, in one block. See slot.ts for a slot.
 *
 *     leaf:  digits in use: 32 bits │ capture stamp: 4 bytes │ where the texts start: 4 │ their bytes in use: 4 │
 *            slot │ … │ gap │ text │ …
 *
 * Slots grow into the gap from one end, and the texts of the near form from the other. A text that is replaced by a
 * longer one, or removed, leaves a hole. When the gap is used up, the leaf is packed into a new block.
 */

import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { IS_CHECKING } from '../../core/common/checks.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { OutOfMemory, type Ref } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import {
  closeEntries,
  countOnes,
  hasDigit,
  lowestDigit,
  openEntry,
  rankOf,
  usedDigitsOf,
  WORD_BYTES,
  wordOf,
} from './digits.ts';
import { SPANS } from './indexes.ts';
import { freeSlot, nearBytesOf, SLOT_WORDS } from './slot.ts';

const STAMP_WORD = 1;
const TEXTS_AT_WORD = 2;
const TEXT_BYTES_WORD = 3;
const FIRST_SLOT_WORD = 4;
const HEADER_BYTES = FIRST_SLOT_WORD * WORD_BYTES;
const SLOT_BYTES = SLOT_WORDS * WORD_BYTES;
/** A leaf moves to a smaller block once its own is so many times too large. */
const SPARSE_RATIO = 2;
/** How much room a leaf gets when it is filling, and when it is being overwritten. Both are well below that ratio. */
const FILLING_GROWTH = 1.5;
const OVERWRITING_GROWTH = 1.25;

/** How far a slot is from the start of its leaf, in words. */
export function slotWord(rank: number): number {
  return FIRST_SLOT_WORD + rank * SLOT_WORDS;
}

function slotsEndOf(words: Int32Array, at: number): number {
  return slotWord(countOnes(words[at])) * WORD_BYTES;
}

function packedBytesOf(words: Int32Array, at: number): number {
  return slotsEndOf(words, at) + words[at + TEXT_BYTES_WORD];
}

/** An empty leaf, with room for an element that has a near text of this length, and `expectedBytes` in all. */
export function createLeaf(account: ArenaAccount, textBytes: number, expectedBytes: number): Ref {
  const { arena } = account;
  const leaf = account.allocate(Math.max(HEADER_BYTES + SLOT_BYTES + textBytes, expectedBytes));
  const { words } = arena.regionOf(leaf);
  const at = wordOf(arena, leaf);
  words[at] = words[at + TEXT_BYTES_WORD] = 0;
  words[at + TEXTS_AT_WORD] = arena.capacityOf(leaf);
  return leaf;
}

export function stampOf(arena: Arena, leaf: Ref): number {
  return arena.regionOf(leaf).words[wordOf(arena, leaf) + STAMP_WORD];
}

export function setStamp(arena: Arena, leaf: Ref, serial: number): void {
  arena.regionOf(leaf).words[wordOf(arena, leaf) + STAMP_WORD] = serial;
}

/** What it would take without its gap and holes. */
export function packedSizeOf(arena: Arena, leaf: Ref): number {
  return packedBytesOf(arena.regionOf(leaf).words, wordOf(arena, leaf));
}

/** Whether such an element fits, and does not leave the block much too large. */
export function suitsElement(arena: Arena, leaf: Ref, digit: number, textBytes: number): boolean {
  const { words } = arena.regionOf(leaf);
  const at = wordOf(arena, leaf);
  const gapBytes = words[at + TEXTS_AT_WORD] - slotsEndOf(words, at);
  if (!hasDigit(words[at], digit)) return SLOT_BYTES + textBytes <= gapBytes;
  const oldBytes = nearBytesOf(words, at + slotWord(rankOf(words[at], digit)));
  if (textBytes > oldBytes) return textBytes <= gapBytes;
  return textBytes === oldBytes || packedBytesOf(words, at) * SPARSE_RATIO >= arena.capacityOf(leaf);
}

/** Moves a leaf to a block with room for such an element, but for no more elements than it can have. */
export function makeRoom(account: ArenaAccount, leaf: Ref, digit: number, textBytes: number): Ref {
  const { arena } = account;
  const used = usedDigitsOf(arena, leaf);
  const bodyBytes = packedSizeOf(arena, leaf) - HEADER_BYTES + SLOT_BYTES + textBytes;
  const growth = hasDigit(used, digit)
    ? OVERWRITING_GROWTH
    : Math.min(FILLING_GROWTH, SPANS[1] / (countOnes(used) + 1));
  return repack(account, leaf, HEADER_BYTES + Math.ceil(bodyBytes * growth));
}

/** Gives a digit the slot that starts `source`, and `element` for its near text if it has one. The leaf must suit it. */
export function putElement(account: ArenaAccount, leaf: Ref, digit: number, source: Int32Array, element: Slice): void {
  const region = account.arena.regionOf(leaf);
  const { words } = region;
  const at = wordOf(account.arena, leaf);
  const slot = at + slotWord(rankOf(words[at], digit));
  const textBytes = nearBytesOf(source, 0);
  let oldBytes = 0;
  if (hasDigit(words[at], digit)) {
    oldBytes = nearBytesOf(words, slot);
    freeSlot(account, words, slot);
  } else {
    openEntry(words, at, at + FIRST_SLOT_WORD, SLOT_WORDS, digit);
  }
  if (textBytes > oldBytes) {
    words[at + TEXTS_AT_WORD] -= textBytes;
    words[slot] = words[at + TEXTS_AT_WORD];
  }
  if (textBytes === 0) words[slot] = source[0];
  else element.copyTo(region, at * WORD_BYTES + words[slot]);
  words[slot + 1] = source[1];
  words[at + TEXT_BYTES_WORD] += textBytes - oldBytes;
  if (IS_CHECKING && words[at + TEXTS_AT_WORD] < slotsEndOf(words, at)) throw new Error('A leaf has overflowed');
}

/** Frees some elements, but not all. Returns the leaf, which may have moved. */
export function dropElements(account: ArenaAccount, leaf: Ref, dropped: number): Ref {
  const { arena } = account;
  const { words } = arena.regionOf(leaf);
  const at = wordOf(arena, leaf);
  for (let left = dropped; left !== 0; left &= left - 1) {
    const slot = at + slotWord(rankOf(words[at], lowestDigit(left)));
    words[at + TEXT_BYTES_WORD] -= nearBytesOf(words, slot);
    freeSlot(account, words, slot);
  }
  closeEntries(words, at, at + FIRST_SLOT_WORD, SLOT_WORDS, dropped);
  const packedBytes = packedBytesOf(words, at);
  try {
    return packedBytes * SPARSE_RATIO < arena.capacityOf(leaf) ? repack(account, leaf, packedBytes) : leaf;
  } catch (error) {
    // A removal must not fail.
    if (error instanceof OutOfMemory) return leaf;
    throw error;
  }
}

function repack(account: ArenaAccount, old: Ref, sizeBytes: number): Ref {
  const { arena } = account;
  const source = arena.regionOf(old);
  const from = arena.offsetOf(old);
  const slotsEnd = slotsEndOf(source.words, wordOf(arena, old));
  const leaf = account.count(arena.duplicate(old, sizeBytes, slotsEnd));
  const region = arena.regionOf(leaf);
  const { words } = region;
  const at = wordOf(arena, leaf);
  let textsAt = arena.capacityOf(leaf);
  for (let slot = at + FIRST_SLOT_WORD; slot < at + (slotsEnd >> 2); slot += SLOT_WORDS) {
    const length = nearBytesOf(words, slot);
    if (length === 0) continue;
    textsAt -= length;
    copyBytes(source, from + words[slot], region, at * WORD_BYTES + textsAt, length);
    words[slot] = textsAt;
  }
  words[at + TEXTS_AT_WORD] = textsAt;
  account.free(old);
  return leaf;
}
