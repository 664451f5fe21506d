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
const MAX_MATCH = 264;
const MAX_DISTANCE = 8192;
const MAX_REFERENCE_BYTES = 3;

/** No input grows by more than this factor. */
export const MAX_EXPANSION = MAX_MATCH / MAX_REFERENCE_BYTES;

/** What so many bytes take as literal runs. */
export function literalBytes(length: number): number {
  return length + Math.ceil(length / MAX_RUN);
}

/** The form of an input that is not compressed at all. The output must have `literalBytes`. */
export function writeAsLiterals(input: Slice, output: Slice): void {
  for (let at = input.start, to = output.start; at < input.end; at += MAX_RUN, to += 1 + MAX_RUN) {
    const length = Math.min(input.end - at, MAX_RUN);
    output.region.bytes[to] = length - 1;
    copyBytes(input.region, at, output.region, to + 1, length);
  }
}

/** Each piece of a long input is compressed by itself, which loses only the matches across the cut. */
const PIECE_BYTES = 256 * 1024;
const TABLE_AT = SCRATCH_AT;
const PIECE_AT = TABLE_AT + 16 * 1024;
const PACKED_AT = PIECE_AT + PIECE_BYTES + 64;

/** Returns how much of `output` was used, or 0 if that is too short. */
export function compress(input: Slice, output: Slice): number {
  const { memory, run } = kernels();
  let usedBytes = 0;
  for (let at = input.start; at < input.end; at += PIECE_BYTES) {
    const length = Math.min(input.end - at, PIECE_BYTES);
    copyBytes(input.region, at, memory, PIECE_AT, length);
    const packedBytes = run.compressLzf(TABLE_AT, PIECE_AT, PIECE_AT + length, PACKED_AT) - PACKED_AT;
    if (usedBytes + packedBytes > output.length) return 0;
    copyBytes(memory, PACKED_AT, output.region, output.start + usedBytes, packedBytes);
    usedBytes += packedBytes;
  }
  return usedBytes;
}

// The scratch for expanding: how far it has read, a chunk of input, and the output with what its references may reach.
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
