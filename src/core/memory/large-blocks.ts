import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import { OutOfMemory, SEGMENT_UNIT_MASK } from './ref.ts';
import { allocateRegion, hollowOut } from './segments.ts';

const PAGE_BYTES = 4096;
/** From this size on, a freed block is worth the trouble of making sure that nothing keeps it alive. */
const HUGE_BYTES = 4 * 1024 ** 2;
const COLLECTION_BYTES = 16 * 1024 ** 2;

/** The blocks that are too large for a slab. Each has a buffer of its own, which the garbage collector frees. */
export class LargeBlocks {
  readonly regions: Region[] = [];
  private sizeBytes = 0;
  private readonly freeIndexes: number[] = [];
  /** A command may still read a block that it has just freed, so these are left whole until `trim`. */
  private freedHuge: WeakRef<Region>[] = [];
  private peakBytes = 0;

  /** Returns the block's index. Throws OutOfMemory. */
  allocate(sizeBytes: number): number {
    const region = allocateRegion(Math.ceil(sizeBytes / PAGE_BYTES) * PAGE_BYTES);
    const index = this.freeIndexes.pop() ?? this.regions.length;
    if (index > SEGMENT_UNIT_MASK) throw new OutOfMemory('There are too many large blocks');
    this.regions[index] = region;
    this.sizeBytes += region.sizeBytes;
    this.peakBytes = Math.max(this.peakBytes, this.sizeBytes);
    return index;
  }

  free(index: number): void {
    const region = this.regions[index];
    if (region.sizeBytes >= HUGE_BYTES) this.freedHuge.push(new WeakRef(region));
    this.sizeBytes -= region.sizeBytes;
    this.regions[index] = EMPTY_REGION;
    this.freeIndexes.push(index);
  }

  /** Returns whether the blocks have shrunk enough for a collection. While they only churn, V8 collects by itself. */
  trim(): boolean {
    for (const region of this.freedHuge.map((freed) => freed.deref())) if (region) hollowOut(region);
    this.freedHuge = [];
    if (this.peakBytes - this.sizeBytes < COLLECTION_BYTES) return false;
    this.peakBytes = this.sizeBytes;
    return true;
  }
}
