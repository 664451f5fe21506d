import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { NULL, OutOfMemory, type Ref, type Relocate } from '../memory/ref.ts';
import { HashTable } from '../structures/hash-table.ts';
import type { Garbage } from '../structures/large-value.ts';
import type { KeyspaceContext } from './context.ts';
import type { DatasetIndex, IndexKind } from './dataset-index.ts';
import { ExpiryQueue } from './expiry-queue.ts';
import { KeyRecord, Storage } from './key-record.ts';
import type { Reclaimer } from './reclaimer.ts';
import type { Store } from './store.ts';
import type { TypeId, Value } from './value.ts';
import { MAX_TYPE_COUNT } from './value.ts';

const KEYS_PER_WEIGHING = 256;
const NO_INDEXES: readonly DatasetIndex[] = [];

export interface CompactionProgress {
  countKey(): void;
  /** Whether the step has done enough. */
  readonly isSpent: () => boolean;
}

/** The keys of one database and their indexes. It tells no one else of a change: commands go through Database. */
export class Dataset implements Garbage {
  readonly keys: HashTable;
  /** The records that have an expiry. `keys` owns them. */
  readonly expiring: ExpiryQueue;
  /** Whether it is being freed, or has been. */
  isReleased = false;
  private readonly indexesByKind = new Map<IndexKind, DatasetIndex>();
  private readonly indexesByType = new Array<readonly DatasetIndex[]>(MAX_TYPE_COUNT).fill(NO_INDEXES);
  private readonly countsByType = new Array<number>(MAX_TYPE_COUNT).fill(0);
  private readonly unindexedKeys: Slice[] = [];
  private readonly movedKey = new Slice();
  private readonly store: Store;
  private readonly reclaimer: Reclaimer;

  constructor({ store, reclaimer, indexKinds }: Pick<KeyspaceContext, 'store' | 'reclaimer' | 'indexKinds'>) {
    this.store = store;
    this.reclaimer = reclaimer;
    this.keys = new HashTable(store);
    this.expiring = new ExpiryQueue(store);
    for (const kind of indexKinds) this.addIndex(kind);
  }

  get indexes(): DatasetIndex[] {
    return [...this.indexesByKind.values()];
  }

  /** Whether the indexes lack a change, for want of memory. */
  get hasUnindexedChanges(): boolean {
    return this.unindexedKeys.length > 0;
  }

  /** For a kind that the keyspace has been given. */
  index<I extends DatasetIndex>(kind: IndexKind<I>): I {
    if (this.hasUnindexedChanges) this.catchUpIndexes();
    return this.indexesByKind.get(kind) as I;
  }

  /** The index hears of what happens from now on. */
  addIndex(kind: IndexKind): void {
    const index = new kind(this.store);
    this.indexesByKind.set(kind, index);
    for (const type of kind.types ?? this.indexesByType.keys()) {
      this.indexesByType[type] = [...this.indexesByType[type], index];
    }
  }

  /** How many keys are of a type. */
  countOf(type: TypeId): number {
    return this.countsByType[type];
  }

  /** Adds the record of a key that is absent. If memory runs out, the key stays absent. */
  add(key: Slice, record: KeyRecord): void {
    const { hasExpiry } = record;
    if (hasExpiry) this.expiring.reserve();
    this.keys.insert(key, record.ref);
    if (hasExpiry) this.expiring.add(record);
    try {
      this.enter(key, record);
    } catch (error) {
      this.remove(key, record);
      throw error;
    }
  }

  /** Puts `record`, with another value, in the place of `old`, which the caller then frees. */
  replace(key: Slice, old: KeyRecord, record: KeyRecord): void {
    this.exchange(key, old, record);
    this.leave(key, old);
    this.enter(key, record);
  }

  /** The same, for a record that has taken over the value of `old`. */
  move(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (record.hasExpiry && old.hasExpiry && record.expiry === old.expiry) {
      this.expiring.repoint(old.queuePlace, record.ref);
      this.keys.replace(key, old.ref, record.ref);
    } else {
      this.exchange(key, old, record);
    }
    this.noteMove(key, old.ref, record);
  }

  /** For a value that has been changed in place. The change stands, so an index that has no room hears of it later. */
  noteChange(key: Slice, record: KeyRecord, view?: Value): void {
    const indexes = this.indexesByType[record.type];
    if (indexes.length > 0) this.tellChange(indexes, key, record, view);
  }

  /** For a key whose expiry a command has changed. */
  noteExpiry(key: Slice, record: KeyRecord): void {
    const indexes = this.indexesByType[record.type];
    for (let at = 0; at < indexes.length; at++) indexes[at].retimed?.(key, record);
  }

  /** For a record that suits the expiry. */
  changeExpiry(record: KeyRecord, expiry: Int64): void {
    this.expiring.change(record, expiry);
  }

  /** Takes out a record, which the caller then frees. */
  remove(key: Slice, record: KeyRecord): void {
    if (record.hasExpiry) this.expiring.remove(record);
    this.keys.removeEntry(this.store.hasher.of(key), record.ref);
    this.leave(key, record);
  }

  /** Frees a record that is in no table, and its value. */
  destroy(record: KeyRecord): void {
    const large = record.destroy();
    record.ref = NULL;
    if (large !== undefined) this.reclaimer.addValue(large);
  }

  /** One step of compaction, as in `HashTable.compact`, that reads no record but those which it moves. */
  compactRecords(cursor: number, relocate: Relocate, progress: CompactionProgress): number {
    const { arena } = this.store;
    const record = new KeyRecord(this.store);
    const move: Relocate = (ref) => {
      this.followRecord(ref, record.open(relocate(ref)));
      progress.countKey();
      return record.ref;
    };
    return this.keys.compact(cursor, relocate, move, {
      wants: (ref) => arena.isEvacuating(ref),
      isSpent: progress.isSpent,
    });
  }

  /** The same for all records and their values. Large values are left to the caller, and listed in `handleIds`. */
  compactKeys(cursor: number, relocate: Relocate, handleIds: number[], progress?: CompactionProgress): number {
    const record = new KeyRecord(this.store);
    const move: Relocate = (ref) => {
      this.followRecord(ref, record.open(relocate(ref)));
      const { storage } = record;
      if (storage === Storage.Block) record.block = relocate(record.block);
      else if (storage === Storage.Handle) handleIds.push(record.handleId);
      else if (storage === Storage.Parked) compactParked(record, relocate);
      progress?.countKey();
      return record.ref;
    };
    return this.keys.compact(cursor, relocate, move, progress);
  }

  /** The sizes of its parts, a few keys at a time. It must not change meanwhile. */
  *weigh(): Generator<number> {
    const record = new KeyRecord(this.store);
    yield this.indexes.reduce((total, index) => total + index.sizeBytes, this.keys.sizeBytes + this.expiring.sizeBytes);
    let cursor = 0;
    do {
      let sizeBytes = 0;
      cursor = this.keys.scan(cursor, KEYS_PER_WEIGHING, (ref) => {
        sizeBytes += record.open(ref).sizeBytes;
      });
      yield sizeBytes;
    } while (cursor !== 0);
  }

  release(effort: number): boolean {
    this.isReleased = true;
    this.unindexedKeys.length = 0;
    for (const [kind, index] of this.indexesByKind) {
      if (!index.release(effort)) return false;
      this.indexesByKind.delete(kind);
    }
    const record = new KeyRecord(this.store);
    return this.expiring.release(effort) && this.keys.release(effort, (ref: Ref) => this.destroy(record.open(ref)));
  }

  /** Stops at the first key that there is still no room for. */
  private catchUpIndexes(): void {
    const { unindexedKeys } = this;
    for (let left = unindexedKeys.length; left > 0 && left === unindexedKeys.length; left--) {
      const key = unindexedKeys.pop() as Slice;
      const ref = this.keys.find(key);
      if (ref !== NULL) this.noteChange(key, new KeyRecord(this.store).open(ref));
    }
  }

  private tellChange(indexes: readonly DatasetIndex[], key: Slice, record: KeyRecord, view?: Value): void {
    try {
      for (let at = 0; at < indexes.length; at++) indexes[at].changed?.(key, record, view);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
      this.unindexedKeys.push(key.copy());
    }
  }

  private exchange(key: Slice, old: KeyRecord, record: KeyRecord): void {
    if (old.hasExpiry && record.hasExpiry) this.expiring.replace(old, record);
    else if (record.hasExpiry) this.expiring.add(record);
    else if (old.hasExpiry) this.expiring.remove(old);
    this.keys.replace(key, old.ref, record.ref);
  }

  private enter(key: Slice, record: KeyRecord): void {
    const { type } = record;
    const indexes = this.indexesByType[type];
    this.countsByType[type]++;
    for (let at = 0; at < indexes.length; at++) indexes[at].added(key, record);
  }

  private leave(key: Slice, record: KeyRecord): void {
    const { type } = record;
    const indexes = this.indexesByType[type];
    this.countsByType[type]--;
    for (let at = 0; at < indexes.length; at++) indexes[at].removed(key, record);
  }

  /** For a record that compaction may have moved. */
  private followRecord(former: Ref, record: KeyRecord): void {
    if (record.ref === former) return;
    if (record.hasExpiry) this.expiring.repoint(record.queuePlace, record.ref);
    this.noteMove(record.key(this.movedKey), former, record);
  }

  private noteMove(key: Slice, former: Ref, record: KeyRecord): void {
    const indexes = this.indexesByType[record.type];
    for (let at = 0; at < indexes.length; at++) indexes[at].moved?.(key, former, record);
  }
}

/** Parking it again gives it a new descriptor. Without the memory for one, it stays awake. */
function compactParked(record: KeyRecord, relocate: Relocate): void {
  record.wake();
  const { handle } = record;
  for (let cursor = handle.compact(0, relocate); cursor !== 0; ) cursor = handle.compact(cursor, relocate);
  try {
    record.park();
  } catch (error) {
    if (!(error instanceof OutOfMemory)) throw error;
  }
}
