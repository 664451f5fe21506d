import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until, useFrozenRedis } from '../support.js';
import { Lock } from './lock.js';

const { redis, client } = useFrozenRedis();

test('the owner may take it again, and others wait for the last release', async () => {
  const [owner, other] = [new Lock(client, 'report'), new Lock(client, 'report')];
  assert.deepEqual([await owner.acquire(), await owner.acquire()], [true, true]);
  await other.release();
  await owner.release();
  assert.equal(await other.acquire(), false);
  await owner.release();
  assert.equal(await other.acquire(), true);
  await other.release();
});

test('renewal keeps it for longer than one lease', async () => {
  const owner = new Lock(client, 'report', { leaseMs: 30_000, renewEveryMs: 5 });
  await owner.acquire();
  for (let round = 0; round < 3; round++) {
    await redis.serverClock.advance(20_000);
    await until(async () => (await client.pttl('lock:report')) === 30_000);
  }
  assert.equal(await new Lock(client, 'report').acquire(), false);
  await owner.release();
});

test('an owner that cannot renew is told, and its lease frees the lock', async () => {
  let isLost = false;
  const onLost = () => {
    isLost = true;
  };
  await new Lock(client, 'report', { renewEveryMs: 5, onLost }).acquire();
  await redis.fail('eval', { times: 1 });
  await until(() => isLost);

  const other = new Lock(client, 'report');
  assert.equal(await other.acquire(), false);
  await redis.serverClock.advance(30_001);
  assert.equal(await other.acquire(), true);
  await other.release();
});
