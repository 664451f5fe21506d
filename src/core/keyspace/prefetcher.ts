/**
 * Batched look-ups.
 *
 * In a large keyspace, finding a key is two cache misses, one after the other: its slot, then its record; a value with a
 * block of its own is a third. Loading the slots of many commands in one tight loop, and then their records in another,
 * lets the CPU overlap those misses. It is only a hint: the handlers look their keys up again, and find them in the
 * cache. So where the table is small enough to stay there anyway, it is left out.
 */
import { CACHE_LINE_BYTES } from '../../bytes/region.ts';
import { UNHASHED } from '../../bytes/slice.ts';
import {
  type RequestBatch,
  ROW_ARGUMENT_COUNT,
  ROW_COMMAND_ID,
  ROW_KEY_HASH,
  rowAfter,
} from '../../protocol/request-batch.ts';
import { NULL, type Ref, UNIT_SHIFT } from '../memory/ref.ts';
import { MAX_PREFETCH_COUNT, MIN_PREFETCHED_SIZE } from '../structures/hash-table.ts';
import { ArgumentHashes, type Arguments } from './argument-hashes.ts';
import type { Database } from './database.ts';
import { KeyRecord, Storage } from './key-record.ts';
import type { Store } from './store.ts';

const SHORT_RECORD_BYTES = 56;
const LONG_VALUE_BYTES = 256;
/** Enough for a stream with a group, whose counters come last. */
const DESCRIPTOR_REACH_BYTES = 256;
/** A member is one miss less than a key, and the gain shows only in a larger table. */
const MIN_MEMBER_COUNT = 16 * MIN_PREFETCHED_SIZE;

/** Every `step`th argument from `first` up to `last`. A negative index counts from the end. */
export class ArgumentRun {
  constructor(
    private readonly first: number,
    private readonly last: number,
    readonly step = 1,
  ) {}

  startAmong(argumentCount: number): number {
    return this.first < 0 ? Math.max(argumentCount + this.first, 1) : this.first;
  }

  endAmong(argumentCount: number): number {
    return this.last < 0 ? argumentCount + this.last + 1 : Math.min(this.last + 1, argumentCount);
  }
}

/** What a command looks up besides its first key. */
export interface LookUps {
  /** False for the likes of TTL and EXISTS. */
  readonly needsValue: boolean;
  readonly furtherKeys: ArgumentRun | undefined;
  /** Those that it seeks in the value of its first key. */
  readonly members: ArgumentRun | undefined;
}

export interface LookUpsById {
  lookUpsAt(commandId: number): LookUps;
}

const hashes = new Int32Array(MAX_PREFETCH_COUNT);
const addresses = new Int32Array(MAX_PREFETCH_COUNT);

export class Prefetcher {
  /** The most keys that are loaded together. Fewer than two means none. */
  windowSize = 64;
  /** Of the latest `prefetch`. */
  readonly argumentHashes: ArgumentHashes;
  private readonly record: KeyRecord;

  constructor(private readonly store: Store) {
    this.record = new KeyRecord(store);
    this.argumentHashes = new ArgumentHashes(store.hasher);
  }

  /** Loads what the next commands of a batch will read, and returns the row of the first that it did not cover. */
  prefetch(db: Database, batch: RequestBatch, commands: LookUpsById): number {
    const { table, tableEnd, row } = batch;
    const nextRow = rowAfter(table, row);
    this.argumentHashes.reset(row);
    if (this.windowSize < 2 || nextRow >= tableEnd) return tableEnd;
    const isOneKey = table[row + ROW_KEY_HASH] === table[nextRow + ROW_KEY_HASH];
    const coveredRow = isOneKey ? this.prefetchMembers(db, batch, commands) : row;
    if (coveredRow > row) return coveredRow;
    return db.size < MIN_PREFETCHED_SIZE ? tableEnd : this.prefetchKeys(db, batch, commands);
  }

  /** For keys that were gathered elsewhere. */
  prefetchHashes(db: Database, given: Int32Array, givenCount: number): void {
    const count = Math.min(givenCount, this.windowSize);
    if (count > 1 && db.size >= MIN_PREFETCHED_SIZE) this.load(db, given, count);
  }

  /** For a command with many keys: loads every `step`th argument from `from` on, and returns the first not covered. */
  prefetchArguments(db: Database, args: Arguments, from: number, step: number): number {
    const { windowSize } = this;
    if (windowSize < 2 || from + step >= args.count || db.size < MIN_PREFETCHED_SIZE) return args.count;
    // A second key has its hash if `prefetch` has covered them all.
    if (args.bytes(from + step).hash !== UNHASHED) return args.count;
    let count = 0;
    let at = from;
    for (; at < args.count && count < windowSize; at += step) hashes[count++] = db.store.hasher.of(args.bytes(at));
    this.load(db, hashes, count);
    return at;
  }

  private prefetchKeys(db: Database, batch: RequestBatch, commands: LookUpsById): number {
    const { windowSize } = this;
    const { table, tableEnd } = batch;
    let { row } = batch;
    let count = 0;
    let needsValues = false;
    while (row < tableEnd && count < windowSize) {
      const id = table[row + ROW_COMMAND_ID];
      const { needsValue, furtherKeys } = commands.lookUpsAt(id);
      needsValues ||= needsValue && table[row + ROW_KEY_HASH] !== UNHASHED;
      let previous = count > 0 ? hashes[count - 1] : UNHASHED;
      do {
        const hash = table[row + ROW_KEY_HASH];
        if (hash !== previous && hash !== UNHASHED) hashes[count++] = hash;
        previous = hash;
        if (furtherKeys !== undefined) count = this.addHashes(batch, row, furtherKeys, count);
        row = rowAfter(table, row);
      } while (row < tableEnd && count < windowSize && table[row + ROW_COMMAND_ID] === id);
    }
    if (count > 1 && needsValues) this.load(db, hashes, count);
    else if (count > 1) db.data.keys.prefetch(hashes, count, addresses);
    return row;
  }

  /** For the next commands as far as they are on one key. If that is a large collection, the misses are in its table. */
  private prefetchMembers({ data }: Database, batch: RequestBatch, commands: LookUpsById): number {
    const { table, tableEnd } = batch;
    let { row } = batch;
    const keyHash = table[row + ROW_KEY_HASH];
    if (commands.lookUpsAt(table[row + ROW_COMMAND_ID]).members === undefined) return row;
    hashes[0] = keyHash;
    data.keys.prefetch(hashes, 1, addresses);
    const record = addresses[0] === NULL ? undefined : this.record.open(addresses[0] as Ref);
    const memberTable = record?.storage === Storage.Handle ? record.handle.lookUpTable : undefined;
    if (memberTable === undefined || memberTable.size < MIN_MEMBER_COUNT) return row;
    let count = 0;
    while (row < tableEnd && count < this.windowSize && table[row + ROW_KEY_HASH] === keyHash) {
      const { members } = commands.lookUpsAt(table[row + ROW_COMMAND_ID]);
      if (members !== undefined) count = this.addHashes(batch, row, members, count);
      row = rowAfter(table, row);
    }
    memberTable.prefetch(hashes, count, addresses);
    return row;
  }

  /** Adds to `hashes` those of a whole run, if there is room. Returns the new count. */
  private addHashes(batch: RequestBatch, row: number, run: ArgumentRun, countBefore: number): number {
    const argumentCount = batch.table[row + ROW_ARGUMENT_COUNT];
    const end = run.endAmong(argumentCount);
    let at = run.startAmong(argumentCount);
    let count = countBefore;
    if (end - at > (MAX_PREFETCH_COUNT - count) * run.step) return count;
    for (; at < end; at += run.step) hashes[count++] = this.argumentHashes.compute(batch, row, at);
    return count;
  }

  private load({ data, store }: Database, keyHashes: Int32Array, count: number): void {
    data.keys.prefetch(keyHashes, count, addresses);
    // The keys of one pipeline tend to be alike, so one that exists says whether looking at the others is worth while.
    if (this.valueAddressOf((addresses[0] || addresses[1]) as Ref) === NULL) return;
    const { storage, definition, block } = this.record;
    const isParked = storage === Storage.Parked;
    const blockBytes = isParked || storage === Storage.Block ? store.arena.capacityOf(block) : 0;
    const reachBytes = Math.min(isParked ? DESCRIPTOR_REACH_BYTES : (definition.prefetchBytes ?? 0), blockBytes);
    for (let index = 0; index < count; index++) addresses[index] = this.valueAddressOf(addresses[index] as Ref);
    // Whoever copies or walks a long value waits for the rest of it anyway, and a second line saves nothing of that.
    store.arena.touch(addresses, count, reachBytes === 0 && blockBytes > LONG_VALUE_BYTES ? 0 : CACHE_LINE_BYTES);
    for (let at = 2 * CACHE_LINE_BYTES; at <= reachBytes; at += CACHE_LINE_BYTES)
      store.arena.touch(addresses, count, at);
  }

  /** Where a value goes on that the start of its record does not cover, or NULL. */
  private valueAddressOf(ref: Ref): number {
    if (ref === NULL) return NULL;
    const record = this.record.open(ref);
    if (record.storage === Storage.Block || record.storage === Storage.Parked) return record.block;
    return this.store.arena.capacityOf(ref) > SHORT_RECORD_BYTES ? (ref + (CACHE_LINE_BYTES >> UNIT_SHIFT)) | 0 : NULL;
  }
}
