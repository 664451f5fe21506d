/** Bytes seen as bits, with bit 0 the highest of the first byte. Positions pass 2^32, so they are never shifted. */
import type { Slice } from './slice.ts';

export function byteOfBit(position: number): number {
  return Math.floor(position / 8);
}

/** Bits past the end are 0. */
export function getBit(bytes: Slice, position: number): number {
  const index = byteOfBit(position);
  return index < bytes.length ? (bytes.at(index) >> (7 - (position & 7))) & 1 : 0;
}

export function flipBit({ region, start }: Slice, position: number): void {
  region.bytes[start + byteOfBit(position)] ^= 0x80 >> (position & 7);
}

function countWordBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** How many bits are set from `from` up to but excluding `to`. */
export function countBits(bytes: Slice, from: number, to: number): number {
  const { view } = bytes.region;
  let count = 0;
  let position = from;
  for (; position < to && (position & 7) !== 0; position++) count += getBit(bytes, position);
  const wordCount = Math.floor(Math.max(to - position, 0) / 32);
  const wordsAt = bytes.start + byteOfBit(position);
  for (let word = 0; word < wordCount; word++) count += countWordBits(view.getInt32(wordsAt + word * 4, true));
  for (position += wordCount * 32; position < to; position++) count += getBit(bytes, position);
  return count;
}

/** The position of the first such bit from `from` up to but excluding `to`, or -1. */
export function findBit(bytes: Slice, bit: number, from: number, to: number): number {
  const { view } = bytes.region;
  let position = from;
  for (; position < to && (position & 7) !== 0; position++) if (getBit(bytes, position) === bit) return position;
  const wordCount = Math.floor(Math.max(to - position, 0) / 32);
  const wordsAt = bytes.start + byteOfBit(position);
  const wordWithout = bit - 1;
  let word = 0;
  while (word < wordCount && view.getInt32(wordsAt + word * 4, true) === wordWithout) word++;
  for (position += word * 32; position < to; position++) if (getBit(bytes, position) === bit) return position;
  return -1;
}

/** The `width` bits from `position` on, as an unsigned integer. Bits past the end are 0. */
export function readBits(bytes: Slice, position: number, width: number): bigint {
  const end = position + width;
  let window = 0n;
  for (let index = byteOfBit(position); index * 8 < end; index++) {
    window = (window << 8n) | BigInt(index < bytes.length ? bytes.at(index) : 0);
  }
  return BigInt.asUintN(width, window >> BigInt(-end & 7));
}

/** Writes the lowest `width` bits of `value` from `position` on. */
export function writeBits(bytes: Slice, position: number, width: number, value: bigint): void {
  const end = position + width;
  let flips = (readBits(bytes, position, width) ^ BigInt.asUintN(width, value)) << BigInt(-end & 7);
  for (let at = bytes.start + byteOfBit(end - 1); flips !== 0n; at--, flips >>= 8n) {
    bytes.region.bytes[at] ^= Number(flips & 0xffn);
  }
}
