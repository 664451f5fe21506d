// Runs a BullMQ job with a delay and two retries many times on the test kit's clock, and fails if one run does.
//   node scripts/check-queue.js [runs]     200 by default. `npm run test:package` has the same test under vitest and Jest.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const file = fileURLToPath(new URL('../test/package/kit.node-test.cjs', import.meta.url));
const env = { ...process.env, QUEUE_RUNS: process.argv[2] ?? '200' };
process.exitCode = spawnSync(process.execPath, ['--test-reporter=spec', file], { env, stdio: 'inherit' }).status ?? 1;
