import { totalmem } from 'node:os';
import { LARGE_SEGMENT, SEGMENT_BYTES } from './ref.ts';

/** What the threads, their heaps and the rings take. */
const RUNTIME_BYTES = 128 * 1024 ** 2;
/** The rest is for slabs that are not full, and for the write that crosses the line. */
const DATA_SHARE = 0.8;

/** No limit can be higher than this, because references have 32 bits. */
export const ARENA_CEILING_BYTES = Math.floor(LARGE_SEGMENT * SEGMENT_BYTES * 0.9);

/** The memory of the machine or, if that is less, of this process's control group. */
export function systemBytes(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

/**
 * Where writes are refused when there is no `maxmemory`. The OS promises more memory than it has and kills the process
 * that comes to use it, so waiting for an allocation to fail would be too late.
 */
export function ceilingFor(availableBytes: number): number {
  const dataBytes = Math.max(availableBytes - RUNTIME_BYTES, availableBytes / 4) * DATA_SHARE;
  return Math.min(Math.floor(dataBytes), ARENA_CEILING_BYTES);
}
