/**
 * The allocator that all data lives in, outside the JavaScript heap.
 *
 *     up to 32 KiB    a block in a slab of 256 KiB
 *     up to 8 MiB     a run of its own            slabs and runs lie side by side in segments of 64 MiB
 *     larger          a large block, which has a buffer of its own
 *
 * A slab is cut into blocks of one size class. A block has no header: its slab knows its size. A slab hands out its
 * freed blocks first, which are chained through their first word, and then blocks that it has never used, so a page is
 * committed only when needed. Each class keeps a list of its slabs that have room, and a slab that empties goes back to
 * its segment, for any use. A class of small blocks keeps its last to empty until `trim`, so that a lone block which
 * comes and goes does not take it anew.
 *
 * The hottest methods are arrow functions. A thread has one arena, and V8 then takes its tables for constants.
 */

import { CACHE_LINE_BYTES, copyBytes, type Region } from '../../bytes/region.ts';
import { Hook } from '../common/hook.ts';
import { EvacuationPlanner, NO_EVACUATION } from './evacuation.ts';
import { LargeBlocks } from './large-blocks.ts';
import {
  LARGE_SEGMENT,
  NULL,
  OutOfMemory,
  type Ref,
  SEGMENT_SHIFT,
  SEGMENT_UNIT_MASK,
  SLAB_BYTES,
  SLAB_SHIFT,
  SLABS_PER_SEGMENT,
  UNIT_SHIFT,
} from './ref.ts';
import { MAX_RUN_BYTES, Runs } from './runs.ts';
import type { Segment } from './segment.ts';
import { Segments } from './segments.ts';
import { CLASS_BYTES, MAX_CLASS_BYTES, sizeClassOf } from './size-classes.ts';
import type { SlabCount } from './slab-census.ts';
import { SlabCensus } from './slab-census.ts';

/** With the numbers that the addresses of large blocks give. */
const MAX_SLABS = (LARGE_SEGMENT + 1) * SLABS_PER_SEGMENT;
const NO_SLAB = 0;
/** In place of a size class, for the addresses of runs and large blocks. */
const WHOLE = 255;
const LAST_KEPT_CLASS = sizeClassOf(256);
const MAX_SPARE_SLABS = 4;
const SHORT_BLOCK_REACH_BYTES = 36;
const MAX_TOUCHED_BYTES = 320;
export const GATHERED_BYTES = 32;

export class Arena {
  /** The sum of the capacities of all blocks. */
  usedBytes = 0;
  /** The slabs that hold any block, plus the runs and the large blocks. */
  activeBytes = 0;
  /** Tells when a slab, a run or a large block has been taken, or as much has been charged for objects. */
  readonly grew = new Hook();
  /** How many of the slabs and runs that are being evacuated are still there. */
  evacuatingCount = 0;
  /** What `touch` has loaded ends up here, or the compiler would drop the loads. */
  checksum = 0;
  readonly segments = new Segments();
  private readonly regions = this.segments.regions;
  private readonly runs = new Runs(this.segments);
  private readonly large = new LargeBlocks();
  private readonly largeBlocks = this.large.regions;
  /** Empty slabs that are at hand, which is much quicker than a hole. There are none during an evacuation. */
  private readonly spareSlabs: number[] = [];
  private plan = NO_EVACUATION;
  private evacuatingRuns = new Set<Ref>();

  // By slab.
  private readonly slabClass = new Uint8Array(MAX_SLABS);
  private readonly liveBlocks = new Int32Array(MAX_SLABS);
  private readonly firstFreed = new Int32Array(MAX_SLABS);
  private readonly nextOpen = new Int32Array(MAX_SLABS);
  private readonly previousOpen = new Int32Array(MAX_SLABS);
  /** 1 for a slab that is being emptied. It is on no list. */
  private readonly evacuating = new Uint8Array(MAX_SLABS);

  // By size class.
  private readonly firstOpen = new Int32Array(CLASS_BYTES.length);
  private readonly lastEmptied = new Int32Array(CLASS_BYTES.length);
  private readonly blocksPerSlab = CLASS_BYTES.map((blockBytes) => SLAB_BYTES / blockBytes);

  /** Like `activeBytes`, with the free memory that the OS has not got back. */
  get residentBytes(): number {
    return this.activeBytes + this.spareSlabs.length * SLAB_BYTES + this.segments.idleBytes;
  }

  /** Addresses that large blocks have reserved, and that take no memory. */
  get reservedBytes(): number {
    return this.large.unusedBytes;
  }

  readonly regionOf = (ref: Ref): Region => {
    const segment = ref >>> SEGMENT_SHIFT;
    return segment === LARGE_SEGMENT ? this.largeBlocks[ref & SEGMENT_UNIT_MASK] : this.regions[segment];
  };

  /** Where the block starts in its region: always a multiple of 8. */
  offsetOf(ref: Ref): number {
    return ref >>> SEGMENT_SHIFT === LARGE_SEGMENT ? 0 : (ref & SEGMENT_UNIT_MASK) << UNIT_SHIFT;
  }

  /** The usable size, which is at least what was asked for. */
  readonly capacityOf = (ref: Ref): number => {
    const sizeClass = this.slabClass[ref >>> SLAB_SHIFT];
    return sizeClass === WHOLE ? this.capacityOfWhole(ref) : CLASS_BYTES[sizeClass];
  };

  /**
   * Loads the memory at these addresses into the cache, and that `reachBytes` further on. The
   * loop is kept this bare because the CPU overlaps only as many misses as it has iterations in flight.
   */
  readonly touch = (addresses: Int32Array, count: number, reachBytes = SHORT_BLOCK_REACH_BYTES): void => {
    const { wordsBySegment } = this.segments;
    const reachWords = reachBytes >> 2;
    let checksum = 0;
    for (let index = 0; index < count; index++) {
      const address = addresses[index];
      const words = wordsBySegment[address >>> SEGMENT_SHIFT];
      const word = (address & SEGMENT_UNIT_MASK) << 1;
      const farWord = (word + reachWords) | 0;
      if (farWord < words.length) checksum ^= words[word] ^ words[farWord];
    }
    this.checksum = checksum;
  };

  /** The same for blocks of about this size, of which all is about to be read. The CPU itself follows a long one. */
  touchWhole(addresses: Int32Array, count: number, sizeBytes: number): void {
    const lastWord = Math.min(sizeBytes, MAX_TOUCHED_BYTES) - 4;
    for (let reachBytes = lastWord; reachBytes > 0; reachBytes -= CACHE_LINE_BYTES)
      this.touch(addresses, count, reachBytes);
  }

  /**
   * Copies the first GATHERED_BYTES of each block, with whatever follows a shorter one, to offsets that are multiples of
   * 4. A loop with no other inside it is three times as quick as `copyBytes`, and its cache misses overlap.
   */
  readonly gather = (blocks: Int32Array, count: number, target: Region, start: number, strideBytes: number): void => {
    const { wordsBySegment } = this.segments;
    const output = target.words;
    for (let index = 0, to = start >> 2; index < count; index++, to = (to + (strideBytes >> 2)) | 0) {
      const block = blocks[index];
      const words = wordsBySegment[block >>> SEGMENT_SHIFT];
      const from = (block & SEGMENT_UNIT_MASK) << 1;
      if (from + GATHERED_BYTES / 4 > words.length) {
        this.copyStart(block as Ref, target, to << 2);
        continue;
      }
      output[to] = words[from];
      output[to + 1] = words[from + 1];
      output[to + 2] = words[from + 2];
      output[to + 3] = words[from + 3];
      output[to + 4] = words[from + 4];
      output[to + 5] = words[from + 5];
      output[to + 6] = words[from + 6];
      output[to + 7] = words[from + 7];
    }
  };

  /** The block's content is arbitrary. Throws OutOfMemory. */
  readonly allocate = (sizeBytes: number): Ref => {
    if (sizeBytes > MAX_CLASS_BYTES) return this.allocateWhole(sizeBytes);
    const sizeClass = sizeClassOf(sizeBytes);
    const blockBytes = CLASS_BYTES[sizeClass];
    const slab = this.firstOpen[sizeClass] || this.startSlab(sizeClass);
    const liveBlocks = this.liveBlocks[slab]++;
    if (liveBlocks === 0) this.activeBytes += SLAB_BYTES;
    let ref = this.firstFreed[slab] as Ref;
    // With nothing on the chain, the live blocks are exactly the ones ever used.
    if (ref === NULL) ref = ((slab << SLAB_SHIFT) | ((liveBlocks * blockBytes) >>> UNIT_SHIFT)) as Ref;
    else this.firstFreed[slab] = this.regionOf(ref).words[this.offsetOf(ref) >>> 2];
    if (liveBlocks + 1 === this.blocksPerSlab[sizeClass]) this.unlistSlab(slab, sizeClass);
    this.usedBytes += blockBytes;
    return ref;
  };

  readonly free = (ref: Ref): void => {
    const slab = ref >>> SLAB_SHIFT;
    const sizeClass = this.slabClass[slab];
    if (sizeClass === WHOLE) {
      this.freeWhole(ref);
      return;
    }
    this.usedBytes -= CLASS_BYTES[sizeClass];
    const wasFull = this.liveBlocks[slab]-- === this.blocksPerSlab[sizeClass];
    if (wasFull && this.evacuating[slab] === 0) this.listSlab(slab, sizeClass);
    if (this.liveBlocks[slab] > 0) {
      this.regionOf(ref).words[this.offsetOf(ref) >>> 2] = this.firstFreed[slab];
      this.firstFreed[slab] = ref;
    } else {
      this.retireSlab(slab, sizeClass);
    }
  };

  /** Counts memory that is in no slab. Negative to undo. */
  charge(sizeBytes: number): void {
    this.usedBytes += sizeBytes;
    this.activeBytes += sizeBytes;
  }

  /** Whether the block holds `sizeBytes` without being much too large for them. */
  readonly suits = (ref: Ref, sizeBytes: number): boolean => {
    const capacity = this.capacityOf(ref);
    return sizeBytes <= capacity && capacity - sizeBytes < Math.max(1 << UNIT_SHIFT, capacity / 4);
  };

  /** Returns a block that suits `sizeBytes` and starts with the first `keptBytes` of the old one, which it may be. */
  resize(ref: Ref, sizeBytes: number, keptBytes: number): Ref {
    if (this.suits(ref, sizeBytes)) return ref;
    const moved = this.duplicate(ref, this.sizeToGrowTo(ref, sizeBytes), keptBytes);
    this.free(ref);
    return moved;
  }

  /** A run or a large block grows by an eighth at least, so that growing it in small steps takes linear time. */
  sizeToGrowTo(ref: Ref, sizeBytes: number): number {
    const capacity = this.capacityOf(ref);
    return sizeBytes > MAX_CLASS_BYTES && sizeBytes > capacity ? Math.max(sizeBytes, capacity * 1.125) : sizeBytes;
  }

  /** A new block of `sizeBytes` that starts with the first `keptBytes` of `ref`. */
  duplicate(ref: Ref, sizeBytes = this.capacityOf(ref), keptBytes = sizeBytes): Ref {
    const copy = this.allocate(sizeBytes);
    copyBytes(this.regionOf(ref), this.offsetOf(ref), this.regionOf(copy), this.offsetOf(copy), keptBytes);
    return copy;
  }

  /** Chooses what to move, and allocates there no more. Returns false if that would gain less than `minBytes`. */
  beginEvacuation(minBytes: number): boolean {
    this.returnEmptySlabs();
    const segments = this.segments.inUse;
    const plan = new EvacuationPlanner(segments, this.takeCensus(segments), this.runs).plan(minBytes);
    if (plan === NO_EVACUATION) return false;
    this.plan = plan;
    this.evacuatingRuns = new Set(plan.runs);
    this.evacuatingCount = plan.slabs.length + plan.runs.length;
    for (const window of plan.windows) window.segment.close(window);
    for (const slab of plan.slabs) {
      if (this.hasRoom(slab)) this.unlistSlab(slab, this.slabClass[slab]);
      this.evacuating[slab] = 1;
    }
    return true;
  }

  isEvacuating(ref: Ref): boolean {
    const slab = ref >>> SLAB_SHIFT;
    return this.slabClass[slab] === WHOLE ? this.evacuatingRuns.has(ref) : this.evacuating[slab] === 1;
  }

  /** Moves a block that `isEvacuating`. It stays if there is no room elsewhere. */
  evacuate(ref: Ref): Ref {
    this.segments.avoidsWindows = true;
    try {
      const moved = this.duplicate(ref);
      this.free(ref);
      return moved;
    } catch (error) {
      if (error instanceof OutOfMemory) return ref;
      throw error;
    } finally {
      this.segments.avoidsWindows = false;
    }
  }

  /** Puts what did not empty back into use. */
  endEvacuation(): void {
    for (const slab of this.plan.slabs) {
      if (this.evacuating[slab] === 1 && this.hasRoom(slab)) this.listSlab(slab, this.slabClass[slab]);
      this.evacuating[slab] = 0;
    }
    for (const { segment } of this.plan.windows) segment.reopen();
    this.plan = NO_EVACUATION;
    this.evacuatingRuns.clear();
    this.evacuatingCount = 0;
  }

  /** Lets go of memory that holds nothing, and returns whether a collection is worth while. Only between batches. */
  trim(): boolean {
    this.returnEmptySlabs();
    const droppedCount = this.segments.dropEmpty();
    return this.large.trim() || droppedCount > 0;
  }

  /** For a large block, and for one at the very end of its segment. */
  private copyStart(ref: Ref, target: Region, to: number): void {
    copyBytes(this.regionOf(ref), this.offsetOf(ref), target, to, Math.min(this.capacityOf(ref), GATHERED_BYTES));
  }

  private startSlab(sizeClass: number): number {
    const slab = this.spareSlabs.pop() ?? this.segments.takeSlab();
    this.slabClass[slab] = sizeClass;
    this.firstFreed[slab] = NULL;
    this.listSlab(slab, sizeClass);
    this.grew.emit();
    return slab;
  }

  private retireSlab(slab: number, sizeClass: number): void {
    this.activeBytes -= SLAB_BYTES;
    if (this.evacuating[slab] === 1) {
      this.evacuatingCount--;
      this.evacuating[slab] = 0;
      this.segments.releaseSlab(slab);
      return;
    }
    this.firstFreed[slab] = NULL;
    if (this.lastEmptied[sizeClass] !== slab) this.returnLastEmptied(sizeClass);
    this.lastEmptied[sizeClass] = slab;
    if (sizeClass > LAST_KEPT_CLASS) this.returnLastEmptied(sizeClass);
  }

  private returnLastEmptied(sizeClass: number): void {
    const slab = this.lastEmptied[sizeClass];
    this.lastEmptied[sizeClass] = NO_SLAB;
    if (slab === NO_SLAB || this.liveBlocks[slab] > 0) return;
    this.unlistSlab(slab, sizeClass);
    if (this.plan === NO_EVACUATION && this.spareSlabs.length < MAX_SPARE_SLABS) this.spareSlabs.push(slab);
    else this.segments.releaseSlab(slab);
  }

  private returnEmptySlabs(): void {
    for (let sizeClass = 0; sizeClass <= LAST_KEPT_CLASS; sizeClass++) this.returnLastEmptied(sizeClass);
    for (const slab of this.spareSlabs.splice(0)) this.segments.releaseSlab(slab);
  }

  private listSlab(slab: number, sizeClass: number): void {
    const next = this.firstOpen[sizeClass];
    this.nextOpen[slab] = next;
    this.previousOpen[slab] = NO_SLAB;
    this.previousOpen[next] = slab;
    this.firstOpen[sizeClass] = slab;
  }

  private unlistSlab(slab: number, sizeClass: number): void {
    const next = this.nextOpen[slab];
    const previous = this.previousOpen[slab];
    this.previousOpen[next] = previous;
    if (previous === NO_SLAB) this.firstOpen[sizeClass] = next;
    else this.nextOpen[previous] = next;
  }

  private allocateWhole(sizeBytes: number): Ref {
    const ref =
      sizeBytes <= MAX_RUN_BYTES
        ? this.runs.allocate(sizeBytes)
        : (((LARGE_SEGMENT << SEGMENT_SHIFT) | this.large.allocate(sizeBytes)) as Ref);
    this.slabClass[ref >>> SLAB_SHIFT] = WHOLE;
    this.charge(this.capacityOfWhole(ref));
    this.grew.emit();
    return ref;
  }

  private capacityOfWhole(ref: Ref): number {
    if (ref >>> SEGMENT_SHIFT === LARGE_SEGMENT) return this.large.capacities[ref & SEGMENT_UNIT_MASK];
    return this.runs.capacityOf(ref);
  }

  private freeWhole(ref: Ref): void {
    this.charge(-this.capacityOfWhole(ref));
    if (this.evacuatingCount > 0 && this.evacuatingRuns.delete(ref)) this.evacuatingCount--;
    if (ref >>> SEGMENT_SHIFT === LARGE_SEGMENT) this.large.free(ref & SEGMENT_UNIT_MASK);
    else this.runs.free(ref);
  }

  private takeCensus(segments: readonly Segment[]): SlabCensus {
    const slabs: SlabCount[] = [];
    for (const { index } of segments) {
      for (let slab = index * SLABS_PER_SEGMENT; slab < (index + 1) * SLABS_PER_SEGMENT; slab++) {
        const liveBlocks = this.liveBlocks[slab];
        if (liveBlocks > 0) slabs.push({ slab, sizeClass: this.slabClass[slab], liveBlocks });
      }
    }
    return new SlabCensus(slabs);
  }

  private hasRoom(slab: number): boolean {
    return this.liveBlocks[slab] < this.blocksPerSlab[this.slabClass[slab]];
  }
}
