/**
 * Decimal text of ordinary size, read exactly into binary.
 *
 * Up to 38 digits fit 128 bits, and a power of ten is a power of five and a shift. So one wide multiplication or
 * division gives the leading 64 bits of the value, and all that rounding needs to know of the others.
 */
import { LETTER_E, MAX_POWER_OF_FIVE, MINUS, PLUS, POINT, powerOfFive, TOP_BIT, ZERO } from './digits';
import { divideWide, spillOf, upperProduct } from './wide';

const NARROW_DIGITS = 19;
const MAX_DIGITS = 38;
const MAX_EXPONENT_LENGTH: usize = 4;
const NO_POWER = i32.MAX_VALUE;

/**
 * The latest result is `significand * 2^exponent`. The significand is 0 or has its top bit set. `guard` holds the bits
 * that follow it, of which only the first need be true: the others are 0 only if all that they stand for are.
 */
export let isNegative = false;
export let significand: u64 = 0;
export let guard: u64 = 0;
export let exponent = 0;

/** Makes the result `(high * 2^64 + low) * 2^lowExponent`. */
export function setWide(high: u64, low: u64, lowExponent: i32): void {
  const shift = clz(high === 0 ? low : high) & 63;
  significand = high === 0 ? low << shift : (high << shift) | spillOf(low, shift);
  guard = high === 0 ? 0 : low << shift;
  exponent = lowExponent - i32(shift) + (high === 0 ? 0 : 64);
}

/** To the nearest significand, with a tie going to the even one. */
export function roundTo64Bits(): void {
  if (guard < TOP_BIT || (guard === TOP_BIT && (significand & 1) === 0)) return;
  if (++significand !== 0) return;
  significand = TOP_BIT;
  exponent++;
}

function divideByPowerOfTen(power: i32): void {
  const shift = clz(powerOfFive(power));
  const divisor = powerOfFive(power) << shift;
  // The quotient must fit 64 bits. Halving loses nothing, as the digits took at most 127.
  const halvings = u64(significand >= divisor);
  const low = (guard >> halvings) | ((significand & halvings) << 63);
  significand = divideWide(significand >> halvings, low, divisor);
  const remainder = low - significand * divisor;
  const shortfall = divisor - remainder;
  guard = (u64(remainder >= shortfall) << 63) | u64(remainder !== 0 && remainder !== shortfall);
  exponent += i32(shift + halvings) - 64 - power;
}

function skipSign(at: usize, end: usize): usize {
  const byte = u32(load<u8>(at));
  return at < end && (byte === MINUS || byte === PLUS) ? at + 1 : at;
}

/** Reads what follows the digits. */
function readPower(at: usize, end: usize): i32 {
  const first = skipSign(at + 1, end);
  if ((u32(load<u8>(at)) | 0x20) !== LETTER_E || first === end || end - first > MAX_EXPONENT_LENGTH) return NO_POWER;
  let power = 0;
  for (let next = first; next < end; next++) {
    const digit = u32(load<u8>(next)) - ZERO;
    if (digit > 9) return NO_POWER;
    power = power * 10 + digit;
  }
  return u32(load<u8>(at + 1)) === MINUS ? -power : power;
}

/** The text that was last scanned is `(highDigits * 2^64 + lowDigits) * 10^tenPower`, and `isNegative` is its sign. */
export let highDigits: u64 = 0;
export let lowDigits: u64 = 0;
export let tenPower = 0;

/** Returns false for text that is not decimal, has too many digits, or is scaled too far. */
export function scanDecimal(start: usize, length: usize): bool {
  const end = start + length;
  let high: u64 = 0;
  let low: u64 = 0;
  let count = 0;
  let wholeCount = -1;
  let at = inline.always(skipSign(start, end));
  for (; at < end; at++) {
    const digit = u32(load<u8>(at)) - ZERO;
    if (digit <= 9) {
      const tenfold = low * 10;
      if (++count > NARROW_DIGITS) high = high * 10 + upperProduct(low, 10) + u64(tenfold + digit < tenfold);
      low = tenfold + digit;
    } else if (digit === POINT - ZERO && wholeCount < 0) {
      wholeCount = count;
    } else {
      break;
    }
  }
  const written = at === end ? 0 : readPower(at, end);
  if (count === 0 || count > MAX_DIGITS || written === NO_POWER) return false;
  const power = wholeCount < 0 ? written : written - (count - wholeCount);
  isNegative = u32(load<u8>(start)) === MINUS;
  highDigits = high;
  lowDigits = low;
  tenPower = power;
  return abs(power) <= MAX_POWER_OF_FIVE && (power <= 0 || high === 0);
}

/** Makes what was scanned the result. */
export function convertScanned(): void {
  if (tenPower > 0)
    setWide(upperProduct(lowDigits, powerOfFive(tenPower)), lowDigits * powerOfFive(tenPower), tenPower);
  else setWide(highDigits, lowDigits, 0);
  if (tenPower < 0 && significand !== 0) divideByPowerOfTen(-tenPower);
}

/** Scans a text, and makes it the result. */
export function readDecimal(start: usize, length: usize): bool {
  if (!scanDecimal(start, length)) return false;
  convertScanned();
  return true;
}
