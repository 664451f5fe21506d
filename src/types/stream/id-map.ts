/**
 * An ordered map from stream ids to payloads of a fixed size, kept in the arena.
 *
 * Records lie in order in pages. Once there are two pages, an index leads to them, and the index is itself an IdMap:
 * its payload is a page, and its id is the greatest one that the page may hold, which for the last page is the greatest
 * of all. So this is a B+tree whose code knows one level only.
 *
 * A full page is split in half, unless the new record goes at its end: ids mostly arrive in order, and pages then stay
 * full. A page that thins out moves to a smaller block and one that empties is dropped, so pages need no merging.
 *
 *     page:    record count: 4 bytes │ record │ …
 *     record:  id: 4 words, most significant first │ payload
 */

import { copyBytes, EMPTY_REGION, moveBytes } from '../../bytes/region.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { type Int64, readInt64, writeInt64 } from '../../numbers/int64.ts';
import { compareWords, STREAM_ID_BYTES, StreamId } from './stream-id.ts';

const COUNT_BYTES = 4;
const PAGE_RECORDS = 64;
const SPARSE_RATIO = 4;
const REF_BYTES = 4;

/** Like comparing the id at an index of `words`, without making an object for each step of a search. */
function compareStored(words: Int32Array, at: number, id: StreamId): number {
  return (
    compareWords(words[at], id.msHigh) ||
    compareWords(words[at + 1], id.msLow) ||
    compareWords(words[at + 2], id.sequenceHigh) ||
    compareWords(words[at + 3], id.sequenceLow)
  );
}

/** The map has one cursor. The methods that move it return whether it is on a record. */
export class IdMap {
  size = 0;
  private readonly recordBytes: number;
  private index: IdMap | undefined = undefined;
  /** The cursor's page. While there is no index, it is the only one. */
  private page = NULL;
  private region = EMPTY_REGION;
  private base = 0;
  private slot = 0;
  /** Whether a search has put the index's cursor on this page, and it has stayed there. The next search is often nearby. */
  private isPlaced = false;
  /** An id that has been the greatest. It is only a hint. */
  private formerLastId = StreamId.MIN;

  /** `payloadBytes` is a multiple of 4. */
  constructor(
    private readonly account: ArenaAccount,
    payloadBytes: number,
  ) {
    this.recordBytes = STREAM_ID_BYTES + payloadBytes;
  }

  /** With those of the index. */
  get pageCount(): number {
    return this.index !== undefined ? this.index.size + this.index.pageCount : Math.min(this.size, 1);
  }

  /** Whether the cursor is on the last record. */
  get isAtLast(): boolean {
    return this.slot === this.count - 1 && (this.index?.isAtLast ?? true);
  }

  get id(): StreamId {
    return this.idAt(this.slot);
  }

  isAt(id: StreamId): boolean {
    return this.compareAt(this.slot, id) === 0;
  }

  /** A block whose address opens the payload. */
  get block(): Ref {
    return this.getWord(0) as Ref;
  }

  set block(block: Ref) {
    this.setWord(0, block);
  }

  getWord(offset: number): number {
    return this.region.words[(this.payloadAt + offset) >> 2];
  }

  setWord(offset: number, word: number): void {
    this.region.words[(this.payloadAt + offset) >> 2] = word;
  }

  getInt64(offset: number): Int64 {
    return readInt64(this.region.view, this.payloadAt + offset);
  }

  setInt64(offset: number, value: Int64): void {
    writeInt64(this.region.view, this.payloadAt + offset, value);
  }

  first(): boolean {
    if (this.index?.first()) this.open(this.index.block);
    this.slot = 0;
    return this.size > 0;
  }

  last(): boolean {
    if (this.size === 0) return false;
    if (this.index?.last()) this.open(this.index.block);
    this.slot = this.count - 1;
    return true;
  }

  next(): boolean {
    return ++this.slot < this.count || this.nextPage();
  }

  previous(): boolean {
    if (--this.slot >= 0) return true;
    this.isPlaced = false;
    if (!this.index?.previous()) return false;
    this.open(this.index.block);
    this.slot = this.count - 1;
    return true;
  }

  find(id: StreamId): boolean {
    if (this.size === 0 || (this.mayBeAtEnd(id) && !this.isInPage(id) && this.passEnd(id))) return false;
    return this.locate(id) && this.compareAt(this.slot, id) === 0;
  }

  seekAtLeast(id: StreamId): boolean {
    return this.size > 0 && (this.locate(id) || this.nextPage());
  }

  seekAtMost(id: StreamId): boolean {
    return this.size > 0 && (this.find(id) || this.previous());
  }

  /**
   * Adds an id that is not in the map, and leaves the cursor on it for the caller to fill the payload. Returns whether it
   * is above all others.
   */
  insert(id: StreamId): boolean {
    if (this.size === 0) this.open(this.createPage(1));
    const isLast = this.passEnd(id);
    if (!isLast) this.locate(id);
    if (this.count === PAGE_RECORDS) {
      this.split();
      this.locate(id);
    }
    const { count, slot } = this;
    if (this.pageBytes(count + 1) > this.capacityBytes) this.resizePage(Math.min(2 * count, PAGE_RECORDS));
    const at = this.recordAt(slot);
    moveBytes(this.region, at, at + this.recordBytes, this.recordAt(count) - at);
    const { words } = this.region;
    let word = at >> 2;
    words[word++] = id.msHigh;
    words[word++] = id.msLow;
    words[word++] = id.sequenceHigh;
    words[word] = id.sequenceLow;
    this.count = count + 1;
    return this.size++ === 0 || isLast;
  }

  /** Removes the cursor's record. The cursor must then be placed anew. */
  remove(): void {
    const count = --this.count;
    const at = this.recordAt(this.slot);
    this.size--;
    moveBytes(this.region, at + this.recordBytes, at, this.recordAt(count) - at);
    if (count === 0) this.dropPage();
    else if (this.pageBytes(count) * SPARSE_RATIO < this.capacityBytes) this.shrinkPage(2 * count);
  }

  park(out: DescriptorWriter): void {
    out.word(this.size);
    if (this.size > 0) out.word(this.index !== undefined ? NULL : this.page);
    this.index?.park(out);
  }

  /** Forgets whatever it held. */
  unpark(descriptor: DescriptorReader): this {
    this.index = undefined;
    this.isPlaced = false;
    this.formerLastId = StreamId.MIN;
    this.size = descriptor.word();
    if (this.size === 0) return this;
    const page = descriptor.ref();
    if (page === NULL) this.index = new IdMap(this.account, REF_BYTES).unpark(descriptor);
    else this.open(page);
    return this;
  }

  /** Fills this map, which must be empty, with the records of another. */
  copyFrom(source: IdMap): void {
    for (let isOn = source.first(); isOn; isOn = source.next()) {
      this.insert(source.id);
      copyBytes(source.region, source.payloadAt, this.region, this.payloadAt, this.recordBytes - STREAM_ID_BYTES);
    }
  }

  /** Removes pages until `effort` records are gone, and returns the effort left. `dispose` finds the cursor on each. */
  release(effort: number, dispose?: () => void): number {
    let left = effort;
    while (left > 0 && this.first()) {
      for (; this.slot < this.count; this.slot++) dispose?.();
      left -= this.count;
      this.size -= this.count;
      this.dropPage();
    }
    return left;
  }

  /**
   * Offers to `relocate` the page of `from` and those that lead to it, and with `ownsBlocks` the block of each of its
   * records. Returns the id to go on from, if any.
   */
  compact(from: StreamId, relocate: Relocate, ownsBlocks = false): StreamId | undefined {
    if (this.size === 0) return undefined;
    this.isPlaced = false;
    this.index?.compact(from, relocate);
    this.locate(from);
    this.replacePage(relocate(this.page));
    if (ownsBlocks) for (this.slot = 0; this.slot < this.count; this.slot++) this.block = relocate(this.block);
    return this.index?.id.next();
  }

  private get count(): number {
    return this.region.words[this.base >> 2];
  }

  private set count(count: number) {
    this.region.words[this.base >> 2] = count;
  }

  private get capacityBytes(): number {
    return this.account.arena.capacityOf(this.page);
  }

  private get payloadAt(): number {
    return this.recordAt(this.slot) + STREAM_ID_BYTES;
  }

  private pageBytes(count: number): number {
    return COUNT_BYTES + count * this.recordBytes;
  }

  private recordAt(slot: number): number {
    return this.base + this.pageBytes(slot);
  }

  private idAt(slot: number): StreamId {
    const { words } = this.region;
    let word = this.recordAt(slot) >> 2;
    return new StreamId(words[word++], words[word++], words[word++], words[word]);
  }

  private compareAt(slot: number, id: StreamId): number {
    return compareStored(this.region.words, this.recordAt(slot) >> 2, id);
  }

  /** If `id` is above all others, as a new one mostly is, goes to its place without a search. */
  private passEnd(id: StreamId): boolean {
    if (!this.last()) return false;
    if (this.compareAt(this.slot, id) < 0) {
      this.slot++;
      return true;
    }
    if (this.index !== undefined) this.formerLastId = this.id;
    return false;
  }

  /** Going to the end takes a step for each level, which an id that is known to lie before it can spare. */
  private mayBeAtEnd(id: StreamId): boolean {
    return !id.isBefore(this.formerLastId);
  }

  private isInPage(id: StreamId): boolean {
    return this.isPlaced && this.compareAt(0, id) <= 0 && this.compareAt(this.count - 1, id) >= 0;
  }

  private open(page: Ref): void {
    this.isPlaced = false;
    this.page = page;
    this.region = this.account.arena.regionOf(page);
    this.base = this.account.arena.offsetOf(page);
  }

  /** Goes to where `id` is or would be, and returns false if that is the end of its page. */
  private locate(id: StreamId): boolean {
    if (!this.isInPage(id) && this.index?.seekAtLeast(id)) {
      this.open(this.index.block);
      this.isPlaced = true;
    }
    const { words } = this.region;
    const { count } = this;
    const first = this.recordAt(0) >> 2;
    const recordWords = this.recordBytes >> 2;
    let low = 0;
    for (let high = count; low < high; ) {
      const middle = (low + high) >> 1;
      if (compareStored(words, first + middle * recordWords, id) < 0) low = middle + 1;
      else high = middle;
    }
    this.slot = low;
    return low < count;
  }

  private nextPage(): boolean {
    this.isPlaced = false;
    if (!this.index?.next()) return false;
    this.open(this.index.block);
    this.slot = 0;
    return true;
  }

  private createPage(capacity: number): Ref {
    const { arena } = this.account;
    const page = this.account.allocate(this.pageBytes(capacity));
    arena.regionOf(page).words[arena.offsetOf(page) >> 2] = 0;
    return page;
  }

  private resizePage(capacity: number): void {
    this.replacePage(this.account.move(this.page, this.pageBytes(capacity), this.pageBytes(this.count)));
  }

  private shrinkPage(capacity: number): void {
    this.replacePage(this.account.shrink(this.page, this.pageBytes(capacity), this.pageBytes(this.count)));
  }

  private replacePage(page: Ref): void {
    this.open(page);
    if (this.index !== undefined) this.index.block = page;
  }

  /** The upper part goes to a new page, which takes over this one's place in the index. */
  private split(): void {
    this.isPlaced = false;
    const keptCount = this.slot === PAGE_RECORDS ? PAGE_RECORDS : PAGE_RECORDS / 2;
    const movedCount = PAGE_RECORDS - keptCount;
    const upper = this.createPage(movedCount + 1);
    const index = this.index ?? new IdMap(this.account, REF_BYTES);
    try {
      if (index.size === 0) index.insert(StreamId.MAX);
      index.insert(this.idAt(keptCount - 1));
    } catch (error) {
      this.account.free(upper);
      if (index !== this.index) index.release(Number.POSITIVE_INFINITY);
      throw error;
    }
    index.block = this.page;
    index.next();
    this.index = index;

    const { region } = this;
    const movedAt = this.recordAt(keptCount);
    this.count = keptCount;
    this.replacePage(upper);
    copyBytes(region, movedAt, this.region, this.recordAt(0), movedCount * this.recordBytes);
    this.count = movedCount;
  }

  private dropPage(): void {
    const { index } = this;
    this.isPlaced = false;
    this.account.free(this.page);
    this.region = EMPTY_REGION;
    if (index === undefined) return;
    if (index.id.equals(StreamId.MAX)) {
      // The page before becomes the last, and so moves to the record of the greatest id.
      index.previous();
      const { block } = index;
      index.remove();
      index.last();
      index.block = block;
    } else {
      index.remove();
    }
    if (index.size > 1) return;
    index.first();
    this.open(index.block);
    index.remove();
    this.index = undefined;
  }
}
