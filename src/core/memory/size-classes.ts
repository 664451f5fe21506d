import { SLAB_BYTES, UNIT_SHIFT } from './ref.ts';

/** Anything larger is a run. Past an eighth of a slab, the sizes that divide it lie too far apart. */
export const MAX_CLASS_BYTES = SLAB_BYTES / 8;

const UNIT_BYTES = 1 << UNIT_SHIFT;
const STEPS_PER_DOUBLING = 16;

/** Every multiple of 8 up to 256, then steps of about 6%, each stretched to divide a slab with the least left over. */
function listClassSizes(): number[] {
  const sizes = new Set<number>();
  for (let size = UNIT_BYTES; size <= MAX_CLASS_BYTES; ) {
    const blocksPerSlab = Math.floor(SLAB_BYTES / size);
    sizes.add(Math.floor(SLAB_BYTES / blocksPerSlab / UNIT_BYTES) * UNIT_BYTES);
    size += Math.max(UNIT_BYTES, 2 ** Math.floor(Math.log2(size)) / STEPS_PER_DOUBLING);
  }
  return [...sizes];
}

export const CLASS_BYTES = Int32Array.from(listClassSizes());

const CLASS_BY_UNITS = new Uint8Array(MAX_CLASS_BYTES / UNIT_BYTES + 1);
for (let units = 0, sizeClass = 0; units < CLASS_BY_UNITS.length; units++) {
  if (units * UNIT_BYTES > CLASS_BYTES[sizeClass]) sizeClass++;
  CLASS_BY_UNITS[units] = sizeClass;
}

/** The smallest class that holds `sizeBytes`, which must not exceed MAX_CLASS_BYTES. */
export function sizeClassOf(sizeBytes: number): number {
  return CLASS_BY_UNITS[(sizeBytes + UNIT_BYTES - 1) >>> UNIT_SHIFT];
}
