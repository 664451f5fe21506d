/** A float increment in the 80-bit floating point of x86, for numbers of ordinary size. */
import { MINUS, trimFraction, writeByte, writeFixed, ZERO } from './digits';
import { exponent, isNegative, readDecimal, roundTo64Bits, setWide, significand } from './extended';
import { spillOf } from './wide';

const DECIMALS = 17;

/** Adds or subtracts in 128 bits. Bits of the smaller that fall off the end leave their mark in the lowest. */
function combine(larger: u64, largerExponent: i32, smaller: u64, smallerExponent: i32, subtracts: bool): void {
  const gap = u64(largerExponent - smallerExponent);
  const high = gap < 64 ? smaller >> gap : 0;
  let low: u64 = 0;
  if (gap > 128) low = u64(smaller !== 0);
  else if (gap > 64) low = spillOf(smaller, 128 - gap) | u64(smaller << (128 - gap) !== 0);
  else if (gap > 0) low = smaller << (64 - gap);

  const sum = larger + high;
  if (subtracts) setWide(larger - high - u64(low !== 0), 0 - low, largerExponent - 64);
  else if (sum >= larger) setWide(sum, low, largerExponent - 64);
  else setWide(rotr(sum | 1, 1), (sum << 63) | (low >> 1) | (low & 1), largerExponent - 63);
  roundTo64Bits();
}

export function printLongDoubleSum(at: usize, a: usize, aLength: usize, b: usize, bLength: usize): usize {
  if (!readDecimal(a, aLength)) return 0;
  roundTo64Bits();
  const isFirstNegative = isNegative;
  const first = significand;
  const firstExponent = exponent;
  if (!readDecimal(b, bLength)) return 0;
  roundTo64Bits();

  const subtracts = isFirstNegative !== isNegative;
  const isOrderedBySignificand = first === 0 || significand === 0 || firstExponent === exponent;
  const isFirstLarger = isOrderedBySignificand ? first > significand : firstExponent > exponent;
  if (isFirstLarger) combine(first, firstExponent, significand, exponent, subtracts);
  else combine(significand, exponent, first, firstExponent, subtracts);
  if (exponent > 0) return 0;

  const digitsAt = (isFirstLarger ? isFirstNegative : isNegative) ? writeByte(at, MINUS) : at;
  const end = trimFraction(writeFixed(digitsAt, significand, exponent, DECIMALS));
  const isZero = end === digitsAt + 1 && u32(load<u8>(digitsAt)) === ZERO;
  return isZero ? writeByte(at, ZERO) : end;
}
