import { type Slice, UNHASHED } from '../../bytes/slice.ts';
import { type RequestBatch, ROW_KEY_HASH, rowAfter } from '../../protocol/request-batch.ts';
import { MAX_PREFETCH_COUNT } from '../structures/hash-table.ts';
import type { Database } from './database.ts';

const hashes = new Int32Array(MAX_PREFETCH_COUNT);

/**
 * Batched look-ups. In a large keyspace, finding a key is two cache misses, one after the other: its slot, then its
 * record. Loading the slots of many commands in one tight loop, and then their records in another, lets the CPU
 * overlap those misses. It is only a hint: the handlers look their keys up again, and find them in the cache.
 */
export class Prefetcher {
  /** The most keys that are loaded together. Fewer than two means none. */
  windowSize = 64;

  /** Loads the keys of the next commands of a batch, and returns the row of the first that it did not cover. */
  prefetch(db: Database, batch: RequestBatch): number {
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
    if (count > 1) db.data.keys.prefetch(hashes, count);
    return row;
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
    if (count > 1) db.data.keys.prefetch(hashes, count);
    return at;
  }
}
