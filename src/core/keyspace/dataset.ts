import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { HashTable } from '../structures/hash-table.ts';
import { KeyRecord } from '../values/key-record.ts';
import type { Store } from '../values/store.ts';
import { ExpiryQueue } from './expiry-queue.ts';
import type { Garbage, Reclaimer } from './reclaimer.ts';

/** The keys of one database, as plain storage: it tells no one of a change. Commands go through Database. */
export class Dataset implements Garbage {
  readonly keys: HashTable;
  /** The records that have an expiry. `keys` owns them. */
  readonly expiring: ExpiryQueue;

  constructor(
    private readonly store: Store,
    private readonly reclaimer: Reclaimer,
  ) {
    this.keys = new HashTable(store);
    this.expiring = new ExpiryQueue(store);
  }

  /** Adds the record of a key that is absent. */
  add(key: Slice, record: KeyRecord): void {
    const { hasExpiry } = record;
    if (hasExpiry) this.expiring.reserve();
    this.keys.insert(key, record.ref);
    if (hasExpiry) this.expiring.add(record);
  }

  /** Puts `record` in the place of `old`, which the caller then frees. */
  replace(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (old.hasExpiry && record.hasExpiry) this.expiring.replace(old, record);
    else if (record.hasExpiry) this.expiring.add(record);
    else if (old.hasExpiry) this.expiring.remove(old);
    this.keys.replace(key, old.ref, record.ref);
  }

  /** For a record that already has an expiry. */
  changeExpiry(record: KeyRecord, expiry: Int64): void {
    record.changeExpiry(expiry);
    this.expiring.replace(record, record);
  }

  /** Takes out a record, which the caller then frees. */
  remove(key: Slice, record: KeyRecord): void {
    if (record.hasExpiry) this.expiring.remove(record);
    this.keys.remove(key);
  }

  /** Frees a record that is in no table, and its value. */
  destroy(record: KeyRecord): void {
    const large = record.destroy();
    record.ref = NULL;
    if (large) this.reclaimer.add(large);
  }

  release(effort: number): boolean {
    const record = new KeyRecord(this.store);
    return this.expiring.release(effort) && this.keys.release(effort, (ref: Ref) => this.destroy(record.open(ref)));
  }
}
