import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useFrozenRedis } from '../support.js';
import { createLimiter } from './limiter.js';

const { redis, client } = useFrozenRedis();
const take = createLimiter(client, { capacity: 3, refillMs: 1000 });

test('a burst is allowed up to the capacity, for each id apart', async () => {
  const results = await Promise.all(['ada', 'ada', 'ada', 'ada', 'bob'].map(take));
  assert.deepEqual(
    results.map(({ allowed }) => allowed),
    [true, true, true, false, true],
  );
});

test('tokens come back one at a time, and an idle id leaves no key', async () => {
  for (const remaining of [2, 1, 0]) assert.equal((await take('ada')).remaining, remaining);
  await redis.serverClock.advance(999);
  assert.deepEqual(await take('ada'), { allowed: false, remaining: 0, retryAfterMs: 1 });
  await redis.serverClock.advance(1);
  assert.equal((await take('ada')).allowed, true);

  await redis.serverClock.advance(60_000);
  assert.equal(await client.dbsize(), 0);
});
