/** Doubles to text and back. Those that print take a finite number above zero, and return the offset after it. */
import {
  digitCountOf,
  LETTER_E,
  MINUS,
  PLUS,
  POINT,
  powerOfTen,
  trimFraction,
  writeByte,
  writeDigits,
  writeFixed,
  writeWhole,
  ZERO,
} from './digits';
import {
  convertScanned,
  exponent,
  guard,
  highDigits,
  isNegative,
  lowDigits,
  scanDecimal,
  significand,
  tenPower,
} from './extended';
import { convertByGrisu, DIGITS, digitCount, lastPower } from './grisu';

const FRACTION_BITS: u64 = 52;
const HIDDEN_BIT: u64 = u64(1) << FRACTION_BITS;
const EXPONENT_BIAS = 1023;

/** Of the highest power of ten that fits 63 bits. */
const MAX_SHORT_POWER = 18;
/** Its digits fit in 63 bits. */
const MAX_SHORT_LENGTH: usize = 18;
const MAX_PADDING_ZEROS = 7;
const MAX_PLAIN_FRACTION_DIGITS = 6;
const MAX_PLAIN_EXPONENT = 3;

const MIN_SHORT_DECIMAL: f64 = 0.001;
const MAX_SHORT_DECIMAL: f64 = 1e14;
const SHORT_DIGITS = 15;
/** So many zeros at the end of a fraction are dropped at once. */
const ZERO_RUN = 8;

function significandOf(value: f64): u64 {
  const bits = reinterpret<u64>(value);
  return bits < HIDDEN_BIT ? bits : (bits & (HIDDEN_BIT - 1)) | HIDDEN_BIT;
}

function exponentOf(value: f64): i32 {
  return max(i32(reinterpret<u64>(value) >> FRACTION_BITS), 1) - EXPONENT_BIAS - i32(FRACTION_BITS);
}

/** Puts the point after `wholeCount` of Grisu's digits, and pads with zeros where that lies outside them. */
function placeDigits(at: usize, wholeCount: i32): usize {
  const count = digitCount;
  for (let index = min(wholeCount - 1, 0), end = max(count, wholeCount); index < end; index++) {
    if (index === wholeCount) at = writeByte(at, POINT);
    at = writeByte(at, u32(index) < u32(count) ? load<u8>(DIGITS + index) : ZERO);
  }
  return at;
}

/**
 * Prints a price or the like without Grisu, or returns 0. No two decimals of up to 15 digits round to the same double. So
 * if one lies well inside the interval that rounds to this double, it is what Grisu would find.
 */
function printShortDecimal(at: usize, value: f64): usize {
  if (value < MIN_SHORT_DECIMAL || value >= MAX_SHORT_DECIMAL) return 0;
  const whole = i64(value);
  const wholeCount = digitCountOf(whole);
  const spareCount = SHORT_DIGITS - wholeCount;
  let decimals = wholeCount <= MAX_PLAIN_EXPONENT + 1 ? spareCount : min(spareCount, MAX_PLAIN_FRACTION_DIGITS);
  const scale = i64(powerOfTen(decimals));
  const scaled = i64(nearest(value * f64(scale)));
  // In these units, doubles lie `scale` apart. Both products overflow, but not their difference.
  const distance = i64(significandOf(value)) * scale - (scaled << i64(-exponentOf(value)));
  let fraction = scaled - whole * scale;
  if (abs(distance) > (scale * 15) >> 5 || fraction === 0) return 0;
  if (fraction % 100_000_000 === 0) {
    fraction /= 100_000_000;
    decimals -= ZERO_RUN;
  }
  return trimFraction(writeDigits(writeByte(writeWhole(at, whole), POINT), fraction, decimals));
}

export function printShortest(at: usize, value: f64): usize {
  const end = printShortDecimal(at, value);
  if (end !== 0) return end;
  convertByGrisu(significandOf(value), exponentOf(value));
  const power = lastPower + digitCount - 1;
  const isPlain =
    lastPower >= 0
      ? lastPower <= MAX_PADDING_ZEROS
      : -lastPower <= MAX_PLAIN_FRACTION_DIGITS || abs(power) <= MAX_PLAIN_EXPONENT;
  if (isPlain) return placeDigits(at, power + 1);
  return writeWhole(writeByte(writeByte(placeDigits(at, 1), LETTER_E), power < 0 ? MINUS : PLUS), abs(power));
}

export function printLargeInteger(at: usize, value: f64): usize {
  return writeWhole(at, significandOf(value) << u64(exponentOf(value)));
}

export function printFixed(at: usize, value: f64, decimals: i32, trims: bool): usize {
  const end = writeFixed(at, significandOf(value), exponentOf(value), decimals);
  return trims ? trimFraction(end) : end;
}

/**
 * The usual score: digits below 2^53 with a point among them, or else NaN. Both sides of the division are exact, so it
 * rounds correctly. `roundScanned` gives the same, but more slowly.
 */
function readShortDouble(start: usize, end: usize): f64 {
  let digits: i64 = 0;
  let divisor: i64 = 0;
  for (let at = start; at < end; at++) {
    const digit = u32(load<u8>(at)) - ZERO;
    if (digit <= 9) {
      digits = digits * 10 + digit;
      divisor *= 10;
    } else if (digit === POINT - ZERO && divisor === 0) {
      divisor = 1;
    } else {
      return f64.NaN;
    }
  }
  return divisor > 1 && digits <= i64(f64.MAX_SAFE_INTEGER) ? f64(digits) / f64(divisor) : f64.NaN;
}

/** The magnitude of the text that was last scanned. */
function roundScanned(): f64 {
  if (highDigits === 0 && lowDigits <= u64(f64.MAX_SAFE_INTEGER) && abs(tenPower) <= MAX_SHORT_POWER) {
    // Both numbers are exact, so one operation on them rounds correctly.
    const scale = f64(i64(inline.always(powerOfTen(abs(tenPower)))));
    return tenPower < 0 ? f64(i64(lowDigits)) / scale : f64(i64(lowDigits)) * scale;
  }
  convertScanned();
  // The conversion rounds. It drops ten bits or more, so the lowest can stand for all that follow.
  const halved = f64(i64((significand >> 1) | u64(((significand & 1) | guard) !== 0)));
  return halved * reinterpret<f64>(u64(exponent + 1 + EXPONENT_BIAS) << FRACTION_BITS);
}

export function readDouble(at: usize, length: usize): f64 {
  const short = length <= MAX_SHORT_LENGTH ? readShortDouble(at, at + length) : f64.NaN;
  if (!F64.isNaN(short)) return short;
  if (!scanDecimal(at, length)) return f64.NaN;
  const magnitude = roundScanned();
  return isNegative ? -magnitude : magnitude;
}
