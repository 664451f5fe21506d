/**
 * Reads the keyspace as it was at one moment, the cut, while commands go on changing it.
 *
 * Each record has a mark bit, and between walks all equal the keyspace's birth mark. The cut flips the birth mark, so
 * every record of that moment becomes unmarked and every later one is born marked. An unmarked record is marked and
 * sent by whichever comes first: the scan, or the hook before its first change. So each is sent once, and unchanged.
 *
 * - The scan's cursor survives the splitting and merging of table segments, and holds no address between steps, so
 *   compaction does not disturb it.
 * - RENAME and MOVE change their source, which sends it under its old name. The new record is born marked.
 * - The walk follows datasets, not databases, and remembers the number that each had. SWAPDB thus means nothing to it,
 *   and a dataset that is flushed stays pinned until it has been scanned.
 * - Sending a large value only begins its Capture, which then guards the value's nodes in the same way. The
 *   value too is pinned until that is complete.
 *
 * A walk that is abandoned still marks the rest, since the next flip would otherwise make those records look sent.
 */
import type { Slice } from '../../bytes/slice.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Keyspace } from '../../core/keyspace/keyspace.ts';
import type { Ref } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { LargeValue } from '../../core/structures/large-value.ts';
import type { KeySender } from './key-sender.ts';

const KEYS_PER_STEP = 128;

export class Walk {
  readonly keyCount: number;
  sentCount = 0;
  /** How many of those were only marked, as they are not among the selected. */
  skippedCount = 0;
  /** How many large values came to other than their number of elements. */
  miscountedCount = 0;
  /** The large values that are half sent. */
  private readonly captures = new Map<LargeValue, Capture>();
  /** The datasets still to scan, with their numbers at the cut. The first is being scanned. */
  private readonly datasets = new Map<Dataset, number>();
  private cursor = 0;
  private readonly record: KeyRecord;
  private readonly batch = new Int32Array(2 * KEYS_PER_STEP);
  private batchLength = 0;

  /** Makes the cut. */
  constructor(
    private readonly keyspace: Keyspace,
    private sender: KeySender | undefined,
    private readonly selects?: (key: Slice) => boolean,
  ) {
    const { context, databases } = keyspace;
    this.record = new KeyRecord(context.store);
    this.keyCount = databases.reduce((sum, db) => sum + db.size, 0);
    for (const db of databases) if (db.size > 0) this.datasets.set(db.data, db.index);
    for (const dataset of this.datasets.keys()) context.reclaimer.pin(dataset, () => dataset.weigh());
    context.birthMark = !context.birthMark;
    context.hooks.beforeChange.add(this.beforeChange);
  }

  /** Does a little, and less if `isEnough` says so after a key. Returns false once the walk is over. */
  step(isEnough: () => boolean): boolean {
    for (const [value, capture] of this.captures) {
      if (!capture.step()) return true;
      if (capture.owedCount) this.miscountedCount++;
      this.endCapture(value);
      return true;
    }
    for (const [dataset, dbIndex] of this.datasets) {
      this.scan(dataset, dbIndex, isEnough);
      return true;
    }
    this.keyspace.context.hooks.beforeChange.remove(this.beforeChange);
    return false;
  }

  /** Sends nothing more. The walk must still be stepped to its end. */
  abandon(): void {
    this.sender = undefined;
    for (const [value, capture] of this.captures) {
      capture.cancel();
      this.endCapture(value);
    }
    const live = new Set(this.keyspace.databases.map(({ data }) => data));
    for (const dataset of this.datasets.keys()) if (!live.has(dataset)) this.leave(dataset);
  }

  private scan(dataset: Dataset, dbIndex: number, isEnough: () => boolean): void {
    const { batch, record } = this;
    const { birthMark, store } = this.keyspace.context;
    this.batchLength = 0;
    const next = dataset.keys.scan(this.cursor, KEYS_PER_STEP, this.gather);
    // Touching the records first lets their cache misses overlap.
    store.arena.touch(batch, this.batchLength);
    for (let index = 0; index < this.batchLength; index++) {
      if (record.open(batch[index] as Ref).mark === birthMark) continue;
      this.send(dbIndex, record);
      // The cursor stays, and the next step passes over what is marked.
      if (isEnough()) return;
    }
    this.cursor = next;
    if (next === 0) this.leave(dataset);
  }

  private leave(dataset: Dataset): void {
    this.datasets.delete(dataset);
    this.cursor = 0;
    this.keyspace.context.reclaimer.unpin(dataset);
  }

  private endCapture(value: LargeValue): void {
    this.captures.delete(value);
    this.keyspace.context.reclaimer.unpin(value);
  }

  private readonly gather = (ref: Ref): void => {
    this.batch[this.batchLength++] = ref;
  };

  private readonly beforeChange = (db: Database, record: KeyRecord): void => {
    if (record.mark !== db.context.birthMark) this.send(this.datasets.get(db.data) ?? db.index, record);
  };

  private send(dbIndex: number, record: KeyRecord): void {
    record.mark = !record.mark;
    this.sentCount++;
    if (this.selects?.(record.key()) === false) {
      this.skippedCount++;
      return;
    }
    const capture = this.sender?.send(dbIndex, record, true);
    if (capture === undefined) return;
    const { handle } = record;
    this.captures.set(handle, capture);
    this.keyspace.context.reclaimer.pin(handle, () => [handle.sizeBytes].values());
  }
}
