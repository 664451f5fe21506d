/**
 * Keys whose values stay awake for some seconds, although they are small enough to be parked.
 *
 * Making a stream's groups from its descriptor, and writing them back, takes longer than most commands on them. So the
 * first such command asks for the stream to stay awake. Its objects count in `used_memory` meanwhile. Once the room is
 * taken, further keys are parked as usual: making way for each would only leave garbage in the old generation.
 */
import { Slice } from '../../bytes/slice.ts';
import type { Clock } from '../common/clock.ts';
import { NULL } from '../memory/ref.ts';
import type { Dataset } from './dataset.ts';
import { KeyRecord, Storage } from './key-record.ts';
import { isParkable } from './parked-values.ts';
import type { Store } from './store.ts';

const MAX_COUNT = 4096;
/** The objects of a value that can be parked take 4 KiB at most, so they get 1/64 of `maxmemory`. */
const LIMIT_BYTES_PER_KEY = 256 * 1024;
const MAX_KEY_BYTES = 256;
const AWAKE_MS = 10_000;
/** Parking so many takes about a millisecond. */
const RELEASES_PER_STEP = 512;

interface AwakeKey {
  readonly dataset: Dataset;
  /** In latin1. */
  readonly name: string;
  readonly untilMs: number;
}

export class AwakeKeys {
  private maxCount = MAX_COUNT;
  /** By hash, so a name has room in one dataset at a time. The oldest is first. A key may have changed or gone since. */
  private readonly keys = new Map<number, AwakeKey>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  /** 0 is no limit. */
  fitInto(maxMemoryBytes: number): void {
    this.maxCount = maxMemoryBytes === 0 ? MAX_COUNT : Math.min(maxMemoryBytes / LIMIT_BYTES_PER_KEY, MAX_COUNT);
  }

  has(dataset: Dataset, key: Slice): boolean {
    return this.keys.size > 0 && this.keys.get(this.store.hasher.of(key))?.dataset === dataset;
  }

  /** Wakes a large value, if there is room for it. Views of it that are open for reading go stale. */
  add(dataset: Dataset, key: Slice, record: KeyRecord): void {
    if (this.has(dataset, key) || this.admit(dataset, key, record)) record.wake();
  }

  /** Forgets some of the keys whose time is up, and shows those that still exist to `settle`. */
  release(settle: (dataset: Dataset, key: Slice, record: KeyRecord) => void): void {
    let left = RELEASES_PER_STEP;
    for (const [hash, { dataset, name, untilMs }] of this.keys) {
      if (left-- === 0 || untilMs > this.clock.elapsedMs) return;
      this.keys.delete(hash);
      const key = Slice.of(name);
      const ref = dataset.isReleased ? NULL : dataset.keys.find(key);
      if (ref !== NULL) settle(dataset, key, new KeyRecord(this.store).open(ref));
    }
  }

  private admit(dataset: Dataset, key: Slice, record: KeyRecord): boolean {
    if (key.length > MAX_KEY_BYTES || (record.storage === Storage.Handle && !isParkable(record.handle))) return false;
    const hash = this.store.hasher.of(key);
    if (this.keys.get(hash)?.dataset.isReleased) this.keys.delete(hash);
    if (this.keys.has(hash) || this.keys.size + 1 > this.maxCount) return false;
    this.keys.set(hash, { dataset, name: key.toString(), untilMs: this.clock.elapsedMs + AWAKE_MS });
    return true;
  }
}
