/**
 * At rest, a listpack or intset of a few hundred bytes lies inline in its record, which saves a block and a cache miss.
 * It is changed there as long as it fits, and otherwise moves to a block with room to grow. The record itself stays
 * where it is until the Settler comes to it, between commands, when no view points at it.
 */

import type { Slice } from '../../bytes/slice.ts';
import { elementBytes, Listpack, ROOMY_BLOCK_BYTES } from '../structures/listpack.ts';
import { EMPTY_BYTES } from '../structures/listpack-format.ts';
import type { Arguments } from './argument-hashes.ts';
import { INLINE_MAX_BYTES, type KeyRecord } from './key-record.ts';

/** The listpack of a record that holds one. */
export function listpackOf(record: KeyRecord): Listpack {
  return record.show(new Listpack(record.store.arena));
}

export function listpackBytesOf(record: KeyRecord): Slice {
  return listpackOf(record).toSlice();
}

/** See `ValueKind.initialize`. */
export function holdEmptyListpack(record: KeyRecord, hasRoom = false): void {
  if (hasRoom) record.follow(listpackOf(record).clear());
  else record.holdBlock(new Listpack(record.store.arena).create(ROOMY_BLOCK_BYTES).block);
}

/** The size of a listpack of the arguments from `from` on, or 0 if that is too much to lie inline. */
export function inlineBytesFor(args: Arguments, from: number): number {
  let sizeBytes = EMPTY_BYTES;
  for (let at = from; at < args.count && sizeBytes <= INLINE_MAX_BYTES; at++) sizeBytes += elementBytes(args.bytes(at));
  return sizeBytes <= INLINE_MAX_BYTES ? sizeBytes : 0;
}

/** The room for an inline value that is likely to grow. Each move of its record costs as much as a command. */
export function withHeadroom(length: number): number {
  return Math.min(length + (length >> 3), INLINE_MAX_BYTES);
}
