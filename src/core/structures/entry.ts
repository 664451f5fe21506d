/**
 * A block that begins with a key: what a HashTable holds. Its owner decides what the payload is.
 *
 *     key length: 1 byte │ key │ payload                       for a key shorter than 255 bytes
 *     255 │ key length: 4 bytes │ key │ payload                otherwise
 */
import { compareBytes, equalBytes, type Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';

export const LONG_KEY = 255;
export const SHORT_PREFIX_BYTES = 1;
const LONG_PREFIX_BYTES = 5;

/** The bytes before the payload. */
export function keyPartBytes(keyLength: number): number {
  return keyLength + (keyLength < LONG_KEY ? SHORT_PREFIX_BYTES : LONG_PREFIX_BYTES);
}

function keyLengthAt(region: Region, offset: number): number {
  const short = region.bytes[offset];
  return short < LONG_KEY ? short : region.view.getInt32(offset + SHORT_PREFIX_BYTES, true);
}

/** Allocates an entry and writes its key. The payload is left for the caller to fill. */
export function createEntry(arena: Arena, key: Slice, payloadBytes: number): Ref {
  const partBytes = keyPartBytes(key.length);
  const entry = arena.allocate(partBytes + payloadBytes);
  const region = arena.regionOf(entry);
  const offset = arena.offsetOf(entry);
  region.bytes[offset] = Math.min(key.length, LONG_KEY);
  if (key.length >= LONG_KEY) region.view.setInt32(offset + SHORT_PREFIX_BYTES, key.length, true);
  key.copyTo(region, offset + partBytes - key.length);
  return entry;
}

/** Where the payload starts in `arena.regionOf(entry)`. */
export function payloadOffsetOf(arena: Arena, entry: Ref): number {
  return payloadOffsetAt(arena.regionOf(entry), arena.offsetOf(entry));
}

/** The same, for the entry at an offset in a region. */
export function payloadOffsetAt(region: Region, offset: number): number {
  const short = region.bytes[offset];
  return offset + (short < LONG_KEY ? SHORT_PREFIX_BYTES + short : keyPartBytes(keyLengthAt(region, offset)));
}

export function payloadWordOf(arena: Arena, entry: Ref, offset = 0): number {
  const at = payloadOffsetOf(arena, entry) + offset;
  return arena.regionOf(entry).view.getInt32(at, true);
}

export function setPayloadWord(arena: Arena, entry: Ref, offset: number, word: number): void {
  const at = payloadOffsetOf(arena, entry) + offset;
  arena.regionOf(entry).view.setInt32(at, word, true);
}

/** The key, valid until the entry is freed or moved. */
export function keyOf(arena: Arena, entry: Ref, into = new Slice()): Slice {
  const region = arena.regionOf(entry);
  const offset = arena.offsetOf(entry);
  const length = keyLengthAt(region, offset);
  return into.set(region, offset + keyPartBytes(length) - length, length);
}

export function hasKey(arena: Arena, entry: Ref, key: Slice): boolean {
  const region = arena.regionOf(entry);
  const offset = arena.offsetOf(entry);
  const { length } = key;
  if (keyLengthAt(region, offset) !== length) return false;
  return equalBytes(region, offset + keyPartBytes(length) - length, key.region, key.start, length);
}

/** Orders an entry's key against another, as `Slice.compare` does. */
export function compareKey(arena: Arena, entry: Ref, key: Slice): number {
  const region = arena.regionOf(entry);
  const offset = arena.offsetOf(entry);
  const length = keyLengthAt(region, offset);
  const start = offset + keyPartBytes(length) - length;
  return compareBytes(region, start, key.region, key.start, Math.min(length, key.length)) || length - key.length;
}

/** Like `keyOf`, with the hash that a scan gave. */
export function hashedKeyOf(arena: Arena, entry: Ref, hash: number, into: Slice): Slice {
  keyOf(arena, entry, into).hash = hash;
  return into;
}
