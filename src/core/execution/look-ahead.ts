import { UNHASHED } from '../../bytes/slice.ts';
import { type RequestBatch, ROW_KEY_HASH, rowAfter } from '../../protocol/request-batch.ts';
import type { Database } from '../keyspace/database.ts';
import { MAX_PREFETCH_COUNT } from '../structures/hash-table.ts';

/** A longer pipeline overlaps its cache misses well enough by itself. */
const MAX_COMMAND_COUNT = 4;

export function isShortBatch({ table, row, tableEnd }: RequestBatch): boolean {
  let next = row;
  for (let count = 0; count < MAX_COMMAND_COUNT && next < tableEnd; count++) next = rowAfter(table, next);
  return next >= tableEnd;
}

/** Batched look-ups across clients: gathers the keys of short batches that wait in a ring, and loads them together. */
export class LookAhead {
  private readonly hashes = new Int32Array(MAX_PREFETCH_COUNT + MAX_COMMAND_COUNT);
  private count = 0;

  /** Returns whether it took the batch. */
  add(batch: RequestBatch, { context }: Database): boolean {
    if (this.count >= context.prefetcher.windowSize || !isShortBatch(batch)) return false;
    const { table, tableEnd } = batch;
    for (let { row } = batch; row < tableEnd; row = rowAfter(table, row)) {
      const hash = table[row + ROW_KEY_HASH];
      if (hash !== UNHASHED) this.hashes[this.count++] = hash;
    }
    return true;
  }

  /** For a client that uses another database than `db`, this is wasted, but no more. */
  load(db: Database): void {
    db.context.prefetcher.prefetchHashes(db, this.hashes, this.count);
    this.count = 0;
  }
}
