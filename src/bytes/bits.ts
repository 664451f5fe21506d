/** Bytes seen as bits, with bit 0 the highest of the first byte. Positions pass 2^32, so they are never shifted. */
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../kernels/kernels.ts';
import { copyBytes, type Region } from './region.ts';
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

/** How many bits are set from `from` up to but excluding `to`. */
export function countBits(bytes: Slice, from: number, to: number): number {
  const { memory, run } = kernels();
  let count = 0;
  let first = from;
  let last = to;
  for (; first < last && (first & 7) !== 0; first++) count += getBit(bytes, first);
  for (; first < last && (last & 7) !== 0; last--) count += getBit(bytes, last - 1);
  for (let at = byteOfBit(first), end = byteOfBit(last); at < end; at += CHUNK_BYTES) {
    const length = Math.min(end - at, CHUNK_BYTES);
    copyBytes(bytes.region, bytes.start + at, memory, SCRATCH_AT, length);
    count += run.countSetBits(SCRATCH_AT, length);
  }
  return count;
}

/** A search steps over a long run by comparing it with these, in place, which beats copying it to a kernel. */
const RUN_STEP_BYTES = 32 * 1024;
const runsWithout: Buffer[] = [];
/** Many searches end this soon. */
const NEAR_BYTES = 128;
const PIECE_BYTES = 4096;

/** The first byte from `start` on that has such a bit, or `end`. */
function skipBytesWithout(region: Region, bit: number, start: number, end: number): number {
  const { bytes, view } = region;
  const without = bit - 1;
  const nearEnd = Math.min(start + NEAR_BYTES, end);
  let at = start;
  while (at + 4 <= nearEnd && view.getInt32(at, true) === without) at += 4;
  while (at < nearEnd && view.getInt8(at) === without) at++;
  if (at < nearEnd) return at;
  for (; at + RUN_STEP_BYTES <= end; at += RUN_STEP_BYTES) {
    runsWithout[bit] ??= Buffer.alloc(RUN_STEP_BYTES, without);
    if (bytes.compare(runsWithout[bit], 0, RUN_STEP_BYTES, at, at + RUN_STEP_BYTES) !== 0) break;
  }
  for (const { memory, run } = kernels(); at < end; at += PIECE_BYTES) {
    const length = Math.min(end - at, PIECE_BYTES);
    copyBytes(region, at, memory, SCRATCH_AT, length);
    const skippedBytes = run.skipRepeats(SCRATCH_AT, SCRATCH_AT + length, without) - SCRATCH_AT;
    if (skippedBytes < length) return at + skippedBytes;
  }
  return end;
}

/** The position of the first such bit from `from` up to but excluding `to`, or -1. */
export function findBit(bytes: Slice, bit: number, from: number, to: number): number {
  const { region, start } = bytes;
  let position = from;
  for (; position < to && (position & 7) !== 0; position++) if (getBit(bytes, position) === bit) return position;
  if (position >= to) return -1;
  position = (skipBytesWithout(region, bit, start + byteOfBit(position), start + byteOfBit(to)) - start) * 8;
  for (; position < to; position++) if (getBit(bytes, position) === bit) return position;
  return -1;
}

/** A field of up to this width needs no bigint. */
export const MAX_SHORT_WIDTH = 32;

/** Like `readBits`, for a field of up to MAX_SHORT_WIDTH. */
export function readShortBits(bytes: Slice, position: number, width: number): number {
  const first = byteOfBit(position);
  let value = 0;
  for (let index = first, skipped = position & 7, left = width; left > 0; index++, skipped = 0) {
    const taken = Math.min(8 - skipped, left);
    const byte = index < bytes.length ? bytes.at(index) : 0;
    value = (value << taken) | (((byte << skipped) & 0xff) >> (8 - taken));
    left -= taken;
  }
  return value >>> 0;
}

export function writeShortBits(bytes: Slice, position: number, width: number, value: number): void {
  const { region, start } = bytes;
  const last = position + width - 1;
  let flips = (readShortBits(bytes, position, width) ^ value) & (-1 >>> (MAX_SHORT_WIDTH - width));
  for (let at = start + byteOfBit(last), unused = 7 - (last & 7); flips !== 0; at--, unused = 0) {
    region.bytes[at] ^= flips << unused;
    flips >>>= 8 - unused;
  }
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
