/** The block of a string that is not inline:  length: 4 bytes │ bytes │ room to grow */
import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';

export const LENGTH_BYTES = 4;

export function setBlockLength(arena: Arena, block: Ref, length: number): void {
  arena.regionOf(block).words[arena.offsetOf(block) >>> 2] = length;
}

export function fillBlock(arena: Arena, block: Ref, value: Slice): Ref {
  setBlockLength(arena, block, value.length);
  value.copyTo(arena.regionOf(block), arena.offsetOf(block) + LENGTH_BYTES);
  return block;
}

export function readBlock(arena: Arena, block: Ref, into: Slice): Slice {
  const region = arena.regionOf(block);
  const offset = arena.offsetOf(block);
  return into.set(region, offset + LENGTH_BYTES, region.words[offset >>> 2]);
}
