/**
 * A small hash: a listpack in one of Redis's two layouts.
 *
 *     listpack:     field │ value │ …                 in the order of insertion
 *     listpackex:   field │ value │ expiry │ …        in the order of expiry; fields that stay come last, with 0
 *
 * Redis makes a table of any hash with one long field or value. Here a hash of a few fields stays packed, and only says
 * that it is a table: that takes much less memory, and no more time.
 */

import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { listpackOf } from '../../core/keyspace/packed-values.ts';
import { Listpack, NOWHERE, type Position } from '../../core/structures/listpack.ts';
import { allRows, hasRoom, nextRow, type Rows, randomRow } from '../../core/structures/packed-rows.ts';
import { INT64_MAX_TEXT_LENGTH, type Int64, parseInt64 } from '../../numbers/int64.ts';
import { type Fields, MISSING, NEVER, SAME_EXPIRY, type VisitField } from './hash-fields.ts';

const PLAIN_WIDTH = 2;
const EXPIRING_WIDTH = 3;
/** What `addColumnOfZeros` gives each field. */
const STORED_NEVER = 0;

const MAX_LONG_ROWS = 32;
const MAX_LONG_BYTES = 4096;

export function staysPackedWhenLong(fieldCount: number, sizeBytes: number): boolean {
  return fieldCount <= MAX_LONG_ROWS && sizeBytes <= MAX_LONG_BYTES;
}

/** The bits of a packed hash's encoding. */
export enum HashEncoding {
  Plain = 0,
  WithExpiries = 1,
  /** It has had an element over `hash-max-listpack-value`. */
  WithLongElement = 2,
}

/** Time 0 would read as "never", and one millisecond later is just as long ago. */
function toStoredExpiry(expiryMs: number): number {
  return expiryMs === NEVER ? STORED_NEVER : Math.max(expiryMs, 1);
}

function fromStoredExpiry(stored: Int64 | undefined): number {
  return stored === STORED_NEVER ? NEVER : (stored as number);
}

export class PackedHash implements Fields {
  private readonly listpack: Listpack;
  /** Set twice from the start, or V8 would take it for a constant, and compile all of this anew at the first expiry. */
  private width = 0;
  /** The row that was last found, until the listpack changes. Commands on expiries come back to it several times. */
  private foundRow = NOWHERE;
  /** The row after the last that was read or replaced, until rows move. Clients mostly name fields in one order. */
  private likelyRow = NOWHERE;

  constructor(private readonly record: KeyRecord) {
    this.listpack = listpackOf(record);
    this.width = record.encoding & HashEncoding.WithExpiries ? EXPIRING_WIDTH : PLAIN_WIDTH;
  }

  get size(): number {
    return this.listpack.count / this.width;
  }

  get nextExpiryMs(): number {
    return this.width === PLAIN_WIDTH || this.size === 0 ? NEVER : this.expiryAt(this.listpack.first());
  }

  get rows(): Rows {
    return allRows(this.listpack, this.width);
  }

  /** Whether it can stay packed with this field and value, of so many to come. If so, it takes note of a long one. */
  admit(field: Slice, value: Slice, expectedCount: number): boolean {
    const { record, listpack } = this;
    const addedBytes = field.length + value.length;
    const isLong = Math.max(field.length, value.length) > record.store.limits.hashValueBytes.value;
    if (!isLong && (record.encoding & HashEncoding.WithLongElement) === 0) return hasRoom(listpack, addedBytes);
    record.encoding |= HashEncoding.WithLongElement;
    return staysPackedWhenLong(Math.max(this.size, expectedCount), listpack.sizeBytes + addedBytes);
  }

  /** See `HashValue.fill`. */
  fill({ region, start, length }: Slice, encoding: HashEncoding): void {
    const { listpack, record } = this;
    listpack.appendAll(new Listpack(record.store.arena).openInline(region, start, length));
    record.follow(listpack);
    record.encoding = encoding;
  }

  nextToExpire(): Slice {
    return this.listpack.read(this.listpack.first());
  }

  get(field: Slice): Slice | undefined {
    const row = this.findRow(field);
    if (row === NOWHERE) return undefined;
    const valueAt = this.listpack.next(row);
    this.noteLikelyRow(valueAt);
    return this.listpack.read(valueAt);
  }

  /** See `HashValue.integerOf`. A listpack from elsewhere may hold an integer as text. */
  integerOf(field: Slice): Int64 | typeof MISSING | undefined {
    const { listpack } = this;
    const row = this.findRow(field);
    if (row === NOWHERE) return MISSING;
    const valueAt = listpack.next(row);
    return listpack.integerAt(valueAt) ?? parseInt64(listpack.read(valueAt));
  }

  /** Declines where the integer might count as a long element. */
  replaceInteger(field: Slice, value: Int64): boolean {
    const { listpack, record } = this;
    const row = this.rowOf(field);
    if (row === NOWHERE || record.store.limits.hashValueBytes.value < Math.max(field.length, INT64_MAX_TEXT_LENGTH))
      return false;
    listpack.replace(listpack.next(row), value);
    this.likelyRow = NOWHERE;
    record.follow(listpack);
    return true;
  }

  expiryOf(field: Slice): number | undefined {
    const row = this.rowOf(field);
    return row === NOWHERE ? undefined : this.expiryAt(row);
  }

  set(field: Slice, value: Slice, expiryMs: number): boolean {
    const { listpack } = this;
    if (expiryMs !== NEVER && expiryMs !== SAME_EXPIRY) this.allowExpiries();
    const row = this.rowToChange(field);
    if (row === NOWHERE) {
      this.addNew(field, value, expiryMs === SAME_EXPIRY ? NEVER : expiryMs);
      return true;
    }
    try {
      const valueAt = listpack.next(row);
      listpack.replace(valueAt, value);
      const staysPut = expiryMs === SAME_EXPIRY || (expiryMs === NEVER && this.expiryAt(row) === NEVER);
      if (staysPut) this.noteLikelyRow(valueAt);
      else this.retime(row, expiryMs);
    } finally {
      // It may have moved before memory ran out.
      this.record.follow(listpack);
    }
    return false;
  }

  /** An expiry needs `allowExpiries` first. */
  addNew(field: Slice, value: Slice, expiryMs: number): void {
    const { listpack, width } = this;
    this.foundRow = this.likelyRow = NOWHERE;
    try {
      const after = listpack.insertPair(expiryMs === NEVER ? NOWHERE : this.firstRowFrom(expiryMs), field, value);
      if (width === EXPIRING_WIDTH) listpack.insert(after, toStoredExpiry(expiryMs));
    } finally {
      this.record.follow(listpack);
    }
  }

  setExpiry(field: Slice, expiryMs: number): void {
    this.allowExpiries();
    this.retime(this.rowToChange(field), expiryMs);
    this.record.follow(this.listpack);
  }

  delete(field: Slice): boolean {
    const row = this.rowToChange(field);
    if (row === NOWHERE) return false;
    this.listpack.remove(row, this.width);
    this.record.follow(this.listpack);
    return true;
  }

  scan(_cursor: number, _count: number, visit: VisitField): number {
    const { listpack, width } = this;
    const field = new Slice();
    const value = new Slice();
    listpack.touch(listpack.first());
    for (let row = listpack.first(); row !== NOWHERE; row = nextRow(listpack, row, width)) {
      this.show(row, visit, field, value);
    }
    return 0;
  }

  draw(): Position {
    return randomRow(this.listpack, this.width, this.record.store.random);
  }

  show(row: Position, visit: VisitField, field = new Slice(), value = new Slice()): void {
    const { listpack } = this;
    visit(listpack.read(row, field), listpack.read(listpack.next(row), value), this.expiryAt(row));
  }

  /** Changes to the layout with expiries. */
  allowExpiries(): void {
    if (this.width === EXPIRING_WIDTH) return;
    const { listpack, record } = this;
    listpack.addColumnOfZeros(PLAIN_WIDTH);
    record.follow(listpack);
    record.encoding |= HashEncoding.WithExpiries;
    this.width = EXPIRING_WIDTH;
    this.foundRow = this.likelyRow = NOWHERE;
  }

  /** As in Redis, the row then comes before any other with that time, even if it had that time already. */
  private retime(row: Position, expiryMs: number): void {
    const { listpack } = this;
    const { sizeBytes } = listpack;
    const before = expiryMs === NEVER ? NOWHERE : this.firstRowFrom(expiryMs);
    listpack.replace(listpack.skip(row, PLAIN_WIDTH), toStoredExpiry(expiryMs));
    listpack.reorder(row, EXPIRING_WIDTH, before > row ? before + listpack.sizeBytes - sizeBytes : before);
  }

  private findRow(field: Slice): Position {
    const { listpack, likelyRow } = this;
    const isAsExpected = likelyRow !== NOWHERE && listpack.read(likelyRow).equals(field);
    this.foundRow = isAsExpected ? likelyRow : listpack.find(field, this.width);
    return this.foundRow;
  }

  private noteLikelyRow(valueAt: Position): void {
    this.likelyRow = nextRow(this.listpack, valueAt, this.width - 1);
  }

  /** The same, for a field that may be the one last found. */
  private rowOf(field: Slice): Position {
    const { listpack, foundRow } = this;
    return foundRow !== NOWHERE && listpack.read(foundRow).equals(field) ? foundRow : this.findRow(field);
  }

  /** The same, for a row that is about to change. */
  private rowToChange(field: Slice): Position {
    const row = this.rowOf(field);
    this.foundRow = this.likelyRow = NOWHERE;
    return row;
  }

  private expiryAt(row: Position): number {
    if (this.width === PLAIN_WIDTH) return NEVER;
    return fromStoredExpiry(this.listpack.integerAt(this.listpack.skip(row, PLAIN_WIDTH)));
  }

  /** The first row that expires no earlier than this, or NOWHERE. A new time is mostly the latest. */
  private firstRowFrom(expiryMs: number): Position {
    const { listpack } = this;
    const last = listpack.last();
    if (last === NOWHERE || fromStoredExpiry(listpack.integerAt(last)) < expiryMs) return NOWHERE;
    for (let row = listpack.first(); ; ) {
      const expiryAt = listpack.skip(row, PLAIN_WIDTH);
      if (fromStoredExpiry(listpack.integerAt(expiryAt)) >= expiryMs) return row;
      row = listpack.skip(expiryAt, 1);
    }
  }
}
