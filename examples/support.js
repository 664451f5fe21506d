import { beforeEach } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { useRedis } from 'redthread/node-test';

/** One server and one client for a test file. Each test finds the server empty and its clock frozen, with real timers. */
export function useFrozenRedis() {
  const redis = useRedis();
  const client = redis.use(new Redis(redis.url));
  beforeEach(() => redis.serverClock.freeze());
  return { redis, client };
}

export async function until(check) {
  while (!(await check())) await sleep(5);
}
