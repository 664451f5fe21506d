/** Twice the growth in buffers at which V8 starts to collect. */
const BALLAST_BYTES = 128 * 1024 ** 2;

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
