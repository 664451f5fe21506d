import type { Clock } from '../../core/common/clock.ts';

/** Linux's own figures for a process move in ticks of this length. */
const FRESH_MS = 10;

/** For a reading that asks the system, and takes longer than all the rest of INFO. It is used again for a moment. */
export function recent<T>(clock: Clock, read: () => T): () => T {
  let value: T;
  let dueMs = Number.NEGATIVE_INFINITY;
  return () => {
    if (clock.elapsedMs < dueMs) return value;
    value = read();
    dueMs = clock.elapsedMs + FRESH_MS;
    return value;
  };
}
