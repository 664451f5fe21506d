import { type Slice, UNHASHED } from '../../bytes/slice.ts';
import {
  type RequestBatch,
  ROW_ARGUMENT_COUNT,
  ROW_HEADER_WORDS,
  ROW_KEY_HASH,
  rowAfter,
  SPAN_LENGTH,
  SPAN_START,
  SPAN_WORDS,
} from '../../protocol/request-batch.ts';
import { NULL, type Ref, UNIT_SHIFT } from '../memory/ref.ts';
import { MAX_PREFETCH_COUNT, MIN_PREFETCHED_SIZE } from '../structures/hash-table.ts';
import type { Database } from './database.ts';
import { KeyRecord, Storage } from './key-record.ts';
import type { Store } from './store.ts';

const CACHE_LINE_BYTES = 64;
const SHORT_RECORD_BYTES = 56;
const MEMBER_INDEX = 2;
/** The handler hashes a member again, which for a longer one costs more than the misses. */
const MAX_MEMBER_BYTES = 128;

const hashes = new Int32Array(MAX_PREFETCH_COUNT);
const addresses = new Int32Array(MAX_PREFETCH_COUNT);

/**
 * Batched look-ups. In a large keyspace, finding a key is two cache misses, one after the other: its slot, then its
 * record; a value with a block of its own is a third. Loading the slots of many commands in one tight loop, and then
 * their records in another, lets the CPU overlap those misses. It is only a hint: the handlers look their keys up
 * again, and find them in the cache.
 */
export class Prefetcher {
  /** The most keys that are loaded together. Fewer than two means none. */
  windowSize = 64;
  private readonly record: KeyRecord;

  constructor(store: Store) {
    this.record = new KeyRecord(store);
  }

  /** Loads the keys of the next commands of a batch, and returns the row of the first that it did not cover. */
  prefetch(db: Database, batch: RequestBatch, needsValues = true): number {
    const { windowSize } = this;
    const { table, tableEnd } = batch;
    if (windowSize < 2) return tableEnd;
    let count = 0;
    let { row } = batch;
    for (let previous = UNHASHED; row < tableEnd && count < windowSize; row = rowAfter(table, row)) {
      const hash = table[row + ROW_KEY_HASH];
      if (hash !== previous && hash !== UNHASHED) hashes[count++] = hash;
      previous = hash;
    }
    if (count > 1 && !needsValues) db.data.keys.prefetch(hashes, count, addresses);
    else if (count > 1) this.load(db, count);
    else if (count === 1 && rowAfter(table, batch.row) < row) return this.prefetchMembers(db, batch, row);
    return row;
  }

  /** For keys that were gathered elsewhere. */
  prefetchHashes(db: Database, given: Int32Array, givenCount: number): void {
    const count = Math.min(givenCount, this.windowSize);
    for (let index = 0; index < count; index++) hashes[index] = given[index];
    if (count > 1) this.load(db, count);
  }

  /** For a command with many keys: loads every `step`th argument from `from` on, and returns the first not covered. */
  prefetchArguments(
    db: Database,
    args: { count: number; bytes(index: number): Slice },
    from: number,
    step: number,
  ): number {
    const { windowSize } = this;
    if (windowSize < 2) return args.count;
    let count = 0;
    let at = from;
    for (; at < args.count && count < windowSize; at += step) hashes[count++] = db.store.hasher.of(args.bytes(at));
    if (count > 1) this.load(db, count);
    return at;
  }

  /** For commands up to `endRow` that are all on one key. If that is a large collection, the misses are in its table. */
  private prefetchMembers({ data, store }: Database, batch: RequestBatch, endRow: number): number {
    data.keys.prefetch(hashes, 1, addresses);
    if (addresses[0] === NULL) return endRow;
    const record = this.record.open(addresses[0] as Ref);
    const large = record.storage === Storage.Handle ? record.handle : undefined;
    const members = large?.lookUpTable;
    if (members === undefined || members.size < MIN_PREFETCHED_SIZE) return endRow;
    const isLast = large?.hasMemberLast;
    const { table, region, start } = batch;
    let count = 0;
    let { row } = batch;
    for (; row < endRow && count < this.windowSize; row = rowAfter(table, row)) {
      const argumentCount = table[row + ROW_ARGUMENT_COUNT];
      if (argumentCount <= MEMBER_INDEX) continue;
      const span = row + ROW_HEADER_WORDS + (isLast ? argumentCount - 1 : MEMBER_INDEX) * SPAN_WORDS;
      const length = table[span + SPAN_LENGTH];
      if (length <= MAX_MEMBER_BYTES)
        hashes[count++] = store.hasher.ofRange(region, start + table[span + SPAN_START], length);
    }
    members.prefetch(hashes, count, addresses);
    return row;
  }

  private load({ data, store }: Database, count: number): void {
    data.keys.prefetch(hashes, count, addresses);
    // The keys of one pipeline tend to be alike, so the first says whether looking at the others is worth while.
    if (this.valueAddressOf(addresses[0] as Ref) === NULL) return;
    const { storage, definition, block } = this.record;
    const reachBytes =
      storage === Storage.Block ? Math.min(definition.prefetchBytes ?? 0, store.arena.capacityOf(block)) : 0;
    for (let index = 0; index < count; index++) addresses[index] = this.valueAddressOf(addresses[index] as Ref);
    store.arena.touch(addresses, count, CACHE_LINE_BYTES);
    for (let at = 2 * CACHE_LINE_BYTES; at <= reachBytes; at += CACHE_LINE_BYTES)
      store.arena.touch(addresses, count, at);
  }

  /** Where a value goes on that the start of its record does not cover, or NULL. */
  private valueAddressOf(ref: Ref): number {
    if (ref === NULL) return NULL;
    const record = this.record.open(ref);
    if (record.storage === Storage.Block || record.storage === Storage.Parked) return record.block;
    return record.store.arena.capacityOf(ref) > SHORT_RECORD_BYTES
      ? (ref + (CACHE_LINE_BYTES >> UNIT_SHIFT)) | 0
      : NULL;
  }
}
