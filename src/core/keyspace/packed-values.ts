/**
 * At rest, a listpack or intset of a few hundred bytes lies inline in its record, which saves a block and a cache miss.
 * It is changed there as long as it fits, and otherwise moves to a block with room to grow. The record itself stays
 * where it is until the Settler comes to it, between commands, when no view points at it.
 */

import type { Slice } from '../../bytes/slice.ts';
import { Listpack, ROOMY_BLOCK_BYTES } from '../structures/listpack.ts';
import type { KeyRecord } from './key-record.ts';

/** The listpack of a record that holds one. */
export function listpackOf(record: KeyRecord): Listpack {
  return record.show(new Listpack(record.store.arena));
}

export function listpackBytesOf(record: KeyRecord): Slice {
  return listpackOf(record).toSlice();
}

export function holdEmptyListpack(record: KeyRecord): void {
  record.holdBlock(new Listpack(record.store.arena).create(ROOMY_BLOCK_BYTES).block);
}
