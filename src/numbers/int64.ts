import type { Region } from '../bytes/region.ts';
import { MAX_TEXT_BYTES, Slice } from '../bytes/slice.ts';

/**
 * An exact 64-bit integer: a number while it is a safe integer, and a bigint only beyond that. Each value has one
 * form, so `===` and `<` both work across the two.
 */
export type Int64 = number | bigint;

export const INT64_MAX = 0x7fff_ffff_ffff_ffffn;
export const INT64_MIN = -0x8000_0000_0000_0000n;
/** The length of "-9223372036854775808". */
export const INT64_MAX_TEXT_LENGTH = 20;

const MINUS = 0x2d;
const ZERO = 0x30;
const BILLION = 1_000_000_000;
const BILLION_ZEROS = 9;
export const WORD_RANGE = 2 ** 32;
/** A high word in this range, exclusive, makes a safe integer whatever the low word. */
const SAFE_HIGH_WORD = 2 ** 21;
/** V8 compares a bigint with a number far more slowly than with another bigint. */
const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const MIN_SAFE = -MAX_SAFE;

/** The digits of each number below 1,000, with the last in the lowest byte. */
const THREE_DIGITS = Int32Array.from(
  { length: 1000 },
  (_, value) => ((value / 100) << 16) + (((value / 10) % 10) << 8) + (value % 10) + 0x30_3030,
);

/** The quickest way between a bigint and its two words. */
const words = new DataView(new ArrayBuffer(8));

/** Gives a bigint its Int64 form, without checking its range. */
export function narrow(value: bigint): Int64 {
  return value >= MIN_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

/** Gives a bigint its Int64 form, or undefined when it does not fit in 64 bits. */
export function toInt64(value: bigint): Int64 | undefined {
  return value >= INT64_MIN && value <= INT64_MAX ? narrow(value) : undefined;
}

/** The sum, or undefined on overflow. */
export function addInt64(a: Int64, b: Int64): Int64 | undefined {
  if (typeof a === 'number' && typeof b === 'number' && Number.isSafeInteger(a + b)) return a + b;
  return toInt64(BigInt(a) + BigInt(b));
}

/** Reads only the canonical spelling: no plus sign, spaces, leading zeros or "-0". */
export function parseInt64(text: Slice): Int64 | undefined {
  return parseInt64Range(text.region, text.start, text.length);
}

export function parseInt64Range(region: Region, start: number, length: number): Int64 | undefined {
  if (length === 0 || length > INT64_MAX_TEXT_LENGTH) return undefined;
  const bytes = region.bytes;
  const end = start + length;
  const isNegative = bytes[start] === MINUS;
  const firstDigit = isNegative ? start + 1 : start;
  if (firstDigit === end) return undefined;
  if (bytes[firstDigit] === ZERO) return length === 1 ? 0 : undefined;
  let value = 0;
  for (let at = firstDigit; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  if (value <= Number.MAX_SAFE_INTEGER) return isNegative ? -value : value;
  const magnitude = parseLargeDigits(bytes, firstDigit, end, value);
  return magnitude === undefined ? undefined : toInt64(isNegative ? -magnitude : magnitude);
}

/** Integer arithmetic gives the low word exactly, and with that the rounded value is near enough to give the high one. */
function parseLargeDigits(bytes: Buffer, start: number, end: number, rounded: number): bigint | undefined {
  let low = 0;
  for (let at = start; at < end; at++) low = (Math.imul(low, 10) + bytes[at] - ZERO) | 0;
  const high = Math.round((rounded - (low >>> 0)) / WORD_RANGE);
  if (high >= WORD_RANGE) return undefined;
  words.setInt32(0, low, true);
  words.setUint32(4, high, true);
  return words.getBigUint64(0, true);
}

/** Writes an integer in decimal, and returns the offset after it. */
export function writeDecimal(value: Int64, bytes: Buffer, at: number): number {
  if (typeof value !== 'number' || value < 0 || value >= BILLION) return writeLongDecimal(value, bytes, at);
  const end = at + digitCountOf(value | 0);
  writeDigits(value | 0, bytes, at, end);
  return end;
}

function writeLongDecimal(value: Int64, bytes: Buffer, at: number): number {
  if (typeof value === 'bigint' && value > MAX_SAFE && value <= INT64_MAX) return writeLargeDecimal(value, bytes, at);
  if (typeof value !== 'number' || !Number.isSafeInteger(value)) return at + bytes.write(String(value), at, 'latin1');
  if (value < 0) {
    bytes[at] = MINUS;
    return writeDecimal(-value, bytes, at + 1);
  }
  // The quotient is below 2^24, where one that is a billionth short of a whole number is not yet rounded up to it.
  const billions = Math.floor(value / BILLION);
  return writeBillions(billions, (value - billions * BILLION) | 0, bytes, at);
}

/** The rounded value gives the billions to within one, and the low word then gives the rest exactly. */
function writeLargeDecimal(value: bigint, bytes: Buffer, at: number): number {
  words.setBigInt64(0, value, true);
  const guess = Math.floor(readRoundedInt64(words, 0) / BILLION);
  const rest = (words.getInt32(0, true) - Math.imul(guess, BILLION)) | 0;
  const carry = Math.floor(rest / BILLION);
  return writeBillions(guess + carry, (rest - carry * BILLION) | 0, bytes, at);
}

function writeBillions(billions: number, rest: number, bytes: Buffer, at: number): number {
  const start = writeDecimal(billions, bytes, at);
  writeDigits(rest, bytes, start, start + BILLION_ZEROS);
  return start + BILLION_ZEROS;
}

/** For a safe integer that is not negative. */
export function decimalLengthOf(value: number): number {
  return value < BILLION ? digitCountOf(value) : BILLION_ZEROS + digitCountOf(Math.floor(value / BILLION));
}

function digitCountOf(value: number): number {
  if (value < 10_000) return value < 100 ? (value < 10 ? 1 : 2) : value < 1000 ? 3 : 4;
  if (value < 1_000_000) return value < 100_000 ? 5 : 6;
  return value < 10_000_000 ? 7 : value < 100_000_000 ? 8 : 9;
}

/** Fills a range with digits, led by zeros if need be. */
function writeDigits(value: number, bytes: Buffer, start: number, end: number): void {
  let rest = value;
  let at = end;
  for (; at - 3 >= start; at -= 3) {
    const higher = (rest / 1000) | 0;
    const digits = THREE_DIGITS[rest - Math.imul(higher, 1000)];
    bytes[at - 3] = digits >> 16;
    bytes[at - 2] = digits >> 8;
    bytes[at - 1] = digits;
    rest = higher;
  }
  if (at > start) bytes[at - 1] = THREE_DIGITS[rest];
  if (at - 1 > start) bytes[at - 2] = THREE_DIGITS[rest] >> 8;
}

/** A slice that owns the integer's decimal text. */
export function formatInt64(value: Int64): Slice {
  const text = Slice.allocate(INT64_MAX_TEXT_LENGTH);
  text.length = writeDecimal(value, text.region.bytes, text.start) - text.start;
  return text;
}

/** Reads eight little-endian bytes. */
export function readInt64(view: DataView, at: number): Int64 {
  const high = view.getInt32(at + 4, true);
  return high > -SAFE_HIGH_WORD && high < SAFE_HIGH_WORD
    ? readRoundedInt64(view, at)
    : narrow(view.getBigInt64(at, true));
}

/** The same, as the nearest double. */
export function readRoundedInt64(view: DataView, at: number): number {
  return view.getInt32(at + 4, true) * WORD_RANGE + view.getUint32(at, true);
}

/** Writes eight little-endian bytes. */
export function writeInt64(view: DataView, at: number, value: Int64): void {
  if (typeof value === 'bigint') {
    view.setBigInt64(at, value, true);
  } else {
    view.setUint32(at, value >>> 0, true);
    view.setInt32(at + 4, Math.floor(value / WORD_RANGE), true);
  }
}

export const UINT64_MAX = 0xffff_ffff_ffff_ffffn;

/** The same 64 bits, taken as unsigned. */
export function toUnsigned(value: Int64): Int64 {
  return value < 0 ? narrow(BigInt.asUintN(64, BigInt(value))) : value;
}

/** Besides plain digits, Redis takes what C's `strtoull` does: leading space and zeros, a sign, and a NUL as the end. */
export function parseUint64(text: Slice, from = 0, to = text.length): Int64 | undefined {
  let start = from;
  while (start + 1 < to && text.at(start) === ZERO && text.at(start + 1) >= ZERO) start++;
  const plain = parseInt64Range(text.region, text.start + start, to - start);
  if (plain !== undefined) return plain < 0 ? undefined : plain;
  const match = /^[\t-\r ]*([+-]?)0*(\d{1,20})(?:$|\0)/.exec(text.sub(from, to).head(MAX_TEXT_BYTES).toString());
  if (match === null || BigInt(match[2]) > UINT64_MAX) return undefined;
  return toUnsigned(narrow(BigInt(match[1] + match[2])));
}

/** One more, unless that would not fit. */
export function addSaturating(count: Int64): Int64 {
  return addInt64(count, 1) ?? count;
}

/** A bigint is beyond every number, so its sign decides, which is much cheaper than comparing across the two. */
export function isBelowInt64(a: Int64, b: Int64): boolean {
  if (typeof a === 'number') return typeof b === 'number' ? a < b : b > 0n;
  return typeof b === 'number' ? a < 0n : a < b;
}
