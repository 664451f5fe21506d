// A cache in front of a database, which has `ids()`, `read(id)` and `write(id, value)`.
//
// A row is two keys: its value, and a mark that says that the value is fresh. The value outlives the mark, so there is
// something to serve while the row is rebuilt or the database is down.
import { setTimeout as sleep } from 'node:timers/promises';
import { Lock } from '../lock/lock.js';

const FRESH_MS = 60_000;
const JITTER_MS = 30_000;
const KEPT_MS = 24 * 3_600_000;
const MISS_MS = 5000;
const RETRY_MS = 10;

const FORGET_IF_SAME = `
if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end`;

const STORE_IF_SAME = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
redis.call('SET', KEYS[2], 1, 'PX', ARGV[4])`;

export class Cache {
  constructor(client, database) {
    Object.assign(this, { client, database });
  }

  /** Warm-up: teaches the Bloom filter every id, and loads the hot rows before anyone asks. */
  async warmUp(hotIds) {
    await Promise.all((await this.database.ids()).map((id) => this.client.call('BF.ADD', 'ids', id)));
    await this.client.set('ids:complete', 1);
    await Promise.all(hotIds.map((id) => this.refresh(id)));
  }

  /** Resolves to null if there is no such row. */
  async get(id) {
    for (; ; await sleep(RETRY_MS)) {
      const [text, isFresh, hasFilter] = await this.client.mget(`row:${id}`, `fresh:${id}`, 'ids:complete');
      if (text !== null && isFresh) return JSON.parse(text);
      // Penetration: an id that was never written does not reach the database.
      if (hasFilter && !(await this.client.call('BF.EXISTS', 'ids', id))) return null;
      try {
        await this.#rebuild(id, { unlessFresh: true });
      } catch (error) {
        // The database is down, and a stale row is better than none.
        if (text === null) throw error;
      }
      const latest = await this.client.get(`row:${id}`);
      if (latest !== null) return JSON.parse(latest);
    }
  }

  /** Refresh: reads a row again before its time, as after a change that went round the cache. */
  async refresh(id) {
    while (!(await this.#rebuild(id, { unlessFresh: false }))) await sleep(RETRY_MS);
  }

  /** Every write passes through the queue, so a new one never overtakes one that is waiting for the database. */
  async set(id, value) {
    const transaction = this.client.multi().call('BF.ADD', 'ids', id).hset('unwritten', id, JSON.stringify(value));
    await this.#store(transaction, id, value).exec();
    await this.flush().catch(() => {});
  }

  /** Sends the queued writes to the database. Call it on a timer: it rejects while the database is down. */
  async flush() {
    await this.#exclusively('flush', async () => {
      for (const [id, text] of Object.entries(await this.client.hgetall('unwritten'))) {
        await this.database.write(id, JSON.parse(text));
        await this.client.eval(FORGET_IF_SAME, 1, 'unwritten', id, text);
      }
    });
  }

  /** A hot key's expiry: one caller reads the database, and the rest serve the old value or wait for the first. */
  #rebuild(id, { unlessFresh }) {
    return this.#exclusively(`row:${id}`, async () => {
      const keys = [`row:${id}`, `fresh:${id}`];
      if (unlessFresh && (await this.client.exists(keys)) === keys.length) return;
      // A write that arrives meanwhile is newer than what the database gives, so it must not be replaced.
      const before = await this.client.get(keys[0]);
      const unwritten = await this.client.hget('unwritten', id);
      const value = unwritten === null ? await this.database.read(id) : JSON.parse(unwritten);
      await this.client.eval(STORE_IF_SAME, 2, keys, before ?? '', JSON.stringify(value), ...lifetimesOf(value));
    });
  }

  #store(transaction, id, value) {
    const [keptMs, freshMs] = lifetimesOf(value);
    return transaction.set(`row:${id}`, JSON.stringify(value), 'PX', keptMs).set(`fresh:${id}`, 1, 'PX', freshMs);
  }

  /** Resolves to false, having done nothing, if someone else is at it. */
  async #exclusively(name, work) {
    const lock = new Lock(this.client, name);
    if (!(await lock.acquire())) return false;
    await work().finally(() => lock.release());
    return true;
  }
}

/** Avalanche: rows that were loaded together expire apart. A miss is cached too, briefly. */
function lifetimesOf(value) {
  return value === null ? [MISS_MS, MISS_MS] : [KEPT_MS, FRESH_MS + Math.floor(Math.random() * JITTER_MS)];
}
