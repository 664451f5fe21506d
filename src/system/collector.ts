import { heapUse } from '../bytes/process-memory.ts';

/** Twice the growth in buffers at which V8 starts to collect. */
const BALLAST_BYTES = 128 * 1024 ** 2;
/** Longer than a pool keeps a spare buffer. */
const QUIET_LOOKS = 3;
const LOOK_MS = 1000;
const MIN_GARBAGE_BYTES = 4 * 1024 ** 2;

/**
 * Has V8 start an incremental collection, which an idle thread might not do for minutes, so that dropped buffers go
 * back to the OS. A buffer that is never written costs no memory, but V8 counts it as pressure. `--expose-gc` would
 * change the process that embeds the server, and like the inspector it stops the thread for the whole collection.
 */
export function askForCollection(): void {
  try {
    new ArrayBuffer(BALLAST_BYTES);
  } catch (error) {
    // V8 has then collected all that it can, in the attempt.
    if (!(error instanceof RangeError)) throw error;
  }
}

/**
 * Collects once a thread's buffers have grown and then stopped growing. What its last large requests and replies
 * dropped would otherwise stay for as long as it is idle.
 */
export function collectAfterBursts(): void {
  let leastBytes = heapUse().externalBytes;
  let lastBytes = leastBytes;
  let quietLooks = 0;
  const look = (): void => {
    const sizeBytes = heapUse().externalBytes;
    quietLooks = Math.abs(sizeBytes - lastBytes) < MIN_GARBAGE_BYTES ? quietLooks + 1 : 0;
    lastBytes = sizeBytes;
    leastBytes = Math.min(leastBytes, sizeBytes);
    if (quietLooks < QUIET_LOOKS || sizeBytes - leastBytes < MIN_GARBAGE_BYTES) return;
    askForCollection();
    leastBytes = sizeBytes;
  };
  setInterval(look, LOOK_MS).unref();
}
