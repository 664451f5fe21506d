import { EMPTY_REGION, Region } from './region.ts';

const MAX_SHELF_LENGTH = 512;
/** Up to here a fresh region is rounded up to a power of two, so that it suits any later use of its class. */
const MAX_ROUNDED_BYTES = 256 * 1024;
const KEEP_MS = 1000;

/** The spares that are over half of one power of two, and no more than it. */
interface Shelf {
  readonly spares: Region[];
  /** So many of the first have lain there since the last review. */
  idleCount: number;
}

function classOf(sizeBytes: number): number {
  return 32 - Math.clz32(sizeBytes - 1);
}

export function allocateReusable(sizeBytes: number): Region {
  return Region.allocate(sizeBytes <= MAX_ROUNDED_BYTES ? 2 ** classOf(sizeBytes) : sizeBytes);
}

/**
 * Buffers that have been finished with, kept a moment for the next use. A fresh one costs a page fault for every 4 KiB,
 * and brings the next full garbage collection nearer. For a large value, that is most of the work.
 */
export class SpareRegions {
  private readonly shelves = new Map<number, Shelf>();
  private spareBytes = 0;
  private isReviewDue = false;

  constructor(private readonly maxBytes: number) {}

  /** A region of at least this size, with any content. */
  borrow(sizeBytes: number): Region {
    return this.take(sizeBytes) ?? allocateReusable(sizeBytes);
  }

  /** The same, but only if there is a spare of less than four times the size. */
  take(sizeBytes: number): Region | undefined {
    const sizeClass = classOf(sizeBytes);
    return this.takeFrom(sizeClass, sizeBytes) ?? this.takeFrom(sizeClass + 1, sizeBytes);
  }

  /** A spare of at least `minBytes`, if any, from the highest class that `take` would use for up to `likelyBytes`. */
  takeRoomiest(minBytes: number, likelyBytes: number): Region | undefined {
    const highestClass = classOf(Math.min(Math.max(minBytes, likelyBytes), this.maxBytes)) + 1;
    for (let sizeClass = highestClass; sizeClass >= classOf(minBytes); sizeClass--) {
      const spare = this.takeFrom(sizeClass, minBytes);
      if (spare !== undefined) return spare;
    }
    return undefined;
  }

  /** Nothing may read the region afterwards. */
  release(region: Region): void {
    if (region === EMPTY_REGION || this.spareBytes + region.sizeBytes > this.maxBytes) return;
    const { spares } = this.shelfOf(classOf(region.sizeBytes));
    if (spares.length === MAX_SHELF_LENGTH) return;
    spares.push(region);
    this.spareBytes += region.sizeBytes;
    this.reviewSoon();
  }

  private shelfOf(sizeClass: number): Shelf {
    if (!this.shelves.has(sizeClass)) this.shelves.set(sizeClass, { spares: [], idleCount: 0 });
    return this.shelves.get(sizeClass) as Shelf;
  }

  private takeFrom(sizeClass: number, sizeBytes: number): Region | undefined {
    const shelf = this.shelfOf(sizeClass);
    const { spares } = shelf;
    const index = spares.findLastIndex((spare) => spare.sizeBytes >= sizeBytes);
    if (index < 0) return undefined;
    const spare = index === spares.length - 1 ? (spares.pop() as Region) : spares.splice(index, 1)[0];
    this.spareBytes -= spare.sizeBytes;
    if (index < shelf.idleCount) shelf.idleCount--;
    return spare;
  }

  private reviewSoon(): void {
    if (!this.isReviewDue) setTimeout(() => this.dropIdle(), KEEP_MS).unref();
    this.isReviewDue = true;
  }

  private dropIdle(): void {
    for (const shelf of this.shelves.values()) {
      for (const { sizeBytes } of shelf.spares.splice(0, shelf.idleCount)) this.spareBytes -= sizeBytes;
      shelf.idleCount = shelf.spares.length;
    }
    this.isReviewDue = false;
    if (this.spareBytes > 0) this.reviewSoon();
  }
}

/** This thread's spares for what waits its turn: output for a socket, messages for a ring, and a held client's requests. */
export const queueSpares = new SpareRegions(32 * 1024 * 1024);
