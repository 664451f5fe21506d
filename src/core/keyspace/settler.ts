import { Slice } from '../../bytes/slice.ts';
import { OutOfMemory, type Ref } from '../memory/ref.ts';
import type { Database } from './database.ts';
import { KeyRecord } from './key-record.ts';
import { bringToRest } from './packed-values.ts';
import type { Store } from './store.ts';

/** Remembers the small collections that commands have written, and afterwards puts them back into their records. */
export class Inliner {
  pendingCount = 0;
  private readonly databases: Database[] = [];
  private readonly hashes: number[] = [];
  private readonly refs: Ref[] = [];
  private readonly record: KeyRecord;
  private readonly successor: KeyRecord;
  private readonly key = new Slice();

  constructor(private readonly store: Store) {
    this.record = new KeyRecord(store);
    this.successor = new KeyRecord(store);
  }

  /** The key may be deleted or replaced before `settle`. */
  note(db: Database, key: Slice, { ref }: KeyRecord): void {
    const index = this.pendingCount;
    const hash = this.store.hasher.of(key);
    const last = index - 1;
    if (index > 0 && this.refs[last] === ref && this.hashes[last] === hash && this.databases[last] === db) return;
    this.databases[index] = db;
    this.hashes[index] = hash;
    this.refs[index] = ref;
    this.pendingCount++;
  }

  /** Moves records, so it is for between commands. Without the memory for that, a record is as good as it is. */
  settle(): void {
    try {
      while (this.pendingCount > 0) this.settleAt(--this.pendingCount);
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
    }
  }

  private settleAt(index: number): void {
    const { data } = this.databases[index];
    const hash = this.hashes[index];
    const ref = this.refs[index];
    if (!data.keys.holds(hash, ref)) return;
    const record = this.record.open(ref);
    const key = record.key(this.key);
    if (!bringToRest(record, key, this.successor)) return;
    key.hash = hash;
    data.rehouse(key, record, this.successor);
    this.store.arena.free(ref);
  }
}
