import type { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref } from '../memory/ref.ts';
import { HashTable } from '../structures/hash-table.ts';
import { KeyRecord } from '../values/key-record.ts';
import type { Store } from '../values/store.ts';
import type { Garbage, Reclaimer } from './reclaimer.ts';

/** The keys of one database, as plain storage: it tells no one of a change. Commands go through Database. */
export class Dataset implements Garbage {
  readonly keys: HashTable;
  /** The records that have an expiry. `keys` owns them. */
  readonly expiring: HashTable;

  constructor(
    private readonly store: Store,
    private readonly reclaimer: Reclaimer,
  ) {
    this.keys = new HashTable(store);
    this.expiring = new HashTable(store);
  }

  /** Adds the record of a key that is absent. */
  add(key: Slice, record: KeyRecord): void {
    this.keys.insert(key, record.ref);
    if (record.hasExpiry) this.expiring.insert(key, record.ref);
  }

  /** Puts `record` in the place of `old`, which the caller then frees. */
  replace(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (old.hasExpiry && record.hasExpiry) this.expiring.replace(key, old.ref, record.ref);
    else if (record.hasExpiry) this.expiring.insert(key, record.ref);
    else if (old.hasExpiry) this.expiring.remove(key);
    this.keys.replace(key, old.ref, record.ref);
  }

  /** Takes out a record, which the caller then frees. */
  remove(key: Slice, record: KeyRecord): void {
    if (record.hasExpiry) this.expiring.remove(key);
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
    this.expiring.clear();
    return this.keys.release(effort, (ref: Ref) => this.destroy(record.open(ref)));
  }
}
