import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import { allocateRegion, hollowOut } from './segments.ts';

const PAGE_BYTES = 4096;
/**
 * glibc maps a buffer of this size by itself, and so gives it back when it is freed; a smaller one it may keep for good.
 * The pages that are never written cost Linux nothing.
 */
const MIN_BUFFER_BYTES = process.platform === 'linux' ? 32 * 1024 ** 2 : 0;
const COLLECTION_BYTES = 16 * 1024 ** 2;
/** A buffer is used again for a block that needs at least this share of the pages that it has committed. */
const MIN_REUSED_SHARE = 7 / 8;

interface Freed {
  readonly region: WeakRef<Region>;
  readonly committedBytes: number;
}

/** The blocks that are too large for a run. Each has a buffer of its own, which the garbage collector frees. */
export class LargeBlocks {
  readonly regions: Region[] = [];
  readonly capacities: number[] = [];
  private sizeBytes = 0;
  private readonly freeIndexes: number[] = [];
  private readonly committed: number[] = [];
  /** Fresh memory costs a fault for every page, so until `trim` or a collection these can be used again. */
  private freed: Freed[] = [];
  private peakBytes = 0;
  /** The addresses that the blocks' buffers take beyond their capacities. */
  unusedBytes = 0;

  /** Returns the block's index. Throws OutOfMemory. */
  allocate(sizeBytes: number): number {
    const capacity = Math.ceil(sizeBytes / PAGE_BYTES) * PAGE_BYTES;
    const reused = this.takeFreed(capacity);
    const region = reused?.region.deref() ?? allocateRegion(Math.max(capacity, MIN_BUFFER_BYTES), capacity);
    const index = this.freeIndexes.pop() ?? this.regions.length;
    this.regions[index] = region;
    this.capacities[index] = capacity;
    this.committed[index] = Math.max(capacity, reused?.committedBytes ?? 0);
    this.sizeBytes += capacity;
    this.unusedBytes += region.sizeBytes - capacity;
    this.peakBytes = Math.max(this.peakBytes, this.sizeBytes);
    return index;
  }

  free(index: number): void {
    this.freed.push({ region: new WeakRef(this.regions[index]), committedBytes: this.committed[index] });
    this.sizeBytes -= this.capacities[index];
    this.unusedBytes -= this.regions[index].sizeBytes - this.capacities[index];
    this.regions[index] = EMPTY_REGION;
    this.freeIndexes.push(index);
  }

  /** Returns whether the blocks have shrunk enough for a collection. While they only churn, V8 collects by itself. */
  trim(): boolean {
    for (const region of this.freed.map((freed) => freed.region.deref())) if (region !== undefined) hollowOut(region);
    this.freed = [];
    if (this.peakBytes - this.sizeBytes < COLLECTION_BYTES) return false;
    this.peakBytes = this.sizeBytes;
    return true;
  }

  private takeFreed(capacity: number): Freed | undefined {
    const place = this.freed.findLastIndex(
      ({ region, committedBytes }) =>
        capacity >= committedBytes * MIN_REUSED_SHARE && capacity <= (region.deref()?.sizeBytes ?? 0),
    );
    return place < 0 ? undefined : this.freed.splice(place, 1)[0];
  }
}
