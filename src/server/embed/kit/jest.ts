/** The entry point `redthread/jest`. */
import { afterAll, afterEach, beforeEach, jest } from '@jest/globals';
import type * as Kit from './kit.d.ts';
import { pin } from './pinning.ts';
import type { Runner } from './runner.ts';
import { useRedisWith } from './use-redis.ts';

const areTimersFake = (): boolean => Object.hasOwn(setTimeout, 'clock');

/** Jest's fake timers hold these back too, and then no client connects. Each test file has its own copy of them. */
function keepTicksReal(): void {
  const now = areTimersFake() ? Date.now() : undefined;
  if (now !== undefined) jest.useRealTimers();
  pin(process, 'nextTick', process.nextTick);
  pin(globalThis, 'queueMicrotask', queueMicrotask);
  if (now !== undefined) jest.useFakeTimers({ now });
}

const runner: Runner = {
  beforeEach,
  afterEach,
  afterAll,
  timers: {
    areOn: areTimersFake,
    install: () => jest.useFakeTimers({ now: Date.now(), legacyFakeTimers: false }),
    uninstall: () => jest.useRealTimers(),
    setTime: (timeMs) => jest.setSystemTime(timeMs),
    tick: (durationMs) => jest.advanceTimersByTime(durationMs),
  },
};

export const useRedis: typeof Kit.useRedis = (...args) => {
  keepTicksReal();
  return useRedisWith(runner, ...args);
};
