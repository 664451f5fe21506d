import { Slice } from '../../bytes/slice.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Value } from '../../core/keyspace/value.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { NEVER } from './hash-fields.ts';
import { HashValue } from './hash-value.ts';
import { LargeHash } from './large-hash.ts';
import { HashEncoding } from './packed-hash.ts';

const NOTHING = new Slice();

/**
 * The hashes of one dataset that have expiring fields, each under a time no later than its first expiry. Most changes
 * only put that expiry off, and the hash then keeps its place until that time has come.
 */
export class FieldExpiryIndex implements DatasetIndex {
  static readonly types = [HashValue.type];
  /** A large hash is just what is needed: its fields are the keys, each expiring at its time. */
  private readonly keys: LargeHash;

  constructor(store: Store) {
    this.keys = new LargeHash(store);
  }

  get size(): number {
    return this.keys.size;
  }

  get sizeBytes(): number {
    return this.keys.sizeBytes;
  }

  /** No field expires before this. NEVER if the index is empty. */
  get nextExpiryMs(): number {
    return this.keys.nextExpiryMs;
  }

  /** A copy of the key with that time. There must be one. */
  nextKey(): Slice {
    return this.keys.nextToExpire().copy();
  }

  added(key: Slice, record: KeyRecord): void {
    this.refile(key, record);
  }

  /** Puts a hash under the exact time of its first expiry. */
  refile(key: Slice, record: KeyRecord): void {
    this.changed(key, record);
  }

  /** The view tells whether that expiry was only put off. */
  changed(key: Slice, record: KeyRecord, view?: Value): void {
    if (!record.isLarge && (record.encoding & HashEncoding.WithExpiries) === 0) return;
    const { nextExpiryMs, formerExpiryMs } = (view as HashValue | undefined) ?? new HashValue(record);
    if (nextExpiryMs === NEVER) this.removed(key);
    else if (view === undefined || nextExpiryMs < formerExpiryMs) this.keys.set(key, NOTHING, nextExpiryMs);
  }

  removed(key: Slice): void {
    this.keys.delete(key);
  }

  release(effort: number): boolean {
    return this.keys.release(effort);
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.keys.compact(cursor, relocate);
  }
}
