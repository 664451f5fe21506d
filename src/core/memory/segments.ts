import { EMPTY_REGION, Region } from '../../bytes/region.ts';
import { LARGE_SEGMENT, OutOfMemory, SEGMENT_BYTES, SLABS_PER_SEGMENT } from './ref.ts';

export function allocateRegion(sizeBytes: number): Region {
  try {
    return Region.allocate(sizeBytes);
  } catch (cause) {
    throw new OutOfMemory(`Could not allocate ${sizeBytes} bytes`, { cause });
  }
}

/** The arena's segments, and the pool of their slabs that no size class is using. */
export class Segments {
  readonly regions: Region[] = Array.from({ length: LARGE_SEGMENT }, () => EMPTY_REGION);
  /** The regions' words, one load closer. The last entry, for large blocks, is always empty. */
  readonly wordsBySegment: Int32Array[] = Array.from({ length: LARGE_SEGMENT + 1 }, () => EMPTY_REGION.words);
  private readonly freeSlabs: number[][] = [];
  /** No earlier segment has a free slab. */
  private firstWithRoom = 0;

  /** The memory of the segments that exist. The OS commits only the pages that have been written. */
  get reservedBytes(): number {
    return this.regions.filter((region) => region !== EMPTY_REGION).length * SEGMENT_BYTES;
  }

  /** Prefers the lowest segment, so that the high ones empty when the data shrinks. */
  takeSlab(): number {
    for (; this.firstWithRoom < this.freeSlabs.length; this.firstWithRoom++) {
      const slab = this.freeSlabs[this.firstWithRoom].pop();
      if (slab !== undefined) return slab;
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
    for (const [segment, slabs] of this.freeSlabs.entries()) {
      if (slabs.length < usableSlabs(segment)) continue;
      slabs.length = 0;
      this.place(segment, EMPTY_REGION);
      dropped++;
    }
    return dropped;
  }

  private place(segment: number, region: Region): void {
    this.regions[segment] = region;
    this.wordsBySegment[segment] = region.words;
  }
}

/** Slab 0 is never used, so that no block has the address NULL. */
function usableSlabs(segment: number): number {
  return segment === 0 ? SLABS_PER_SEGMENT - 1 : SLABS_PER_SEGMENT;
}
