import type { Slice } from './slice.ts';
import { Word64 } from './word64.ts';

const MULTIPLIER = Word64.of(0xc6a4_a793_5bd1_e995n);
const SHIFT_BITS = 47;

const hash = new Word64();
const block = new Word64();
const narrowSeed = new Word64();

/** Austin Appleby's MurmurHash64A, with any seed but its own last result. Stored data depends on it. Valid until the next call. */
export function murmur64WithSeed({ region, start, length }: Slice, seed: Word64): Word64 {
  const tailAt = start + length - (length & 7);
  hash.set(0, length).multiply(MULTIPLIER).xor(seed);
  for (let at = start; at < tailAt; at += 8) {
    block.load(region.view, at).multiply(MULTIPLIER).xorShifted(SHIFT_BITS).multiply(MULTIPLIER);
    hash.xor(block).multiply(MULTIPLIER);
  }
  if ((length & 7) !== 0) {
    block.set(0, 0);
    for (let at = start + length - 1; at >= tailAt; at--) {
      block.set((block.high << 8) | (block.low >>> 24), (block.low << 8) | region.bytes[at]);
    }
    hash.xor(block).multiply(MULTIPLIER);
  }
  return hash.xorShifted(SHIFT_BITS).multiply(MULTIPLIER).xorShifted(SHIFT_BITS);
}

/** The same, with a seed of 32 bits. */
export function murmur64(bytes: Slice, seed: number): Word64 {
  return murmur64WithSeed(bytes, narrowSeed.set(0, seed));
}
