/** What AROP makes of the numbers in a range. Redis computes in long doubles, and passes over what is no number. */

import type { Slice } from '../../bytes/slice.ts';
import { lowerCaseByte } from '../../bytes/slice.ts';
import { formatDoubleInFull, parseOrdinaryDouble } from '../../numbers/double.ts';
import { DoublePair } from '../../numbers/double-pair.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { narrow, parseInt64, toInt64, WORD_RANGE } from '../../numbers/int64.ts';
import type { LongDouble } from '../../numbers/long-double.ts';
import {
  addLongDouble,
  compareLongDouble,
  formatLongDoubleInFull,
  isFiniteLongDouble,
  LONG_DOUBLE_ZERO,
  longDoubleOf,
  parseLongDouble,
} from '../../numbers/long-double.ts';
import { isShortDecimal, isShortFloat } from './short-floats.ts';

export interface Aggregator {
  add(element: Slice): void;
  /** Undefined if there was no number. */
  readonly result: string | Int64 | undefined;
}

const MINUS = 0x2d;
const ZERO = 0x30;
const NINE = 0x39;
/** A decimal of this length has far fewer digits than are printed. */
const MAX_PLAIN_LENGTH = 12;

/** Spares most words the slow reading: a number begins with a digit, a sign, a point, or the "i" of infinity. */
function mayBeNumber(element: Slice): boolean {
  return element.length > 0 && (element.at(0) <= NINE || lowerCaseByte(element.at(0)) === 'i'.charCodeAt(0));
}

/** A short decimal that neither begins nor ends with a zero. As a long double, it prints as itself. */
function isPlainDecimal(text: Slice): boolean {
  const first = text.at(0) === MINUS ? 1 : 0;
  if (text.length > MAX_PLAIN_LENGTH || text.at(first) <= ZERO || text.at(text.length - 1) <= ZERO) return false;
  for (let at = first; at < text.length; at++) if (text.at(at) > NINE) return false;
  return true;
}

function readNumber(element: Slice): LongDouble | undefined {
  if (!mayBeNumber(element)) return undefined;
  const value = parseOrdinaryDouble(element);
  return isShortFloat(element, value) ? longDoubleOf(value) : parseLongDouble(element);
}

export class Sum implements Aggregator {
  /** The total, for as long as the quick way is exact. */
  private quick: DoublePair | undefined = new DoublePair();
  /** The total after that, or undefined for the sum of opposite infinities. */
  private total: LongDouble | undefined = LONG_DOUBLE_ZERO;
  private hasNumber = false;
  private readonly term = new DoublePair();

  add(element: Slice): void {
    if (!mayBeNumber(element)) return;
    const { quick, term } = this;
    if (quick !== undefined && term.readDecimal(element)) {
      this.hasNumber = true;
      if (term.low !== 0 && isShortDecimal(element, term)) term.low = 0;
      if (quick.add(term)) return;
    }
    const value = readNumber(element);
    if (value === undefined) return;
    const total = quick?.toLongDouble() ?? this.total;
    this.hasNumber = true;
    this.quick = undefined;
    this.total = total && addOrOverflow(total, value);
  }

  get result(): string | undefined {
    if (!this.hasNumber) return undefined;
    const { quick, total } = this;
    if (quick !== undefined) return quick.low === 0 ? formatDoubleInFull(quick.high) : quick.format();
    return total !== undefined ? formatLongDoubleInFull(total) : 'nan';
  }
}

function addOrOverflow(a: LongDouble, b: LongDouble): LongDouble | undefined {
  const sum = addLongDouble(a, b);
  if (sum !== undefined) return sum;
  if (!isFiniteLongDouble(a)) return isFiniteLongDouble(b) || a.significand === b.significand ? a : undefined;
  return { significand: b.significand < 0n ? -1n : 1n, exponent: Number.POSITIVE_INFINITY };
}

/** The greatest number if `sign` is 1, and the least if it is -1. */
export class Extreme implements Aggregator {
  private best: Slice | undefined = undefined;
  /** The nearest double, or NaN if the text is not of the ordinary kind. */
  private rounded = Number.NaN;

  constructor(private readonly sign: number) {}

  add(element: Slice): void {
    if (!mayBeNumber(element)) return;
    const rounded = parseOrdinaryDouble(element);
    // Rounding keeps the order, so only a tie or an unusual number needs a closer look.
    const lead = (rounded - this.rounded) * this.sign;
    const isFirst = this.best === undefined && Number.isFinite(rounded) && rounded !== 0;
    if (lead > 0 || isFirst || (!(lead < 0) && this.beats(element))) {
      this.best = element.copy();
      this.rounded = rounded;
    }
  }

  get result(): string | undefined {
    const { best, rounded } = this;
    if (best !== undefined && !Number.isNaN(rounded) && isPlainDecimal(best)) {
      return isShortFloat(best, rounded) ? formatDoubleInFull(rounded) : best.toString();
    }
    const value = this.best && readNumber(this.best);
    if (value?.significand === 0n && this.best?.at(0) === MINUS) return '-0';
    return value && formatLongDoubleInFull(value);
  }

  private beats(element: Slice): boolean {
    if (this.best?.equals(element)) return false;
    const value = readNumber(element);
    const best = value && this.best && readNumber(this.best);
    return value !== undefined && (best === undefined || compareLongDouble(value, best) * this.sign > 0);
  }
}

/** A number without its fraction, if that fits in 64 bits. */
function readWhole(element: Slice): Int64 | undefined {
  const integer = parseInt64(element);
  if (integer !== undefined) return integer;
  const value = readNumber(element);
  if (value === undefined || value.exponent > 64) return undefined;
  const { significand, exponent } = value;
  return toInt64(exponent >= 0 ? significand << BigInt(exponent) : significand / (1n << BigInt(-exponent)));
}

export class Bitwise implements Aggregator {
  private hasNumber = false;
  private high = 0;
  private low = 0;

  constructor(private readonly combine: (a: number, b: number) => number) {}

  add(element: Slice): void {
    const whole = readWhole(element);
    if (whole === undefined) return;
    const high = typeof whole === 'number' ? Math.floor(whole / WORD_RANGE) : Number(whole >> 32n);
    const low = typeof whole === 'number' ? whole | 0 : Number(BigInt.asIntN(32, whole));
    this.high = this.hasNumber ? this.combine(this.high, high) : high;
    this.low = this.hasNumber ? this.combine(this.low, low) : low;
    this.hasNumber = true;
  }

  get result(): Int64 | undefined {
    return this.hasNumber ? narrow((BigInt(this.high) << 32n) + BigInt(this.low >>> 0)) : undefined;
  }
}
