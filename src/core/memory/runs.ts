import { binOf, type Span } from './holes.ts';
import { addressOf, LARGE_SEGMENT, NULL, type Ref, SEGMENT_BYTES, UNIT_SHIFT } from './ref.ts';
import type { Segments } from './segments.ts';
import { MAX_CLASS_BYTES } from './size-classes.ts';

/** An eighth of a segment, which is then the most that is left over at its end. */
export const MAX_RUN_BYTES = SEGMENT_BYTES / 8;

const PAGE_BYTES = 1024;
/** Addresses are divided into cells. Every run is longer than a cell, so no two start in the same one. */
const CELL_BYTES = MAX_CLASS_BYTES;
const CELL_SHIFT = Math.log2(CELL_BYTES) - UNIT_SHIFT;
const CELL_COUNT = (LARGE_SEGMENT * SEGMENT_BYTES) / CELL_BYTES;
const BIN_COUNT = binOf(MAX_RUN_BYTES) + 1;

/** The blocks that are too large for a slab, and take a run of pages in a segment. */
export class Runs {
  sizeBytes = 0;

  // By cell, for the run that starts there.
  private readonly refs = new Int32Array(CELL_COUNT);
  private readonly capacities = new Int32Array(CELL_COUNT);

  // By bin of lengths.
  private readonly binBytes = new Float64Array(BIN_COUNT);
  private readonly latestCapacities = new Int32Array(BIN_COUNT);

  constructor(private readonly segments: Segments) {}

  /** Throws OutOfMemory. */
  allocate(sizeBytes: number): Ref {
    const capacity = Math.ceil(sizeBytes / PAGE_BYTES) * PAGE_BYTES;
    const ref = this.segments.takeRun(capacity);
    this.refs[ref >>> CELL_SHIFT] = ref;
    this.capacities[ref >>> CELL_SHIFT] = capacity;
    this.latestCapacities[binOf(capacity)] = capacity;
    this.binBytes[binOf(capacity)] += capacity;
    this.sizeBytes += capacity;
    return ref;
  }

  capacityOf(ref: Ref): number {
    return this.capacities[ref >>> CELL_SHIFT];
  }

  free(ref: Ref): void {
    const capacity = this.capacityOf(ref);
    this.segments.release(ref, capacity);
    this.refs[ref >>> CELL_SHIFT] = NULL;
    this.binBytes[binOf(capacity)] -= capacity;
    this.sizeBytes -= capacity;
  }

  /** About the length of the longest run, when the longest `ignoredBytes` of them are left out. 0 if none is left. */
  longestBeyond(ignoredBytes: number): number {
    for (let bin = BIN_COUNT - 1, longerBytes = 0; bin >= 0; bin--) {
      longerBytes += this.binBytes[bin];
      if (longerBytes > ignoredBytes) return this.latestCapacities[bin];
    }
    return 0;
  }

  /** Visits the runs that start in a span of whole cells. */
  forEachIn(segment: number, { start, end }: Span, visit: (run: Ref) => void): void {
    const firstCell = addressOf(segment, start) >>> CELL_SHIFT;
    for (let cell = firstCell; cell < firstCell + (end - start) / CELL_BYTES; cell++) {
      if (this.refs[cell] !== NULL) visit(this.refs[cell] as Ref);
    }
  }
}
