import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };
const LONG_TESTS = 'test/**/*.long.test.ts';

const selfContained = {
  isolate: false,
  env: { REDTHREAD_CHECKS: '1' },
  // Vite's runner turns each use of an import into a getter's call, which slows the source by a quarter.
  experimental: { viteModuleRunner: false, nodeLoader: false },
  execArgv: ['--import', new URL('test/support/register-typescript.js', import.meta.url).href],
  ...timeouts,
};

export default defineConfig({
  test: {
    maxWorkers: 3,
    globalSetup: 'scripts/compile-kernels.js',
    projects: [
      {
        test: {
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [LONG_TESTS, 'test/interop/**', 'test/platforms/**'],
          ...selfContained,
        },
      },
      { test: { name: 'long', include: [LONG_TESTS], ...selfContained } },
      { test: { name: 'interop', include: ['test/interop/**/*.test.ts'], isolate: false, ...timeouts } },
      {
        test: {
          name: 'platforms',
          include: ['test/platforms/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
