/**
 * Takes in the small encodings of sets, sorted sets and hashes. One that is sound and within today's threshold is
 * copied whole; any other is added row by row. As in Redis, the threshold is that on the count alone.
 */
import type { Hasher } from '../../bytes/hasher.ts';
import { equalBytes, type Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { Encoding } from '../keyspace/encoding.ts';
import type { KeyRecord } from '../keyspace/key-record.ts';
import { holdListpack } from '../keyspace/packed-values.ts';
import type { RdbReader } from './reader.ts';
import {
  END_MARK,
  elementBytesAt,
  HEADER_BYTES,
  integerAt,
  readElement,
} from '../structures/listpack-format.ts';
import { parseDouble } from '../../numbers/double.ts';
import { formatInt64, type Int64 } from '../../numbers/int64.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { Intset, isValidIntset } from '../../types/set/intset.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { Change, SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';

/** Redis keeps a field's expiry in 48 bits. */
const MAX_FIELD_EXPIRY_MS = 2 ** 48 - 1;
/** Thousands of times what any threshold is set to. It bounds the memory that checking one takes. */
const MAX_ELEMENTS = 2 ** 22;
/** Up to here, comparing each row with each is cheaper than hashing. */
const FEW_ROWS = 48;
const TAIL_BYTES = 4;
const tails = new Int32Array(FEW_ROWS);
/** Serves every listpack that is short enough, since no element takes less than a byte. */
const sharedStarts = new Int32Array(16 * 1024);

export function checkFieldExpiry(reader: RdbReader, expiryMs: Int64 | undefined): number {
  if (typeof expiryMs === 'number' && expiryMs >= 0 && expiryMs <= MAX_FIELD_EXPIRY_MS) return expiryMs;
  return reader.fail('a hash field has an invalid expiry');
}

export function checkScore(reader: RdbReader, score: number | undefined): number {
  return score === undefined || Number.isNaN(score) ? reader.fail('a score is not a number') : score;
}

/** The elements of a checked listpack, in rows of one width. Valid until the next is made. */
class Rows {
  readonly count: number;
  private readonly region: Region;
  /** Where each element starts, and then the end mark. */
  private readonly starts: Int32Array;

  constructor(
    private readonly reader: RdbReader,
    private readonly listpack: Slice,
    private readonly width: number,
  ) {
    const { region, length } = listpack;
    const starts = length <= sharedStarts.length ? sharedStarts : new Int32Array(Math.min(length, MAX_ELEMENTS + 1));
    let elementCount = 0;
    let at = listpack.start + HEADER_BYTES;
    for (; region.bytes[at] !== END_MARK; at += elementBytesAt(region, at)) {
      if (elementCount === MAX_ELEMENTS) reader.lack(`a listpack has more than ${MAX_ELEMENTS} elements`);
      starts[elementCount++] = at;
    }
    if (elementCount % width !== 0) reader.fail('a listpack ends in the middle of an entry');
    starts[elementCount] = at;
    this.region = region;
    this.starts = starts;
    this.count = elementCount / width;
  }

  text(row: number, column = 0): Slice {
    return readElement(this.region, this.starts[row * this.width + column], new Slice());
  }

  score(row: number): number {
    const integer = this.integer(row, 1);
    return integer === undefined ? checkScore(this.reader, parseDouble(this.text(row, 1))) : Number(integer);
  }

  integer(row: number, column: number): Int64 | undefined {
    return integerAt(this.region, this.starts[row * this.width + column]);
  }

  copyInto(record: KeyRecord, encoding: Encoding): void {
    const { hasher } = record.store;
    if (this.count <= FEW_ROWS ? this.repeatsAmongFew() : this.repeats(hasher)) refuseRepeat(this.reader);
    holdListpack(record, encoding, this.listpack);
  }

  private startAlike(row: number, other: number): boolean {
    const { region, starts, width } = this;
    const at = starts[row * width];
    const otherAt = starts[other * width];
    const length = starts[row * width + 1] - at;
    return length === starts[other * width + 1] - otherAt && equalBytes(region, at, region, otherAt, length);
  }

  /** Most rows differ in the last bytes of their first element, so it is those that are compared each with each. */
  private repeatsAmongFew(): boolean {
    const { region, starts, width } = this;
    for (let row = 0; row < this.count; row++) {
      const end = starts[row * width + 1];
      const missingBytes = Math.max(TAIL_BYTES - (end - starts[row * width]), 0);
      const tail = region.view.getInt32(end - TAIL_BYTES, true) >> (8 * missingBytes);
      for (let other = 0; other < row; other++) if (tails[other] === tail && this.startAlike(row, other)) return true;
      tails[row] = tail;
    }
    return false;
  }

  private repeats(hasher: Hasher): boolean {
    const { region, starts, width, count } = this;
    const mask = -1 >>> (Math.clz32(count) - 1);
    const table = new Array<number>(mask + 1).fill(-1);
    for (let row = 0; row < count; row++) {
      const at = starts[row * width];
      let slot = hasher.ofRange(region, at, starts[row * width + 1] - at) & mask;
      for (; table[slot] >= 0; slot = (slot + 1) & mask) if (this.startAlike(row, table[slot])) return true;
      table[slot] = row;
    }
    return false;
  }
}

export function refuseRepeat(reader: RdbReader): never {
  return reader.fail('a member or a field occurs twice');
}

export function takeIntset(reader: RdbReader, record: KeyRecord, bytes: Slice): void {
  const { arena, limits } = record.store;
  if (!isValidIntset(bytes)) reader.fail('damaged intset');
  const intset = new Intset(arena).createFrom(bytes);
  if (intset.count <= limits.intsetEntries.value) {
    record.holdBlock(Encoding.SetIntset, intset.block);
    return;
  }
  try {
    SetValue.initialize(record);
    const set = new SetValue(record);
    set.expect(Number.POSITIVE_INFINITY, bytes);
    for (let index = 0; index < intset.count; index++) set.add(formatInt64(intset.at(index)));
  } finally {
    arena.free(intset.block);
  }
}

export function takePackedSet(reader: RdbReader, record: KeyRecord, listpack: Slice): void {
  const rows = new Rows(reader, listpack, 1);
  if (rows.count <= record.store.limits.setEntries.value) {
    rows.copyInto(record, Encoding.SetListpack);
    return;
  }
  SetValue.initialize(record);
  const set = new SetValue(record);
  set.expect(Number.POSITIVE_INFINITY, listpack);
  for (let row = 0; row < rows.count; row++) if (!set.add(rows.text(row))) refuseRepeat(reader);
}

export function takePackedSortedSet(reader: RdbReader, record: KeyRecord, listpack: Slice): void {
  const rows = new Rows(reader, listpack, 2);
  let isInOrder = true;
  for (let row = 0, previous = 0; isInOrder && row < rows.count; row++) {
    const score = rows.score(row);
    isInOrder = row === 0 || (previous - score || rows.text(row - 1).compare(rows.text(row))) < 0;
    previous = score;
  }
  if (isInOrder && rows.count <= record.store.limits.sortedSetEntries.value) {
    rows.copyInto(record, Encoding.SortedSetListpack);
    return;
  }
  SortedSetValue.initialize(record);
  const set = new SortedSetValue(record);
  set.expect(rows.count);
  for (let row = 0; row < rows.count; row++) {
    if (set.set(rows.text(row), rows.score(row)) !== Change.Added) refuseRepeat(reader);
  }
}

export function takePackedHash(reader: RdbReader, record: KeyRecord, listpack: Slice, hasExpiries = false): void {
  const rows = new Rows(reader, listpack, hasExpiries ? 3 : 2);
  const expiries: number[] = [];
  let isInOrder = true;
  for (let row = 0; hasExpiries && row < rows.count; row++) {
    expiries.push(checkFieldExpiry(reader, rows.integer(row, 2)) || NEVER);
    isInOrder &&= row === 0 || expiries[row - 1] <= expiries[row];
  }
  if (isInOrder && rows.count <= record.store.limits.hashEntries.value) {
    rows.copyInto(record, hasExpiries ? Encoding.HashListpackWithExpiry : Encoding.HashListpack);
  } else {
    buildHash(reader, record, rows, expiries);
  }
}

/** Unlike a listpack, a zipmap is held to `hash-max-listpack-value` too, as in Redis. */
export function takeZipmap(reader: RdbReader, record: KeyRecord, listpack: Slice): void {
  buildHash(reader, record, new Rows(reader, listpack, 2), []);
}

function buildHash(reader: RdbReader, record: KeyRecord, rows: Rows, expiries: readonly number[]): void {
  HashValue.initialize(record);
  const hash = new HashValue(record);
  hash.expect(rows.count);
  for (let row = 0; row < rows.count; row++) {
    if (!hash.set(rows.text(row), rows.text(row, 1), expiries[row])) refuseRepeat(reader);
  }
}
