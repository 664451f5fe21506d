/**
 * Deletes the hash fields whose time is up: those that a command names, and the rest in the background.
 *
 * Nothing is ever searched for. A dataset's index leads to the hash with the earliest expiry, and the hash to its
 * earliest field, so the work is in proportion to the expiries that were set.
 */

import type { Slice } from '../../bytes/slice.ts';
import { Hook } from '../../core/common/hook.ts';
import { ExpiryMode } from '../../core/keyspace/context.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import { FieldExpiryIndex } from './field-expiry-index.ts';
import { HashValue } from './hash-value.ts';

const FIELDS_PER_STEP = 64;

/** A field that expires before this time counts as gone. */
export function expiryCutoffMs({ context }: Database): number {
  return context.expiryMode === ExpiryMode.Ignore ? 0 : context.clock.nowMs;
}

export class FieldExpirer {
  /** These fields of a key's hash have expired. */
  readonly expired = new Hook<Database, Slice, readonly Slice[]>();
  expiredCount = 0;
  private nextDatabase = 0;

  constructor(private readonly keyspace: Keyspace) {
    keyspace.context.hooks.overdueField.add((db, key, field) => {
      if (this.isDeleting) this.expireAmong(db, key, new HashValue(db.inspect(key) as KeyRecord), [field]);
    });
  }

  /** Whether anything but a write may delete fields. */
  get isDeleting(): boolean {
    return this.keyspace.context.expiryMode === ExpiryMode.Delete;
  }

  /** Deletes those of `fields` whose time is up, and returns whether there were any. The view then goes stale. */
  expireAmong(db: Database, key: Slice, hash: HashValue, fields: readonly Slice[]): boolean {
    const cutoffMs = expiryCutoffMs(db);
    const overdue = fields.filter((field) => hash.expiresBefore(field, cutoffMs));
    if (overdue.length === 0) return false;
    const edited = db.editFound(key, hash.record, HashValue);
    this.report(
      edited,
      overdue.filter((field) => edited.delete(field)),
    );
    return true;
  }

  /** Deletes up to `maxCount` of a hash's earliest fields, of which the first must be overdue. Returns how many. */
  expireEarliest(db: Database, key: Slice, record: KeyRecord, maxCount = FIELDS_PER_STEP): number {
    const hash = db.editFound(key, record, HashValue);
    const deleted: Slice[] = [];
    while (deleted.length < maxCount && hash.nextExpiryMs < expiryCutoffMs(db)) {
      const field = hash.nextToExpire().copy();
      hash.delete(field);
      deleted.push(field);
    }
    this.report(hash, deleted);
    return deleted.length;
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
    const index = db.data.index(FieldExpiryIndex);
    let budget = FIELDS_PER_STEP;
    while (budget > 0 && index.nextExpiryMs < expiryCutoffMs(db)) {
      const key = index.nextKey();
      if (db.context.foreignKeys?.has(key)) break;
      // The key's own time may be up too, and then the look-up takes it out of the index.
      const record = db.lookUp(key);
      budget--;
      if (record === undefined) continue;
      if (new HashValue(record).nextExpiryMs >= expiryCutoffMs(db)) index.refile(key, record);
      else budget -= this.expireEarliest(db, key, record, budget + 1);
    }
    return budget < FIELDS_PER_STEP;
  }

  /** Expiry is an edit of its own, and counts as no change, or a mere read would be logged and replicated. */
  private report({ edit }: HashValue, deleted: readonly Slice[]): void {
    const { db, key } = edit;
    this.expiredCount += deleted.length;
    this.expired.emit(db, key, deleted);
    edit.touched('hexpired');
    edit.about(deleted);
    db.context.edits.close();
  }
}
