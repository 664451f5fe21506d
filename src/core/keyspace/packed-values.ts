/**
 * At rest, a listpack or intset of a few hundred bytes lies inline in its record, which saves a block and a cache miss.
 * It is changed there as long as it fits, and otherwise moves to a block with room to grow. The record itself stays
 * where it is until the Inliner comes to it, between commands, when no view points at it.
 */
import type { Slice } from '../../bytes/slice.ts';
import { Intset } from '../../types/set/intset.ts';
import { Listpack, ROOMY_BLOCK_BYTES } from '../structures/listpack.ts';
import { Encoding, Storage, ValueType } from './encoding.ts';
import { INLINE_MAX_BYTES, type KeyRecord } from './key-record.ts';

/** The listpack of a record that holds one. */
export function listpackOf(record: KeyRecord): Listpack {
  return record.show(new Listpack(record.store.arena));
}

export function intsetOf(record: KeyRecord): Intset {
  return record.show(new Intset(record.store.arena));
}

/** The bytes of either. */
export function packedBytesOf(record: KeyRecord): Slice {
  return record.encoding === Encoding.SetIntset ? intsetOf(record).toSlice() : listpackOf(record).toSlice();
}

/** Gives a new record an empty listpack. */
export function holdEmptyListpack(record: KeyRecord, encoding: Encoding): void {
  record.holdBlock(encoding, new Listpack(record.store.arena).create(ROOMY_BLOCK_BYTES).block);
}

/** Gives a new record a copy of a valid listpack. The view may then be on another record. */
export function holdListpack(record: KeyRecord, encoding: Encoding, bytes: Slice): void {
  const { arena } = record.store;
  if (bytes.length > INLINE_MAX_BYTES) {
    record.holdBlock(encoding, new Listpack(arena).createFrom(bytes).block);
    return;
  }
  const { ref } = record;
  record.create(record.key(), record.expiry, bytes.length).holdInline(encoding, bytes);
  arena.free(ref);
}

function mightFitInline(record: KeyRecord): boolean {
  if (record.storage !== Storage.Block || record.type === ValueType.String) return false;
  return record.store.arena.capacityOf(record.block) <= ROOMY_BLOCK_BYTES;
}

export function isAtRest(record: KeyRecord): boolean {
  return !mightFitInline(record) && record.suitsInline(record.inlineLength);
}

/**
 * Brings a record to rest: of the right size, and with its collection inline if that fits. If this takes a new record,
 * it returns true and points `successor` at that, and the caller frees the old one. Throws OutOfMemory.
 */
export function bringToRest(record: KeyRecord, key: Slice, successor: KeyRecord): boolean {
  const packed = mightFitInline(record) ? packedBytesOf(record) : undefined;
  const movesIn = packed !== undefined && packed.length <= INLINE_MAX_BYTES;
  const inlineLength = movesIn ? packed.length : record.inlineLength;
  const isReplaced = !record.suitsInline(inlineLength);
  const resting = isReplaced ? successor.createLike(record, key, record.expiry, inlineLength) : record;
  if (movesIn) {
    const { block } = resting;
    resting.holdInline(resting.encoding, packed);
    record.store.arena.free(block);
  }
  return isReplaced;
}
