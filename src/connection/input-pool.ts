import { copyBytes, EMPTY_REGION, Region } from '../bytes/region.ts';

const MIN_BYTES = 256;
const MAX_SPARE_COUNT = 256;
const MAX_SPARE_BYTES = 64 * 1024 * 1024;
/** A spare is not lent for a request that is smaller than this share of it. */
const MIN_FILL = 1 / 4;
const KEEP_MS = 1000;

/**
 * The memory for one thread's unfinished requests. Fresh memory costs a page fault for every 4 KiB, which for a large
 * value is most of the work, so what one request has finished with is kept a moment for the next.
 */
export class InputPool {
  private spares: Region[] = [];
  private spareBytes = 0;
  /** The spares that no request has taken since the last review. */
  private idle = new Set<Region>();
  private isReviewDue = false;

  /** `readBytes` is the most that one read brings, and so the most that can follow the end of a request. */
  constructor(private readonly readBytes: number) {}

  /**
   * Moves `keptBytes` of `region`, which is given up, to one of at least `minBytes`. Fresh memory only doubles,
   * whatever size the request has announced, so that it follows the bytes received; `announcedBytes` (0 if unknown)
   * merely picks a spare, or keeps the last doubling from overshooting.
   */
  grow(region: Region, keptBytes: number, minBytes: number, announcedBytes: number): Region {
    const doubledBytes = Math.max(region.sizeBytes * 2, MIN_BYTES);
    const freshBytes = announcedBytes === 0 ? doubledBytes : Math.min(doubledBytes, announcedBytes + this.readBytes);
    const larger =
      this.takeSpare(Math.max(minBytes, announcedBytes || doubledBytes)) ??
      Region.allocate(Math.max(minBytes, freshBytes));
    copyBytes(region, 0, larger, 0, keptBytes);
    this.release(region);
    return larger;
  }

  /** Nothing may read the region afterwards. */
  release(region: Region): void {
    const spareBytes = this.spareBytes + region.sizeBytes;
    if (region === EMPTY_REGION || this.spares.length === MAX_SPARE_COUNT || spareBytes > MAX_SPARE_BYTES) return;
    this.spares.push(region);
    this.spareBytes = spareBytes;
    this.reviewSoon();
  }

  private takeSpare(sizeBytes: number): Region | undefined {
    const maxBytes = Math.max(sizeBytes / MIN_FILL, MIN_BYTES);
    const index = this.spares.findLastIndex((spare) => spare.sizeBytes >= sizeBytes && spare.sizeBytes <= maxBytes);
    if (index < 0) return undefined;
    const [spare] = this.spares.splice(index, 1);
    this.spareBytes -= spare.sizeBytes;
    this.idle.delete(spare);
    return spare;
  }

  private reviewSoon(): void {
    if (!this.isReviewDue) setTimeout(() => this.dropIdle(), KEEP_MS).unref();
    this.isReviewDue = true;
  }

  private dropIdle(): void {
    this.spares = this.spares.filter((spare) => !this.idle.has(spare));
    this.spareBytes = this.spares.reduce((total, spare) => total + spare.sizeBytes, 0);
    this.idle = new Set(this.spares);
    this.isReviewDue = false;
    if (this.spares.length > 0) this.reviewSoon();
  }
}
