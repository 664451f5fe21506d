/**
 * The 80-bit floating point of x86, in which Redis does its float increments. Its eleven extra bits are why 0.1 plus
 * 0.2 gives "0.3" there. Each operation finds the exact result as a bigint, then rounds it once, ties to even. A kernel
 * does the same in 128 bits, many times faster, for the commonest case: the sum of two decimals of ordinary size.
 */

import { Slice } from '../bytes/slice.ts';
import { kernels, NUMBER_TEXT_AT, SCRATCH_AT } from '../kernels/kernels.ts';
import { MAX_ORDINARY_LENGTH, parseOrdinaryDouble } from './double.ts';

/** `significand` times two to the `exponent`. An infinity has an infinite exponent and a significand of 1 or -1. */
export interface LongDouble {
  readonly significand: bigint;
  readonly exponent: number;
}

const PRECISION_BITS = 64;
/** The smallest value above zero is two to this power. */
const MIN_EXPONENT = -16445;
/** Every finite value is below two to this power. */
const OVERFLOW_EXPONENT = 16384;
const MAX_TEXT_LENGTH = 5119;
/** Past this power of ten, no text of that length is in range. */
const MAX_DECIMAL_EXPONENT = 11_000;
const FRACTION_DIGITS = 17;
const FRACTION_SCALE = 10n ** BigInt(FRACTION_DIGITS);

export const LONG_DOUBLE_ZERO: LongDouble = { significand: 0n, exponent: 0 };
export const LONG_DOUBLE_MAX: LongDouble = {
  significand: BigInt.asUintN(PRECISION_BITS, -1n),
  exponent: OVERFLOW_EXPONENT - PRECISION_BITS,
};
const INFINITY: LongDouble = { significand: 1n, exponent: Number.POSITIVE_INFINITY };

const DECIMAL = /^(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const HEXADECIMAL = /^0x(?=\.?[0-9a-f])([0-9a-f]*)(?:\.([0-9a-f]*))?(?:p([+-]?\d+))?$/i;
const INFINITE = /^inf(?:inity)?$/i;

const abs = (value: bigint): bigint => (value < 0n ? -value : value);

function bitLength(magnitude: bigint): number {
  const hex = magnitude.toString(16);
  return (hex.length - 1) * 4 + 32 - Math.clz32(Number.parseInt(hex[0], 16));
}

function shiftRightRounding(magnitude: bigint, bits: number): bigint {
  const shift = BigInt(bits);
  if (bits <= 0) return magnitude << -shift;
  const kept = magnitude >> shift;
  const dropped = magnitude - (kept << shift);
  const half = 1n << (shift - 1n);
  return dropped > half || (dropped === half && (kept & 1n) === 1n) ? kept + 1n : kept;
}

/** Undefined on overflow. */
function round(exact: bigint, exponent: number): LongDouble | undefined {
  const magnitude = abs(exact);
  const length = bitLength(magnitude);
  if (exact === 0n || exponent + length < MIN_EXPONENT) return LONG_DOUBLE_ZERO;
  const droppedBits = Math.max(length - PRECISION_BITS, MIN_EXPONENT - exponent, 0);
  const kept = shiftRightRounding(magnitude, droppedBits);
  if (exponent + droppedBits + bitLength(kept) > OVERFLOW_EXPONENT) return undefined;
  return { significand: exact < 0n ? -kept : kept, exponent: exponent + droppedBits };
}

function roundDecimal(digits: bigint, powerOfTen: number): LongDouble | undefined {
  if (Math.abs(powerOfTen) > MAX_DECIMAL_EXPONENT) return undefined;
  const scale = 10n ** BigInt(Math.abs(powerOfTen));
  if (powerOfTen >= 0) return round(digits * scale, 0);
  // The quotient has bits to spare, and its lowest records a remainder, so that it rounds as the exact value would.
  const extraBits = bitLength(scale) + PRECISION_BITS + 2;
  const dividend = digits << BigInt(extraBits);
  return round((dividend / scale) | (dividend % scale === 0n ? 0n : 1n), -extraBits);
}

function parseUnsigned(text: string): LongDouble | undefined {
  const decimal = DECIMAL.exec(text);
  const match = decimal ?? HEXADECIMAL.exec(text);
  if (match === null) return INFINITE.test(text) ? INFINITY : undefined;
  const [, whole, fraction = '', power = '0'] = match;
  const digits = BigInt(`${decimal ? '' : '0x'}${whole}${fraction}`);
  if (digits === 0n) return LONG_DOUBLE_ZERO;
  const value = decimal
    ? roundDecimal(digits, Number(power) - fraction.length)
    : round(digits, Number(power) - 4 * fraction.length);
  return value?.significand === 0n ? undefined : value;
}

/** Reads a whole slice as C's `strtold` would. NaN, and values that overflow or vanish, give undefined. */
export function parseLongDouble(slice: Slice): LongDouble | undefined {
  if (slice.length > MAX_TEXT_LENGTH) return undefined;
  const text = slice.toString();
  const value = parseUnsigned(text.replace(/^[+-]/, ''));
  return value !== undefined && text.startsWith('-') ? negateLongDouble(value) : value;
}

export function negateLongDouble({ significand, exponent }: LongDouble): LongDouble {
  return { significand: -significand, exponent };
}

export function isFiniteLongDouble(value: LongDouble): boolean {
  return Number.isFinite(value.exponent);
}

function exactSum(a: LongDouble, b: LongDouble): LongDouble {
  const exponent = Math.min(a.exponent, b.exponent);
  const aligned = (value: LongDouble) => value.significand << BigInt(value.exponent - exponent);
  return { significand: aligned(a) + aligned(b), exponent };
}

/** The sum, or undefined if it is infinite or not a number. */
export function addLongDouble(a: LongDouble, b: LongDouble): LongDouble | undefined {
  if (!isFiniteLongDouble(a) || !isFiniteLongDouble(b)) return undefined;
  const { significand, exponent } = exactSum(a, b);
  return round(significand, exponent);
}

/** Negative if `a` is the smaller, positive if it is the greater, and otherwise 0. */
export function compareLongDouble(a: LongDouble, b: LongDouble): number {
  const infinitySign = (value: LongDouble) => (isFiniteLongDouble(value) ? 0 : Number(value.significand));
  if (!isFiniteLongDouble(a) || !isFiniteLongDouble(b)) return infinitySign(a) - infinitySign(b);
  // Aligning a value with one that dwarfs it would take thousands of bits.
  if (a.significand !== 0n && a.exponent - b.exponent > PRECISION_BITS) return a.significand < 0n ? -1 : 1;
  if (b.significand !== 0n && b.exponent - a.exponent > PRECISION_BITS) return b.significand < 0n ? 1 : -1;
  return Math.sign(Number(exactSum(a, negateLongDouble(b)).significand));
}

/** A finite value to 17 decimal places, with no exponent, trailing zeros or negative zero. */
export function formatLongDouble({ significand, exponent }: LongDouble): string {
  const scaled = shiftRightRounding(abs(significand) * FRACTION_SCALE, -exponent);
  const digits = scaled.toString().padStart(FRACTION_DIGITS + 1, '0');
  const fraction = digits.slice(-FRACTION_DIGITS).replace(/0+$/, '');
  const sign = significand < 0n && scaled > 0n ? '-' : '';
  return `${sign}${digits.slice(0, -FRACTION_DIGITS)}${fraction && '.'}${fraction}`;
}

/** Whether `parseLongDouble` gives a finite value. */
export function isFiniteLongDoubleText(text: Slice): boolean {
  if (!Number.isNaN(parseOrdinaryDouble(text))) return true;
  const value = parseLongDouble(text);
  return value !== undefined && isFiniteLongDouble(value);
}

function addWithKernel(a: Slice, b: Slice): Slice | undefined {
  if (a.length > MAX_ORDINARY_LENGTH || b.length > MAX_ORDINARY_LENGTH) return undefined;
  const { memory, run } = kernels();
  const bAt = SCRATCH_AT + MAX_ORDINARY_LENGTH;
  a.copyTo(memory, SCRATCH_AT);
  b.copyTo(memory, bAt);
  const end = run.printLongDoubleSum(NUMBER_TEXT_AT, SCRATCH_AT, a.length, bAt, b.length);
  return end === 0 ? undefined : new Slice().set(memory, NUMBER_TEXT_AT, end - NUMBER_TEXT_AT).copy();
}

function addWithBigints(a: Slice, b: Slice): Slice | undefined {
  const [first, second] = [a, b].map(parseLongDouble);
  const sum = first && second && addLongDouble(first, second);
  return sum && Slice.of(formatLongDouble(sum));
}

const ZERO_TEXT = Slice.of('0');

/** The text of the sum, where a missing value is 0. Undefined unless both texts and the sum are finite numbers. */
export function addLongDoubleTexts(value: Slice | undefined, increment: Slice): Slice | undefined {
  return addWithKernel(value ?? ZERO_TEXT, increment) ?? addWithBigints(value ?? ZERO_TEXT, increment);
}

/** A finite double, exactly. */
export function longDoubleOf(value: number): LongDouble {
  let exponent = 0;
  let scaled = value;
  for (; !Number.isInteger(scaled); exponent--) scaled *= 2;
  return round(BigInt(scaled), exponent) as LongDouble;
}

export const SIGNIFICANT_DIGITS = 17;
const MIN_POSITIONAL_POWER = -4;

/** As C's `%.17Lg`. */
export function formatLongDoubleInFull(value: LongDouble): string {
  const { significand, exponent } = value;
  const sign = significand < 0n ? '-' : '';
  if (!isFiniteLongDouble(value)) return `${sign}inf`;
  if (significand === 0n) return '0';
  // Halving is multiplying by 5 and moving the point, so these are all of the value's digits.
  const exact = String(abs(significand) * (exponent < 0 ? 5n : 2n) ** BigInt(Math.abs(exponent)));
  const kept = BigInt(exact.slice(0, SIGNIFICANT_DIGITS).padEnd(SIGNIFICANT_DIGITS, '0'));
  const dropped = exact.slice(SIGNIFICANT_DIGITS);
  const roundsUp = /^50*$/.test(dropped) ? kept % 2n === 1n : dropped > '5';
  const digits = String(roundsUp ? kept + 1n : kept);
  const power = exact.length - 1 + Math.min(exponent, 0) + digits.length - SIGNIFICANT_DIGITS;
  return sign + placePoint(digits, power);
}

function pointAfter(digits: string, count: number): string {
  let end = digits.length;
  while (end > count && digits[end - 1] === '0') end--;
  return end > count ? `${digits.slice(0, count)}.${digits.slice(count, end)}` : digits.slice(0, count);
}

/** Lays out the digits of `%.17Lg`, of which the first stands for this power of ten. */
export function placePoint(digits: string, power: number): string {
  if (power < MIN_POSITIONAL_POWER || power >= SIGNIFICANT_DIGITS) {
    return `${pointAfter(digits, 1)}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`;
  }
  return power < 0 ? pointAfter('0'.repeat(-power) + digits, 1) : pointAfter(digits, power + 1);
}
