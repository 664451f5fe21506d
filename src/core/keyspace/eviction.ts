/**
 * Chooses the keys to evict.
 *
 * Keeping all keys in order of use would cost memory, and time on every read. So each eviction looks at a few random
 * keys, and a small pool keeps the coldest of those seen so far for the evictions to come. The pool holds addresses
 * that may have gone stale, so a candidate is evicted only if it is still in its table and has not been used since.
 */
import { Slice } from '../../bytes/slice.ts';
import type { Setting } from '../../config/config.ts';
import { type EvictionPolicy, MAX_EVICTION_SAMPLES } from '../../config/directives/keyspace.ts';
import type { Ref } from '../memory/ref.ts';
import type { HashTable } from '../structures/hash-table.ts';
import type { Database } from './database.ts';
import { EventClass } from './event-class.ts';
import type { ExpiryQueue } from './expiry-queue.ts';
import { KeyRecord } from './key-record.ts';
import type { Keyspace } from './keyspace.ts';

const POOL_SIZE = 32;
const MAX_FOREIGN_DRAWS = 100;

interface Candidate {
  readonly db: Database;
  readonly ref: Ref;
  readonly hash: number;
  readonly access: number;
  readonly coldness: number;
}

function eligibleIn({ data }: Database, isVolatile: boolean): HashTable | ExpiryQueue {
  return isVolatile ? data.expiring : data.keys;
}

export class Evictor {
  /** Coldest last. */
  private readonly pool: Candidate[] = [];
  private readonly sampled = new Int32Array(MAX_EVICTION_SAMPLES);
  private readonly record: KeyRecord;
  private readonly key = new Slice();

  constructor(
    private readonly keyspace: Keyspace,
    private readonly policy: Setting<EvictionPolicy>,
    private readonly samples: Setting<number>,
  ) {
    this.record = new KeyRecord(keyspace.context.store);
  }

  /** For when the policy has changed. */
  forgetCandidates(): void {
    this.pool.length = 0;
  }

  /** Returns false if the policy allows no key to go. */
  evictOne(): boolean {
    const { foreignKeys } = this.keyspace.context;
    let db = this.choose();
    for (let left = MAX_FOREIGN_DRAWS; db !== undefined && foreignKeys?.has(this.record.key(this.key)); left--) {
      db = left > 0 ? this.chooseAtRandom(this.policy.value.startsWith('volatile')) : undefined;
    }
    db?.drop(this.record.key(this.key).copy(), this.record, EventClass.Evicted);
    return db !== undefined;
  }

  /** Opens `record` on the victim, and returns its database. */
  private choose(): Database | undefined {
    const policy = this.policy.value;
    switch (policy) {
      case 'noeviction':
        return undefined;
      case 'volatile-ttl':
        return this.chooseEarliest();
      case 'allkeys-random':
      case 'volatile-random':
        return this.chooseAtRandom(policy === 'volatile-random');
      default:
        return this.chooseColdest(policy.startsWith('volatile'));
    }
  }

  private chooseEarliest(): Database | undefined {
    const db = this.keyspace.databases.reduce((a, b) => (b.data.expiring.firstMs < a.data.expiring.firstMs ? b : a));
    if (db.data.expiring.size === 0) return undefined;
    this.record.open(db.data.expiring.first);
    return db;
  }

  private chooseAtRandom(isVolatile: boolean): Database | undefined {
    const { databases, context } = this.keyspace;
    let place = context.store.random.below(databases.reduce((total, db) => total + eligibleIn(db, isVolatile).size, 0));
    for (const db of databases) {
      place -= eligibleIn(db, isVolatile).size;
      if (place >= 0) continue;
      this.record.open(eligibleIn(db, isVolatile).randomEntry());
      return db;
    }
    return undefined;
  }

  private chooseColdest(isVolatile: boolean): Database | undefined {
    const { pool, record } = this;
    while (this.sample(isVolatile)) {
      for (let candidate = pool.pop(); candidate !== undefined; candidate = pool.pop()) {
        const { db, ref, hash, access } = candidate;
        if (!db.data.keys.holds(hash, ref)) continue;
        if (record.open(ref).access === access && (record.hasExpiry || !isVolatile)) return db;
      }
    }
    return undefined;
  }

  /** Offers the pool some keys of each database, and returns whether there were any. */
  private sample(isVolatile: boolean): boolean {
    const { sampled } = this;
    let hasKeys = false;
    for (const db of this.keyspace.databases) {
      const eligible = eligibleIn(db, isVolatile);
      if (eligible.size === 0) continue;
      hasKeys = true;
      const count = eligible.sample(sampled, this.samples.value);
      db.store.arena.touch(sampled, count);
      for (let index = 0; index < count; index++) this.offer(db, this.record.open(sampled[index] as Ref));
    }
    return hasKeys;
  }

  private offer(db: Database, record: KeyRecord): void {
    const { pool } = this;
    const coldness = db.context.access.coldness(record);
    if (pool.length === POOL_SIZE) {
      if (coldness <= pool[0].coldness) return;
      pool.shift();
    }
    let place = pool.length;
    for (; place > 0 && pool[place - 1].coldness > coldness; place--) pool[place] = pool[place - 1];
    const hash = db.store.hasher.of(record.key(this.key));
    pool[place] = { db, ref: record.ref, hash, access: record.access, coldness };
  }
}
