/**
 * A string lives in its record while it is short and has only been set whole. Otherwise it has a block:
 *
 *     length: 4 bytes │ bytes │ room to grow
 */
import { Slice } from '../../bytes/slice.ts';
import { Encoding, ValueType } from '../../core/keyspace/encoding.ts';
import { type Expiry, INLINE_MAX_BYTES, type KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Value } from '../../core/keyspace/value.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { parseInt64 } from '../../numbers/int64.ts';

const LENGTH_BYTES = 4;
/** Redis embeds a string in its key's object while both fit one cache line. */
const EMBEDDED_KEY_AND_VALUE_MAX_BYTES = 41;

function setLength(arena: Arena, block: Ref, length: number): void {
  arena.regionOf(block).words[arena.offsetOf(block) >>> 2] = length;
}

function fillBlock(arena: Arena, block: Ref, value: Slice): Ref {
  setLength(arena, block, value.length);
  value.copyTo(arena.regionOf(block), arena.offsetOf(block) + LENGTH_BYTES);
  return block;
}

/** The bytes of a record that holds a string, valid until the key changes. */
export function readString(record: KeyRecord, into: Slice): Slice {
  if (record.encoding === Encoding.InlineString) return record.readInline(into);
  const { arena } = record.store;
  const { block } = record;
  const region = arena.regionOf(block);
  const offset = arena.offsetOf(block);
  return into.set(region, offset + LENGTH_BYTES, region.words[offset >>> 2]);
}

/** What OBJECT ENCODING says of a record that holds a string. */
export function stringEncodingName(record: KeyRecord): 'int' | 'embstr' | 'raw' {
  if (record.encoding !== Encoding.InlineString) return 'raw';
  const value = readString(record, new Slice());
  if (parseInt64(value) !== undefined) return 'int';
  return record.key(new Slice()).length + value.length <= EMBEDDED_KEY_AND_VALUE_MAX_BYTES ? 'embstr' : 'raw';
}

/** Points `record` at a new record that holds a copy of `value`. */
export function createString(record: KeyRecord, key: Slice, value: Slice, expiry: Expiry): void {
  if (value.length <= INLINE_MAX_BYTES) {
    record.create(key, expiry, value.length).writeInline(value);
  } else {
    const { arena } = record.store;
    const block = fillBlock(arena, arena.allocate(LENGTH_BYTES + value.length), value);
    record.create(key, expiry).holdBlock(Encoding.BlockString, block);
  }
}

/** Replaces a string with one of about the same size without allocating, and returns whether that was possible. */
export function overwriteString(record: KeyRecord, value: Slice): boolean {
  if (value.length <= INLINE_MAX_BYTES) {
    if (record.encoding !== Encoding.InlineString || !record.suitsInline(value.length)) return false;
    record.writeInline(value);
  } else {
    const { arena } = record.store;
    if (record.encoding !== Encoding.BlockString || !arena.suits(record.block, LENGTH_BYTES + value.length))
      return false;
    fillBlock(arena, record.block, value);
  }
  return true;
}

/** A string that is changed in place. */
export class StringValue implements Value {
  static readonly type = ValueType.String;
  readonly isVacant = false;

  constructor(readonly record: KeyRecord) {}

  /** A new record is an empty string already. */
  static initialize(): void {}

  /** Valid until the next `resize`. */
  get bytes(): Slice {
    return readString(this.record, new Slice());
  }

  /** Cuts the string, or pads it with zeros, and returns its bytes for the caller to change. */
  resize(length: number): Slice {
    const { record } = this;
    const { arena } = record.store;
    const old = this.bytes;
    const keptBytes = Math.min(old.length, length);
    if (record.encoding === Encoding.InlineString) {
      const block = fillBlock(arena, arena.allocate(LENGTH_BYTES + length), old.sub(0, keptBytes));
      record.holdBlock(Encoding.BlockString, block);
    } else {
      record.block = arena.resize(record.block, LENGTH_BYTES + length, LENGTH_BYTES + keptBytes);
    }
    setLength(arena, record.block, length);
    const { bytes } = this;
    if (length > keptBytes) bytes.region.bytes.fill(0, bytes.start + keptBytes, bytes.end);
    return bytes;
  }

  /** Makes the string at least this long, and returns its bytes for the caller to change. */
  growTo(length: number): Slice {
    return this.resize(Math.max(length, this.bytes.length));
  }
}
