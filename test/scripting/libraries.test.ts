// Libraries whose work is done by Lua scripts, used just as their own documentation says.
import { FlowProducer, Queue, QueueEvents, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import Redlock from 'redlock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { useServer } from '../support/server.ts';

const redis = useServer();
const address = () => ({ host: '127.0.0.1', port: redis.server.port });

function connect() {
  const client = new Redis(address());
  onTestFinished(() => client.disconnect());
  return client;
}

describe('BullMQ', () => {
  function open(Class, args, options = {}) {
    const opened = new Class(...args, { connection: address(), ...options });
    onTestFinished(() => opened.close());
    return opened;
  }

  const untilCompleted = (queue, count) => waitFor(async () => (await queue.getCompletedCount()) === count);

  test('runs jobs in order of priority', async () => {
    const queue = open(Queue, ['q']);
    await queue.addBulk([3, 1, 2].map((priority) => ({ name: 'job', data: { priority }, opts: { priority } })));
    const order = [];
    open(Worker, ['q', async ({ data }) => order.push(data.priority)]);
    await untilCompleted(queue, 3);
    expect(order).toEqual([1, 2, 3]);
  });

  test('holds a job back for its delay', async () => {
    const queue = open(Queue, ['q']);
    await queue.add('much later', {}, { delay: 3_600_000 });
    await queue.add('soon', {}, { delay: 50 });
    open(Worker, ['q', async ({ name }) => name]);
    await untilCompleted(queue, 1);
    const [done] = await queue.getCompleted();
    expect(done.returnvalue).toBe('soon');
    expect(done.processedOn - done.timestamp).toBeGreaterThanOrEqual(50);
    expect(await queue.getDelayedCount()).toBe(1);
  });

  test('retries a job until it succeeds, and reports its result as an event', async () => {
    const events = open(QueueEvents, ['q'], { lastEventId: '0-0' });
    const job = await open(Queue, ['q']).add('flaky', { text: 'é/"' }, { attempts: 3, backoff: 5 });
    const work = async ({ attemptsMade, data }) => {
      if (attemptsMade < 2) throw new Error('not yet');
      return { attemptsMade, ...data };
    };
    open(Worker, ['q', work]);
    expect(await job.waitUntilFinished(events)).toEqual({ attemptsMade: 2, text: 'é/"' });
  });

  test('runs a parent after its children, with their results', async () => {
    const children = [1, 2, 3].map((number) => ({ name: 'child', queueName: 'q', data: { number } }));
    const { job } = await open(FlowProducer, []).add({ name: 'parent', queueName: 'q', children });
    const sum = async (parent) => Object.values(await parent.getChildrenValues()).reduce((a, b) => a + b);
    open(Worker, ['q', async (next) => next.data.number ?? sum(next)]);
    const queue = open(Queue, ['q']);
    await untilCompleted(queue, 4);
    expect((await queue.getJob(job.id)).returnvalue).toBe(6);
  });

  test('keeps to a rate limit', async () => {
    const queue = open(Queue, ['q']);
    await queue.addBulk([1, 2, 3].map(() => ({ name: 'job', data: {} })));
    open(Worker, ['q', async () => {}], { limiter: { max: 2, duration: 3_600_000 } });
    await untilCompleted(queue, 2);
    expect(await queue.getRateLimitTtl(2)).toBeGreaterThan(0);
    expect(await queue.getWaitingCount()).toBe(1);
  });
});

test('rate-limiter-flexible grants each key its points and no more', async () => {
  const limiter = new RateLimiterRedis({ storeClient: connect(), points: 5, duration: 3600 });
  const outcomes = await Promise.allSettled(Array.from({ length: 8 }, () => limiter.consume('ann')));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(5);
  expect(outcomes[7].reason.msBeforeNext).toBeGreaterThan(0);
  expect((await limiter.consume('bob', 2)).remainingPoints).toBe(3);
});

test('Redlock gives a lock to one holder at a time', async () => {
  const [ann, bob] = [connect(), connect()].map((client) => new Redlock([client], { retryCount: 0 }));
  const lock = await ann.acquire(['a', 'b'], 60_000);
  await expect(bob.acquire(['b'], 60_000)).rejects.toThrow('unable to achieve a quorum');
  const extended = await lock.extend(3_600_000);
  expect(await redis.call('TTL', 'a')).toBeGreaterThan(60);
  await extended.release();
  expect((await bob.acquire(['b'], 60_000)).value).toBe(await redis.call('GET', 'b'));
});
