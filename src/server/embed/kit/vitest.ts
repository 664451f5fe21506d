/** The entry point `redthread/vitest`. */
import { afterAll, afterEach, beforeEach, vi } from 'vitest';
import type * as Kit from './kit.d.ts';
import type { Runner } from './runner.ts';
import { useRedisWith } from './use-redis.ts';

const runner: Runner = {
  beforeEach,
  afterEach,
  afterAll,
  timers: {
    areOn: () => vi.isFakeTimers(),
    install() {
      const toFake = ['Date', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance'] as const;
      vi.useFakeTimers({ now: Date.now(), toFake: [...toFake] });
    },
    uninstall: () => vi.useRealTimers(),
    setTime: (timeMs) => vi.setSystemTime(timeMs),
    tick: (durationMs) => vi.advanceTimersByTime(durationMs),
  },
};

/** vitest has no public way to ask this. A file has no result while it is being collected. */
const haveTestsBegun = (): boolean => Reflect.get(globalThis, '__vitest_worker__')?.current?.result?.state === 'run';

export const useRedis: typeof Kit.useRedis = (...args) => {
  // vitest would ignore our hooks in silence, so nothing would be reset or closed.
  if (haveTestsBegun()) {
    throw new Error('Call useRedis() at the top of a file or of a describe block, not in a hook or a test');
  }
  return useRedisWith(runner, ...args);
};
