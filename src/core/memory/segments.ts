import { EMPTY_REGION, Region } from '../../bytes/region.ts';
import type { Hole } from './holes.ts';
import { HoleBins } from './holes.ts';
import {
  addressOf,
  LARGE_SEGMENT,
  OutOfMemory,
  type Ref,
  SEGMENT_BYTES,
  SEGMENT_SHIFT,
  SEGMENT_UNIT_MASK,
  SLAB_BYTES,
  SLAB_SHIFT,
  UNIT_SHIFT,
} from './ref.ts';
import { Segment } from './segment.ts';

/**
 * One empty segment stays if it has used no more than this. Otherwise, data that hovers at the edge of a segment would
 * take and drop it over and over, with a garbage collection each time.
 */
const KEPT_BYTES = 8 * 1024 ** 2;

/** `wantedBytes` is the size of the block that needs the region. */
export function allocateRegion(sizeBytes: number, wantedBytes: number): Region {
  try {
    return Region.allocate(sizeBytes);
  } catch (cause) {
    throw OutOfMemory.forBlock(wantedBytes, `Could not allocate ${sizeBytes} bytes`, { cause });
  }
}

/**
 * Reused views still point at the region that they were last on, and must not keep its memory alive. Deleting a field
 * would not do: once any region has left their common shape, V8 checks the shape of each one that it reads.
 */
export function hollowOut(region: Region): void {
  Object.assign(region, EMPTY_REGION);
}

// The first time, V8 discards all the code that took a region's fields for constant. There is none yet.
hollowOut(Region.allocate(0));

/** The arena's segments, from which slabs and runs are cut. */
export class Segments {
  readonly regions: Region[] = Array.from({ length: LARGE_SEGMENT }, () => EMPTY_REGION);
  /** The regions' words, one load closer. The last entry, for large blocks, is always empty. */
  readonly wordsBySegment: Int32Array[] = Array.from({ length: LARGE_SEGMENT + 1 }, () => EMPTY_REGION.words);
  /** The memory that has once been used, and is in no slab or run now. */
  idleBytes = 0;
  /** The sum of all slabs and runs ever taken: a measure of how much the layout may have changed. */
  turnoverBytes = 0;
  /** Set while compaction moves a block, which must not land in a window. New data may, if no other hole will do. */
  avoidsWindows = false;
  /** Whether compaction may take fresh memory, which it does not give back until a whole segment is empty. */
  mayGrowToMove = true;
  private all: Segment[] = [];
  private readonly byIndex: Segment[] = [];
  private readonly openBins = new HoleBins();
  private readonly closedBins = new HoleBins();

  /** The segments that hold anything. */
  get inUse(): Segment[] {
    return this.all.filter(({ takenBytes }) => takenBytes > 0);
  }

  /**
   * Returns the slab's number. A slab comes from the top of a hole and a run from the bottom: if the two took turns at
   * one end, aligning each slab would leave a gap. Throws OutOfMemory.
   */
  takeSlab(): number {
    const hole = this.findHole(SLAB_BYTES, true) ?? this.grow(SLAB_BYTES, 0);
    return this.take(hole, hole.slabStart, SLAB_BYTES) >>> SLAB_SHIFT;
  }

  /** Throws OutOfMemory. */
  takeRun(sizeBytes: number): Ref {
    const hole = this.findHole(sizeBytes, false) ?? this.grow(sizeBytes, sizeBytes);
    return this.take(hole, hole.start, sizeBytes);
  }

  releaseSlab(slab: number): void {
    this.release((slab << SLAB_SHIFT) as Ref, SLAB_BYTES);
  }

  release(ref: Ref, sizeBytes: number): void {
    this.byIndex[ref >>> SEGMENT_SHIFT].release((ref & SEGMENT_UNIT_MASK) << UNIT_SHIFT, sizeBytes);
    this.idleBytes += sizeBytes;
  }

  /** Drops the segments that hold nothing, and returns how many. The OS gets them back at the next collection. */
  dropEmpty(): number {
    const empty = this.all.filter(({ takenBytes }) => takenBytes === 0);
    const spare = empty.find(({ frontier, isRetiring }) => frontier <= KEPT_BYTES && !isRetiring);
    const dropped = empty.filter((segment) => segment !== spare);
    for (const { index, frontier, holes } of dropped) {
      for (const hole of holes.splice(0)) hole.leaveBin();
      hollowOut(this.regions[index]);
      this.place(index, EMPTY_REGION);
      this.idleBytes -= frontier;
    }
    this.all = this.all.filter((segment) => !dropped.includes(segment));
    return dropped.length;
  }

  private findHole(sizeBytes: number, isSlab: boolean): Hole | undefined {
    const hole = this.openBins.find(sizeBytes, isSlab);
    return hole !== undefined || this.avoidsWindows ? hole : this.closedBins.find(sizeBytes, isSlab);
  }

  /** Advances the first frontier that can go far enough. `wantedBytes` is as for `allocateRegion`. */
  private grow(sizeBytes: number, wantedBytes: number): Hole {
    if (this.avoidsWindows && !this.mayGrowToMove) throw OutOfMemory.forBlock(wantedBytes, 'No hole is large enough');
    for (let place = 0; ; place++) {
      const segment = this.all[place] ?? this.add(wantedBytes);
      if (segment.isRetiring) continue;
      const { frontier } = segment;
      const hole = segment.advance(sizeBytes);
      this.idleBytes += segment.frontier - frontier;
      if (hole !== undefined) return hole;
    }
  }

  private take(hole: Hole, start: number, sizeBytes: number): Ref {
    this.byIndex[hole.segment].take(hole, start, sizeBytes);
    this.idleBytes -= sizeBytes;
    this.turnoverBytes += sizeBytes;
    return addressOf(hole.segment, start);
  }

  private add(wantedBytes: number): Segment {
    const index = this.regions.indexOf(EMPTY_REGION);
    if (index < 0) throw OutOfMemory.forBlock(wantedBytes, 'The arena is full');
    this.place(index, allocateRegion(SEGMENT_BYTES, wantedBytes));
    this.byIndex[index] = new Segment(index, this.openBins, this.closedBins);
    this.all.push(this.byIndex[index]);
    return this.byIndex[index];
  }

  private place(index: number, region: Region): void {
    this.regions[index] = region;
    this.wordsBySegment[index] = region.words;
  }
}
