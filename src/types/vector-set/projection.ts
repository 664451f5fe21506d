/**
 * What REDUCE does to a vector: it is multiplied by a matrix of floats, with a row for each dimension that is kept.
 *
 * A new matrix is the corner of a Hadamard matrix that Redis 8.8 takes, so a replica makes the same one. It is kept
 * all the same, because a file may bring another.
 */
import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';

/** 64 MiB of floats, as when 4,096 dimensions are all kept. */
export const MAX_MATRIX_CELLS = 2 ** 24;
const FLOAT_BYTES = 4;

export function matrixBytes(inputDimensions: number, dimensions: number): number {
  return inputDimensions * dimensions * FLOAT_BYTES;
}

/** For 16 bits. The constant holds the answer for each value of four. */
function hasOddBitCount(word: number): boolean {
  const bytes = word ^ (word >>> 8);
  const nibbles = bytes ^ (bytes >>> 4);
  return ((0x6996 >>> (nibbles & 0xf)) & 1) === 1;
}

export function fillMatrix({ region: { view }, start, end }: Slice, inputDimensions: number): void {
  const scale = 1 / Math.sqrt(inputDimensions);
  for (let row = 0, at = start; at < end; row++) {
    for (let column = 0; column < inputDimensions; column++, at += FLOAT_BYTES) {
      view.setFloat32(at, hasOddBitCount(row & column) ? -scale : scale, true);
    }
  }
}

export function project(matrix: Slice, input: Float32Array): Float32Array {
  const { memory, run } = kernels();
  const rowBytes = input.byteLength;
  const rowCount = matrix.length / rowBytes;
  const chunkRows = Math.ceil(CHUNK_BYTES / rowBytes);
  const resultsAt = SCRATCH_AT + rowBytes;
  const rowsAt = resultsAt + rowCount * FLOAT_BYTES;
  new Float32Array(memory.buffer, SCRATCH_AT, input.length).set(input);
  for (let row = 0; row < rowCount; row += chunkRows) {
    const count = Math.min(chunkRows, rowCount - row);
    copyBytes(matrix.region, matrix.start + row * rowBytes, memory, rowsAt, count * rowBytes);
    run.multiplyRows(resultsAt + row * FLOAT_BYTES, SCRATCH_AT, rowsAt, count, input.length);
  }
  return new Float32Array(memory.buffer, resultsAt, rowCount).slice();
}
