/**
 * The hash table of the keyspace and of large hashes, sets and sorted sets. It maps a key to the entry that holds it.
 *
 * Each key has a rank, a 31-bit number made from its hash, and the table keeps its entries in rank order. A directory
 * indexed by the leading bits of the rank leads to a segment of a few thousand slots at most. A segment that fills is
 * rebuilt a quarter larger or, at full size, split in two; one that empties is shrunk or merged with its twin. No step
 * touches more than two segments, so the table never pauses to rehash, and it stays two thirds to four fifths full.
 *
 * A key's rank never changes, whatever becomes of the segments, and that is all that SCAN needs. The cursor is a rank,
 * and each call returns the entries from the cursor up to the next one. Every key that is present throughout a scan
 * therefore comes up exactly once.
 *
 * Each table derives ranks with a multiplier of its own. Otherwise, copying one table into another in scan order would
 * crowd all the early keys into the first few slots. The multiplier is odd, so a rank gives its hash back, and keys go
 * from one table to another without being hashed again.
 */

import type { Hasher } from '../../bytes/hasher.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Random } from '../../numbers/random.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, OutOfMemory, type Ref, type Relocate } from '../memory/ref.ts';
import type { Capture } from './capture.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { hasKey } from './entry.ts';
import { FoundEntries } from './found-entries.ts';
import { BATCH_SLOTS, SlotBatch } from './slot-batch.ts';
import { GAP, likelyEntryFrom, NOT_FOUND, RANK_BITS, SLOT_ENTRY, SLOT_WORDS, TableSegment } from './table-segment.ts';
import { readAround, scanFrom, type VisitEntry, type WalkedTable } from './table-walks.ts';

const MIN_SLOTS = 8;
/** A segment with this many entries is split instead of grown. */
const SPLIT_COUNT = 2400;
/** Twins with fewer entries than this between them are merged. */
const MERGE_COUNT = SPLIT_COUNT / 3;
/** A table below this size grows in larger steps: they cost few bytes, and a rebuild costs as much as many inserts. */
const SMALL_COUNT = 32;
const MAX_LOAD = 0.82;
/** Making room for more at once would be a pause. */
const MAX_EXPECTED_COUNT = 256 * 1024;
const MIN_LOAD = 0.3;
const LOAD_AFTER_REBUILD = 0.68;
/** About what the objects of a table, and of each of its segments, take on the heap. */
const TABLE_HEAP_BYTES = 480;
const SEGMENT_HEAP_BYTES = 128;

export const MAX_PREFETCH_COUNT = 128;
/** A collection of this size no longer stays in the CPU's caches. */
export const MIN_PREFETCHED_SIZE = 16 * 1024;
export const SHORT_ENTRY_BYTES = 40;
/** Few searches go further from their home slot than this. */
const SEEK_REACH_BYTES = 64;

const prefetchedRanks = new Int32Array(MAX_PREFETCH_COUNT);
const prefetchedAddresses = new Int32Array(MAX_PREFETCH_COUNT);

/** What the structures of one server have in common. */
export interface StructureContext {
  readonly arena: Arena;
  readonly hasher: Hasher;
  readonly random: Random;
}

/** For a table whose entries lead to much else. */
export interface CompactionGuide {
  /** Chooses the entries to offer by their addresses. The others are not read. */
  readonly wants?: (entry: Ref) => boolean;
  /** Whether the step should end before the next entry. */
  isSpent(): boolean;
}

/** The table refers to its entries but does not own them: it never frees one. */
export class HashTable implements WalkedTable {
  size = 0;
  /** The memory of the slots, without that of the entries. */
  sizeBytes = 0;
  readonly arena: Arena;
  readonly hasher: Hasher;
  private readonly random: Random;
  /** Empty while the table is. */
  private directory: TableSegment[];
  private directoryShift = RANK_BITS;
  private readonly segments: TableSegment[];
  /** No segment has more slots than this. */
  private maxSlotCount = 0;
  private expectedCount = 0;
  private drawnSlot = 0;
  /** Only a large table has them. Whatever takes an entry out or moves it must update these too. */
  private found: FoundEntries | undefined = undefined;
  private captureSerial = 0;
  private captureVisit: ((entry: Ref) => void) | undefined = undefined;

  constructor(
    { arena, hasher, random }: StructureContext,
    public multiplier = random.int32() | 1,
    only?: TableSegment,
  ) {
    this.directory = only !== undefined ? [only] : [];
    this.segments = only !== undefined ? [only] : [];
    this.arena = arena;
    this.hasher = hasher;
    this.random = random;
  }

  static unpark(context: StructureContext, descriptor: DescriptorReader): HashTable {
    const table = new HashTable(context, 1, new TableSegment(0, 0));
    table.reuseFor(descriptor);
    return table;
  }

  /** For a table that is parkable. See `LargeValue.reuseFor`. */
  reuseFor(descriptor: DescriptorReader): void {
    const segment = this.segments[0];
    this.multiplier = descriptor.word();
    this.size = descriptor.word();
    segment.unpark(this.arena, descriptor, this.size);
    this.maxSlotCount = segment.slotCount;
    this.sizeBytes = segment.sizeBytes;
    this.expectedCount = 0;
    this.found = undefined;
  }

  get heapBytes(): number {
    return TABLE_HEAP_BYTES + this.segments.length * SEGMENT_HEAP_BYTES;
  }

  get isParkable(): boolean {
    return this.segments.length === 1 && this.captureVisit === undefined;
  }

  park(out: DescriptorWriter): void {
    out.word(this.multiplier);
    out.word(this.size);
    this.segments[0].park(out);
  }

  find(key: Slice): Ref {
    if (this.size === 0) return NULL;
    const rank = this.rankOf(key);
    const known = this.found === undefined ? NULL : this.found.get(rank);
    if (known !== NULL && hasKey(this.arena, known, key)) return known;
    const segment = this.segmentOf(rank);
    const slot = this.slotOf(segment, rank, key);
    return slot === NOT_FOUND ? NULL : (segment.words[slot + SLOT_ENTRY] as Ref);
  }

  /** Whether an entry whose key had this hash is still in the table. It is not read, and may have been freed. */
  holds(hash: number, entry: Ref): boolean {
    if (this.size === 0) return false;
    const rank = this.rankOfHash(hash);
    return this.segmentOf(rank).slotOfEntry(rank, entry) !== NOT_FOUND;
  }

  /** Has an empty table make room for so many entries at once, when the first comes. */
  expect(count: number, maxCount = MAX_EXPECTED_COUNT): void {
    this.expectedCount = Math.min(count, maxCount);
  }

  /** Gives up the room for entries that were expected and have not come. */
  tighten(): void {
    this.expectedCount = 0;
    if (this.size === 0) return;
    let rank = 0;
    do {
      const segment = this.segmentOf(rank);
      if (segment.count < segment.slotCount * MIN_LOAD) this.tryToShrink(segment);
      rank = this.segmentOf(rank).nextRank;
    } while (rank > 0);
  }

  /** Adds the entry for a key that is not in the table. */
  insert(key: Slice, entry: Ref): void {
    const rank = this.rankOf(key);
    if (this.size === 0) this.makeFirstSegments();
    let segment = this.segmentOf(rank);
    this.preserve(segment);
    while (segment.count >= segment.slotCount * MAX_LOAD || !segment.insert(rank, entry)) {
      this.grow(segment);
      segment = this.segmentOf(rank);
    }
    this.size++;
  }

  /** Points a key at the entry that takes the place of `old`, which is not read and may have been freed. */
  replace(key: Slice, old: Ref, entry: Ref): void {
    const rank = this.rankOf(key);
    const segment = this.segmentOf(rank);
    const slot = segment.slotOfEntry(rank, old);
    if (slot === NOT_FOUND) throw new Error('The entry to replace is not in the table');
    segment.words[slot + SLOT_ENTRY] = entry;
    this.found?.set(rank, entry);
  }

  /** Takes a key out, and returns its entry or NULL. */
  remove(key: Slice): Ref {
    if (this.size === 0) return NULL;
    const rank = this.rankOf(key);
    const segment = this.segmentOf(rank);
    const slot = this.slotOf(segment, rank, key);
    return slot === NOT_FOUND ? NULL : this.removeAt(segment, slot);
  }

  /** Takes out an entry if its key has this hash, and returns whether it did. The entry is not read. */
  removeEntry(hash: number, entry: Ref): boolean {
    const rank = this.rankOfHash(hash);
    const segment = this.segmentOf(rank);
    const slot = segment.slotOfEntry(rank, entry);
    if (slot !== NOT_FOUND) this.removeAt(segment, slot);
    return slot !== NOT_FOUND;
  }

  /** Takes out an entry drawn as by `randomEntry`, and returns it. The table must not be empty. */
  removeRandom(): Ref {
    const segment = this.draw();
    return this.removeAt(segment, this.drawnSlot);
  }

  /** Forgets every entry and frees the slots. */
  clear(): void {
    for (const segment of this.segments) {
      this.preserve(segment);
      this.arena.free(segment.block);
    }
    this.found = undefined;
    this.directory = [];
    this.segments.length = 0;
    this.directoryShift = RANK_BITS;
    this.size = this.sizeBytes = this.maxSlotCount = 0;
  }

  /**
   * Visits about `count` entries from `cursor` on, and returns the next cursor; 0 both starts and ends a scan.
   * `visit` must not add or remove keys, but may free the entry it is given, or move it and call `replace`. It is also
   * given the hash of the entry's key, which may be UNHASHED. `readBytes` is about how much of an entry it reads.
   */
  scan(cursor: number, count: number, visit: VisitEntry, readBytes = SHORT_ENTRY_BYTES): number {
    if (this.size === 0 || cursor >= GAP) return 0;
    return scanFrom(this, cursor, Math.min(count, this.size) | 0, visit, readBytes);
  }

  /** Visits every entry, under the rules of `scan`. */
  forEach(visit: VisitEntry): void {
    this.scan(0, Number.POSITIVE_INFINITY, visit);
  }

  /**
   * Empties the table in steps, passing about `effort` entries a call to `dispose`, and returns whether it is done.
   * Until then the table must not be used for anything else.
   */
  release(effort: number, dispose: (entry: Ref) => void): boolean {
    for (let left = effort; left > 0 && this.segments.length > 0; ) {
      const segment = this.segments.pop() as TableSegment;
      this.preserve(segment);
      segment.forEach(dispose);
      this.arena.free(segment.block);
      this.size -= segment.count;
      this.sizeBytes -= segment.sizeBytes;
      left -= segment.count;
    }
    if (this.segments.length > 0) return false;
    this.clear();
    return true;
  }

  /**
   * One step of compaction, with a cursor like that of `scan`: offers one segment's block to `relocate`, and its
   * entries from the cursor on to `relocateEntry`. A guide may pass some over, and end the step early.
   */
  compact(cursor: number, relocate: Relocate, relocateEntry = relocate, guide?: CompactionGuide): number {
    if (this.size === 0) return 0;
    const segment = this.segmentOf(cursor);
    segment.pointAt(this.arena, relocate(segment.block));
    const batch = SlotBatch.borrow();
    const next = this.compactWith(batch, cursor, relocateEntry, relocateEntry !== relocate, guide);
    batch.giveBack();
    return next;
  }

  /** Hands `visit` the entries that the table has now, a segment at a time. See Capture. */
  capture(visit: (entry: Ref) => void): Capture {
    this.captureSerial++;
    this.captureVisit = (entry) => {
      capture.owedCount--;
      visit(entry);
    };
    let cursor = 0;
    const cancel = (): void => {
      this.captureVisit = undefined;
    };
    const step = (): boolean => {
      const segment = this.size === 0 ? undefined : this.segmentOf(cursor);
      if (segment !== undefined) this.preserve(segment);
      cursor = segment?.nextRank ?? 0;
      if (cursor === 0) cancel();
      return cursor === 0;
    };
    const capture = { step, cancel, owedCount: this.size };
    return capture;
  }

  /** Must be called before the entry of a key is changed in place or replaced. */
  willChange(key: Slice): void {
    if (this.captureVisit !== undefined) this.preserve(this.segmentOf(this.rankOf(key)));
  }

  /** Every entry is equally likely. */
  randomEntry(): Ref {
    return this.size === 0 ? NULL : (this.draw().words[this.drawnSlot + SLOT_ENTRY] as Ref);
  }

  /**
   * Puts up to `count` neighbouring entries from a random place into `entries`, and returns how many. That is less
   * fair than `randomEntry`, but costs the cache misses of a single draw.
   */
  sample(entries: Int32Array, count: number): number {
    const wanted = Math.min(count, this.size);
    readAround(this, (this.random.int32() >>> 1) % GAP, entries, wanted);
    return wanted;
  }

  /**
   * Loads into the cache the slots of the keys with these hashes and, given `entries`, the entries that they most
   * likely have, which it puts there; NULL stands for none. `count` is at most MAX_PREFETCH_COUNT.
   */
  prefetch(hashes: Int32Array, count: number, entries?: Int32Array): void {
    if (this.size === 0) {
      entries?.fill(NULL);
      return;
    }
    const { arena } = this;
    for (let index = 0; index < count; index++) {
      const rank = this.rankOfHash(hashes[index]);
      prefetchedRanks[index] = rank;
      prefetchedAddresses[index] = this.segmentOf(rank).homeAddressOf(rank);
    }
    arena.touch(prefetchedAddresses, count, SEEK_REACH_BYTES);
    if (entries === undefined) return;
    const { wordsBySegment } = arena.segments;
    if (this.size >= MIN_PREFETCHED_SIZE) this.found ??= new FoundEntries();
    const { found } = this;
    for (let index = 0; index < count; index++) {
      const rank = prefetchedRanks[index];
      const entry = likelyEntryFrom(wordsBySegment, prefetchedAddresses[index], rank);
      entries[index] = entry;
      found?.set(rank, entry);
    }
    arena.touch(entries, count);
  }

  /** A scan has passed a key exactly when its rank is below the cursor. */
  rankOf(key: Slice): number {
    return this.rankOfHash(this.hasher.of(key));
  }

  segmentOf(rank: number): TableSegment {
    return this.directory[rank >>> this.directoryShift];
  }

  /** An owner with a function of its own `readsEntries`, and those cache misses can overlap. */
  private compactWith(
    batch: SlotBatch,
    cursor: number,
    relocate: Relocate,
    readsEntries: boolean,
    guide?: CompactionGuide,
  ): number {
    const segment = this.segmentOf(cursor);
    const { words, end, nextRank } = segment;
    const { slots, entries } = batch;
    for (let slot = segment.seek(cursor); slot < end; ) {
      slot = segment.read(slot, BATCH_SLOTS, batch);
      if (guide?.wants !== undefined) batch.keep(guide.wants);
      if (readsEntries) this.arena.touch(entries, batch.count);
      for (let index = 0; index < batch.count; index++) {
        const rank = words[slots[index]];
        if (rank > cursor && guide?.isSpent()) return rank;
        const moved = relocate(entries[index] as Ref);
        if (moved === entries[index]) continue;
        words[slots[index] + SLOT_ENTRY] = moved;
        this.found?.set(rank, moved);
      }
    }
    return nextRank;
  }

  private rankOfHash(hash: number): number {
    return Math.min(Math.imul(hash, this.multiplier) & GAP, GAP - 1);
  }

  private slotOf(segment: TableSegment, rank: number, key: Slice): number {
    const { words } = segment;
    for (let slot = segment.seek(rank); words[slot] === rank; slot += SLOT_WORDS) {
      if (hasKey(this.arena, words[slot + SLOT_ENTRY] as Ref, key)) return slot;
    }
    return NOT_FOUND;
  }

  /** Draws slots as if all segments were of the largest size, until one is taken. That one is `drawnSlot`. */
  private draw(): TableSegment {
    const { segments, random } = this;
    for (;;) {
      const segment = segments[random.below(segments.length)];
      const slot = segment.start + random.below(this.maxSlotCount) * SLOT_WORDS;
      if (slot >= segment.end || segment.words[slot] === GAP) continue;
      this.drawnSlot = slot;
      return segment;
    }
  }

  private removeAt(segment: TableSegment, slot: number): Ref {
    const entry = segment.words[slot + SLOT_ENTRY] as Ref;
    this.preserve(segment);
    this.found?.set(segment.words[slot], NULL);
    segment.removeAt(slot);
    if (--this.size === 0) this.clear();
    else if (segment.count < segment.slotCount * MIN_LOAD) this.tryToShrink(segment);
    return entry;
  }

  private preserve(segment: TableSegment): void {
    if (this.captureVisit === undefined || segment.capturedIn === this.captureSerial) return;
    segment.capturedIn = this.captureSerial;
    segment.forEach(this.captureVisit);
  }

  private makeFirstSegments(): void {
    const { expectedCount } = this;
    const depth = expectedCount <= SPLIT_COUNT ? 0 : Math.ceil(Math.log2(expectedCount / SPLIT_COUNT));
    const segments = [new TableSegment(depth, 0)];
    while (segments.length < 1 << depth) segments.push(new TableSegment(depth, segments.length << (RANK_BITS - depth)));
    this.rebuild([], segments, expectedCount);
    this.expectedCount = 0;
  }

  private grow(segment: TableSegment): void {
    const { depth, firstRank, count } = segment;
    if (count < SPLIT_COUNT) {
      this.rebuild([segment], [new TableSegment(depth, firstRank)], count < SMALL_COUNT ? count + (count >> 1) : count);
    } else {
      const middleRank = firstRank + (GAP >> (depth + 1)) + 1;
      this.rebuild([segment], [new TableSegment(depth + 1, firstRank), new TableSegment(depth + 1, middleRank)], count);
    }
  }

  /** A removal must not fail, so without the memory for a smaller segment, this one stays. */
  private tryToShrink(segment: TableSegment): void {
    try {
      this.shrink(segment);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
    }
  }

  private shrink(segment: TableSegment): void {
    const { depth, firstRank } = segment;
    const twin = depth === 0 ? undefined : this.segmentOf(firstRank ^ (1 << (RANK_BITS - depth)));
    if (twin?.depth === depth && twin.count + segment.count < MERGE_COUNT) {
      const pair = twin.firstRank < firstRank ? [twin, segment] : [segment, twin];
      const merged = new TableSegment(depth - 1, pair[0].firstRank);
      this.rebuild(pair, [merged], twin.count + segment.count);
      this.shrink(merged);
    } else if (segment.slotCount > 2 * slotsFor(segment.count)) {
      this.rebuild([segment], [new TableSegment(depth, firstRank)], segment.count);
    }
  }

  /** Shares the entries of `old` out among `successors`, which cover the same ranks and get room for `count`. */
  private rebuild(old: readonly TableSegment[], successors: readonly TableSegment[], count: number): void {
    const { arena, segments } = this;
    for (const segment of old) this.preserve(segment);
    try {
      for (const successor of successors) successor.fill(arena, slotsFor(count / successors.length), old);
    } catch (error) {
      for (const { block } of successors) if (block !== NULL) arena.free(block);
      throw error;
    }

    for (const { block, listIndex, sizeBytes } of old) {
      arena.free(block);
      this.sizeBytes -= sizeBytes;
      segments[listIndex] = segments[segments.length - 1];
      segments[listIndex].listIndex = listIndex;
      segments.pop();
    }
    if (segments.length === 0) {
      this.directory = [successors[0]];
      this.directoryShift = RANK_BITS;
      this.maxSlotCount = 0;
    }
    for (const successor of successors) {
      while (successor.depth > RANK_BITS - this.directoryShift) this.doubleDirectory();
      const { directory } = this;
      const first = successor.firstRank >>> this.directoryShift;
      for (let at = first; at < first + (directory.length >>> successor.depth); at++) directory[at] = successor;
      this.sizeBytes += successor.sizeBytes;
      successor.capturedIn = this.captureSerial;
      successor.listIndex = segments.push(successor) - 1;
      this.maxSlotCount = Math.max(this.maxSlotCount, successor.slotCount);
    }
  }

  private doubleDirectory(): void {
    const doubled: TableSegment[] = [];
    for (const segment of this.directory) doubled.push(segment, segment);
    this.directory = doubled;
    this.directoryShift--;
  }
}

function slotsFor(count: number): number {
  return Math.max(MIN_SLOTS, Math.ceil(count / LOAD_AFTER_REBUILD));
}
