// What the test kit must do under every runner. QUEUE_RUNS says how often the BullMQ test is repeated.
const assert = require('node:assert/strict');
const { Queue, Worker } = require('bullmq');
const { Redis } = require('ioredis');
const { createClient } = require('redis');

const HOUR_MS = 3_600_000;
const QUEUE_RUNS = Number(process.env.QUEUE_RUNS ?? 3);
/** From a moment, where each event is met exactly, to a day, where time goes in strides. */
const DELAYS_MS = [24 * HOUR_MS, 1, 50, 999, 1000, 5000, 10_000, 10_001, 61_234, HOUR_MS];

async function checkQueue(redis, run) {
  const [delayMs, backoffMs] = [DELAYS_MS[run % 10], DELAYS_MS[(run + 1 + Math.floor(run / 10)) % 10]];
  await redis.clock.freeze();
  const startMs = Date.now();
  const attempts = [];
  const connection = { host: redis.host, port: redis.port };
  const queue = redis.use(new Queue('mail', { connection }));
  async function send() {
    if (attempts.push(Date.now() - startMs) < 3) throw new Error('The mail server is down');
  }
  redis.use(new Worker('mail', send, { connection }));
  const job = await queue.add(
    'send',
    {},
    { delay: delayMs, attempts: 3, backoff: { type: 'fixed', delay: backoffMs } },
  );

  await redis.clock.advance(delayMs - 1);
  assert.deepEqual([await job.getState(), attempts], ['delayed', []]);
  for (const durationMs of [1, backoffMs, backoffMs]) await redis.clock.advance(durationMs);
  assert.deepEqual(attempts, [delayMs, delayMs + backoffMs, delayMs + 2 * backoffMs]);
  assert.equal(await job.getState(), 'completed');
}

/** `useFakeTimers` turns on the runner's default fake timers, and returns the way to turn them off. */
module.exports = function testKit({ test, afterAll, useRedis, useFakeTimers }) {
  const redis = useRedis({ maxmemory: '50mb' });
  const client = new Redis(redis.url).on('error', () => {});
  afterAll(async () => assert.equal(await client.quit(), 'OK'));

  test('timers, TTLs and timeouts go by one clock', async () => {
    await redis.clock.freeze(new Date('2030-01-01'));
    const other = redis.use(createClient({ url: redis.url }).on('error', () => {}));
    await other.connect();
    const seen = [];
    await client.set('k', 'v', 'EX', 10);
    setInterval(async () => seen.push(await client.ttl('k')), 4000);
    void other.blPop('list', 5).then(() => seen.push(new Date().toISOString()));
    await redis.clock.advance(12_000);
    assert.deepEqual(seen, [6, '2030-01-01T00:00:05.000Z', 2, -2]);
    await client.set('left', 'over');
    await redis.kill();
  });

  test('the next test finds the server running and empty, and time real', async () => {
    assert.ok(Math.abs((await redis.clock.now()) - Date.now()) < 60_000);
    await new Promise((resolve) => setTimeout(resolve, 1));
    client.disconnect();
    await client.connect();
    assert.equal(await client.dbsize(), 0);
  });

  test("clients work under the test's own fake timers", async (context) => {
    const useRealTimers = useFakeTimers(context);
    try {
      const clients = [new Redis(redis.url), await createClient({ url: redis.url }).connect()].map(redis.use);
      for (const one of clients) await one.incr('n');
      await client.pexpire('n', HOUR_MS);
      await redis.clock.advance(1000);
      assert.equal(await redis.clock.now(), Date.now());
      assert.equal(await client.get('n'), '2');
    } finally {
      useRealTimers();
    }
  });

  for (let run = 0; run < QUEUE_RUNS; run++) test(`BullMQ's delays and retries, ${run}`, () => checkQueue(redis, run));
};
