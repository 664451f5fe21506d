import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { FieldExpiryIndex } from '../../types/hash/field-expiry-index.ts';
import { NULL, type Ref, type Relocate } from '../memory/ref.ts';
import { HashTable } from '../structures/hash-table.ts';
import { Encoding, Storage } from './encoding.ts';
import { ExpiryQueue } from './expiry-queue.ts';
import { KeyRecord } from './key-record.ts';
import type { Garbage, Reclaimer } from './reclaimer.ts';
import { SlotIndex } from '../../cluster/slot-index.ts';
import type { Store } from './store.ts';

function canExpireFields({ encoding }: KeyRecord): boolean {
  return encoding === Encoding.HashListpackWithExpiry || encoding === Encoding.HashTable;
}

/** The keys of one database, as plain storage: it tells no one of a change. Commands go through Database. */
export class Dataset implements Garbage {
  readonly keys: HashTable;
  /** The records that have an expiry. `keys` owns them. */
  readonly expiring: ExpiryQueue;
  /** Follows values that come and go whole. Whoever changes a hash in place must tell it. */
  readonly fieldExpiries: FieldExpiryIndex;
  /** In cluster mode alone. */
  readonly bySlot: SlotIndex | undefined;
  private isPinned = false;
  private isReleaseOwed = false;

  constructor(
    private readonly store: Store,
    private readonly reclaimer: Reclaimer,
  ) {
    this.keys = new HashTable(store);
    this.expiring = new ExpiryQueue(store);
    this.fieldExpiries = new FieldExpiryIndex(store);
    this.bySlot = store.isClustered ? new SlotIndex(store) : undefined;
  }

  /** Adds the record of a key that is absent. */
  add(key: Slice, record: KeyRecord): void {
    const { hasExpiry } = record;
    if (hasExpiry) this.expiring.reserve();
    this.keys.insert(key, record.ref);
    if (this.bySlot) this.addToSlot(this.bySlot, key, record);
    if (hasExpiry) this.expiring.add(record);
    if (canExpireFields(record)) this.fieldExpiries.track(key, record);
  }

  /** Puts `record` in the place of `old`, which the caller then frees. */
  replace(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (old.hasExpiry && record.hasExpiry) this.expiring.replace(old, record);
    else if (record.hasExpiry) this.expiring.add(record);
    else if (old.hasExpiry) this.expiring.remove(old);
    this.keys.replace(key, old.ref, record.ref);
    this.bySlot?.replace(key, old.ref, record.ref);
    if (canExpireFields(old) || canExpireFields(record)) this.fieldExpiries.track(key, record);
  }

  /** The same, for a record with the very value and expiry of `old`. */
  rehouse(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (record.hasExpiry) this.expiring.repoint(old.queuePlace, record.ref);
    this.keys.replace(key, old.ref, record.ref);
    this.bySlot?.replace(key, old.ref, record.ref);
  }

  /** For a record that suits the expiry. */
  changeExpiry(record: KeyRecord, expiry: Int64): void {
    record.changeExpiry(expiry);
    this.expiring.replace(record, record);
  }

  /** Takes out a record, which the caller then frees. */
  remove(key: Slice, record: KeyRecord): void {
    if (record.hasExpiry) this.expiring.remove(record);
    this.keys.remove(key);
    this.bySlot?.remove(key);
    if (canExpireFields(record)) this.fieldExpiries.forget(key);
  }

  /** Frees a record that is in no table, and its value. */
  destroy(record: KeyRecord): void {
    const large = record.destroy();
    record.ref = NULL;
    if (large) this.reclaimer.add(large);
  }

  /** One step of compaction, as in `HashTable.compact`. Large values are left to the caller, and listed in `handleIds`. */
  compactKeys(cursor: number, relocate: Relocate, handleIds: number[]): number {
    const record = new KeyRecord(this.store);
    return this.keys.compact(cursor, relocate, (ref) => {
      record.open(relocate(ref));
      if (record.ref !== ref && record.hasExpiry) this.expiring.repoint(record.queuePlace, record.ref);
      if (record.ref !== ref) this.bySlot?.replace(record.key(), ref, record.ref);
      const { storage } = record;
      if (storage === Storage.Block) record.block = relocate(record.block);
      else if (storage === Storage.Handle) handleIds.push(record.handleId);
      return record.ref;
    });
  }

  /** Keeps the content whole until `unpin`, even if the database is flushed. For a snapshot. */
  pin(): void {
    this.isPinned = true;
  }

  unpin(): void {
    this.isPinned = false;
    if (this.isReleaseOwed) this.reclaimer.add(this);
  }

  release(effort: number): boolean {
    this.isReleaseOwed = this.isPinned;
    if (this.isPinned) return true;
    const record = new KeyRecord(this.store);
    return (
      this.expiring.release(effort) &&
      this.keys.release(effort, (ref: Ref) => this.destroy(record.open(ref))) &&
      this.fieldExpiries.release(effort) &&
      (this.bySlot?.release(effort) ?? true)
    );
  }

  /** If memory runs out here, the key must be in neither table. */
  private addToSlot(bySlot: SlotIndex, key: Slice, record: KeyRecord): void {
    try {
      bySlot.add(key, record.ref);
    } catch (error) {
      this.keys.remove(key);
      throw error;
    }
  }
}
