/**
 * A copy of the start of an entry's key, which mostly settles a comparison without a look at the entry. It is made when
 * it is first needed.
 *
 *     prefix:  the key's length, or CUT_SHORT, or UNKNOWN: 1 byte │ up to 31 bytes of the key
 */

import { compareBytes, type Region } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';
import { compareKey, keyOf } from './entry.ts';

export const PREFIX_BYTES = 32;

const MAX_LENGTH = PREFIX_BYTES - 1;
const CUT_SHORT = MAX_LENGTH + 1;
const UNKNOWN = 0xff;

export function forgetPrefix(region: Region, at: number): void {
  region.bytes[at] = UNKNOWN;
}

/** Like `compareKey`, given the entry's prefix. */
export function compareByPrefix(arena: Arena, region: Region, at: number, entry: Ref, key: Slice): number {
  if (region.bytes[at] === UNKNOWN) writePrefix(region, at, keyOf(arena, entry));
  const length = region.bytes[at];
  const order = compareBytes(region, at + 1, key.region, key.start, Math.min(length, key.length, MAX_LENGTH));
  if (order !== 0) return order;
  return length === CUT_SHORT ? compareKey(arena, entry, key) : length - key.length;
}

function writePrefix(region: Region, at: number, key: Slice): void {
  region.bytes[at] = Math.min(key.length, CUT_SHORT);
  key.head(MAX_LENGTH).copyTo(region, at + 1);
}
