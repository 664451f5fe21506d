import { EMPTY_REGION, Region } from '../../bytes/region.ts';
import { LARGE_SEGMENT, OutOfMemory, SEGMENT_BYTES, SLAB_BYTES, SLABS_PER_SEGMENT } from './ref.ts';

/**
 * One empty segment stays if it has used no more slabs than this. Otherwise, data that hovers at the edge of a segment
 * would take and drop it over and over, with a garbage collection each time.
 */
const KEPT_SLABS = 32;

export function allocateRegion(sizeBytes: number): Region {
  try {
    return Region.allocate(sizeBytes);
  } catch (cause) {
    const error = new OutOfMemory(`Could not allocate ${sizeBytes} bytes`, { cause });
    error.isOfLargeBlock = sizeBytes !== SEGMENT_BYTES;
    throw error;
  }
}

/** Reused views still point at the region that they were last on, and must not keep its memory alive. */
export function hollowOut(region: Region): void {
  Object.assign(region, EMPTY_REGION);
}

/** The arena's segments, and the pool of their slabs that no size class is using. */
export class Segments {
  readonly regions: Region[] = Array.from({ length: LARGE_SEGMENT }, () => EMPTY_REGION);
  /** The regions' words, one load closer. The last entry, for large blocks, is always empty. */
  readonly wordsBySegment: Int32Array[] = Array.from({ length: LARGE_SEGMENT + 1 }, () => EMPTY_REGION.words);
  private readonly freeSlabs: number[][] = [];
  /** By segment: the most slabs that it has had in use at once. */
  private readonly touchedSlabs: number[] = [];
  /** No earlier segment has a free slab. */
  private firstWithRoom = 0;

  /** The memory of the free slabs that have once been used. The OS commits only the pages that have been written. */
  get idleBytes(): number {
    const countIdle = (touched: number, segment: number): number => touched && touched - this.takenSlabs(segment);
    return this.touchedSlabs.map(countIdle).reduce((total, count) => total + count, 0) * SLAB_BYTES;
  }

  /** The segments that hold any block, in order. */
  get inUse(): number[] {
    return [...this.freeSlabs.keys()].filter(
      (segment) => this.regions[segment] !== EMPTY_REGION && this.takenSlabs(segment) > 0,
    );
  }

  /** Prefers the lowest segment, so that the high ones empty when the data shrinks. */
  takeSlab(): number {
    for (; this.firstWithRoom < this.freeSlabs.length; this.firstWithRoom++) {
      const segment = this.firstWithRoom;
      const slab = this.freeSlabs[segment].pop();
      if (slab === undefined) continue;
      this.touchedSlabs[segment] = Math.max(this.touchedSlabs[segment], this.takenSlabs(segment));
      return slab;
    }
    const segment = this.regions.indexOf(EMPTY_REGION);
    if (segment < 0) throw new OutOfMemory('The arena is full');
    this.place(segment, allocateRegion(SEGMENT_BYTES));
    const lastSlab = (segment + 1) * SLABS_PER_SEGMENT - 1;
    this.freeSlabs[segment] = Array.from({ length: usableSlabs(segment) }, (_, index) => lastSlab - index);
    this.firstWithRoom = segment;
    return this.takeSlab();
  }

  returnSlab(slab: number): void {
    const segment = Math.floor(slab / SLABS_PER_SEGMENT);
    this.freeSlabs[segment].push(slab);
    this.firstWithRoom = Math.min(this.firstWithRoom, segment);
  }

  /** Drops the segments that hold nothing, and returns how many. The OS gets them back at the next collection. */
  dropEmpty(): number {
    let dropped = 0;
    let hasSpare = false;
    for (const [segment, slabs] of this.freeSlabs.entries()) {
      if (this.regions[segment] === EMPTY_REGION || this.takenSlabs(segment) > 0) continue;
      if (!hasSpare && this.touchedSlabs[segment] <= KEPT_SLABS) {
        hasSpare = true;
        continue;
      }
      slabs.length = 0;
      hollowOut(this.regions[segment]);
      this.place(segment, EMPTY_REGION);
      dropped++;
    }
    return dropped;
  }

  private takenSlabs(segment: number): number {
    return usableSlabs(segment) - this.freeSlabs[segment].length;
  }

  private place(segment: number, region: Region): void {
    this.touchedSlabs[segment] = 0;
    this.regions[segment] = region;
    this.wordsBySegment[segment] = region.words;
  }
}

/** Slab 0 is never used, so that no block has the address NULL. */
function usableSlabs(segment: number): number {
  return segment === 0 ? SLABS_PER_SEGMENT - 1 : SLABS_PER_SEGMENT;
}
