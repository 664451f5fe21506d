import type { Slice } from '../../bytes/slice.ts';
import { type RequestBatch, ROW_KEY_HASH, ROW_KEY_INDEX } from '../../protocol/request-batch.ts';
import type { Database } from './database.ts';

/** About as many cache misses as a CPU keeps in flight, twice over. */
const WINDOW = 32;

/**
 * Batched look-ups. In a large keyspace, finding a key is two cache misses, one after the other: its slot, then its
 * record. Loading the slots of many commands in one tight loop, and then their records in another, lets the CPU
 * overlap those misses. It is only a hint: the handlers look their keys up again, and find them in the cache.
 */
export class Prefetcher {
  /** What was loaded ends up here, or the compiler would drop the loads. */
  checksum = 0;
  private readonly hashes = new Int32Array(WINDOW);
  private readonly addresses = new Int32Array(WINDOW);

  /** Loads the keys of the next commands of a batch, and returns the row of the first that it did not cover. */
  prefetch(db: Database, batch: RequestBatch): number {
    const { hashes } = this;
    const { table, tableEnd } = batch;
    let count = 0;
    let { row } = batch;
    for (; row < tableEnd && count < WINDOW; row = batch.rowAfter(row)) {
      if (table[row + ROW_KEY_INDEX] !== 0) hashes[count++] = table[row + ROW_KEY_HASH];
    }
    this.load(db, count);
    return row;
  }

  /** For a command with many keys: loads every `step`th argument from `from` on, and returns the first not covered. */
  prefetchArguments(
    db: Database,
    args: { count: number; bytes(index: number): Slice },
    from: number,
    step: number,
  ): number {
    let count = 0;
    let at = from;
    for (; at < args.count && count < WINDOW; at += step) this.hashes[count++] = db.store.hasher.of(args.bytes(at));
    this.load(db, count);
    return at;
  }

  private load(db: Database, count: number): void {
    if (count < 2) return;
    const { hashes, addresses } = this;
    const { keys } = db.data;
    const { arena } = db.store;
    for (let index = 0; index < count; index++) addresses[index] = keys.homeAddress(hashes[index]);
    this.checksum ^= arena.touch(addresses, count);
    for (let index = 0; index < count; index++) addresses[index] = keys.likelyEntry(hashes[index]);
    this.checksum ^= arena.touch(addresses, count);
  }
}
