import { Slice } from '../../bytes/slice.ts';
import type { DatasetIndex } from '../../core/keyspace/dataset-index.ts';
import { type KeyRecord, Storage } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Value } from '../../core/keyspace/value.ts';
import type { Relocate } from '../../core/memory/ref.ts';
import { PORTABLE_VERSION, RdbType, versionFor } from '../../core/rdb/format.ts';
import { NEVER } from '../hash/hash-fields.ts';
import { LargeHash } from '../hash/large-hash.ts';
import { Stream } from './stream.ts';
import { StreamValue } from './stream-value.ts';

/** The streams of one dataset that have used IDMP or XNACK: which RDB version they need, and when their records expire. */
export class NewerStreamIndex implements DatasetIndex {
  static readonly types = [StreamValue.type];
  /** Its fields are the keys. Each has the stream's stored type as its one byte, and expires when a record does. */
  private readonly keys: LargeHash;
  private withReleasedCount = 0;

  constructor(store: Store) {
    this.keys = new LargeHash(store);
  }

  get sizeBytes(): number {
    return this.keys.sizeBytes;
  }

  get leastVersion(): number {
    if (this.withReleasedCount > 0) return versionFor(RdbType.StreamWithReleasedEntries);
    return this.keys.size > 0 ? versionFor(RdbType.StreamWithProducers) : PORTABLE_VERSION;
  }

  /** A copy of the key of a stream that has a record to expire, if any has. */
  dueKey(nowMs: number): Slice | undefined {
    return this.keys.nextExpiryMs <= nowMs ? this.keys.nextToExpire().copy() : undefined;
  }

  added(key: Slice, record: KeyRecord): void {
    if (record.storage === Storage.Parked && !Stream.mayBeNewer(record.store.arena, record.block)) return;
    this.changed(key, record);
  }

  changed(key: Slice, record: KeyRecord, view?: Value): void {
    // A key that has only just been created has no value yet.
    if (!record.isLarge) return;
    const { storedType, idempotence } = ((view as StreamValue | undefined) ?? new StreamValue(record)).stream;
    if (storedType === RdbType.StreamWithActiveTimes) {
      if (this.keys.size > 0) this.removed(key);
      return;
    }
    const expiryMs = idempotence.nextExpiryMs > Number.MAX_SAFE_INTEGER ? NEVER : idempotence.nextExpiryMs;
    const formerType = this.keys.get(key)?.at(0);
    if (formerType === storedType && this.keys.expiryOf(key) === expiryMs) return;
    this.keys.set(key, Slice.of(String.fromCharCode(storedType)), expiryMs);
    this.count(formerType, -1);
    this.count(storedType, 1);
  }

  removed(key: Slice): void {
    this.count(this.keys.get(key)?.at(0), -1);
    this.keys.delete(key);
  }

  release(effort: number): boolean {
    return this.keys.release(effort);
  }

  compact(cursor: number, relocate: Relocate): number {
    return this.keys.compact(cursor, relocate);
  }

  private count(type: number | undefined, change: number): void {
    if (type === RdbType.StreamWithReleasedEntries) this.withReleasedCount += change;
  }
}
