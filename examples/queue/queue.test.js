// A BullMQ job that is delayed by a day, fails once, and is retried an hour later, all in a moment.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { Queue, Worker } from 'bullmq';
import { until, useRedis } from '../support.js';

const HOUR_MS = 3_600_000;
const { redis, client } = await useRedis();

test('a reminder goes out after its delay and one retry', async (t) => {
  // BullMQ stamps jobs with Date.now() and waits on the server, so both clocks must move.
  const startMs = await redis.clock.now();
  t.mock.timers.enable({ apis: ['Date'], now: startMs });
  async function advance(durationMs) {
    await until(async () => (await client.info('clients')).includes('blocked_clients:1'));
    t.mock.timers.tick(durationMs);
    await redis.clock.advance(durationMs);
  }

  const attemptHours = [];
  async function send() {
    if (attemptHours.push((Date.now() - startMs) / HOUR_MS) === 1) throw new Error('The mail server is down');
  }
  const queue = new Queue('reminders', { connection: client });
  const worker = new Worker('reminders', send, { connection: client });
  try {
    const retries = { attempts: 2, backoff: { type: 'fixed', delay: HOUR_MS } };
    const job = await queue.add('remind', { to: 'ada' }, { delay: 24 * HOUR_MS, ...retries });

    await advance(23 * HOUR_MS);
    assert.equal(await job.getState(), 'delayed');
    await Promise.all([once(worker, 'failed'), advance(HOUR_MS)]);
    await Promise.all([once(worker, 'completed'), advance(HOUR_MS)]);
    assert.deepEqual(attemptHours, [24, 25]);
  } finally {
    await worker.close();
    await queue.close();
  }
});
