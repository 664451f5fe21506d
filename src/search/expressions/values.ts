/** What expressions and the rows of FT.AGGREGATE hold, and how those values convert and compare. */
import { Slice } from '../../bytes/slice.ts';
import type { ReplyValue } from '../../core/command/reply.ts';
import { formatDouble, parseDouble } from '../../numbers/double.ts';

/** A part of a JSON document that is to be sent as maps and arrays. */
export interface Expanded {
  readonly expanded: ReplyValue;
}

/** Strings are latin1. Where a value may be `undefined`, that means a property which the row lacks. */
export type Value = null | number | string | readonly Value[] | Expanded;

export const isList = (value: Value | undefined): value is readonly Value[] => Array.isArray(value);

const SIGNIFICANT_DIGITS = 12;
const MIN_POSITIONAL_EXPONENT = -4;
const INT64_LIMIT = 2 ** 63;

/** An integer in full, and any other number as C's `%.12g`. */
export function formatNumber(value: number): string {
  if (Number.isSafeInteger(value)) return String(value);
  if (!Number.isFinite(value)) return formatDouble(value);
  if (Number.isInteger(value) && Math.abs(value) < INT64_LIMIT) return String(BigInt(value));
  const [mantissa, power] = roundedToEven(value).split('e');
  const exponent = Number(power);
  if (exponent >= MIN_POSITIONAL_EXPONENT && exponent < SIGNIFICANT_DIGITS)
    return String(Number(`${mantissa}e${power}`));
  return `${Number(mantissa)}e${power[0]}${power.slice(1).padStart(2, '0')}`;
}

/** JavaScript rounds an exact tie away from zero, and C to the even digit. */
function roundedToEven(value: number): string {
  const tie = /^(-?\d\.\d{10}[02468])50*(e.*)$/.exec(value.toExponential(3 * SIGNIFICANT_DIGITS));
  return tie ? tie[1] + tie[2] : value.toExponential(SIGNIFICANT_DIGITS - 1);
}

/** A string is a number only if all of it spells one. */
export function toNumber(value: Value | undefined): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' ? parseDouble(Slice.of(value)) : undefined;
}

export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? formatNumber(value) : '';
}

export function isTrue(value: Value): boolean {
  if (typeof value === 'number') return value !== 0;
  return typeof value === 'string' || isList(value) ? value.length > 0 : value !== null;
}

const order = <T>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : 0);

/** Null comes first. Beside a number, a string counts as the number that it spells, if any. */
export function compareValues(a: Value, b: Value): number {
  if (typeof a === typeof b && typeof a !== 'object') return order(a, b);
  if (a === null || b === null) return order(a !== null, b !== null);
  if (isList(a) && isList(b)) return compareLists(a, b);
  if (typeof a === 'number' || typeof b === 'number') {
    const [x, y] = [toNumber(a), toNumber(b)];
    if (x !== undefined && y !== undefined) return order(x, y);
  }
  return order(toText(a), toText(b));
}

function compareLists(a: readonly Value[], b: readonly Value[]): number {
  for (let index = 0; index < a.length && index < b.length; index++) {
    const difference = compareValues(a[index], b[index]);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}
