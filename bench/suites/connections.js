// What a server costs while it does nothing, and whether connections leave anything behind.
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runBenchmark } from '../lib/load.js';
import { measureEach } from '../lib/rounds.js';

/** V8 collects the garbage of the start once, about eight seconds in. */
const SETTLE_SECONDS = 15;
const IDLE_SECONDS = 10;
const CHURN_COUNT = 20_000;

async function idle(server) {
  await sleep(SETTLE_SECONDS * 1000);
  const before = server.cpuSeconds;
  await sleep(IDLE_SECONDS * 1000);
  return { '% of a core': Number((((server.cpuSeconds - before) * 100) / IDLE_SECONDS).toFixed(1)) };
}

export function connections(context) {
  async function churn(server) {
    const figures = {};
    for (let count = CHURN_COUNT; count <= 3 * CHURN_COUNT; count += CHURN_COUNT) {
      await runBenchmark(context.benchmarkProgram, server, CHURN_COUNT, ['-t', 'ping_mbulk', '-k', 0]);
      await sleep(500);
      const descriptorCount = readdirSync(`/proc/${server.child.pid}/fd`).length;
      figures[`after ${count} connections`] =
        `${Math.round(server.rssBytes / 2 ** 20)} MB, ${descriptorCount} descriptors`;
    }
    return figures;
  }
  return measureEach(context, { idle, churn });
}
