import type { Hasher } from '../../bytes/hasher.ts';
import { type Slice, UNHASHED } from '../../bytes/slice.ts';
import {
  type RequestBatch,
  ROW_HEADER_WORDS,
  SPAN_LENGTH,
  SPAN_START,
  SPAN_WORDS,
} from '../../protocol/request-batch.ts';

/** How far into a batch's table it keeps them. */
const REACH_WORDS = 4096;

export interface Arguments {
  readonly count: number;
  bytes(index: number): Slice;
}

/** The hashes of arguments that were needed ahead of their commands, which then need not compute them again. */
export class ArgumentHashes {
  /** No row from this one on has any. */
  endRow = 0;
  private firstRow = 0;
  /** By the place of the argument's span in the table. */
  private readonly hashes = new Int32Array(REACH_WORDS / SPAN_WORDS).fill(UNHASHED);

  constructor(private readonly hasher: Hasher) {}

  /** Forgets them all. Those that follow must be of one batch, from `firstRow` on. */
  reset(firstRow = 0): void {
    if (this.endRow > 0) this.hashes.fill(UNHASHED, 0, this.placeOf(this.endRow));
    this.endRow = 0;
    this.firstRow = firstRow;
  }

  compute({ table, region, start }: RequestBatch, row: number, index: number): number {
    const span = row + ROW_HEADER_WORDS + index * SPAN_WORDS;
    const hash = this.hasher.ofRange(region, start + table[span + SPAN_START], table[span + SPAN_LENGTH]);
    if (span - this.firstRow >= REACH_WORDS) return hash;
    this.hashes[this.placeOf(span)] = hash;
    this.endRow = Math.max(this.endRow, span + SPAN_WORDS);
    return hash;
  }

  /** For the arguments of a row before `endRow`. */
  giveTo(args: Arguments, row: number): void {
    const first = this.placeOf(row + ROW_HEADER_WORDS);
    const count = Math.min(args.count, this.placeOf(this.endRow) - first);
    for (let index = 1; index < count; index++) {
      const hash = this.hashes[first + index];
      if (hash !== UNHASHED) args.bytes(index).hash = hash;
    }
  }

  private placeOf(span: number): number {
    return ((span - this.firstRow) / SPAN_WORDS) | 0;
  }
}
