import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../kernels/kernels.ts';
import { copyBytes } from './region.ts';
import type { Slice } from './slice.ts';

const MAX_SHORT_BYTES = 240;
const STRIPE_BYTES = 64;
const RESULT_AT = SCRATCH_AT + CHUNK_BYTES;

/** The last stripe is the input's last 64 bytes, and may overlap the one before it. */
function hashLong({ region, start, length, end }: Slice): void {
  const { memory, run } = kernels();
  const stripesEnd = start + Math.floor((length - 1) / STRIPE_BYTES) * STRIPE_BYTES;
  run.startXxh3();
  for (let at = start; at < stripesEnd; at += CHUNK_BYTES) {
    const chunkBytes = Math.min(stripesEnd - at, CHUNK_BYTES);
    copyBytes(region, at, memory, SCRATCH_AT, chunkBytes);
    run.absorbXxh3(SCRATCH_AT, chunkBytes / STRIPE_BYTES);
  }
  copyBytes(region, end - STRIPE_BYTES, memory, SCRATCH_AT, STRIPE_BYTES);
  run.finishXxh3(RESULT_AT, SCRATCH_AT, length);
}

/** Yann Collet's XXH3, in its 64-bit form with no seed. */
export function xxh3(input: Slice): bigint {
  const { memory, run } = kernels();
  if (input.length > MAX_SHORT_BYTES) {
    hashLong(input);
  } else {
    input.copyTo(memory, SCRATCH_AT);
    run.hashShortXxh3(RESULT_AT, SCRATCH_AT, input.length);
  }
  return memory.view.getBigUint64(RESULT_AT, true);
}

/** The same in its 128-bit form, as the low half and the high one, of 8 bytes or more. */
export function xxh128(input: Slice): [bigint, bigint] {
  const { memory, run } = kernels();
  if (input.length > MAX_SHORT_BYTES) {
    hashLong(input);
  } else {
    input.copyTo(memory, SCRATCH_AT);
    run.hashShortXxh128(RESULT_AT, SCRATCH_AT, input.length);
  }
  return [memory.view.getBigUint64(RESULT_AT, true), memory.view.getBigUint64(RESULT_AT + 8, true)];
}
