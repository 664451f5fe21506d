/**
 * One piece of a HashTable: the entries whose ranks share their first `depth` bits.
 *
 * The slots are a sorted array with gaps. An entry's home slot rises with its rank, and it sits at its home or, where
 * lower ranks have taken that, just after them. A search starts at the home and stops at the first higher rank, and
 * since a gap holds the highest rank of all, one comparison serves for both. Nothing wraps around: three slots or
 * more at the end are no entry's home, and the very last is always a gap.
 *
 *     slot:  rank │ entry          (32 bits each)
 */

import { EMPTY_REGION } from '../../bytes/region.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref, SEGMENT_SHIFT, SEGMENT_UNIT_MASK } from '../memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { BATCH_SLOTS, SlotBatch } from './slot-batch.ts';

export const RANK_BITS = 31;
/** The rank of a gap. Every entry's is lower. */
export const GAP = 0x7fff_ffff;
export const SLOT_WORDS = 2;
export const SLOT_ENTRY = 1;
export const NOT_FOUND = -1;
const SLOT_BYTES = 8;
/** The bits of a rank that choose its home; multiplied by a slot count, they stay within 31 bits. */
const HOME_BITS = 16;
const MAX_HOMES = 1 << (RANK_BITS - HOME_BITS);

/**
 * The first entry of this rank from a home slot's address on, or NULL. It needs no TableSegment, and gives up on one
 * so crowded that its slots are a large block.
 */
export function likelyEntryFrom(wordsBySegment: readonly Int32Array[], homeAddress: number, rank: number): Ref {
  const words = wordsBySegment[homeAddress >>> SEGMENT_SHIFT];
  let slot = (homeAddress & SEGMENT_UNIT_MASK) * SLOT_WORDS;
  if (slot >= words.length) return NULL;
  // The CPU cannot foresee how far the search goes, or whether it finds. So the usual steps are taken without a branch.
  const firstTwo = ((words[slot] - rank) >>> 31) + ((words[slot + SLOT_WORDS] - rank) >>> 31);
  const nextTwo = ((words[slot + 2 * SLOT_WORDS] - rank) >>> 31) + ((words[slot + 3 * SLOT_WORDS] - rank) >>> 31);
  slot += (firstTwo + nextTwo) * SLOT_WORDS;
  while (words[slot] < rank) slot += SLOT_WORDS;
  return (words[slot + SLOT_ENTRY] & (((words[slot] ^ rank) - 1) >> 31)) as Ref;
}

export class TableSegment {
  count = 0;
  slotCount = 0;
  words = EMPTY_REGION.words;
  /** The index in `words` of the first slot, and of the word after the last. */
  start = 0;
  end = 0;
  /** Its place in the table's list of segments. */
  listIndex = 0;
  /** The serial of the latest capture that needs nothing more from this segment. */
  capturedIn = 0;
  block = NULL;
  private homeCount = 0;

  /** `firstRank` is the lowest rank that belongs here. */
  constructor(
    readonly depth: number,
    readonly firstRank: number,
  ) {}

  get sizeBytes(): number {
    return this.slotCount * SLOT_BYTES;
  }

  /** The first rank of the next segment, or 0 after the last. */
  get nextRank(): number {
    return (this.firstRank + (GAP >> this.depth) + 1) & GAP;
  }

  homeOf(rank: number): number {
    return this.start + this.homeIndexOf(rank) * SLOT_WORDS;
  }

  /** The home slot's address in the arena, of which a slot is one unit. */
  homeAddressOf(rank: number): number {
    return (this.block + this.homeIndexOf(rank)) | 0;
  }

  /** The slot that holds the first entry of this rank, or where one would go. */
  seek(rank: number): number {
    const { words } = this;
    let slot = this.homeOf(rank);
    while (words[slot] < rank) slot += SLOT_WORDS;
    return slot;
  }

  slotOfEntry(rank: number, entry: Ref): number {
    const { words } = this;
    for (let slot = this.seek(rank); words[slot] === rank; slot += SLOT_WORDS) {
      if (words[slot + SLOT_ENTRY] === entry) return slot;
    }
    return NOT_FOUND;
  }

  /** Returns false, and changes nothing, if the entries from that place on reach the end. */
  insert(rank: number, entry: Ref): boolean {
    const { words } = this;
    let slot = this.seek(rank);
    const lastUsable = this.end - 2 * SLOT_WORDS;
    if (words[lastUsable] !== GAP && this.isFullFrom(slot)) return false;
    for (let carriedRank = rank, carried = entry | 0; carriedRank !== GAP; slot += SLOT_WORDS) {
      const nextRank = words[slot];
      const next = words[slot + SLOT_ENTRY];
      words[slot] = carriedRank;
      words[slot + SLOT_ENTRY] = carried;
      carriedRank = nextRank;
      carried = next;
    }
    this.count++;
    return true;
  }

  /** Empties a slot, and moves the entries that were pushed past it back towards their homes. */
  removeAt(slot: number): void {
    const { words } = this;
    let hole = slot;
    for (let next = hole + SLOT_WORDS; words[next] !== GAP && this.homeOf(words[next]) < next; next += SLOT_WORDS) {
      words[hole] = words[next];
      words[hole + SLOT_ENTRY] = words[next + SLOT_ENTRY];
      hole = next;
    }
    words[hole] = GAP;
    this.count--;
  }

  /**
   * Gives a new segment a block of at least `minSlots`, and those entries of `sources` whose ranks belong here. The
   * sources must be in rank order, and are left as they are.
   */
  fill(arena: Arena, minSlots: number, sources: readonly TableSegment[]): this {
    // Should the entries run off the end, try again with more slots that are no entry's home.
    for (let spareSlots = 1 + Math.ceil(Math.sqrt(minSlots) / 2), slots = minSlots; ; spareSlots *= 2) {
      this.pointAt(arena, arena.allocate(slots * SLOT_BYTES));
      this.homeCount = Math.min(this.slotCount - spareSlots, MAX_HOMES);
      const { words, end } = this;
      for (let slot = this.start; slot < end; slot += SLOT_WORDS) words[slot] = GAP;
      if (this.place(sources)) return this;
      arena.free(this.block);
      this.block = NULL;
      slots += spareSlots;
    }
  }

  forEach(visit: (entry: Ref) => void): void {
    const batch = SlotBatch.borrow();
    for (let slot = this.start; slot < this.end; ) {
      slot = this.read(slot, BATCH_SLOTS, batch);
      for (let index = 0; index < batch.count; index++) visit(batch.entries[index] as Ref);
    }
    batch.giveBack();
  }

  /** Reads up to `maxCount` entries from a slot on, and returns the slot to go on from. */
  read(firstSlot: number, maxCount: number, batch: SlotBatch): number {
    const { words, end } = this;
    const { slots, entries } = batch;
    let count = 0;
    let slot = firstSlot;
    for (; slot < end && count < maxCount; slot += SLOT_WORDS) {
      slots[count] = slot;
      entries[count] = words[slot + SLOT_ENTRY];
      // The CPU could not foresee a branch on whether this is a gap.
      count += (words[slot] - GAP) >>> 31;
    }
    batch.count = count;
    return slot;
  }

  park(out: DescriptorWriter): void {
    out.word(this.block);
    out.word(this.homeCount);
  }

  /** For the only segment of a table of `count` entries. */
  unpark(arena: Arena, descriptor: DescriptorReader, count: number): void {
    this.pointAt(arena, descriptor.ref());
    this.homeCount = descriptor.word();
    this.count = count;
  }

  /** Takes note of where the slots are. */
  pointAt(arena: Arena, block: Ref): void {
    this.block = block;
    this.slotCount = arena.capacityOf(block) / SLOT_BYTES;
    this.words = arena.regionOf(block).words;
    this.start = arena.offsetOf(block) >>> 2;
    this.end = this.start + this.slotCount * SLOT_WORDS;
  }

  private isFullFrom(slot: number): boolean {
    let gap = slot;
    while (this.words[gap] !== GAP) gap += SLOT_WORDS;
    return gap + SLOT_WORDS === this.end;
  }

  private homeIndexOf(rank: number): number {
    const position = (rank << (this.depth + 1)) >>> (32 - HOME_BITS);
    return Math.imul(position, this.homeCount) >>> HOME_BITS;
  }

  private place(sources: readonly TableSegment[]): boolean {
    const { words, firstRank } = this;
    const lastRank = Math.min(firstRank + (GAP >> this.depth), GAP - 1);
    // The slot before the last stays free too, so that the next insertion succeeds.
    const lastSlot = this.end - 2 * SLOT_WORDS;
    let count = 0;
    let free = this.start;
    for (const { words: source, start, end } of sources) {
      for (let from = start; from < end; from += SLOT_WORDS) {
        const rank = source[from];
        if (rank < firstRank || rank > lastRank) continue;
        const to = Math.max(free, this.homeOf(rank));
        if (to >= lastSlot) return false;
        words[to] = rank;
        words[to + SLOT_ENTRY] = source[from + SLOT_ENTRY];
        free = to + SLOT_WORDS;
        count++;
      }
    }
    this.count = count;
    return true;
  }
}
