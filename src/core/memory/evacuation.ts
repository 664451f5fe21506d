import { SEGMENT_BYTES, SLAB_BYTES, SLABS_PER_SEGMENT } from './ref.ts';

/** The slabs of one size class. */
export interface ClassCensus {
  readonly blocksPerSlab: number;
  readonly slabs: { readonly slab: number; readonly liveBlocks: number }[];
}

export interface EvacuationPlan {
  readonly slabs: readonly number[];
  /** About how much memory becomes free for any use. */
  readonly gainBytes: number;
}

/** Room to grow that the remaining segments keep, so that a segment is not emptied only to be needed again. */
const SPARE_SHARE = 0.1;

function slabsNeeded({ blocksPerSlab, slabs }: ClassCensus): number {
  return Math.ceil(slabs.reduce((total, { liveBlocks }) => total + liveBlocks, 0) / blocksPerSlab);
}

/**
 * The slabs whose blocks should move. Each class keeps its fullest slabs, as many as its blocks need. Only a whole
 * segment can go back to the OS, so the segments that the data does not need, which are the highest, keep none.
 */
export function planEvacuation(classes: readonly ClassCensus[], segments: readonly number[]): EvacuationPlan {
  const neededCount = classes.reduce((total, census) => total + slabsNeeded(census), 0);
  const activeCount = classes.reduce((total, census) => total + census.slabs.length, 0);
  const keptCount = Math.ceil((neededCount * (1 + SPARE_SHARE)) / SLABS_PER_SEGMENT);
  const firstSurplusSlab = (segments[keptCount] ?? Number.POSITIVE_INFINITY) * SLABS_PER_SEGMENT;
  const slabs = classes.flatMap((census) => {
    const surplus = census.slabs.filter(({ slab }) => slab >= firstSurplusSlab);
    const others = census.slabs.filter(({ slab }) => slab < firstSurplusSlab);
    const sparse = others.sort((a, b) => b.liveBlocks - a.liveBlocks).slice(slabsNeeded(census));
    return [...surplus, ...sparse].map(({ slab }) => slab);
  });
  const surplusBytes = Math.max(segments.length - keptCount, 0) * SEGMENT_BYTES;
  return { slabs, gainBytes: Math.max((activeCount - neededCount) * SLAB_BYTES, surplusBytes) };
}
