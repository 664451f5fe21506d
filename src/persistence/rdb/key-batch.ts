import { Slice } from '../../bytes/slice.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';

const CAPACITY = 64;

/** Loaded records that wait to enter a dataset together, so that the cache misses in its table overlap. */
export class KeyBatch {
  private count = 0;
  private readonly refs = new Int32Array(CAPACITY);
  private readonly hashes = new Int32Array(CAPACITY);
  private readonly key = new Slice();
  private readonly record: KeyRecord;

  /** `admitRepeat` is told of a key that the dataset has already, and throws unless the new value may replace it. */
  constructor(
    private readonly store: Store,
    private readonly admitRepeat: (key: Slice) => void,
  ) {
    this.record = new KeyRecord(store);
  }

  get isFull(): boolean {
    return this.count === CAPACITY;
  }

  /** Takes over the record. */
  add(key: Slice, ref: Ref): void {
    this.hashes[this.count] = this.store.hasher.of(key);
    this.refs[this.count++] = ref;
  }

  /** After an error, the records that did not get in are freed. */
  moveInto(dataset: Dataset): void {
    const { count, record, refs } = this;
    this.count = 0;
    dataset.keys.prefetch(this.hashes, count);
    let index = 0;
    try {
      for (; index < count; index++) this.enter(dataset, record.open(refs[index] as Ref), this.hashes[index]);
    } finally {
      for (; index < count; index++) dataset.destroy(record.open(refs[index] as Ref));
    }
  }

  private enter(dataset: Dataset, record: KeyRecord, hash: number): void {
    const key = record.key(this.key);
    key.hash = hash;
    const existing = dataset.keys.find(key);
    if (existing === NULL) {
      dataset.add(key, record);
      return;
    }
    this.admitRepeat(key);
    const old = new KeyRecord(this.store).open(existing);
    dataset.replace(key, old, record);
    dataset.destroy(old);
  }
}
