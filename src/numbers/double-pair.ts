/**
 * A long double as the sum of two doubles, for adding up many short decimals without a bigint.
 *
 * `high` is the double nearest to the value, and `low` holds the other eleven bits. The error of adding two doubles is
 * itself a double, so a sum is first found exactly, and then `low` is rounded to the long double's last place. `high` is
 * an even multiple of that place, so a tie goes to even just as it would for the whole.
 */

import type { Slice } from '../bytes/slice.ts';
import type { LongDouble } from './long-double.ts';
import { addLongDouble, formatLongDoubleInFull, longDoubleOf, placePoint, SIGNIFICANT_DIGITS } from './long-double.ts';

const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
/** So few digits are below 2^53. */
const MAX_DIGITS = 15;
/** Those that a double holds exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));
/** A value is scaled to a whole number of 17 digits to print it. Near these bounds, that takes exact arithmetic. */
const LEAST_SCALED = 1.000_001e16;
const GREATEST_SCALED = 0.999_999e17;
const NEAR_TIE = 0.499;
/** Where magnitudes differ by more, the small parts of a sum may not fit in one double. */
const MAX_RATIO = 2 ** 36;
/** Times a value's leading power of two, this makes a double whose last place is that of the long double. */
const ROUNDER = 1.5 * 2 ** -11;
/** Likewise for a little under half of the last place of a double. */
const NEARLY_HALF_A_PLACE = 0.49 * 2 ** -52;
const SPLITTER = 2 ** 27 + 1;
const SPREADER = 2 ** 52 + 1;
const JUST_BELOW_ONE = 1 - 2 ** -53;

/** By Rump's method: the step from the spread value down to the double before it is just that power. Below 2^970. */
function leadingPowerOf(value: number): number {
  const spread = value * SPREADER;
  return Math.abs(spread - spread * JUST_BELOW_ONE);
}

/** What rounding took from `sum`, which is `a + b`. */
function sumError(a: number, b: number, sum: number): number {
  const partOfB = sum - a;
  return a - (sum - partOfB) + (b - partOfB);
}

function upperHalfOf(value: number): number {
  const scaled = value * SPLITTER;
  return scaled - (scaled - value);
}

/** Likewise for `a * b`, by Dekker's method. */
function productError(a: number, b: number, product: number): number {
  const aUpper = upperHalfOf(a);
  const bUpper = upperHalfOf(b);
  return aUpper * bUpper - product + aUpper * (b - bUpper) + (a - aUpper) * bUpper + (a - aUpper) * (b - bUpper);
}

export class DoublePair {
  /** Adding to negative zero changes no value, not even the sign of a zero. */
  high = -0;
  low = 0;

  /** Whether the value is clearly nearer to `high` than to the doubles beside that. */
  get isNearHigh(): boolean {
    const power = leadingPowerOf(this.high);
    return Math.abs(this.low) < power * NEARLY_HALF_A_PLACE && Math.abs(this.high) !== power;
  }

  /** Takes the value of a decimal with few digits and no exponent. For any other text it returns false. */
  readDecimal({ region: { bytes }, start, end }: Slice): boolean {
    const isNegative = start < end && bytes[start] === MINUS;
    let digits = 0;
    let digitCount = 0;
    let wholeCount = -1;
    for (let at = isNegative ? start + 1 : start; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >= 0 && digit <= 9 && ++digitCount <= MAX_DIGITS) digits = digits * 10 + digit;
      else if (digit === DOT - ZERO && wholeCount < 0) wholeCount = digitCount;
      else return false;
    }
    if (isNegative) digits = -digits;
    if (wholeCount < 0) {
      this.high = digits;
      this.low = 0;
    } else {
      const scale = POWERS_OF_TEN[digitCount - wholeCount];
      const high = digits / scale;
      this.round(high, (digits - high * scale - productError(high, scale, high * scale)) / scale);
    }
    return digitCount > 0;
  }

  /** Returns false, and changes nothing, where the result might not be that of long doubles. */
  add({ high, low }: DoublePair): boolean {
    const sum = this.high + high;
    const error = sumError(this.high, high, sum);
    if (error === 0 && low === 0 && this.low === 0) {
      this.high = sum;
      return true;
    }
    const ratio = Math.abs(this.high / high);
    if (high !== 0 && this.high !== 0 && (ratio > MAX_RATIO || ratio < 1 / MAX_RATIO)) return false;
    const rest = error + this.low + low;
    this.round(sum + rest, sumError(sum, rest, sum + rest));
    return true;
  }

  /** As C's `%.17Lg`. */
  format(): string {
    const sign = Math.sign(this.high);
    const magnitude = Math.abs(this.high);
    const power = Math.floor(Math.log10(magnitude));
    const scale = POWERS_OF_TEN[SIGNIFICANT_DIGITS - 1 - power] ?? Number.NaN;
    const scaled = magnitude * scale;
    const rest = productError(magnitude, scale, scaled) + sign * this.low * scale;
    const isClear = scaled > LEAST_SCALED && scaled < GREATEST_SCALED && Math.abs(rest - Math.round(rest)) < NEAR_TIE;
    if (!isClear) return formatLongDoubleInFull(this.toLongDouble());
    return (sign < 0 ? '-' : '') + placePoint(String(BigInt(scaled) + BigInt(Math.round(rest))), power);
  }

  toLongDouble(): LongDouble {
    return addLongDouble(longDoubleOf(this.high), longDoubleOf(this.low)) as LongDouble;
  }

  private round(high: number, low: number): void {
    const power = leadingPowerOf(high);
    // Just short of a power of two, places are half as wide.
    const rounder = (Math.abs(high) === power && high * low < 0 ? power / 2 : power) * ROUNDER;
    this.high = high;
    this.low = low + rounder - rounder;
  }
}
