/**
 * How much data fits. The OS promises more memory than it has, and kills the process that comes to use it, so waiting
 * for an allocation to fail would be too late.
 */
import { MemoryBound } from '../../system/memory-bound.ts';
import { LARGE_SEGMENT, SEGMENT_BYTES } from './ref.ts';

const MEGABYTE = 1024 ** 2;
/** What the threads, the writer and their buffers take while a save runs under load, with some holes in the slabs. */
const RUNTIME_BYTES = 104 * MEGABYTE;
/** Beyond this much memory, the holes outgrow that allowance, and get a share. */
const SMALL_BYTES = 512 * MEGABYTE;
const HOLES_SHARE = 0.08;
const LEAST_DATA_SHARE = 1 / 8;

/** No limit can be higher than this, because references have 32 bits. */
export const ARENA_CEILING_BYTES = Math.floor(LARGE_SEGMENT * SEGMENT_BYTES * 0.9);

/** The memory that a server can have here: its container's, or most of the machine's. */
export function systemBytes(): number {
  return new MemoryBound().bytes;
}

/** The most `used_memory` that is safe in so much memory, while the runtime takes no more than usual. */
export function ceilingFor(availableBytes: number): number {
  const dataBytes = availableBytes - RUNTIME_BYTES - Math.max(availableBytes - SMALL_BYTES, 0) * HOLES_SHARE;
  return Math.min(Math.floor(Math.max(dataBytes, availableBytes * LEAST_DATA_SHARE)), ARENA_CEILING_BYTES);
}
