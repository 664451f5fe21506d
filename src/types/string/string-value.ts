/**
 * A string lives in its record while it is short and has only been set whole. Otherwise it has a block, which a
 * PagedBlock holds from when a snapshot has had to take it in pieces.
 */

import { zeroBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { type Expiry, INLINE_MAX_BYTES, type KeyRecord, Storage } from '../../core/keyspace/key-record.ts';
import type { PagedBlock } from '../../core/keyspace/paged-block.ts';
import { PLAIN_TYPE, Value } from '../../core/keyspace/value.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { MAX_STRING_BYTES } from '../../core/memory/ref.ts';
import { parseInt64 } from '../../numbers/int64.ts';
import { fillBlock, LENGTH_BYTES, readBlock, setBlockLength } from './string-block.ts';

/** Redis embeds a string in its key's object while both fit one cache line. */
const EMBEDDED_KEY_AND_VALUE_MAX_BYTES = 41;

/** The bytes of a record that holds a string, valid until the key changes. */
export function bytesOfString(record: KeyRecord, into: Slice): Slice {
  return record.isInline ? record.readInline(into) : readBlock(record.store.arena, holderOf(record).block, into);
}

function holderOf(record: KeyRecord): { block: Ref } {
  return record.isLarge ? (record.handle as PagedBlock) : record;
}

/** What OBJECT ENCODING says of a record that holds a string. */
export function stringEncodingName(record: KeyRecord): 'int' | 'embstr' | 'raw' {
  if (!record.isInline) return 'raw';
  const value = bytesOfString(record, new Slice());
  if (parseInt64(value) !== undefined) return 'int';
  return record.key(new Slice()).length + value.length <= EMBEDDED_KEY_AND_VALUE_MAX_BYTES ? 'embstr' : 'raw';
}

/** Points `record` at a new record that holds a copy of `value`. */
export function createString(record: KeyRecord, key: Slice, value: Slice, expiry: Expiry): void {
  if (value.length <= INLINE_MAX_BYTES) {
    record.create(key, PLAIN_TYPE, expiry, value.length).writeInline(value);
  } else {
    const { arena } = record.store;
    const block = fillBlock(arena, arena.allocate(LENGTH_BYTES + value.length), value);
    try {
      record.create(key, PLAIN_TYPE, expiry).holdBlock(block);
    } catch (error) {
      arena.free(block);
      throw error;
    }
  }
}

/** Replaces a string with one of about the same size without allocating, and returns whether that was possible. */
export function overwriteString(record: KeyRecord, value: Slice): boolean {
  if (value.length <= INLINE_MAX_BYTES) {
    if (!record.isInline || !record.suitsInline(value.length)) return false;
    record.writeInline(value);
  } else {
    const { arena } = record.store;
    if (record.storage !== Storage.Block || !arena.suits(record.block, LENGTH_BYTES + value.length)) return false;
    fillBlock(arena, record.block, value);
  }
  return true;
}

/** A string that is changed in place. */
export class StringValue extends Value {
  static readonly type = PLAIN_TYPE;

  /** A new record is an empty string already. */
  static initialize(): void {}

  /** For reading. Valid until the next `resize`. */
  get bytes(): Slice {
    return bytesOfString(this.record, new Slice());
  }

  /** The same bytes, of which the caller may change those from `from` up to `to`. */
  bytesToChange(from = 0, to = MAX_STRING_BYTES): Slice {
    const { record } = this;
    if (record.isLarge) (record.handle as PagedBlock).preserve(from, to);
    return this.bytes;
  }

  /** Puts bytes at an offset, after zeros if the string ends before it. Returns the string's length. */
  write(offset: number, bytes: Slice): number {
    const end = offset + bytes.length;
    const old = this.bytesToChange(offset, end);
    const content = this.record.isInline || end > old.length ? this.resize(Math.max(end, old.length), offset) : old;
    bytes.copyTo(content.region, content.start + offset);
    return content.length;
  }

  /** Cuts the string, or pads it, and returns its bytes. The caller may change the padding, and must from `zerosEnd` on. */
  resize(length: number, zerosEnd = length): Slice {
    const { record } = this;
    const { arena } = record.store;
    const old = this.bytesToChange(length);
    const keptBytes = Math.min(old.length, length);
    if (record.isInline) {
      record.holdBlock(fillBlock(arena, arena.allocate(LENGTH_BYTES + length), old.sub(0, keptBytes)));
    } else {
      const holder = holderOf(record);
      holder.block = arena.resize(holder.block, LENGTH_BYTES + length, LENGTH_BYTES + keptBytes);
    }
    setBlockLength(arena, holderOf(record).block, length);
    const { bytes } = this;
    zeroBytes(bytes.region, bytes.start + keptBytes, bytes.start + zerosEnd);
    return bytes;
  }

  /** Makes the string at least this long. */
  growTo(length: number): void {
    if (this.record.isInline || length > this.bytes.length) this.resize(Math.max(length, this.bytes.length));
  }
}
