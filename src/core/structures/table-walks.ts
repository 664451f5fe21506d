/** The walks through a HashTable that change nothing. Each reads slots in batches, in the order of their ranks. */

import type { Hasher } from '../../bytes/hasher.ts';
import { UNHASHED } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';
import { keyOf } from './entry.ts';
import { BATCH_SLOTS, SlotBatch } from './slot-batch.ts';
import { GAP, type TableSegment } from './table-segment.ts';

/** From so many entries on, a scan loads them all before it visits the first, so that the cache misses overlap. */
const MIN_TOUCHED_COUNT = 8;

export type VisitEntry = (entry: Ref, hash: number) => void;

/** A table that is not empty. */
export interface WalkedTable {
  readonly arena: Arena;
  readonly hasher: Hasher;
  /** What makes a rank of a hash. It is odd. */
  readonly multiplier: number;
  segmentOf(rank: number): TableSegment;
}

/** Given the inverse of the table's multiplier. Two hashes share the last rank, which thus gives UNHASHED. */
function hashOfRank(rank: number, inverse: number): number {
  return rank === GAP - 1 ? UNHASHED : Math.imul(rank, inverse) & GAP;
}

/** Of an odd number, modulo 2^32. The number is its own inverse in the lowest three bits, and each step doubles them. */
function inverseOf(odd: number): number {
  let inverse = odd;
  for (let step = 0; step < 4; step++) inverse = Math.imul(inverse, 2 - Math.imul(odd, inverse));
  return inverse;
}

/** See `HashTable.scan`. */
export function scanFrom(
  table: WalkedTable,
  cursor: number,
  count: number,
  visit: VisitEntry,
  readBytes: number,
): number {
  const batch = SlotBatch.borrow();
  const { slots, entries } = batch;
  const inverse = inverseOf(table.multiplier);
  let left = count;
  let previousRank = -1;
  let from = cursor;
  do {
    const segment = table.segmentOf(from);
    for (let slot = segment.seek(from); slot < segment.end; ) {
      slot = segment.read(slot, Math.min(Math.max(left, 0) + 1, BATCH_SLOTS), batch);
      const touchedCount = Math.min(left, batch.count);
      if (touchedCount >= MIN_TOUCHED_COUNT) table.arena.touchWhole(entries, touchedCount, readBytes);
      for (let index = 0; index < batch.count; index++, left--) {
        const rank = segment.words[slots[index]];
        if (left <= 0 && rank !== previousRank && rank > 0) {
          batch.giveBack();
          return rank;
        }
        visit(entries[index] as Ref, hashOfRank(rank, inverse));
        previousRank = rank;
      }
    }
    from = segment.nextRank;
  } while (from > 0);
  batch.giveBack();
  return 0;
}

/** Visits the entries and their hashes in batches, which `visit` may spoil, until it returns false. */
export function forEachBatch(table: WalkedTable, visit: (batch: SlotBatch) => boolean): void {
  const { arena, hasher } = table;
  const batch = SlotBatch.borrow();
  const inverse = inverseOf(table.multiplier);
  let isStopped = false;
  let from = 0;
  do {
    const segment = table.segmentOf(from);
    for (let slot = segment.start; slot < segment.end && !isStopped; isStopped = !visit(batch)) {
      slot = segment.read(slot, BATCH_SLOTS, batch);
      for (let index = 0; index < batch.count; index++) {
        const hash = hashOfRank(segment.words[batch.slots[index]], inverse);
        batch.hashes[index] = hash === UNHASHED ? hasher.of(keyOf(arena, batch.entries[index] as Ref)) : hash;
      }
    }
    from = segment.nextRank;
  } while (from > 0 && !isStopped);
  batch.giveBack();
}

/** Fills the start of `entries` with those from a rank on. After the last, it goes on with the first. */
export function readAround(table: WalkedTable, rank: number, entries: Int32Array, count: number): void {
  const batch = SlotBatch.borrow();
  for (let from = rank, taken = 0; taken < count; ) {
    const segment = table.segmentOf(from);
    for (let slot = segment.seek(from); slot < segment.end && taken < count; ) {
      slot = segment.read(slot, Math.min(count - taken, BATCH_SLOTS), batch);
      for (let index = 0; index < batch.count; index++) entries[taken++] = batch.entries[index];
    }
    from = segment.nextRank;
  }
  batch.giveBack();
}
