import { Slice } from '../../bytes/slice.ts';
import { ValueType } from '../../core/keyspace/encoding.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { NEVER } from './hash-fields.ts';
import { HashValue } from './hash-value.ts';
import { LargeHash } from './large-hash.ts';

const NOTHING = new Slice();

/** The hashes of one dataset that have expiring fields, in the order in which their first field expires. */
export class FieldExpiryIndex {
  /** A large hash is just what is needed: its fields are the keys, each with the earliest expiry in its own hash. */
  private readonly keys: LargeHash;

  constructor(store: Store) {
    this.keys = new LargeHash(store);
  }

  get size(): number {
    return this.keys.size;
  }

  /** NEVER if the index is empty. */
  get nextExpiryMs(): number {
    return this.keys.nextExpiryMs;
  }

  /** A copy of the key whose hash has the earliest expiry. There must be one. */
  nextKey(): Slice {
    return this.keys.nextToExpire().copy();
  }

  /** Takes note of what a key holds now, of whichever type. */
  track(key: Slice, record: KeyRecord): void {
    const expiryMs = record.type === ValueType.Hash ? new HashValue(record).nextExpiryMs : NEVER;
    if (expiryMs === NEVER) this.forget(key);
    else this.keys.set(key, NOTHING, expiryMs);
  }

  forget(key: Slice): void {
    this.keys.delete(key);
  }

  release(effort: number): boolean {
    return this.keys.release(effort);
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.keys.compact(cursor, relocate);
  }
}
