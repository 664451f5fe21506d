import { alignUp } from '../../bytes/region.ts';
import { Hole, type HoleBins, type Span } from './holes.ts';
import { SEGMENT_BYTES, SLAB_BYTES } from './ref.ts';

/** Slabs and runs fill each step from its two ends, and so leave one gap in it at most. */
const FRONTIER_STEP_BYTES = 4 * 1024 ** 2;

/**
 * Which parts of one segment are free. The OS commits a page when it is first written, and takes back only the whole
 * segment. So what lies past the frontier costs nothing, and the frontier advances only when no hole will do.
 *
 *     │ run │ run │ hole │ slab │ slab │ run │ hole │ never used              │
 *     0                                          frontier                  64 MiB
 */
export class Segment {
  /** In order, and never two that touch. */
  readonly holes: Hole[] = [];
  takenBytes = 0;
  frontier = 0;
  private readonly windows: Span[] = [];

  /** Each hole is in `closedBins` if it starts in a window that compaction is clearing, and otherwise in `openBins`. */
  constructor(
    readonly index: number,
    private readonly openBins: HoleBins,
    private readonly closedBins: HoleBins,
  ) {}

  /** Whether compaction is clearing the whole of it, or has. Its holes are then in no bin. */
  get isRetiring(): boolean {
    return this.windows.length > 0 && this.windows[0].end - this.windows[0].start === SEGMENT_BYTES;
  }

  /** Takes a part of one of its holes. */
  take(hole: Hole, start: number, sizeBytes: number): void {
    const end = start + sizeBytes;
    const place = this.countBelow(hole.start);
    this.removeHole(place);
    if (end < hole.end) this.insertHole(place, end, hole.end);
    if (hole.start < start) this.insertHole(place, hole.start, start);
    this.takenBytes += sizeBytes;
  }

  release(start: number, sizeBytes: number): void {
    this.takenBytes -= sizeBytes;
    this.addHole(start, start + sizeBytes);
  }

  /** Moves the frontier until the last hole is this long, and returns that hole, unless the segment ends first. */
  advance(sizeBytes: number): Hole | undefined {
    // The first slab of all is never used, so that no block has the address NULL.
    const start = this.frontier === 0 && this.index === 0 ? SLAB_BYTES : this.frontier;
    const last = this.holes.at(-1);
    const neededEnd = (last?.end === start ? last.start : start) + sizeBytes;
    const end = alignUp(Math.max(neededEnd, start + 1), FRONTIER_STEP_BYTES);
    if (end > SEGMENT_BYTES) return undefined;
    this.frontier = end;
    return this.addHole(start, end);
  }

  close(window: Span): void {
    this.windows.push(window);
    this.rebin(window);
  }

  /** A segment that has been cleared stays closed until it is dropped. */
  reopen(): void {
    if (this.isRetiring && this.takenBytes === 0) return;
    for (const window of this.windows.splice(0)) this.rebin(window);
  }

  /** The holes that start in a span. */
  holesIn({ start, end }: Span): Hole[] {
    return this.holes.slice(this.countBelow(start), this.countBelow(end));
  }

  private rebin(window: Span): void {
    for (const hole of this.holesIn(window)) {
      hole.leaveBin();
      this.binsFor(hole)?.add(hole);
    }
  }

  private addHole(start: number, end: number): Hole {
    const { holes } = this;
    const place = this.countBelow(start);
    const joinedEnd = place < holes.length && holes[place].start === end ? this.removeHole(place).end : end;
    if (place === 0 || holes[place - 1].end !== start) return this.insertHole(place, start, joinedEnd);
    return this.insertHole(place - 1, this.removeHole(place - 1).start, joinedEnd);
  }

  private insertHole(place: number, start: number, end: number): Hole {
    const hole = new Hole(this.index, start, end);
    this.holes.splice(place, 0, hole);
    this.binsFor(hole)?.add(hole);
    return hole;
  }

  private removeHole(place: number): Hole {
    const [hole] = this.holes.splice(place, 1);
    hole.leaveBin();
    return hole;
  }

  private binsFor({ start }: Hole): HoleBins | undefined {
    if (this.isRetiring) return undefined;
    return this.windows.some((window) => window.start <= start && start < window.end) ? this.closedBins : this.openBins;
  }

  /** How many holes start below this offset. */
  private countBelow(offset: number): number {
    let low = 0;
    for (let high = this.holes.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (this.holes[middle].start < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
