/** Writing decimal text. Each function returns the offset after what it wrote. */
import { spillOf, upperProduct } from './wide';

export const ZERO: u32 = 0x30;
export const POINT: u32 = 0x2e;
export const MINUS: u32 = 0x2d;
export const PLUS: u32 = 0x2b;
export const LETTER_E: u32 = 0x65;
export const TOP_BIT: u64 = u64(1) << 63;

/** The highest power of five that fits 64 bits. */
export const MAX_POWER_OF_FIVE = 27;
const MAX_POWER_OF_TEN = 19;
const POWERS_OF_FIVE = memory.data((MAX_POWER_OF_FIVE + 1) * 8, 8);

export function powerOfFive(power: i32): u64 {
  return load<u64>(POWERS_OF_FIVE + (power << 3));
}

export function powerOfTen(power: i32): u64 {
  return powerOfFive(power) << u64(power);
}

function fillPowers(): void {
  store<u64>(POWERS_OF_FIVE, 1);
  for (let power = 1; power <= MAX_POWER_OF_FIVE; power++) {
    store<u64>(POWERS_OF_FIVE + (power << 3), powerOfFive(power - 1) * 5);
  }
}

fillPowers();

export function digitCountOf(value: u64): i32 {
  // 1233 / 4096 is just above the logarithm of two.
  const guess = min(((64 - i32(clz(value | 1))) * 1233) >> 12, MAX_POWER_OF_TEN);
  return guess + i32((value | 1) >= powerOfTen(guess));
}

export function writeByte(at: usize, byte: u32): usize {
  store<u8>(at, byte);
  return at + 1;
}

/** The text of a number below 10^8. Each step splits all the lanes of one word at once, by reciprocals of 100 and 10. */
function eightDigitsOf(value: u32): u64 {
  const fours = u64(value / 10_000) | (u64(value % 10_000) << 32);
  const hundreds = ((fours * 10_486) >> 20) & 0x0000007f0000007f;
  const pairs = hundreds | ((fours - hundreds * 100) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - tens * 10) << 8) | 0x3030303030303030;
}

/** Writes exactly `count` digits, led by zeros if need be. It may change seven bytes past them. */
export function writeDigits(at: usize, value: u64, count: i32): usize {
  const end = at + count;
  if (count > 8) {
    const higher = value / 100_000_000;
    at = writeDigits(at, higher, count - 8);
    value -= higher * 100_000_000;
  }
  store<u64>(at, eightDigitsOf(u32(value)) >> u64(64 - 8 * (end - at)), 0, 1);
  return end;
}

export function writeWhole(at: usize, value: u64): usize {
  return writeDigits(at, value, digitCountOf(value));
}

/**
 * As C's `%.*f`, for `significand * 2^exponent` below 2^64, with 1 to 19 decimals. The fraction is laid out in 128
 * bits, so its product with a power of ten is exact, and a tie goes to the even digit.
 */
export function writeFixed(at: usize, significand: u64, exponent: i32, decimals: i32): usize {
  let whole: u64 = 0;
  let high: u64 = 0;
  let low: u64 = 0;
  if (exponent >= 0) {
    whole = significand << u64(exponent);
  } else if (exponent >= -64) {
    whole = spillOf(significand, u64(64 + exponent));
    high = significand << u64(64 + exponent);
  } else if (exponent >= -128) {
    high = spillOf(significand, u64(128 + exponent));
    low = significand << u64(128 + exponent);
  }
  const scale = powerOfTen(decimals);
  const dropped = high * scale + upperProduct(low, scale);
  let fraction = upperProduct(high, scale) + u64(dropped < high * scale);
  if (dropped > TOP_BIT || (dropped === TOP_BIT && ((low * scale) | (fraction & 1)) !== 0)) fraction++;
  if (fraction === scale) {
    whole++;
    fraction = 0;
  }
  return writeDigits(writeByte(writeWhole(at, whole), POINT), fraction, decimals);
}

/** Drops the zeros that end a fraction, and then a point that ends it. */
export function trimFraction(end: usize): usize {
  while (u32(load<u8>(end - 1)) === ZERO) end--;
  return u32(load<u8>(end - 1)) === POINT ? end - 1 : end;
}
