/**
 * Redis keeps an element such as "0.25" as a double with its two lowest bits clear, where that prints as the same text.
 * It shows in the stored form, and in the last digits of a sum.
 */

import { Slice } from '../../bytes/slice.ts';
import { formatDouble, printDouble } from '../../numbers/double.ts';

const DOT = 0x2e;
const MINUS = 0x2d;
const ZERO = 0x30;
const DROPPED_BITS = 3;
/** A decimal of this length has far fewer digits than a double holds. */
const MAX_PLAIN_LENGTH = 12;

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

function hasDot(text: Slice): boolean {
  for (let at = 0; at < text.length; at++) if (text.at(at) === DOT) return true;
  return false;
}

/** A short decimal that neither begins nor ends with a zero prints as itself, which spares printing it to see. */
export function isPlainDecimal(text: Slice): boolean {
  const first = text.at(0) === MINUS ? 1 : 0;
  if (text.length > MAX_PLAIN_LENGTH || text.at(first) <= ZERO || text.at(text.length - 1) <= ZERO) return false;
  for (let at = first; at < text.length; at++) if (text.at(at) > ZERO + 9) return false;
  return true;
}

/** Whether Redis keeps a text as the double that it was read as. */
export function isShortFloat(text: Slice, value: number): boolean {
  if (!Number.isFinite(value) || !fitsShortFloat(value) || !hasDot(text)) return false;
  return isPlainDecimal(text) || (printShortFloat(value).equals(text) && !text.toString().includes('e'));
}
