import { Slice } from '../../bytes/slice.ts';
import { ExpiryMode } from './context.ts';
import type { Database } from './database.ts';
import { EventClass } from './event-class.ts';
import { KeyRecord } from './key-record.ts';
import type { Keyspace } from './keyspace.ts';

const KEYS_PER_STEP = 32;
const DATABASES_PER_STEP = 256;

/** Removes the keys whose time is up and that no command comes to look at. */
export class ActiveExpiry {
  expiredCount = 0;
  private nextDatabase = 0;
  /** How many databases in a row have had nothing due. */
  private cleanCount = 0;
  private readonly record: KeyRecord;
  private readonly key = new Slice();

  constructor(private readonly keyspace: Keyspace) {
    this.record = new KeyRecord(keyspace.context.store);
  }

  /** About what share of the keys with an expiry are past it. */
  get staleShare(): number {
    const { databases, context } = this.keyspace;
    let total = 0;
    let stale = 0;
    for (const { expiring } of databases.map(({ data }) => data)) {
      total += expiring.size;
      if (expiring.firstMs >= context.clock.nowMs) continue;
      const times = expiring.sampleTimes();
      stale += (expiring.size * times.filter((timeMs) => timeMs < context.clock.nowMs).length) / times.length;
    }
    return stale / Math.max(total, 1);
  }

  /** Removes a few keys, and returns whether more may be due. The databases take turns, so none is starved. */
  step(): boolean {
    const { databases, context } = this.keyspace;
    if (!context.isActiveExpiryEnabled || context.expiryMode !== ExpiryMode.Delete) return false;
    for (let left = DATABASES_PER_STEP; left > 0; left--) {
      const db = databases[this.nextDatabase];
      this.nextDatabase = (this.nextDatabase + 1) % databases.length;
      if (this.expireSome(db)) {
        this.cleanCount = 0;
        return true;
      }
      this.cleanCount = (this.cleanCount + 1) % databases.length;
      if (this.cleanCount === 0) return false;
    }
    return true;
  }

  private expireSome(db: Database): boolean {
    const { record } = this;
    const { expiring } = db.data;
    const { nowMs } = db.context.clock;
    let count = 0;
    for (; count < KEYS_PER_STEP && expiring.firstMs < nowMs; count++) {
      const key = record.open(expiring.first).key(this.key);
      if (db.context.foreignKeys?.has(key)) break;
      db.drop(key.copy(), record, EventClass.Expired);
    }
    this.expiredCount += count;
    return count > 0;
  }
}
