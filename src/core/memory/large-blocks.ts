import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import { allocateRegion, hollowOut } from './segments.ts';

const PAGE_BYTES = 4096;
/**
 * glibc maps a buffer of this size by itself, and so gives it back when it is freed; a smaller one it may keep for good.
 * The pages that are never written cost Linux nothing.
 */
const MIN_BUFFER_BYTES = process.platform === 'linux' ? 32 * 1024 ** 2 : 0;
const COLLECTION_BYTES = 16 * 1024 ** 2;

/** The blocks that are too large for a run. Each has a buffer of its own, which the garbage collector frees. */
export class LargeBlocks {
  readonly regions: Region[] = [];
  readonly capacities: number[] = [];
  private sizeBytes = 0;
  private readonly freeIndexes: number[] = [];
  /** A command may still read a block that it has just freed, so these are left whole until `trim`. */
  private freed: WeakRef<Region>[] = [];
  private peakBytes = 0;

  /** Returns the block's index. Throws OutOfMemory. */
  allocate(sizeBytes: number): number {
    const capacity = Math.ceil(sizeBytes / PAGE_BYTES) * PAGE_BYTES;
    const region = allocateRegion(Math.max(capacity, MIN_BUFFER_BYTES), capacity);
    const index = this.freeIndexes.pop() ?? this.regions.length;
    this.regions[index] = region;
    this.capacities[index] = capacity;
    this.sizeBytes += capacity;
    this.peakBytes = Math.max(this.peakBytes, this.sizeBytes);
    return index;
  }

  free(index: number): void {
    this.freed.push(new WeakRef(this.regions[index]));
    this.sizeBytes -= this.capacities[index];
    this.regions[index] = EMPTY_REGION;
    this.freeIndexes.push(index);
  }

  /** Returns whether the blocks have shrunk enough for a collection. While they only churn, V8 collects by itself. */
  trim(): boolean {
    for (const region of this.freed.map((weak) => weak.deref())) if (region) hollowOut(region);
    this.freed = [];
    if (this.peakBytes - this.sizeBytes < COLLECTION_BYTES) return false;
    this.peakBytes = this.sizeBytes;
    return true;
  }
}
