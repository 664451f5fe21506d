/**
 * LZF, the compression of RDB strings: a sequence of literal runs and references to earlier output.
 *
 *     000LLLLL │ L + 1 bytes
 *     LLLDDDDD │ DDDDDDDD                 L + 2 bytes from D + 1 back, for L from 1 to 6
 *     111DDDDD │ LLLLLLLL │ DDDDDDDD      L + 9 bytes from D + 1 back
 */
import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';

const MAX_RUN = 32;
const MIN_MATCH = 3;
const LENGTH_BIAS = 2;
const LENGTH_SHIFT = 5;
const LONG_MATCH = 7;
const MAX_MATCH = LENGTH_BIAS + LONG_MATCH + 255;
const MAX_DISTANCE = 8192;
const MAX_REFERENCE_BYTES = 3;
const WORD_BYTES = 4;
const TABLE_BITS = 14;
/** After each 2^this bytes without a match the search takes longer strides, so random data costs little. */
const STRIDE_SHIFT = 6;

/** No input grows by more than this factor. */
export const MAX_EXPANSION = MAX_MATCH / MAX_REFERENCE_BYTES;

/**
 * Where each hash of three bytes was last seen. Positions count on from one input to the next, so those of earlier
 * inputs are recognised without clearing the table, and equal inputs always compress alike.
 */
const lastSeen = new Int32Array(1 << TABLE_BITS);
let nextOrigin = 1;

function claimOrigin(length: number): number {
  if (nextOrigin + length > 0x7fff_ffff) {
    lastSeen.fill(0);
    nextOrigin = 1;
  }
  nextOrigin += length;
  return nextOrigin - length;
}

/** What so many bytes take as literal runs. */
export function literalBytes(length: number): number {
  return length + Math.ceil(length / MAX_RUN);
}

function writeRuns(input: Slice, from: number, end: number, output: Slice, start: number): number {
  let to = start;
  for (let at = from; at < end; at += MAX_RUN) {
    const length = Math.min(end - at, MAX_RUN);
    output.region.bytes[to] = length - 1;
    copyBytes(input.region, at, output.region, to + 1, length);
    to += 1 + length;
  }
  return to;
}

/** The form of an input that is not compressed at all. The output must have `literalBytes`. */
export function writeAsLiterals(input: Slice, output: Slice): void {
  writeRuns(input, input.start, input.end, output, output.start);
}

function writeReference(bytes: Buffer, start: number, length: number, distance: number): number {
  let to = start;
  const stated = length - LENGTH_BIAS;
  bytes[to++] = (Math.min(stated, LONG_MATCH) << LENGTH_SHIFT) | ((distance - 1) >> 8);
  if (stated >= LONG_MATCH) bytes[to++] = stated - LONG_MATCH;
  bytes[to++] = distance - 1;
  return to;
}

/** Returns how much of `output` was used, or 0 if that is too short. */
export function compress(input: Slice, output: Slice): number {
  const { bytes, view } = input.region;
  const { start, end } = input;
  const shift = claimOrigin(input.length) - start;
  let to = output.start;
  let runStart = start;
  for (let at = start; at + WORD_BYTES <= end; ) {
    const triple = view.getInt32(at, true) << 8;
    const slot = Math.imul(triple >>> 8, 0x9e37_79b1) >>> (32 - TABLE_BITS);
    const earlier = lastSeen[slot] - shift;
    lastSeen[slot] = at + shift;
    if (earlier < start || at - earlier > MAX_DISTANCE || view.getInt32(earlier, true) << 8 !== triple) {
      at += 1 + Math.min((at - runStart) >> STRIDE_SHIFT, MAX_RUN);
      continue;
    }
    const maxLength = Math.min(end - at, MAX_MATCH);
    let length = MIN_MATCH;
    while (
      length + WORD_BYTES <= maxLength &&
      view.getInt32(earlier + length, true) === view.getInt32(at + length, true)
    ) {
      length += WORD_BYTES;
    }
    while (length < maxLength && bytes[earlier + length] === bytes[at + length]) length++;
    if (to + literalBytes(at - runStart) + MAX_REFERENCE_BYTES > output.end) return 0;
    to = writeReference(output.region.bytes, writeRuns(input, runStart, at, output, to), length, at - earlier);
    at += length;
    runStart = at;
  }
  if (to + literalBytes(end - runStart) > output.end) return 0;
  return writeRuns(input, runStart, end, output, to) - output.start;
}

/**
 * Returns whether the input is sound and fills `output` exactly. Runs and references are short, so they are copied in
 * whole words wherever both sides have room for the excess, which the next one overwrites.
 */
export function decompress(input: Slice, output: Slice): boolean {
  const { bytes: source, view: sourceView } = input.region;
  const { bytes, view } = output.region;
  const { start, end } = output;
  const inputEnd = input.end;
  let to = start;
  for (let at = input.start; at < inputEnd; ) {
    const control = source[at++];
    if (control < MAX_RUN) {
      const length = control + 1;
      const spareBytes = Math.min(inputEnd - at, end - to) - length;
      if (spareBytes < 0) return false;
      if (spareBytes >= WORD_BYTES) copyWords(sourceView, at, view, to, length);
      else copyEach(source, at, bytes, to, length);
      at += length;
      to += length;
    } else {
      const stated = control >> LENGTH_SHIFT;
      const length = LENGTH_BIAS + stated + (stated === LONG_MATCH ? source[at++] : 0);
      const distance = (((control & (MAX_RUN - 1)) << 8) | source[at++]) + 1;
      const spareBytes = end - to - length;
      if (at > inputEnd || to - distance < start || spareBytes < 0) return false;
      if (spareBytes >= WORD_BYTES && distance >= WORD_BYTES) copyWords(view, to - distance, view, to, length);
      else copyEach(bytes, to - distance, bytes, to, length);
      to += length;
    }
  }
  return to === end;
}

function copyWords(source: DataView, from: number, target: DataView, to: number, length: number): void {
  for (let done = 0; done < length; done += WORD_BYTES) {
    target.setInt32(to + done, source.getInt32(from + done, true), true);
  }
}

function copyEach(source: Buffer, from: number, target: Buffer, to: number, length: number): void {
  for (let done = 0; done < length; done++) target[to + done] = source[from + done];
}
