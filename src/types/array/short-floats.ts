/**
 * Redis keeps an element such as "0.25" as a double with its two lowest bits clear, where that prints as the same text.
 * It shows in the stored form, and in the last digits of a sum.
 */

import { Slice } from '../../bytes/slice.ts';
import { formatDouble, printDouble } from '../../numbers/double.ts';

const DOT = 0x2e;
const EXPONENT_MARK = 0x65;
const DROPPED_BITS = 3;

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
