/**
 * A run of a stream's entries: a listpack laid out as Redis does it, so that saving and loading one is a copy.
 *
 *     live count │ deleted count │ field count │ master field │ … │ 0 │ entry │ …
 *     entry:  flags │ ms offset │ sequence offset │ value │ … │ element count                      with the master fields
 *             flags │ ms offset │ sequence offset │ field count │ field │ value │ … │ element count       with others
 *
 * The master fields are those of the first entry, and the offsets are from its id, the master id. An entry's element
 * count leads back to its start. Deleting an entry only sets a flag.
 */
import { EMPTY_REGION, moveBytes, type Region, touchBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import {
  COUNT_OFFSET,
  EMPTY_BYTES,
  END_MARK,
  elementBytesAt,
  elementBytesBefore,
  HEADER_BYTES,
  integerAt,
  integerBodyBytes,
  readElement,
  stringBodyBytes,
  TOTAL_BYTES_OFFSET,
  UNKNOWN_COUNT,
  withBackLength,
  writeInteger,
  writeString,
} from '../../core/structures/listpack-format.ts';
import { type Int64, parseInt64 } from '../../numbers/int64.ts';
import { StreamId } from './stream-id.ts';

export enum EntryFlag {
  None = 0,
  Deleted = 1,
  MasterFields = 2,
}

/** The flags and the two offsets. */
export const ENTRY_LEAD_ELEMENTS = 3;
/** The three counts, and the 0 after the master fields. */
export const NODE_LEAD_ELEMENTS = 4;
/** The most that an integer takes, and the most that a string takes besides its bytes. */
const ELEMENT_MAX_OVERHEAD = 10;
/** Most of a node's integers are this small: a byte of value, and a byte of length. */
export const TINY_MAX = 127;
export const TINY_BYTES = 2;
/** A node that is still growing doubles up to this size, and then grows by a quarter. */
const DOUBLING_MAX_BYTES = 4096;
const SEALED_MAX_SLACK = 1 / 16;

/** Takes the fields and values of an entry. Each Slice is valid during the call. */
export interface TextSink {
  bulk(text: Slice): void;
}

const text = new Slice();

function skip(region: Region, from: number, count: number): number {
  let at = from;
  for (let left = count; left > 0; left--) at += region.bytes[at] <= TINY_MAX ? TINY_BYTES : elementBytesAt(region, at);
  return at;
}

function putInteger(region: Region, at: number, value: Int64): number {
  if (typeof value === 'number' && value >= 0 && value <= TINY_MAX) {
    region.bytes[at] = value;
    region.bytes[at + 1] = 1;
    return at + TINY_BYTES;
  }
  writeInteger(region, at, value);
  return at + withBackLength(integerBodyBytes(value));
}

function putText(region: Region, at: number, value: Slice): number {
  const integer = parseInt64(value);
  if (integer !== undefined) return putInteger(region, at, integer);
  writeString(region, at, value);
  return at + withBackLength(stringBodyBytes(value.length));
}

/** A view of a node, with a cursor over its entries. A change may move the block, which its owner must store again. */
export class StreamNode {
  block = NULL;
  masterId = StreamId.MIN;
  liveCount = 0;
  deletedCount = 0;
  /** Of the cursor's entry. */
  fieldCount = 0;
  private region = EMPTY_REGION;
  private base = 0;
  private masterFieldCount = 0;
  private masterFieldsAt = 0;
  private entriesAt = 0;
  private entryAt = 0;
  private flags = EntryFlag.None;
  private textsAt = 0;

  constructor(private readonly account: ArenaAccount) {}

  open(block: Ref, masterId: StreamId): this {
    const { arena } = this.account;
    this.block = block;
    return this.openAt(arena.regionOf(block), arena.offsetOf(block), masterId);
  }

  /** For reading alone. */
  openAt(region: Region, base: number, masterId: StreamId): this {
    this.region = region;
    this.base = base;
    this.masterId = masterId;
    const deletedCountAt = skip(region, base + HEADER_BYTES, 1);
    const fieldCountAt = skip(region, deletedCountAt, 1);
    this.liveCount = this.countAt(base + HEADER_BYTES);
    this.deletedCount = this.countAt(deletedCountAt);
    this.masterFieldCount = this.countAt(fieldCountAt);
    this.masterFieldsAt = skip(region, fieldCountAt, 1);
    this.entriesAt = skip(region, this.masterFieldsAt, this.masterFieldCount + 1);
    return this;
  }

  /** Points the view at a new node, ready for its first entry. `texts` are that entry's fields and values in turn. */
  create(id: StreamId, texts: readonly Slice[], expectedBytes: number): void {
    const fieldCount = texts.length / 2;
    let sizeBytes = EMPTY_BYTES + (NODE_LEAD_ELEMENTS + fieldCount) * ELEMENT_MAX_OVERHEAD;
    for (let index = 0; index < texts.length; index += 2) sizeBytes += texts[index].length;
    const block = this.account.allocate(Math.max(sizeBytes, Math.min(expectedBytes, DOUBLING_MAX_BYTES)));
    const region = this.account.arena.regionOf(block);
    const base = this.account.arena.offsetOf(block);
    let at = base + HEADER_BYTES;
    for (const count of [0, 0, fieldCount]) at = putInteger(region, at, count);
    for (let index = 0; index < texts.length; index += 2) at = putText(region, at, texts[index]);
    at = putInteger(region, at, 0);
    this.open(block, id).endAt(at, NODE_LEAD_ELEMENTS + fieldCount);
  }

  get sizeBytes(): number {
    return this.region.view.getInt32(this.base + TOTAL_BYTES_OFFSET, true);
  }

  /** Loads it into the cache, ahead of a walk. */
  touch(): void {
    touchBytes(this.region, this.base, this.base + Math.min(this.sizeBytes, DOUBLING_MAX_BYTES));
  }

  /** The whole listpack, valid until it changes. */
  toSlice(): Slice {
    return new Slice().set(this.region, this.base, this.sizeBytes);
  }

  /** `textBytes` is the total length of `texts`. */
  append(id: StreamId, texts: readonly Slice[], textBytes: number): void {
    // Besides the entry's own integers, the live count may widen.
    this.reserve(textBytes + (texts.length + ENTRY_LEAD_ELEMENTS + 3) * ELEMENT_MAX_OVERHEAD);
    const { region, masterId } = this;
    const hasMasterFields = this.hasMasterFields(texts);
    let at = putInteger(region, this.endMarkAt, hasMasterFields ? EntryFlag.MasterFields : EntryFlag.None);
    at = putInteger(region, at, id.msOffsetFrom(masterId));
    at = putInteger(region, at, id.sequenceOffsetFrom(masterId));
    let elementCount = ENTRY_LEAD_ELEMENTS;
    if (hasMasterFields) {
      for (let index = 1; index < texts.length; index += 2) at = putText(region, at, texts[index]);
      elementCount += texts.length >> 1;
    } else {
      at = putInteger(region, at, texts.length >> 1);
      for (const element of texts) at = putText(region, at, element);
      elementCount += texts.length + 1;
    }
    at = putInteger(region, at, elementCount);
    this.endAt(at, region.view.getUint16(this.base + COUNT_OFFSET, true) + elementCount + 1);
    this.liveCount++;
    if (region.bytes[this.base + HEADER_BYTES] < TINY_MAX) {
      region.bytes[this.base + HEADER_BYTES] = this.liveCount;
    } else {
      this.setCount(HEADER_BYTES, this.liveCount);
    }
  }

  /** Gives back the room that was kept for more entries, and returns the block. */
  seal(): Ref {
    const { sizeBytes } = this;
    if (this.capacityBytes - sizeBytes > sizeBytes * SEALED_MAX_SLACK) this.moveTo(sizeBytes);
    return this.block;
  }

  /** Flags the cursor's entry. `countDeleted` must follow, once for any number of them. */
  markDeleted(): void {
    this.flags |= EntryFlag.Deleted;
    writeInteger(this.region, this.entryAt, this.flags);
  }

  /** The cursor must then be placed anew. */
  countDeleted(count: number): void {
    this.liveCount -= count;
    this.setCount(HEADER_BYTES, this.liveCount);
    this.deletedCount += count;
    this.setCount(skip(this.region, this.base + HEADER_BYTES, 1) - this.base, this.deletedCount);
  }

  /** Cuts off the last entry, which must be a deleted one with the cursor on it. The block stays where it is. */
  dropLast(): void {
    const { region, endMarkAt } = this;
    const statedCount = region.view.getUint16(this.base + COUNT_OFFSET, true);
    const droppedCount = this.countAt(endMarkAt - elementBytesBefore(region, endMarkAt)) + 1;
    this.endAt(this.entryAt, statedCount === UNKNOWN_COUNT ? UNKNOWN_COUNT : statedCount - droppedCount);
    this.setCount(skip(region, this.base + HEADER_BYTES, 1) - this.base, --this.deletedCount);
  }

  /** Where the cursor's entry starts, counted from the first. It stays the same through every change. */
  get position(): number {
    return this.entryAt - this.entriesAt;
  }

  /** Like the other moves, this returns whether the cursor is on an entry, which may be a deleted one. */
  moveToPosition(position: number): boolean {
    return this.enter(this.entriesAt + position);
  }

  last(): boolean {
    return this.enterBefore(this.endMarkAt);
  }

  next(): boolean {
    const textCount = this.flags & EntryFlag.MasterFields ? this.fieldCount : 2 * this.fieldCount;
    return this.enter(skip(this.region, this.textsAt, textCount + 1));
  }

  /** Moves on from the cursor's entry to the first that is not before `id`. */
  passBefore(id: StreamId): boolean {
    const { region } = this;
    const msOffset = id.msOffsetFrom(this.masterId);
    // An entry that is earlier by its time alone needs no id made. A negative offset is one that overflowed.
    const earlierBelow = typeof msOffset === 'number' && id.isAfter(this.masterId) ? msOffset : 0;
    for (;;) {
      const offset = integerAt(region, this.entryAt + TINY_BYTES);
      const isEarlier = typeof offset === 'number' && offset >= 0 && offset < earlierBelow;
      if (!isEarlier && !this.id.isBefore(id)) return true;
      if (!this.next()) return false;
    }
  }

  previous(): boolean {
    return this.enterBefore(this.entryAt);
  }

  get isDeleted(): boolean {
    return (this.flags & EntryFlag.Deleted) !== 0;
  }

  get id(): StreamId {
    const { region } = this;
    const msAt = this.entryAt + TINY_BYTES;
    const sequenceAt = skip(region, msAt, 1);
    return this.masterId.offsetBy(integerAt(region, msAt) as Int64, integerAt(region, sequenceAt) as Int64);
  }

  /** Gives the fields and values of the cursor's entry, in turn. */
  readTexts(sink: TextSink): void {
    const { region } = this;
    const hasMasterFields = (this.flags & EntryFlag.MasterFields) !== 0;
    let fieldAt = hasMasterFields ? this.masterFieldsAt : this.textsAt;
    let valueAt = this.textsAt;
    for (let left = this.fieldCount; left > 0; left--) {
      sink.bulk(readElement(region, fieldAt, text));
      fieldAt += elementBytesAt(region, fieldAt);
      if (!hasMasterFields) valueAt = fieldAt;
      sink.bulk(readElement(region, valueAt, text));
      valueAt += elementBytesAt(region, valueAt);
      if (!hasMasterFields) fieldAt = valueAt;
    }
  }

  private get endMarkAt(): number {
    return this.base + this.sizeBytes - 1;
  }

  private get capacityBytes(): number {
    return this.account.arena.capacityOf(this.block);
  }

  private countAt(at: number): number {
    return integerAt(this.region, at) as number;
  }

  private enter(at: number): boolean {
    const { region } = this;
    this.entryAt = at;
    if (region.bytes[at] === END_MARK) return false;
    this.flags = this.countAt(at);
    this.textsAt = skip(region, at, ENTRY_LEAD_ELEMENTS);
    if (this.flags & EntryFlag.MasterFields) {
      this.fieldCount = this.masterFieldCount;
    } else {
      this.fieldCount = this.countAt(this.textsAt);
      this.textsAt = skip(region, this.textsAt, 1);
    }
    return true;
  }

  private enterBefore(end: number): boolean {
    if (end === this.entriesAt) return false;
    let at = end - elementBytesBefore(this.region, end);
    for (let left = this.countAt(at); left > 0; left--) at -= elementBytesBefore(this.region, at);
    return this.enter(at);
  }

  private hasMasterFields(texts: readonly Slice[]): boolean {
    if (texts.length !== 2 * this.masterFieldCount) return false;
    const { region } = this;
    for (let index = 0, at = this.masterFieldsAt; index < texts.length; index += 2, at += elementBytesAt(region, at)) {
      if (!readElement(region, at, text).equals(texts[index])) return false;
    }
    return true;
  }

  private endAt(at: number, elementCount: number): void {
    const { region, base } = this;
    region.bytes[at] = END_MARK;
    region.view.setInt32(base + TOTAL_BYTES_OFFSET, at + 1 - base, true);
    region.view.setUint16(base + COUNT_OFFSET, Math.min(elementCount, UNKNOWN_COUNT), true);
  }

  private setCount(offset: number, count: number): void {
    const oldBytes = elementBytesAt(this.region, this.base + offset);
    const growth = withBackLength(integerBodyBytes(count)) - oldBytes;
    if (growth !== 0) {
      this.reserve(growth);
      const { region, base, sizeBytes } = this;
      const restAt = base + offset + oldBytes;
      moveBytes(region, restAt, restAt + growth, base + sizeBytes - restAt);
      region.view.setInt32(base + TOTAL_BYTES_OFFSET, sizeBytes + growth, true);
      this.masterFieldsAt += growth;
      this.entriesAt += growth;
    }
    writeInteger(this.region, this.base + offset, count);
  }

  private reserve(extraBytes: number): void {
    const neededBytes = this.sizeBytes + extraBytes;
    const { capacityBytes } = this;
    if (neededBytes <= capacityBytes) return;
    const grownBytes =
      neededBytes <= DOUBLING_MAX_BYTES
        ? Math.min(2 * capacityBytes, DOUBLING_MAX_BYTES)
        : capacityBytes + (capacityBytes >> 2);
    this.moveTo(Math.max(neededBytes, grownBytes));
  }

  private moveTo(capacityBytes: number): void {
    const { account, base } = this;
    this.block = account.move(this.block, capacityBytes, this.sizeBytes);
    this.region = account.arena.regionOf(this.block);
    this.base = account.arena.offsetOf(this.block);
    this.masterFieldsAt += this.base - base;
    this.entriesAt += this.base - base;
  }
}
