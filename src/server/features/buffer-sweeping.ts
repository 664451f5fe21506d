/**
 * V8 lets 30 to 60 MB of dropped buffers pile up before it frees them, and the C allocator then keeps that memory. Where
 * memory is scarce, they are collected much sooner. Most die young, and a young collection takes a fraction of a
 * millisecond.
 */
import { heapUse } from '../../bytes/process-memory.ts';
import type { Core } from '../../core/core.ts';
import type { MemoryRoom } from '../../keys/memory-room.ts';
import { collectGarbage } from '../../scripting/garbage.ts';
import { askForCollection } from '../../system/collector.ts';

const YOUNG_GARBAGE_BYTES = 2 * 1024 ** 2;
const OLD_GARBAGE_BYTES = 4 * 1024 ** 2;
/** With one more read's writes, it still fits in what a buffer keeps from batch to batch. */
const BATCH_BYTES = 512 * 1024;
const LOOK_MS = 1;
const HEAP_LOOK_MS = 1000;
/** The most of the core's time that goes to full collections while the process is full. */
const COLLECTING_SHARE = 0.1;

export function attachBufferSweeping({ clock, cron, feed, loop }: Core, room: MemoryRoom): void {
  /** The least that all buffers have taken since the latest collection of each kind. */
  let afterYoungBytes = Number.POSITIVE_INFINITY;
  let afterFullBytes = Number.POSITIVE_INFINITY;
  let nextLookMs = 0;

  const look = (): void => {
    if (clock.elapsedMs < nextLookMs) return;
    nextLookMs = clock.elapsedMs + LOOK_MS;
    const sizeBytes = heapUse().externalBytes;
    afterYoungBytes = Math.min(afterYoungBytes, sizeBytes);
    afterFullBytes = Math.min(afterFullBytes, sizeBytes);
    if (sizeBytes - afterYoungBytes < YOUNG_GARBAGE_BYTES) return;
    if (afterYoungBytes - afterFullBytes > OLD_GARBAGE_BYTES) {
      askForCollection();
      afterFullBytes = sizeBytes;
    }
    collectGarbage('minor');
    afterYoungBytes = sizeBytes;
  };

  cron.every(HEAP_LOOK_MS, () => {
    if (room.isHeapCrowded) askForCollection();
  });
  if (!room.bound.isSmall) return;
  feed.ripeBytes = BATCH_BYTES;
  loop.beforePublish.add(look);
  cron.eachTick(look);
}

/** Gives a function that samples the room. A process that seems full may only have dropped memory that is not freed yet. */
export function sampler({ clock }: Core, room: MemoryRoom): () => void {
  let nextCollectionMs = 0;
  return () => {
    room.sample();
    if (!room.isProcessFull || clock.elapsedMs < nextCollectionMs) return;
    const startedMs = performance.now();
    collectGarbage();
    // Another thread frees the buffers, and the next collection waits for it.
    collectGarbage('minor');
    nextCollectionMs = clock.elapsedMs + (performance.now() - startedMs) / COLLECTING_SHARE;
    room.sample();
  };
}
