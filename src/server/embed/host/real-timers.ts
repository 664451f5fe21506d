/** Taken when the package is loaded, so that fake timers which a test turns on later do not reach them. */
import * as timers from 'node:timers';

export const { setImmediate: realSetImmediate, setTimeout: realSetTimeout, clearTimeout: realClearTimeout } = timers;
export const { clearImmediate: realClearImmediate } = timers;

let realPerformance: typeof performance | undefined;

/** Fake timers replace the global of this name, and leave the module alone. Loading that can wait. */
export function realElapsedMs(): number {
  realPerformance ??= process.getBuiltinModule('node:perf_hooks').performance;
  return realPerformance.now();
}

export const nextTurn = (): Promise<void> => new Promise((resolve) => realSetImmediate(resolve));
export const sleep = (durationMs: number): Promise<void> =>
  new Promise((resolve) => realSetTimeout(resolve, durationMs));
