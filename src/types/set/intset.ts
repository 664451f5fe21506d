/**
 * Redis's intset, byte for byte: distinct integers in ascending order, all as wide as the widest there has been.
 *
 *     width in bytes (2, 4 or 8): 4 bytes │ count: 4 bytes │ integer │ …          (all little-endian)
 */
import { copyBytes, moveBytes, touchBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { NULL } from '../../core/memory/ref.ts';
import { PackedView } from '../../core/structures/packed-view.ts';
import { type Int64, readInt64, writeInt64 } from '../../numbers/int64.ts';

const WIDTH_OFFSET = 0;
const COUNT_OFFSET = 4;
const HEADER_BYTES = 8;
/** Between these sizes, loading all of it at once is quicker than a search that meets its cache misses in turn. */
const UNTOUCHED_BYTES = 128;
const MAX_TOUCHED_BYTES = 1536;

enum Width {
  Int16 = 2,
  Int32 = 4,
  Int64 = 8,
}

function widthOf(value: Int64): Width {
  if (typeof value === 'bigint') return Width.Int64;
  if (value >= -0x8000 && value <= 0x7fff) return Width.Int16;
  return value >= -0x8000_0000 && value <= 0x7fff_ffff ? Width.Int32 : Width.Int64;
}

function readInteger(view: DataView, at: number, width: Width): Int64 {
  if (width === Width.Int16) return view.getInt16(at, true);
  return width === Width.Int32 ? view.getInt32(at, true) : readInt64(view, at);
}

function writeInteger(view: DataView, at: number, width: Width, value: Int64): void {
  if (width === Width.Int16) view.setInt16(at, value as number, true);
  else if (width === Width.Int32) view.setInt32(at, value as number, true);
  else writeInt64(view, at, value);
}

/** Whether bytes from outside are a well-formed intset. */
export function isValidIntset({ region: { view }, start, length }: Slice): boolean {
  if (length < HEADER_BYTES) return false;
  const width = view.getUint32(start + WIDTH_OFFSET, true);
  const isKnown = width === Width.Int16 || width === Width.Int32 || width === Width.Int64;
  if (!isKnown || length !== HEADER_BYTES + width * view.getUint32(start + COUNT_OFFSET, true)) return false;
  const widthBytes = width | 0;
  const first = start + HEADER_BYTES;
  let previous = length > HEADER_BYTES ? readInteger(view, first, widthBytes) : 0;
  for (let at = first + widthBytes, end = start + length; at < end; at = (at + widthBytes) | 0) {
    const value = readInteger(view, at, widthBytes);
    if (value <= previous) return false;
    previous = value;
  }
  return true;
}

export class Intset extends PackedView {
  /** Points the view at a new, empty intset. */
  create(): this {
    this.open(this.arena.allocate(HEADER_BYTES));
    this.writeHeader(Width.Int16, 0);
    return this;
  }

  /** The integers alone, each of `width` bytes. */
  get content(): Slice {
    return this.toSlice().sub(HEADER_BYTES);
  }

  get count(): number {
    return this.region.view.getInt32(this.base + COUNT_OFFSET, true);
  }

  get sizeBytes(): number {
    return HEADER_BYTES + this.count * this.width;
  }

  at(index: number): Int64 {
    return readInteger(this.region.view, this.offsetOf(index), this.width);
  }

  /** The index of a value; if it is absent, the complement (`~`) of the index that it would have. */
  search(value: Int64): number {
    const { width } = this;
    const { view } = this.region;
    const first = this.offsetOf(0);
    const { sizeBytes } = this;
    if (sizeBytes > UNTOUCHED_BYTES && sizeBytes <= MAX_TOUCHED_BYTES)
      touchBytes(this.region, first, this.base + sizeBytes);
    let low = 0;
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >>> 1;
      const found = readInteger(view, first + middle * width, width);
      if (found === value) return middle;
      if (found < value) low = middle + 1;
      else high = middle;
    }
    return ~low;
  }

  /** Returns whether the value is new. */
  add(value: Int64): boolean {
    const index = ~this.search(value);
    if (index < 0) return false;
    if (widthOf(value) > this.width) this.widen(widthOf(value));
    const { count, width } = this;
    this.resize(width, count + 1);
    const at = this.offsetOf(index);
    moveBytes(this.region, at, at + width, this.offsetOf(count) - at);
    writeInteger(this.region.view, at, width, value);
    return true;
  }

  /** For an empty intset. The values must be distinct and in ascending order. */
  fill(values: readonly Int64[]): void {
    if (values.length === 0) return;
    const width = Math.max(widthOf(values[0]), widthOf(values[values.length - 1]));
    this.resize(width, values.length);
    const { view } = this.region;
    const first = this.offsetOf(0);
    for (let index = 0; index < values.length; index++) writeInteger(view, first + index * width, width, values[index]);
  }

  toArray(): Int64[] {
    const { count, width } = this;
    const { view } = this.region;
    const first = this.offsetOf(0);
    const values: Int64[] = [];
    for (let index = 0; index < count; index++) values.push(readInteger(view, first + index * width, width));
    return values;
  }

  removeAt(index: number): void {
    const { count } = this;
    const restAt = this.offsetOf(index + 1);
    moveBytes(this.region, restAt, this.offsetOf(index), this.offsetOf(count) - restAt);
    this.resize(this.width, count - 1);
  }

  get width(): Width {
    return this.region.view.getInt32(this.base + WIDTH_OFFSET, true);
  }

  private offsetOf(index: number): number {
    return this.base + HEADER_BYTES + index * this.width;
  }

  /** Going from the last integer to the first, none is overwritten before it has been read. */
  private widen(width: Width): void {
    const { count, width: oldWidth } = this;
    this.resize(width, count);
    const { view } = this.region;
    const first = this.offsetOf(0);
    for (let index = count - 1; index >= 0; index--) {
      writeInteger(view, first + index * width, width, readInteger(view, first + index * oldWidth, oldWidth));
    }
  }

  private resize(width: Width, count: number): void {
    const sizeBytes = HEADER_BYTES + count * width;
    const { arena, block, region, base } = this;
    const keptBytes = Math.min(sizeBytes, this.sizeBytes);
    if (block !== NULL) {
      this.open(arena.resize(block, sizeBytes, keptBytes));
    } else if (sizeBytes > this.inlineCapacityBytes) {
      this.open(arena.allocate(sizeBytes));
      copyBytes(region, base, this.region, this.base, keptBytes);
    }
    this.writeHeader(width, count);
  }

  private writeHeader(width: Width, count: number): void {
    this.region.view.setInt32(this.base + WIDTH_OFFSET, width, true);
    this.region.view.setInt32(this.base + COUNT_OFFSET, count, true);
  }
}
