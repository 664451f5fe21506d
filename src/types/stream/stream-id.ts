import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { type Int64, narrow, WORD_RANGE, writeDecimal } from '../../numbers/int64.ts';

/** A high word of less than this size makes a safe integer whatever the low word. */
const SAFE_HIGH_WORD = 2 ** 20;
const LOW_DIGITS = 8;
const LOW_DIGITS_RANGE = 10 ** LOW_DIGITS;
const ZERO = 0x30;
const DASH = 0x2d;
const MAX_TEXT_LENGTH = 41;
const WORD_BYTES = 4;

export const STREAM_ID_BYTES = 4 * WORD_BYTES;

/** As unsigned numbers. */
export function compareWords(a: number, b: number): number {
  if (a === b) return 0;
  return a >>> 0 < b >>> 0 ? -1 : 1;
}

function lowWord(value: Int64): number {
  return typeof value === 'number' ? value >>> 0 : Number(BigInt.asUintN(32, value));
}

function highWord(value: Int64): number {
  return typeof value === 'number' ? Math.floor(value / WORD_RANGE) : Number(value >> 32n);
}

/** The high word of a half to which a signed 32-bit number is added. */
function highWordAfter(high: number, low: number, addend: number): number {
  const carry = (low + addend) >>> 0 < low >>> 0 ? 1 : 0;
  return (high + (addend >> 31) + carry) | 0;
}

function join(high: number, low: number): Int64 {
  if (Math.abs(high) < SAFE_HIGH_WORD) return high * WORD_RANGE + low;
  return narrow((BigInt(high) << 32n) + BigInt(low));
}

/** The difference of two halves, wrapped into a signed 64-bit integer. */
function difference(high: number, low: number, baseHigh: number, baseLow: number): Int64 {
  if (high === baseHigh) return (low >>> 0) - (baseLow >>> 0);
  const borrow = low >>> 0 < baseLow >>> 0 ? 1 : 0;
  return join((high - baseHigh - borrow) | 0, (low - baseLow) >>> 0);
}

/** Times are past 32 bits, so they are written in two parts, which keeps the digits in integer arithmetic. */
function writeHalf(value: Int64, bytes: Buffer, at: number): number {
  if (typeof value !== 'number' || value < LOW_DIGITS_RANGE) return writeDecimal(value, bytes, at);
  const leading = Math.floor(value / LOW_DIGITS_RANGE);
  const start = writeDecimal(leading, bytes, at);
  let rest = (value - leading * LOW_DIGITS_RANGE) | 0;
  for (let to = start + LOW_DIGITS - 1; to >= start; to--, rest = (rest / 10) | 0) bytes[to] = ZERO + (rest % 10);
  return start + LOW_DIGITS;
}

/** The id last turned into text. The next one often has the same time, whose digits then stay. */
const latest = { text: Slice.allocate(MAX_TEXT_LENGTH), msHigh: 0, msLow: 0, sequenceAt: 0 };

/**
 * The id of a stream's entry: a time in milliseconds and a sequence number, each an unsigned 64-bit integer.
 * They are kept as the bits of four 32-bit words, so that ids of any size compare without a BigInt or a boxed number.
 */
export class StreamId {
  static readonly MIN = new StreamId(0, 0, 0, 0);
  static readonly MAX = new StreamId(-1, -1, -1, -1);

  constructor(
    readonly msHigh: number,
    readonly msLow: number,
    readonly sequenceHigh: number,
    readonly sequenceLow: number,
  ) {}

  /** Each half is taken modulo 2^64. */
  static of(ms: Int64, sequence: Int64): StreamId {
    return new StreamId(highWord(ms) | 0, lowWord(ms) | 0, highWord(sequence) | 0, lowWord(sequence) | 0);
  }

  static unpark(descriptor: DescriptorReader): StreamId {
    return new StreamId(descriptor.word(), descriptor.word(), descriptor.word(), descriptor.word());
  }

  park(out: DescriptorWriter): void {
    out.word(this.msHigh);
    out.word(this.msLow);
    out.word(this.sequenceHigh);
    out.word(this.sequenceLow);
  }

  /** From 16 big-endian bytes, as an RDB file has them. */
  static fromBytes({ region: { view }, start }: Slice): StreamId {
    const sequenceAt = start + 2 * WORD_BYTES;
    return new StreamId(
      view.getInt32(start),
      view.getInt32(start + WORD_BYTES),
      view.getInt32(sequenceAt),
      view.getInt32(sequenceAt + WORD_BYTES),
    );
  }

  get ms(): Int64 {
    return join(this.msHigh >>> 0, this.msLow >>> 0);
  }

  get sequence(): Int64 {
    return join(this.sequenceHigh >>> 0, this.sequenceLow >>> 0);
  }

  compare(other: StreamId): number {
    return (
      compareWords(this.msHigh, other.msHigh) ||
      compareWords(this.msLow, other.msLow) ||
      compareWords(this.sequenceHigh, other.sequenceHigh) ||
      compareWords(this.sequenceLow, other.sequenceLow)
    );
  }

  isBefore(other: StreamId): boolean {
    return this.compare(other) < 0;
  }

  isAfter(other: StreamId): boolean {
    return this.compare(other) > 0;
  }

  equals(other: StreamId): boolean {
    return this.compare(other) === 0;
  }

  hasTimeOf(other: StreamId): boolean {
    return this.msLow === other.msLow && this.msHigh === other.msHigh;
  }

  /** Undefined for the greatest id. */
  next(): StreamId | undefined {
    const { msHigh, msLow, sequenceHigh, sequenceLow } = this;
    if (sequenceLow !== -1) return new StreamId(msHigh, msLow, sequenceHigh, (sequenceLow + 1) | 0);
    if (sequenceHigh !== -1) return this.offsetBy(0, 1);
    return this.equals(StreamId.MAX) ? undefined : this.offsetBy(1, 1);
  }

  /** Undefined for 0-0. */
  previous(): StreamId | undefined {
    if ((this.sequenceHigh | this.sequenceLow) !== 0) return this.offsetBy(0, -1);
    return this.equals(StreamId.MIN) ? undefined : this.offsetBy(-1, -1);
  }

  /** Each half wraps around by itself. */
  offsetBy(ms: Int64, sequence: Int64): StreamId {
    if (typeof ms === 'number' && typeof sequence === 'number' && (ms | 0) === ms && (sequence | 0) === sequence) {
      return new StreamId(
        highWordAfter(this.msHigh, this.msLow, ms),
        (this.msLow + ms) | 0,
        highWordAfter(this.sequenceHigh, this.sequenceLow, sequence),
        (this.sequenceLow + sequence) | 0,
      );
    }
    const msLow = (this.msLow >>> 0) + lowWord(ms);
    const sequenceLow = (this.sequenceLow >>> 0) + lowWord(sequence);
    return new StreamId(
      (this.msHigh + highWord(ms) + (msLow >= WORD_RANGE ? 1 : 0)) | 0,
      msLow | 0,
      (this.sequenceHigh + highWord(sequence) + (sequenceLow >= WORD_RANGE ? 1 : 0)) | 0,
      sequenceLow | 0,
    );
  }

  msOffsetFrom(base: StreamId): Int64 {
    return difference(this.msHigh, this.msLow, base.msHigh, base.msLow);
  }

  sequenceOffsetFrom(base: StreamId): Int64 {
    return difference(this.sequenceHigh, this.sequenceLow, base.sequenceHigh, base.sequenceLow);
  }

  /** As 16 big-endian bytes. */
  toBytes(): Slice {
    const bytes = Slice.allocate(STREAM_ID_BYTES);
    this.writeBytes(bytes.region, bytes.start);
    return bytes;
  }

  writeBytes({ view }: Region, at: number): void {
    view.setInt32(at, this.msHigh);
    view.setInt32(at + WORD_BYTES, this.msLow);
    view.setInt32(at + 2 * WORD_BYTES, this.sequenceHigh);
    view.setInt32(at + 3 * WORD_BYTES, this.sequenceLow);
  }

  /** As "ms-sequence". Valid until any id is next turned into text. */
  toText(): Slice {
    const { text } = latest;
    const { region, start } = text;
    if (this.msLow !== latest.msLow || this.msHigh !== latest.msHigh || latest.sequenceAt === 0) {
      const dashAt = writeHalf(this.ms, region.bytes, start);
      region.bytes[dashAt] = DASH;
      latest.msHigh = this.msHigh;
      latest.msLow = this.msLow;
      latest.sequenceAt = dashAt + 1;
    }
    const isSmall = this.sequenceHigh === 0 && this.sequenceLow >= 0;
    const end = writeDecimal(isSmall ? this.sequenceLow : this.sequence, region.bytes, latest.sequenceAt);
    return text.set(region, start, end - start);
  }

  toString(): string {
    return `${this.ms}-${this.sequence}`;
  }
}
