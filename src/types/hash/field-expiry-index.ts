import { Slice } from '../../bytes/slice.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { NEVER } from './hash-fields.ts';
import { HashValue } from './hash-value.ts';
import { LargeHash } from './large-hash.ts';
import { HashEncoding } from './packed-hash.ts';

const NOTHING = new Slice();

/** The hashes of one dataset that have expiring fields, in the order in which their first field expires. */
export class FieldExpiryIndex implements DatasetIndex {
  static readonly types = [HashValue.type];
  /** A large hash is just what is needed: its fields are the keys, each with the earliest expiry in its own hash. */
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

  /** NEVER if the index is empty. */
  get nextExpiryMs(): number {
    return this.keys.nextExpiryMs;
  }

  /** A copy of the key whose hash has the earliest expiry. There must be one. */
  nextKey(): Slice {
    return this.keys.nextToExpire().copy();
  }

  added(key: Slice, record: KeyRecord): void {
    this.changed(key, record);
  }

  changed(key: Slice, record: KeyRecord): void {
    if (!record.isLarge && (record.encoding & HashEncoding.WithExpiries) === 0) return;
    const { nextExpiryMs } = new HashValue(record);
    if (nextExpiryMs === NEVER) this.removed(key);
    else this.keys.set(key, NOTHING, nextExpiryMs);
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
