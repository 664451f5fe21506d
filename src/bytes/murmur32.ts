import type { Slice } from './slice.ts';

const MULTIPLIER = 0x5bd1_e995;

/** Austin Appleby's MurmurHash2, unsigned. Stored data depends on it. */
export function murmur32({ region, start, length }: Slice, seed: number): number {
  const tailAt = start + length - (length & 3);
  let hash = seed ^ length;
  for (let at = start; at < tailAt; at += 4) {
    const block = Math.imul(region.view.getInt32(at, true), MULTIPLIER);
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(block ^ (block >>> 24), MULTIPLIER);
  }
  if ((length & 3) !== 0) {
    for (let index = 0; index < (length & 3); index++) hash ^= region.bytes[tailAt + index] << (8 * index);
    hash = Math.imul(hash, MULTIPLIER);
  }
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return (hash ^ (hash >>> 15)) >>> 0;
}
