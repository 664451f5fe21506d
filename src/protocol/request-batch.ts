import { alignUp, copyBytes, EMPTY_REGION, type Region } from '../bytes/region.ts';
import type { SlicePool } from '../bytes/slice.ts';

/**
 * The requests that one read from one connection completed: the bytes as they arrived, and a table of 32-bit words
 * that says where each argument lies in them. The table has a row a command:
 *
 *     command id │ key hash │ key index │ argument count │ start, length │ start, length │ …
 *
 * The key index names the argument that the hash belongs to, or is 0. Starts count from the first byte of the batch.
 */
export const ROW_COMMAND_ID = 0;
export const ROW_KEY_HASH = 1;
export const ROW_KEY_INDEX = 2;
export const ROW_ARGUMENT_COUNT = 3;
export const ROW_HEADER_WORDS = 4;
export const SPAN_START = 0;
export const SPAN_LENGTH = 1;
export const SPAN_WORDS = 2;

export function rowAfter(table: Int32Array, row: number): number {
  return row + ROW_HEADER_WORDS + table[row + ROW_ARGUMENT_COUNT] * SPAN_WORDS;
}

/** Why a connection's input stopped after the commands of a batch. */
export enum Fault {
  None,
  /** Not errors yet: the core must say whether the client has authenticated by this point. */
  UnauthenticatedCount,
  UnauthenticatedLength,
  InvalidCount,
  InvalidLength,
  EndlessCount,
  EndlessLength,
  EndlessInline,
  UnbalancedQuotes,
  NotBulk,
  QueryBufferLimit,
}

/**
 * A batch laid out flat, to cross a ring or wait in a queue:
 *
 *     fault │ fault byte │ byte count │ table word count │ bytes, padded to a word │ table
 */
const FLAT_FAULT = 0;
const FLAT_FAULT_BYTE = 1;
const FLAT_BYTE_COUNT = 2;
const FLAT_TABLE_WORDS = 3;
const FLAT_HEADER_BYTES = 16;

export class RequestBatch {
  region = EMPTY_REGION;
  start = 0;
  length = 0;
  table = EMPTY_REGION.words;
  /** The first row that has not been run. */
  row = 0;
  tableEnd = 0;
  fault = Fault.None;
  /** The byte found where `$` was expected. */
  faultByte = 0;

  get hasCommands(): boolean {
    return this.row < this.tableEnd;
  }

  get isSpent(): boolean {
    return !this.hasCommands && this.fault === Fault.None;
  }

  get flatSizeBytes(): number {
    return FLAT_HEADER_BYTES + alignUp(this.length, 4) + (this.tableEnd - this.row) * 4;
  }

  /** Writes what remains of the batch at a word-aligned offset. */
  flatten(target: Region, offset: number): void {
    const { words } = target;
    const header = offset >>> 2;
    words[header + FLAT_FAULT] = this.fault;
    words[header + FLAT_FAULT_BYTE] = this.faultByte;
    words[header + FLAT_BYTE_COUNT] = this.length;
    words[header + FLAT_TABLE_WORDS] = this.tableEnd - this.row;
    copyBytes(this.region, this.start, target, offset + FLAT_HEADER_BYTES, this.length);
    const { table, tableEnd } = this;
    let to = (offset + FLAT_HEADER_BYTES + alignUp(this.length, 4)) >>> 2;
    for (let from = this.row; from < tableEnd; from++) words[to++] = table[from];
  }

  /** Points this batch at one that `flatten` wrote. */
  open(source: Region, offset: number): this {
    const { words } = source;
    const header = offset >>> 2;
    this.fault = words[header + FLAT_FAULT];
    this.faultByte = words[header + FLAT_FAULT_BYTE];
    this.region = source;
    this.start = offset + FLAT_HEADER_BYTES;
    this.length = words[header + FLAT_BYTE_COUNT];
    this.table = words;
    this.row = (this.start + alignUp(this.length, 4)) >>> 2;
    this.tableEnd = this.row + words[header + FLAT_TABLE_WORDS];
    return this;
  }

  /** What remains of the batch, in memory that is borrowed from the pool. */
  copy(pool: SlicePool): RequestBatch {
    const { region, start } = pool.borrow(this.flatSizeBytes);
    this.flatten(region, start);
    return new RequestBatch().open(region, start);
  }

  /** Lets go of the memory that the batch points at. */
  clear(): void {
    this.region = EMPTY_REGION;
    this.table = EMPTY_REGION.words;
    this.row = this.tableEnd = this.length = 0;
    this.fault = Fault.None;
  }
}
