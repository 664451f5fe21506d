import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    maxWorkers: 3,
    globalSetup: 'scripts/compile-kernels.js',
    projects: [
      {
        test: {
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop/**', 'test/platforms/**'],
          isolate: false,
          env: { REDTHREAD_CHECKS: '1' },
          ...timeouts,
        },
      },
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
