/**
 * Redis keeps an element such as "0.25" as a double with its two lowest bits clear, where that prints as the same text.
 * It shows in the stored form, and in the last digits of a sum.
 */

import { Slice } from '../../bytes/slice.ts';
import { formatDouble, printDouble } from '../../numbers/double.ts';
import type { DoublePair } from '../../numbers/double-pair.ts';

const MINUS = 0x2d;
const DOT = 0x2e;
const ZERO = 0x30;
const EXPONENT_MARK = 0x65;
const DROPPED_BITS = 3;
/** A number with more may be printed with an exponent. */
const MAX_PLAIN_DECIMALS = 6;

const bits = new DataView(new ArrayBuffer(8));

function fitsShortFloat(value: number): boolean {
  bits.setFloat64(0, value, true);
  return (bits.getUint8(0) & DROPPED_BITS) === 0;
}

/** Valid until another number is printed. */
export function printShortFloat(value: number): Slice {
  if (!Number.isInteger(value)) return printDouble(value);
  const text = formatDouble(value);
  return Slice.of(text.includes('e') || text.includes('.') ? text : `${text}.0`);
}

function has({ region: { bytes }, start, end }: Slice, byte: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === byte) return true;
  return false;
}

/** Whether Redis keeps a text as the double that it was read as. */
export function isShortFloat(text: Slice, value: number): boolean {
  if (!Number.isFinite(value) || !fitsShortFloat(value) || !has(text, DOT)) return false;
  // Even a short decimal need not print as itself: 582.088279 comes out as 582.0882790000001.
  return !has(text, EXPONENT_MARK) && printShortFloat(value).equals(text);
}

/** For a decimal: whether it has a short fraction, and begins and ends with a digit other than zero. */
function isSpeltPlainly({ region: { bytes }, start, end }: Slice): boolean {
  if (bytes[bytes[start] === MINUS ? start + 1 : start] <= ZERO || bytes[end - 1] <= ZERO) return false;
  for (let at = end - 2; at > start && at >= end - 1 - MAX_PLAIN_DECIMALS; at--) if (bytes[at] === DOT) return true;
  return false;
}

/**
 * The same for a decimal that `value` has just read, mostly without printing it. No other with so few digits gives this
 * double, and printing misses it only where it lies almost half-way to the next one.
 */
export function isShortDecimal(text: Slice, value: DoublePair): boolean {
  if (!fitsShortFloat(value.high)) return false;
  return (value.isNearHigh && isSpeltPlainly(text)) || isShortFloat(text, value.high);
}
