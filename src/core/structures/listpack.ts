import { copyBytes, moveBytes, rotateBytes, touchBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { type Int64, parseInt64 } from '../../numbers/int64.ts';
import { NULL } from '../memory/ref.ts';
import {
  bodyBytesAt,
  COUNT_OFFSET,
  EMPTY_BYTES,
  END_MARK,
  elementBytesAt,
  elementBytesBefore,
  findShortString,
  HEADER_BYTES,
  holdsAt,
  integerAt,
  integerBodyBytes,
  readElement,
  SHORT_STRING_MAX_LENGTH,
  scoreAt,
  stringBodyBytes,
  TOTAL_BYTES_OFFSET,
  UNKNOWN_COUNT,
  withBackLength,
  writeInteger,
  writeString,
} from './listpack-format.ts';
import { PackedView } from './packed-view.ts';

/** The offset of an element in its listpack. A change keeps the positions before it, even if the block moves. */
export type Position = number;
/** Before the first element or after the last. */
export const NOWHERE: Position = 0;

/** A listpack stays in a block of up to this size as long as it fits, so that small changes move nothing. */
export const ROOMY_BLOCK_BYTES = 256;

/** The batched look-up has loaded about this much of a value. */
const UNTOUCHED_BYTES = 128;
/** A search that ends early has then not loaded much in vain, and a longer walk has set the CPU's own prefetcher going. */
const MAX_TOUCHED_BYTES = 8 * 1024;

/** Enough for any listpack under the default limits. */
const ROW_STARTS = new Int32Array(1024);

/** Text, or an integer that stands for its decimal text. A Slice must not point into the listpack that it goes to. */
export type Element = Slice | Int64;

/** An element as a listpack holds it: text that spells an integer becomes that integer. */
export function toStored(element: Element): Element {
  return typeof element === 'object' ? (parseInt64(element) ?? element) : element;
}

export function storedBytes(stored: Element): number {
  return withBackLength(typeof stored === 'object' ? stringBodyBytes(stored.length) : integerBodyBytes(stored));
}

/** How much an element adds to a listpack. */
export function elementBytes(element: Element): number {
  return storedBytes(toStored(element));
}

/** A view of a listpack: a short sequence of strings and integers, in one run of bytes. */
export class Listpack extends PackedView {
  /** Points the view at a new, empty listpack. */
  create(capacityBytes = EMPTY_BYTES): this {
    return this.open(this.arena.allocate(capacityBytes)).clear();
  }

  /** Writes an empty listpack where the view points. */
  clear(): this {
    this.region.bytes[this.base + HEADER_BYTES] = END_MARK;
    this.writeHeader(EMPTY_BYTES, 0);
    return this;
  }

  get sizeBytes(): number {
    return this.region.view.getInt32(this.base + TOTAL_BYTES_OFFSET, true);
  }

  get count(): number {
    const stated = this.statedCount;
    return stated === UNKNOWN_COUNT ? this.recount() : stated;
  }

  first(): Position {
    return this.orNowhere(HEADER_BYTES);
  }

  last(): Position {
    return this.previous(this.sizeBytes - 1);
  }

  next(position: Position): Position {
    return this.orNowhere(position + elementBytesAt(this.region, this.base + position));
  }

  previous(position: Position): Position {
    return position === HEADER_BYTES ? NOWHERE : position - elementBytesBefore(this.region, this.base + position);
  }

  /** The element with this index, reached from the nearer end, or NOWHERE. */
  seek(index: number): Position {
    const { count } = this;
    if (index < 0 || index >= count) return NOWHERE;
    if (index <= count / 2) {
      this.touch(HEADER_BYTES, index);
      return this.skip(HEADER_BYTES, index);
    }
    let position = this.sizeBytes - 1;
    this.touch(position, index - count);
    for (let left = count - index; left > 0; left--) position = this.previous(position);
    return position;
  }

  /** Loads into the cache about so many elements from a position on or, for a negative count, before it. */
  touch(position: Position, count = this.statedCount): void {
    const { region, base, sizeBytes, statedCount } = this;
    if (sizeBytes <= UNTOUCHED_BYTES) return;
    const reachBytes = Math.min((sizeBytes * Math.abs(count)) / statedCount, MAX_TOUCHED_BYTES) | 0;
    if (count < 0) touchBytes(region, base + Math.max(position - reachBytes, 0), base + position);
    else touchBytes(region, base + position, base + Math.min(position + reachBytes, sizeBytes));
  }

  /** The element as text, valid until the listpack changes. */
  read(position: Position, into = new Slice()): Slice {
    return readElement(this.region, this.base + position, into);
  }

  /** The element's value, or undefined if it is not an integer. */
  integerAt(position: Position): Int64 | undefined {
    return integerAt(this.region, this.base + position);
  }

  scoreAt(position: Position): number {
    return scoreAt(this.region, this.base + position);
  }

  /** The first element equal to `wanted` among every `stride`th from `from` on, or NOWHERE. */
  find(wanted: Element, stride = 1, from = this.first()): Position {
    if (from === NOWHERE) return NOWHERE;
    const stored = toStored(wanted);
    const { region, base } = this;
    this.touch(from);
    if (typeof stored === 'object' && stored.length > 0 && stored.length <= SHORT_STRING_MAX_LENGTH) {
      const at = findShortString(region, base + from, stored, stride);
      return at < 0 ? NOWHERE : at - base;
    }
    const { bytes } = region;
    for (let at = base + from, toSkip = 0; bytes[at] !== END_MARK; toSkip--) {
      const bodyBytes = bodyBytesAt(region, at);
      if (toSkip === 0) {
        if (holdsAt(region, at, bodyBytes, stored)) return at - base;
        toSkip = stride;
      }
      at += withBackLength(bodyBytes);
    }
    return NOWHERE;
  }

  /** Inserts before `position`, or at the end for NOWHERE. Returns the new element's position. */
  insert(position: Position, element: Element): Position {
    const at = position === NOWHERE ? this.sizeBytes - 1 : position;
    this.write(at, 0, element, 1);
    return at;
  }

  /** Like two `insert`s, but what follows them moves only once. Returns the position after them, or NOWHERE. */
  insertPair(position: Position, first: Element, second: Element): Position {
    const at = position === NOWHERE ? this.sizeBytes - 1 : position;
    const storedFirst = toStored(first);
    const storedSecond = toStored(second);
    const firstBytes = storedBytes(storedFirst);
    const pairBytes = firstBytes + storedBytes(storedSecond);
    this.splice(at, 0, pairBytes, 2);
    this.put(at, storedFirst);
    this.put(at + firstBytes, storedSecond);
    return position === NOWHERE ? NOWHERE : at + pairBytes;
  }

  /** Where each row of so many elements starts, and then NOWHERE. It is valid until the next call on any listpack. */
  noteRows(width: number): Int32Array {
    const { region, base } = this;
    const rowCount = this.count / width;
    const starts = rowCount < ROW_STARTS.length ? ROW_STARTS : new Int32Array(rowCount + 1);
    this.touch(HEADER_BYTES);
    for (let row = 0, at = base + HEADER_BYTES; row < rowCount; row++) {
      starts[row] = at - base;
      for (let left = width; left > 0; left--) at += elementBytesAt(region, at);
    }
    starts[rowCount] = NOWHERE;
    return starts;
  }

  append(element: Element): Position {
    return this.insert(NOWHERE, element);
  }

  prepend(element: Element): Position {
    return this.insert(HEADER_BYTES, element);
  }

  replace(position: Position, element: Element): void {
    this.write(position, elementBytesAt(this.region, this.base + position), element, 0);
  }

  /** Removes `count` elements, which must exist. Returns the position of the one after them, or NOWHERE. */
  remove(position: Position, count = 1): Position {
    this.splice(position, this.skip(position, count) - position, 0, -count);
    return this.orNowhere(position);
  }

  /** Appends `count` elements of another listpack, from `position` on. */
  appendFrom(source: Listpack, position: Position, count: number): void {
    this.appendBytes(source, position, source.skip(position, count) - position, count);
  }

  appendAll(source: Listpack): void {
    this.appendBytes(source, HEADER_BYTES, source.sizeBytes - EMPTY_BYTES, source.count);
  }

  /** Moves `count` elements so that they come just before another one, or last for NOWHERE. */
  reorder(position: Position, count: number, before: Position): void {
    const { region, base } = this;
    const end = this.skip(position, count);
    const target = before === NOWHERE ? this.sizeBytes - 1 : before;
    if (target < position) rotateBytes(region, base + target, base + position, base + end);
    else if (target > end) rotateBytes(region, base + position, base + end, base + target);
  }

  /** Puts the integer 0 after every `width` elements. */
  addColumnOfZeros(width: number): void {
    const rowCount = this.count / width;
    const zeroBytes = storedBytes(0);
    // The room opens at the front, and each row then moves down into it.
    this.splice(HEADER_BYTES, 0, rowCount * zeroBytes, rowCount);
    const { region, base } = this;
    for (let to = HEADER_BYTES, from = to + rowCount * zeroBytes; to < from; ) {
      const end = this.skip(from, width);
      moveBytes(region, base + from, base + to, end - from);
      to += end - from;
      writeInteger(region, base + to, 0);
      to += zeroBytes;
      from = end;
    }
  }

  protected get statedCount(): number {
    return this.region.view.getUint16(this.base + COUNT_OFFSET, true);
  }

  private recount(): number {
    let count = 0;
    for (let position = this.first(); position !== NOWHERE; position = this.next(position)) count++;
    this.writeHeader(this.sizeBytes, count);
    return count;
  }

  private orNowhere(position: number): Position {
    return this.region.bytes[this.base + position] === END_MARK ? NOWHERE : position;
  }

  /** The boundary after so many elements, which must exist. */
  skip(position: Position, count: number): number {
    const { region, base } = this;
    let at = base + position;
    for (let left = count; left > 0; left--) at += elementBytesAt(region, at);
    return at - base;
  }

  private appendBytes(source: Listpack, position: Position, length: number, count: number): void {
    const at = this.sizeBytes - 1;
    this.splice(at, 0, length, count);
    copyBytes(source.region, source.base + position, this.region, this.base + at, length);
  }

  private write(position: number, replacedBytes: number, element: Element, countChange: number): void {
    const stored = toStored(element);
    this.splice(position, replacedBytes, storedBytes(stored), countChange);
    this.put(position, stored);
  }

  private put(position: number, stored: Element): void {
    if (typeof stored === 'object') writeString(this.region, this.base + position, stored);
    else writeInteger(this.region, this.base + position, stored);
  }

  /** Turns `oldBytes` at `position` into `newBytes` for the caller to fill. */
  protected splice(position: number, oldBytes: number, newBytes: number, countChange: number): void {
    const { arena, block, region, base, sizeBytes, statedCount } = this;
    const newSizeBytes = sizeBytes - oldBytes + newBytes;
    const capacityBytes = block === NULL ? this.inlineCapacityBytes : arena.capacityOf(block);
    if (capacityBytes <= ROOMY_BLOCK_BYTES ? newSizeBytes <= capacityBytes : arena.suits(block, newSizeBytes)) {
      this.moveTail(position + oldBytes, position + newBytes);
    } else {
      const tail = position + oldBytes;
      const wantedBytes = block === NULL ? ROOMY_BLOCK_BYTES : arena.sizeToGrowTo(block, newSizeBytes);
      this.open(arena.allocate(Math.max(wantedBytes, newSizeBytes)));
      copyBytes(region, base, this.region, this.base, position);
      copyBytes(region, base + tail, this.region, this.base + position + newBytes, sizeBytes - tail);
      if (block !== NULL) arena.free(block);
    }
    this.writeHeader(newSizeBytes, statedCount, countChange);
  }

  /** Moves everything from one position on to another, within the block. */
  protected moveTail(from: number, to: number): void {
    const { region, base, sizeBytes } = this;
    if (from === sizeBytes - 1) region.bytes[base + to] = END_MARK;
    else if (from !== to) moveBytes(region, base + from, base + to, sizeBytes - from);
  }

  protected writeHeader(sizeBytes: number, statedCount: number, countChange = 0): void {
    const count = statedCount >= UNKNOWN_COUNT ? UNKNOWN_COUNT : Math.min(statedCount + countChange, UNKNOWN_COUNT);
    this.region.view.setInt32(this.base + TOTAL_BYTES_OFFSET, sizeBytes, true);
    this.region.view.setUint16(this.base + COUNT_OFFSET, count, true);
  }
}
