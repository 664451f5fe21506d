import { SLAB_BYTES } from './ref.ts';
import { CLASS_BYTES } from './size-classes.ts';

export interface SlabCount {
  readonly slab: number;
  readonly sizeClass: number;
  readonly liveBlocks: number;
}

interface ClassCount {
  readonly slabs: readonly SlabCount[];
  readonly blocksPerSlab: number;
  readonly neededCount: number;
  /** The share of its free blocks that packing would turn into free slabs. */
  readonly recoverableShare: number;
}

function countClass(slabs: readonly SlabCount[], sizeClass: number): ClassCount {
  const blocksPerSlab = Math.floor(SLAB_BYTES / CLASS_BYTES[sizeClass]);
  const filledSlabs = slabs.reduce((total, { liveBlocks }) => total + liveBlocks, 0) / blocksPerSlab;
  const neededCount = Math.ceil(filledSlabs);
  const recoverableShare = slabs.length > neededCount ? (slabs.length - neededCount) / (slabs.length - filledSlabs) : 0;
  return { slabs, blocksPerSlab, neededCount, recoverableShare };
}

/** How full the slabs in use are, and what packing their blocks would gain. */
export class SlabCensus {
  readonly neededBytes: number;
  readonly recoverableBytes: number;
  private readonly classes: readonly ClassCount[];

  constructor(readonly slabs: readonly SlabCount[]) {
    const groups = Array.from(CLASS_BYTES, (): SlabCount[] => []);
    for (const slab of slabs) groups[slab.sizeClass].push(slab);
    this.classes = groups.map(countClass);
    this.neededBytes = this.classes.reduce((total, { neededCount }) => total + neededCount, 0) * SLAB_BYTES;
    this.recoverableBytes = slabs.length * SLAB_BYTES - this.neededBytes;
  }

  recoverableBytesOf({ sizeClass, liveBlocks }: SlabCount): number {
    const { blocksPerSlab, recoverableShare } = this.classes[sizeClass];
    return SLAB_BYTES * (1 - liveBlocks / blocksPerSlab) * recoverableShare;
  }

  /** The sparsest slabs of each class, which it can do without even when those that are `leaving` have gone. */
  spareBeside(leaving: ReadonlySet<SlabCount>): SlabCount[] {
    return this.classes.flatMap(({ slabs, neededCount }) =>
      slabs
        .filter((slab) => !leaving.has(slab))
        .sort((a, b) => b.liveBlocks - a.liveBlocks)
        .slice(neededCount),
    );
  }
}
