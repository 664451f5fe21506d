import { SEGMENT_BYTES, SLAB_BYTES } from './ref.ts';

const BIN_SHIFT = 4;
const BINS_PER_DOUBLING = 1 << BIN_SHIFT;
/** A bin can be long, and have few holes that are just long enough. The next bin's will do as well. */
const MAX_PROBES = 32;

/** Offsets in a segment, from `start` up to but excluding `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A free span of a segment. */
export class Hole implements Span {
  /** The bin that it is in, and its place there. */
  bin: Hole[] | undefined = undefined;
  place = 0;

  constructor(
    readonly segment: number,
    readonly start: number,
    readonly end: number,
  ) {}

  /** Where the highest slab in it would start. A slab must be aligned, so this may be below `start`. */
  get slabStart(): number {
    return (this.end & -SLAB_BYTES) - SLAB_BYTES;
  }

  leaveBin(): void {
    const { bin } = this;
    if (bin === undefined) return;
    this.bin = undefined;
    const last = bin.pop() as Hole;
    if (last === this) return;
    bin[this.place] = last;
    last.place = this.place;
  }
}

/** Sorts lengths into bins that are about 4% wide. */
export function binOf(sizeBytes: number): number {
  const doublings = 31 - Math.clz32(sizeBytes);
  return doublings * BINS_PER_DOUBLING + ((sizeBytes >>> (doublings - BIN_SHIFT)) & (BINS_PER_DOUBLING - 1));
}

/** Holes by length. Using about the shortest that fits keeps the long ones whole, and lets sparse segments empty. */
export class HoleBins {
  private readonly bins = Array.from({ length: binOf(SEGMENT_BYTES) + 1 }, (): Hole[] => []);

  add(hole: Hole): void {
    hole.bin = this.bins[binOf(hole.end - hole.start)];
    hole.place = hole.bin.push(hole) - 1;
  }

  find(sizeBytes: number, isSlab: boolean): Hole | undefined {
    const { bins } = this;
    for (let index = binOf(sizeBytes); index < bins.length; index++) {
      const bin = bins[index];
      for (let place = bin.length - 1; place >= Math.max(bin.length - MAX_PROBES, 0); place--) {
        const hole = bin[place];
        if (isSlab ? hole.slabStart >= hole.start : hole.end - hole.start >= sizeBytes) return hole;
      }
    }
    return undefined;
  }
}
