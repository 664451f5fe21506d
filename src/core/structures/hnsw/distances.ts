/**
 * Distances from a vector to nodes, a batch at a time.
 *
 * In a large graph nearly every vector is a cache miss, and the misses cost more than the arithmetic. So the lines of a
 * whole batch are loaded first, which lets them overlap. Then the vectors are copied to the kernels' memory.
 */
import { copyBytes } from '../../../bytes/region.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { CHUNK_BYTES, type DistanceKernel, type Kernels, kernels, SCRATCH_AT } from '../../../kernels/kernels.ts';
import { UNIT_SHIFT } from '../../memory/ref.ts';
import { type DistanceKey, type Nodes, VECTOR_OFFSET } from './nodes.ts';

/** How a graph's vectors are compared. */
export interface Metric {
  readonly dimensions: number;
  /** A multiple of 8, and small enough for the kernels' scratch memory to hold three. */
  readonly vectorBytes: number;
  kernel(run: Kernels['run']): DistanceKernel;
}

const MAX_BATCH = 64;
const LINE_BYTES = 64;
/** The CPU fetches the rest of a longer vector ahead by itself. */
const MAX_TOUCHED_BYTES = 1024;
const KEYS_AT = SCRATCH_AT;
const QUERY_AT = KEYS_AT + MAX_BATCH * 4;

const addresses = new Int32Array((MAX_BATCH * MAX_TOUCHED_BYTES) / (2 * LINE_BYTES));
const bits = new Int32Array(1);
const float = new Float32Array(bits.buffer);

export function distanceOf(key: DistanceKey): number {
  bits[0] = key ^ ((key >> 31) & 0x7fff_ffff);
  return float[0];
}

function touch(nodes: Nodes, ids: Int32Array, from: number, to: number): void {
  const touchedBytes = Math.min(VECTOR_OFFSET + nodes.vectorBytes, MAX_TOUCHED_BYTES);
  let count = 0;
  for (let index = from; index < to; index++) {
    const block = nodes.blockOf(ids[index]);
    for (let at = 0; at < touchedBytes; at += 2 * LINE_BYTES) addresses[count++] = block + (at >> UNIT_SHIFT);
  }
  nodes.account.arena.touch(addresses, count, LINE_BYTES);
}

/** Puts into `keys` the distance of each of the first `count` nodes of `ids`. */
export function measure(
  nodes: Nodes,
  metric: Metric,
  query: Slice,
  ids: Int32Array,
  count: number,
  keys: Int32Array,
): void {
  if (count === 0) return;
  const { memory, run } = kernels();
  const { arena } = nodes.account;
  const { vectorBytes, dimensions } = metric;
  const kernel = metric.kernel(run);
  const rowsAt = QUERY_AT + vectorBytes;
  const batch = Math.min(Math.ceil(CHUNK_BYTES / vectorBytes), MAX_BATCH);
  query.copyTo(memory, QUERY_AT);
  for (let from = 0; from < count; from += batch) {
    const to = Math.min(from + batch, count);
    touch(nodes, ids, from, to);
    for (let index = from, at = rowsAt; index < to; index++, at += vectorBytes) {
      const block = nodes.blockOf(ids[index]);
      copyBytes(arena.regionOf(block), arena.offsetOf(block) + VECTOR_OFFSET, memory, at, vectorBytes);
    }
    kernel(KEYS_AT, QUERY_AT, rowsAt, to - from, vectorBytes, dimensions);
    for (let index = from; index < to; index++) keys[index] = memory.words[(KEYS_AT >> 2) + index - from];
  }
}
