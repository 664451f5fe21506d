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

export const useRedis: typeof Kit.useRedis = (...args) => useRedisWith(runner, ...args);
