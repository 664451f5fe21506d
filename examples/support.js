import { after, beforeEach } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { startServer } from 'redthread';

/** One server and one client for a test file. Each test finds the server empty, and its clock frozen. */
export async function useRedis() {
  const redis = await startServer();
  const client = new Redis(redis.url, { maxRetriesPerRequest: null });
  beforeEach(async () => {
    await redis.reset();
    await redis.clock.freeze();
  });
  after(async () => {
    client.disconnect();
    await redis.stop();
  });
  return { redis, client };
}

export async function until(check) {
  while (!(await check())) await sleep(5);
}
