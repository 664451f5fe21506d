/** The entry point `redthread/node-test`. */
import { after, afterEach, beforeEach, mock, type TestContext } from 'node:test';
import type * as Kit from './kit.d.ts';
import type { Runner } from './runner.ts';
import { useRedisWith } from './use-redis.ts';

function isEnabled(timers: typeof mock.timers): boolean {
  try {
    timers.setTime(Date.now());
    return true;
  } catch {
    return false;
  }
}

function createRunner(): Runner {
  /** Node runs the hooks around each subtest too, and those belong to the test that they are in. */
  let outermost: TestContext | undefined;
  let timers: typeof mock.timers;
  return {
    beforeEach: (hook) =>
      beforeEach((test) => {
        if (outermost?.signal.aborted === false) return undefined;
        outermost = test as TestContext;
        return hook();
      }),
    afterEach: (hook) =>
      afterEach((test) => {
        if (test !== outermost) return undefined;
        outermost = undefined;
        return hook();
      }),
    afterAll: after,
    timers: {
      areOn() {
        // A test has mock timers of its own, beside those of the file.
        timers = outermost && isEnabled(outermost.mock.timers) ? outermost.mock.timers : mock.timers;
        return isEnabled(timers);
      },
      install: () => timers.enable({ apis: ['Date', 'setTimeout', 'setInterval'], now: Date.now() }),
      uninstall: () => mock.timers.reset(),
      setTime: (timeMs) => timers.setTime(timeMs),
      tick: (durationMs) => timers.tick(durationMs),
    },
  };
}

export const useRedis: typeof Kit.useRedis = (...args) => useRedisWith(createRunner(), ...args);
