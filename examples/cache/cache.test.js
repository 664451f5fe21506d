import assert from 'node:assert/strict';
import { test } from 'node:test';
import { useFrozenRedis } from '../support.js';
import { Cache } from './cache.js';

const PAST_FRESHNESS_MS = 90_001;
const IDS = Array.from({ length: 20 }, (_, index) => `user${index}`);
const { redis, client } = useFrozenRedis();

async function warmCache(hotIds) {
  const rows = new Map(IDS.map((id) => [id, `name of ${id}`]));
  const database = {
    rows,
    readCount: 0,
    isDown: false,
    ids: async () => [...rows.keys()],
    async read(id) {
      this.readCount++;
      if (this.isDown) throw new Error('The database is down');
      return rows.get(id) ?? null;
    },
    async write(id, value) {
      if (this.isDown) throw new Error('The database is down');
      rows.set(id, value);
    },
  };
  const cache = new Cache(client, database);
  await cache.warmUp(hotIds);
  database.readCount = 0;
  return { cache, database };
}

test('warm rows are served without the database, and expire at different times', async () => {
  const { cache, database } = await warmCache(IDS);
  for (const id of IDS) assert.equal(await cache.get(id), `name of ${id}`);
  assert.equal(database.readCount, 0);
  assert.ok(new Set(await Promise.all(IDS.map((id) => client.pttl(`fresh:${id}`)))).size > IDS.length / 2);
});

test('a crowd causes one read of a cold row, and one more when it expires', async () => {
  const { cache, database } = await warmCache([]);
  for (const readCount of [1, 2]) {
    const values = await Promise.all(Array.from({ length: 50 }, () => cache.get('user1')));
    assert.deepEqual(new Set(values), new Set(['name of user1']));
    assert.equal(database.readCount, readCount);
    await redis.serverClock.advance(PAST_FRESHNESS_MS);
  }
});

test('an unknown id stops at the filter, and a deleted one at a cached miss', async () => {
  const { cache, database } = await warmCache([]);
  assert.equal(await cache.get('nobody'), null);
  assert.equal(database.readCount, 0);
  database.rows.delete('user1');
  assert.deepEqual([await cache.get('user1'), await cache.get('user1')], [null, null]);
  assert.equal(database.readCount, 1);
});

test('a refresh picks up a change early', async () => {
  const { cache, database } = await warmCache(['user1']);
  database.rows.set('user1', 'Ada');
  assert.equal(await cache.get('user1'), 'name of user1');
  await cache.refresh('user1');
  assert.equal(await cache.get('user1'), 'Ada');
});

test('while the database is down, reads are stale and writes wait for it', async () => {
  const { cache, database } = await warmCache(['user1']);
  database.isDown = true;
  await cache.set('user2', 'Grace');
  await redis.serverClock.advance(PAST_FRESHNESS_MS);
  assert.deepEqual([await cache.get('user1'), await cache.get('user2')], ['name of user1', 'Grace']);
  await assert.rejects(cache.get('user3'), /down/);

  database.isDown = false;
  await cache.flush();
  assert.equal(database.rows.get('user2'), 'Grace');
  assert.equal(await client.exists('unwritten'), 0);
});
