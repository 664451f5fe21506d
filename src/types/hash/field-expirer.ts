/**
 * Deletes the hash fields whose time is up: those that a command names, and the rest in the background.
 *
 * Nothing is ever searched for. A dataset's index leads to the hash with the earliest expiry, and the hash to its
 * earliest field, so the work is in proportion to what expires.
 */
import type { Slice } from '../../bytes/slice.ts';
import { Hook } from '../../core/common/hook.ts';
import { EventClass, ExpiryMode } from '../../core/keyspace/context.ts';
import type { Database } from '../../core/keyspace/database.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import { HashValue } from './hash-value.ts';

const FIELDS_PER_STEP = 64;

/** A field that expires before this time counts as gone. */
export function horizonOf({ context }: Database): number {
  return context.expiryMode === ExpiryMode.Ignore ? 0 : context.clock.nowMs;
}

/** Ends a change to a hash. Unlike `db.commit` alone, it keeps the index of expiries true. */
export function commitHash(db: Database, key: Slice, hash: HashValue, event: string, changeCount = 1): void {
  if (hash.takeExpiryChange()) db.data.fieldExpiries.track(key, hash.record);
  db.commit(key, hash, event, changeCount);
}

export class FieldExpirer {
  /** These fields of a key's hash have expired. */
  readonly expired = new Hook<Database, Slice, readonly Slice[]>();
  expiredCount = 0;
  private nextDatabase = 0;

  constructor(private readonly keyspace: Keyspace) {}

  /** Whether anything but a write may delete fields. */
  get isDeleting(): boolean {
    return this.keyspace.context.expiryMode === ExpiryMode.Delete;
  }

  /** Deletes those of `fields` whose time is up. Returns the hash, unless that was the end of it. */
  expireAmong(db: Database, key: Slice, hash: HashValue, fields: readonly Slice[]): HashValue | undefined {
    const horizonMs = horizonOf(db);
    const overdue = fields.filter((field) => hash.expiresBefore(field, horizonMs));
    if (overdue.length === 0) return hash;
    db.context.hooks.beforeChange.emit(db, hash.record);
    const deleted = overdue.filter((field) => hash.delete(field));
    return this.announce(db, key, hash, deleted);
  }

  /** Deletes every field whose time is up. Returns the hash, unless that was the end of it. */
  expireAll(db: Database, key: Slice, hash: HashValue): HashValue | undefined {
    let left: HashValue | undefined = hash;
    while (left && left.nextExpiryMs < horizonOf(db)) {
      left = this.announce(db, key, left, this.deleteEarliest(db, left, FIELDS_PER_STEP));
    }
    return left;
  }

  /** Deletes a few fields of the next database that has any to delete, and returns whether there was one. */
  step(): boolean {
    const { databases, context } = this.keyspace;
    if (!this.isDeleting || !context.isActiveExpiryEnabled) return false;
    for (let left = databases.length; left > 0; left--) {
      const db = databases[this.nextDatabase];
      this.nextDatabase = (this.nextDatabase + 1) % databases.length;
      if (this.stepIn(db)) return true;
    }
    return false;
  }

  private stepIn(db: Database): boolean {
    const index = db.data.fieldExpiries;
    let budget = FIELDS_PER_STEP;
    while (budget > 0 && index.nextExpiryMs < horizonOf(db)) {
      const key = index.nextKey();
      // The key's own time may be up too, and then the look-up takes it out of the index.
      const record = db.lookUp(key);
      if (record) {
        const hash = new HashValue(new KeyRecord(db.store).open(record.ref));
        const deleted = this.deleteEarliest(db, hash, budget);
        this.announce(db, key, hash, deleted);
        budget -= deleted.length;
      }
      budget--;
    }
    return budget < FIELDS_PER_STEP;
  }

  private deleteEarliest(db: Database, hash: HashValue, maxCount: number): Slice[] {
    db.context.hooks.beforeChange.emit(db, hash.record);
    const deleted: Slice[] = [];
    while (deleted.length < maxCount && hash.nextExpiryMs < horizonOf(db)) {
      const field = hash.nextToExpire().copy();
      hash.delete(field);
      deleted.push(field);
    }
    return deleted;
  }

  /** Expiry counts as no change of the running command's, or a mere read would be logged and replicated. */
  private announce(db: Database, key: Slice, hash: HashValue, deleted: readonly Slice[]): HashValue | undefined {
    const { isVacant } = hash;
    commitHash(db, key, hash, 'hexpired', 0);
    this.expiredCount += deleted.length;
    this.expired.emit(db, key, deleted);
    db.announce(key, EventClass.Hash, 'hexpired', 0);
    if (!isVacant) return hash;
    db.notify(EventClass.Generic, 'del', key);
    return undefined;
  }
}
