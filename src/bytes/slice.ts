import { alignUp, compareBytes, copyBytes, EMPTY_REGION, equalBytes, Region, writeText } from './region.ts';
import { queueSpares } from './spare-regions.ts';

export const UNHASHED = -1;

/**
 * The most of a client's bytes that may become one string. An argument can be longer than any string, and well below
 * that length V8 ends the process if splitting or replacing finds too many pieces.
 */
export const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** A list for each short length, at which making a string from codes beats the call into Node. */
const CODE_LISTS = Array.from({ length: 24 }, (_, length) => Array.from({ length }, () => 0));

/**
 * A run of bytes in some Region: the form that keys, values and arguments take everywhere.
 *
 * A Slice borrows its bytes. Whoever hands one out says how long they stay valid; `copy` keeps them for good.
 */
export class Slice {
  region: Region = EMPTY_REGION;
  start = 0;
  length = 0;
  /** The keyed hash of these bytes, once something has needed it. */
  hash = UNHASHED;

  /** A slice that owns the bytes of a latin1 string. */
  static of(text: string): Slice {
    const slice = scratch.allocate(text.length);
    writeText(text, slice.region, slice.start);
    return slice;
  }

  /** A slice that owns `length` zero bytes. */
  static allocate(length: number): Slice {
    return scratch.allocate(length);
  }

  /** A slice over the memory of `bytes`, without a copy. */
  static over(bytes: Uint8Array): Slice {
    return new Slice().set(new Region(bytes.buffer), bytes.byteOffset, bytes.length);
  }

  set(region: Region, start: number, length: number): this {
    // Storing a reference takes a write barrier, and a reused slice mostly stays in one region.
    if (this.region !== region) this.region = region;
    this.start = start;
    this.length = length;
    this.hash = UNHASHED;
    return this;
  }

  get end(): number {
    return this.start + this.length;
  }

  at(index: number): number {
    return this.region.bytes[this.start + index];
  }

  /** The part from `from` up to but excluding `to`, sharing these bytes. */
  sub(from: number, to = this.length): Slice {
    return new Slice().set(this.region, this.start + from, to - from);
  }

  /** No more than the first `maxLength` bytes, shared. */
  head(maxLength: number): Slice {
    return this.length <= maxLength ? this : this.sub(0, maxLength);
  }

  copy(): Slice {
    const copy = scratch.allocate(this.length);
    this.copyTo(copy.region, copy.start);
    copy.hash = this.hash;
    return copy;
  }

  copyTo(target: Region, to: number): void {
    copyBytes(this.region, this.start, target, to, this.length);
  }

  equals(other: Slice): boolean {
    return this.length === other.length && equalBytes(this.region, this.start, other.region, other.start, this.length);
  }

  /** Byte order, with a prefix before the longer slice. */
  compare(other: Slice): number {
    const common = Math.min(this.length, other.length);
    return compareBytes(this.region, this.start, other.region, other.start, common) || this.length - other.length;
  }

  /** Whether these bytes spell `lowerCaseWord`, ignoring the case of ASCII letters alone. */
  is(lowerCaseWord: string): boolean {
    const { start, length } = this;
    if (length !== lowerCaseWord.length) return false;
    const { bytes } = this.region;
    for (let index = 0; index < length; index++) {
      if (lowerCaseByte(bytes[start + index]) !== lowerCaseWord.charCodeAt(index)) return false;
    }
    return true;
  }

  /** A Buffer that shares these bytes. */
  toBuffer(): Buffer {
    return this.region.bytes.subarray(this.start, this.end);
  }

  /** The bytes as latin1, a character a byte. See MAX_TEXT_BYTES before calling this on what a client sent. */
  toString(): string {
    const { length, start } = this;
    const { bytes } = this.region;
    if (length >= CODE_LISTS.length) return bytes.toString('latin1', start, start + length);
    const codes = CODE_LISTS[length];
    for (let index = 0; index < length; index++) codes[index] = bytes[start + index];
    return String.fromCharCode.apply(undefined, codes);
  }

  /** The same, with ASCII letters in lower case. */
  toLowerCase(): string {
    if (this.length >= CODE_LISTS.length) return lowerCaseAscii(this.toString());
    const codes = CODE_LISTS[this.length];
    for (let index = 0; index < codes.length; index++) codes[index] = lowerCaseByte(this.at(index));
    return String.fromCharCode.apply(undefined, codes);
  }
}

export function lowerCaseByte(byte: number): number {
  return byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte;
}

/** Lowers A to Z alone: `toLowerCase` would also change bytes above 127. */
export function lowerCaseAscii(text: string): string {
  return text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

const BLOCK_BYTES = 8 * 1024;

/**
 * Hands out small, word-aligned slices of shared blocks, which is far cheaper than a buffer each. A block is
 * collected once none of its slices is held, so text that is kept for long belongs in a string.
 */
export class SlicePool {
  private block = EMPTY_REGION;
  private usedBytes = 0;

  /** The bytes are zero. */
  allocate(length: number): Slice {
    const sizeBytes = alignUp(length, 4);
    if (sizeBytes > BLOCK_BYTES / 2) return new Slice().set(Region.allocate(sizeBytes), 0, length);
    if (this.usedBytes + sizeBytes > this.block.sizeBytes) {
      this.block = Region.allocate(BLOCK_BYTES);
      this.usedBytes = 0;
    }
    const slice = new Slice().set(this.block, this.usedBytes, length);
    this.usedBytes += sizeBytes;
    return slice;
  }

  /** Like `allocate`, but with any content, for a slice that goes to `giveBack` when it has been used. */
  borrow(length: number): Slice {
    return length > BLOCK_BYTES ? new Slice().set(queueSpares.borrow(length), 0, length) : this.allocate(length);
  }

  /** Takes the region of a borrowed slice, which nothing may read afterwards. */
  giveBack(region: Region): void {
    if (region.sizeBytes > BLOCK_BYTES) queueSpares.release(region);
  }
}

const scratch = new SlicePool();
