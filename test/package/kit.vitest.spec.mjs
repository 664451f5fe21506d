import { useRedis } from 'redthread/vitest';
import { afterAll, test, vi } from 'vitest';
import testKit from './kit.cjs';

function useFakeTimers() {
  vi.useFakeTimers();
  return () => vi.useRealTimers();
}

testKit({ test: (name, run) => test(name, { timeout: 60_000 }, () => run()), afterAll, useRedis, useFakeTimers });
