// A BullMQ job that is delayed by a day, fails once, and is retried an hour later, all in a moment.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Queue, Worker } from 'bullmq';
import { useRedis } from 'redthread/node-test';

const HOUR_MS = 3_600_000;
const redis = useRedis();

test('a reminder goes out after its delay and one retry', async () => {
  // BullMQ stamps jobs with Date.now() and waits on the server. This clock moves both.
  await redis.clock.freeze();
  const startMs = Date.now();
  const attemptHours = [];
  async function send() {
    if (attemptHours.push((Date.now() - startMs) / HOUR_MS) === 1) throw new Error('The mail server is down');
  }
  const connection = { host: redis.host, port: redis.port };
  const queue = redis.use(new Queue('reminders', { connection }));
  redis.use(new Worker('reminders', send, { connection }));
  const retries = { attempts: 2, backoff: { type: 'fixed', delay: HOUR_MS } };
  const job = await queue.add('remind', { to: 'ada' }, { delay: 24 * HOUR_MS, ...retries });

  await redis.clock.advance(24 * HOUR_MS);
  assert.equal(await job.getState(), 'delayed');
  await redis.clock.advance(HOUR_MS);
  assert.equal(await job.getState(), 'completed');
  assert.deepEqual(attemptHours, [24, 25]);
});
