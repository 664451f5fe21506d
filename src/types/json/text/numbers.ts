/** Numbers in canonical text. An integer is from -2^63 to 2^64 - 1. A float always has a point or an exponent. */

import type { Slice } from '../../../bytes/slice.ts';
import { parseOrdinaryDouble } from '../../../numbers/double.ts';
import { isDigit } from './scanning.ts';

/** Digits up to this many always make a signed 64-bit integer. */
export const SAFE_INTEGER_DIGITS = 18;

/** The shortest text that reads back as a finite value. It has an exponent outside the given range. */
export function formatFloat(value: number, plainFrom = 1e-5, plainBelow = 1e16): string {
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const magnitude = Math.abs(value);
  if (magnitude < plainFrom || magnitude >= plainBelow) return value.toExponential().replace('+', '');
  return Number.isInteger(value) ? `${value}.0` : `${value}`;
}

export function isFloatText(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start + 1; at < end; at++) if (!isDigit(bytes[at])) return true;
  return false;
}

export function readNumber(text: Slice): number {
  const value = parseOrdinaryDouble(text);
  return Number.isNaN(value) ? Number(text.toString()) : value;
}
