/** Replies with the entries of a large set or hash: all of them, or those of one step of a scan. */
import type { Slice } from '../../bytes/slice.ts';
import { GATHERED_BYTES } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';
import type { HashTable } from '../structures/hash-table.ts';
import type { VisitEntry } from '../structures/table-walks.ts';
import { MAX_RUN_COUNT, replyWithEntries } from './entry-replies.ts';
import { Columns } from './packed-replies.ts';
import type { Reply } from './reply.ts';
import { beginScanReply } from './scanning.ts';

/** A table whose entries are as `replyWithEntries` takes them. `show` gives the columns of one. */
export interface ListedTable {
  readonly lookUpTable: HashTable;
  readonly meanEntryBytes: number;
  show(entry: number, visit: (first: Slice, second?: Slice) => void): void;
}

const run = { count: 0, entries: new Int32Array(MAX_RUN_COUNT), scores: new Float64Array(0) };

class Listing {
  constructor(
    private readonly reply: Reply,
    private readonly listed: ListedTable,
    private readonly columns: Columns,
  ) {
    run.count = 0;
  }

  /** The start of each entry is loaded as it is gathered, so only longer ones are worth loading ahead. */
  scan(cursor: number, count: number, visit: VisitEntry): number {
    const { lookUpTable, meanEntryBytes } = this.listed;
    const isLong = meanEntryBytes > GATHERED_BYTES && this.columns !== Columns.First;
    return lookUpTable.scan(cursor, count, visit, isLong ? meanEntryBytes : 0);
  }

  add(entry: Ref): void {
    run.entries[run.count++] = entry;
    if (run.count === MAX_RUN_COUNT) this.flush();
  }

  flush(): void {
    const { reply, listed, columns } = this;
    const write = (first: Slice, second?: Slice): void => {
      if (columns & Columns.First) reply.bulk(first);
      if (columns & Columns.Second) reply.bulk(second as Slice);
    };
    replyWithEntries(reply, listed.lookUpTable.arena, run, columns, (index) => listed.show(run.entries[index], write));
    run.count = 0;
  }
}

/** The caller writes the aggregate's header. */
export function replyWithTable(reply: Reply, listed: ListedTable, columns: Columns): void {
  const listing = new Listing(reply, listed, columns);
  listing.scan(0, listed.lookUpTable.size, (entry) => listing.add(entry));
  listing.flush();
}

export function replyWithTableScan(
  reply: Reply,
  listed: ListedTable,
  columns: Columns,
  cursor: number,
  count: number,
): void {
  const listing = new Listing(reply, listed, columns);
  const found: Ref[] = [];
  const next = listing.scan(cursor, count, (entry) => void found.push(entry));
  beginScanReply(reply, next, columns === Columns.Both ? 2 * found.length : found.length);
  for (const entry of found) listing.add(entry);
  listing.flush();
}
