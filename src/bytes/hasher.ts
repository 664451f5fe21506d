import type { Region } from './region.ts';
import { type Slice, UNHASHED } from './slice.ts';

/** Two random 32-bit words, drawn at start and shared by all threads. */
export type HashSecret = readonly [number, number];

const FINAL_ROUNDS = 3;

/** HalfSipHash-1-3 under a secret key, so that a client cannot choose keys that collide. */
export class Hasher {
  private readonly key0: number;
  private readonly key1: number;

  constructor(secret: HashSecret) {
    this.key0 = secret[0] | 0;
    this.key1 = secret[1] | 0;
  }

  /** The slice's hash, computed once and remembered in the slice. */
  of(slice: Slice): number {
    if (slice.hash === UNHASHED) slice.hash = this.ofRange(slice.region, slice.start, slice.length);
    return slice.hash;
  }

  /** A 31-bit hash, which V8 keeps as a small integer. */
  ofRange(region: Region, start: number, length: number): number {
    const view = region.view;
    let v0 = this.key0;
    let v1 = this.key1;
    let v2 = v0 ^ 0x6c796765;
    let v3 = v1 ^ 0x74656462;

    const wordsEnd = start + (length & ~3);
    for (let at = start; at < wordsEnd; at += 4) {
      const word = view.getInt32(at, true);
      v3 ^= word;
      v0 = (v0 + v1) | 0;
      v1 = ((v1 << 5) | (v1 >>> 27)) ^ v0;
      v0 = (v0 << 16) | (v0 >>> 16);
      v2 = (v2 + v3) | 0;
      v3 = ((v3 << 8) | (v3 >>> 24)) ^ v2;
      v0 = (v0 + v3) | 0;
      v3 = ((v3 << 7) | (v3 >>> 25)) ^ v0;
      v2 = (v2 + v1) | 0;
      v1 = ((v1 << 13) | (v1 >>> 19)) ^ v2;
      v2 = (v2 << 16) | (v2 >>> 16);
      v0 ^= word;
    }

    // The round is spelt out again because a function cannot return four words, and one loop for both was far slower.
    // The first of these takes in the last word, and the others are the final rounds.
    let word = (length << 24) | readTail(view, start, length);
    for (let round = 0, finalMark = 0xff; round <= FINAL_ROUNDS; round++) {
      v3 ^= word;
      v0 = (v0 + v1) | 0;
      v1 = ((v1 << 5) | (v1 >>> 27)) ^ v0;
      v0 = (v0 << 16) | (v0 >>> 16);
      v2 = (v2 + v3) | 0;
      v3 = ((v3 << 8) | (v3 >>> 24)) ^ v2;
      v0 = (v0 + v3) | 0;
      v3 = ((v3 << 7) | (v3 >>> 25)) ^ v0;
      v2 = (v2 + v1) | 0;
      v1 = ((v1 << 13) | (v1 >>> 19)) ^ v2;
      v2 = ((v2 << 16) | (v2 >>> 16)) ^ finalMark;
      v0 ^= word;
      word = finalMark = 0;
    }
    return (v1 ^ v3) >>> 1;
  }
}

/** The up to three bytes after the last whole word, as a little-endian number. */
function readTail(view: DataView, start: number, length: number): number {
  if (length >= 4) return (view.getInt32(start + length - 4, true) >>> 8) >>> (24 - 8 * (length & 3));
  let tail = 0;
  for (let at = start + length - 1; at >= start; at--) tail = (tail << 8) | view.getUint8(at);
  return tail;
}
