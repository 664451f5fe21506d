/** Taken when the package is loaded, so that fake timers which a test turns on later do not reach them. */
import { performance } from 'node:perf_hooks';
import * as timers from 'node:timers';

export const { setImmediate: realSetImmediate, setTimeout: realSetTimeout, clearTimeout: realClearTimeout } = timers;
export const { clearImmediate: realClearImmediate } = timers;
export const realElapsedMs = performance.now.bind(performance);

export const nextTurn = (): Promise<void> => new Promise((resolve) => realSetImmediate(resolve));
export const sleep = (durationMs: number): Promise<void> =>
  new Promise((resolve) => realSetTimeout(resolve, durationMs));
