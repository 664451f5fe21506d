/**
 * The eight bytes that hold one element of an array, or lead to it. The last byte says which form they have.
 *
 *     short text:  up to 7 bytes │ its length: 1 byte
 *     integer:     7 bytes, signed │ 8                    for a decimal of 8 to 16 characters, such as a time
 *     near text:   its offset in the leaf: 4 bytes │ its length: 3 bytes │ 9       for up to 64 bytes
 *     other:       block: 4 bytes │ the length, with all its bits flipped: 4 bytes
 *
 * A slot is named by the index of its first word in its region.
 */

import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import { INT64_MAX_TEXT_LENGTH, parseInt64, WORD_RANGE, writeDecimal } from '../../numbers/int64.ts';

export const SLOT_WORDS = 2;

const MAX_SHORT_BYTES = 7;
const INTEGER_FORM = MAX_SHORT_BYTES + 1;
const NEAR_FORM = INTEGER_FORM + 1;
const MAX_INTEGER_LENGTH = 16;
const MAX_NEAR_BYTES = 64;
const FORM_BITS = 8;
const FORM_SHIFT = 24;
const LENGTH_MASK = (1 << FORM_SHIFT) - 1;

const digits = Slice.allocate(INT64_MAX_TEXT_LENGTH);

/** Fills a slot, whatever it held. A near text is left for the leaf to place. Throws OutOfMemory. */
export function writeSlot(account: ArenaAccount, region: Region, slot: number, element: Slice): void {
  const { length } = element;
  const { words } = region;
  if (length <= MAX_SHORT_BYTES) {
    words[slot + 1] = length << FORM_SHIFT;
    element.copyTo(region, slot * 4);
    return;
  }
  const integer = length <= MAX_INTEGER_LENGTH ? parseInt64(element) : undefined;
  if (typeof integer === 'number') {
    words[slot] = integer;
    words[slot + 1] = ((Math.floor(integer / WORD_RANGE) << FORM_BITS) >>> FORM_BITS) | (INTEGER_FORM << FORM_SHIFT);
    return;
  }
  if (length <= MAX_NEAR_BYTES) {
    words[slot + 1] = length | (NEAR_FORM << FORM_SHIFT);
    return;
  }
  const block = account.allocate(length);
  element.copyTo(account.arena.regionOf(block), account.arena.offsetOf(block));
  words[slot] = block;
  words[slot + 1] = ~length;
}

/** `leafWord` is the index of the first word of the slot's leaf. Valid until the array changes or another slot is read. */
export function readSlot(arena: Arena, region: Region, leafWord: number, slot: number, into: Slice): Slice {
  const low = region.words[slot];
  const high = region.words[slot + 1];
  if (high < 0) return into.set(arena.regionOf(low as Ref), arena.offsetOf(low as Ref), ~high);
  const form = high >> FORM_SHIFT;
  if (form < INTEGER_FORM) return into.set(region, slot * 4, form);
  if (form === NEAR_FORM) return into.set(region, leafWord * 4 + low, high & LENGTH_MASK);
  const integer = ((high << FORM_BITS) >> FORM_BITS) * WORD_RANGE + (low >>> 0);
  return into.set(digits.region, digits.start, writeDecimal(integer, digits.region.bytes, digits.start) - digits.start);
}

/** The length of its near text, or 0. */
export function nearBytesOf(words: Int32Array, slot: number): number {
  const high = words[slot + 1];
  return high >> FORM_SHIFT === NEAR_FORM ? high & LENGTH_MASK : 0;
}

export function freeSlot(account: ArenaAccount, words: Int32Array, slot: number): void {
  const block = blockOfSlot(words, slot);
  if (block !== NULL) account.free(block);
}

/** The element's own block, or NULL. Its address is the slot's first word. */
export function blockOfSlot(words: Int32Array, slot: number): Ref {
  return words[slot + 1] < 0 ? (words[slot] as Ref) : NULL;
}
