/**
 * LZF, the compression of RDB strings: a sequence of literal runs and references to earlier output.
 *
 *     000LLLLL │ L + 1 bytes
 *     LLLDDDDD │ DDDDDDDD                 L + 2 bytes from D + 1 back, for L from 1 to 6
 *     111DDDDD │ LLLLLLLL │ DDDDDDDD      L + 9 bytes from D + 1 back
 */

import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { BRIEF_STRING_AT, BRIEF_STRING_BYTES, CHUNK_BYTES, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';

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

// The kernel's scratch: how far it has read, a chunk of input, and the output with what its references may reach.
const READ_AT = SCRATCH_AT;
const INPUT_AT = READ_AT + 16;
const OUTPUT_AT = INPUT_AT + BRIEF_STRING_BYTES;
const OUTPUT_CHUNK_BYTES = 64 * 1024;

/** Returns whether the input is sound and fills `output` exactly. */
export function decompress(input: Slice, output: Slice): boolean {
  const { memory, run } = kernels();
  let writtenBytes = 0;
  for (let at = input.start, from = OUTPUT_AT; at < input.end; ) {
    const length = Math.min(input.end - at, CHUNK_BYTES);
    copyBytes(input.region, at, memory, INPUT_AT, length);
    const end = run.expandLzf(READ_AT, INPUT_AT, INPUT_AT + length, OUTPUT_AT, from, from + OUTPUT_CHUNK_BYTES);
    if (end === from || writtenBytes + end - from > output.length) return false;
    copyBytes(memory, from, output.region, output.start + writtenBytes, end - from);
    writtenBytes += end - from;
    at += memory.words[READ_AT >> 2] - INPUT_AT;
    from = Math.min(end, OUTPUT_AT + MAX_DISTANCE);
    if (at < input.end) memory.bytes.copyWithin(OUTPUT_AT, end - (from - OUTPUT_AT), end);
  }
  return writtenBytes === output.length;
}

/** The same for sizes up to BRIEF_STRING_BYTES. The output stays at BRIEF_STRING_AT, which spares a copy. */
export function decompressBriefly(input: Slice, length: number): boolean {
  const { memory, run } = kernels();
  const inputEnd = INPUT_AT + input.length;
  input.copyTo(memory, INPUT_AT);
  const end = run.expandLzf(READ_AT, INPUT_AT, inputEnd, BRIEF_STRING_AT, BRIEF_STRING_AT, BRIEF_STRING_AT + length);
  return end === BRIEF_STRING_AT + length && memory.words[READ_AT >> 2] === inputEnd;
}
