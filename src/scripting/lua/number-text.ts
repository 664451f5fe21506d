/** Numbers to and from text, as C's `printf` and `strtod` do it. */
import { Slice } from '../../bytes/slice.ts';
import { parseDouble } from '../../numbers/double.ts';
import { chargeReading } from './meter.ts';

const DEFAULT_PRECISION = 14;
/** From here on, JavaScript's `toFixed` gives up. */
const FIXED_LIMIT = 1e21;
const MIN_PLAIN_EXPONENT = -4;
const MIN_PLAIN_MAGNITUDE = 1e-4;
const MAX_EXACT_DIGITS = 15;
const ZERO = 0x30;

/** The digits of `magnitude` × 10^`power`, rounded exactly and with ties to even, where JavaScript rounds them up. */
function scaleExactly(magnitude: number, power: number): string {
  let doublings = 0;
  let whole = magnitude;
  for (; !Number.isInteger(whole); doublings++) whole *= 2;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(power, 0));
  const denominator = (10n ** BigInt(Math.max(-power, 0))) << BigInt(doublings);
  const quotient = numerator / denominator;
  const excess = 2n * (numerator % denominator) - denominator;
  return String(excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient);
}

/** `%f`, for a finite number without its sign. */
export function formatFixed(magnitude: number, decimals: number): string {
  if (magnitude < FIXED_LIMIT && decimals < 100 && !magnitude.toFixed(decimals + 1).endsWith('5')) {
    return magnitude.toFixed(decimals);
  }
  const digits = scaleExactly(magnitude, decimals).padStart(decimals + 1, '0');
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** The first so many significant digits, and the power of ten of the first. */
function significantDigits(magnitude: number, count: number): [digits: string, exponent: number] {
  const [longer, longerExponent] = magnitude.toExponential(count).split('e');
  if (longer.endsWith('5')) {
    const digits = scaleExactly(magnitude, count - 1 - Number(longerExponent));
    return [digits.slice(0, count), Number(longerExponent) + digits.length - count];
  }
  const [mantissa, exponent] = magnitude.toExponential(count - 1).split('e');
  return [mantissa.replace('.', ''), Number(exponent)];
}

function withPoint(digits: string, wholeCount: number): string {
  if (digits.length <= wholeCount) return digits.padEnd(wholeCount, '0');
  return `${digits.slice(0, wholeCount)}.${digits.slice(wholeCount)}`;
}

function scientific(digits: string, exponent: number): string {
  return `${withPoint(digits, 1)}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

/** `%e`, for a finite number without its sign. */
export function formatScientific(magnitude: number, decimals: number): string {
  return scientific(...significantDigits(magnitude, decimals + 1));
}

/** `%g`, for a finite number without its sign. */
export function formatGeneral(magnitude: number, precision: number, keepsZeros = false): string {
  const [all, exponent] = significantDigits(magnitude, precision);
  const digits = keepsZeros ? all : all.replace(/0+$/, '');
  if (exponent < MIN_PLAIN_EXPONENT || exponent >= precision) return scientific(digits, exponent);
  return exponent < 0 ? `0.${'0'.repeat(-exponent - 1)}${digits}` : withPoint(digits, exponent + 1);
}

/** JavaScript does not keep the sign of NaN. The one that arithmetic makes on x86 is negative. */
export function isNegative(value: number): boolean {
  return !(value > 0 || Object.is(value, 0));
}

export function formatNonFinite(value: number): string {
  return Number.isNaN(value) ? 'nan' : 'inf';
}

/** `%.14g`, unless another precision is given. */
export function formatNumber(value: number, precision = DEFAULT_PRECISION): string {
  if ((value | 0) === value && value !== 0 && precision === DEFAULT_PRECISION) return `${value | 0}`;
  const magnitude = Math.abs(value);
  if (magnitude >= MIN_PLAIN_MAGNITUDE && magnitude < FIXED_LIMIT) {
    const shortest = `${value}`;
    if (shortest.length <= precision) return shortest;
  }
  if (Object.is(value, 0)) return '0';
  const digits = Number.isFinite(value) ? formatGeneral(magnitude, precision) : formatNonFinite(value);
  return isNegative(value) ? `-${digits}` : digits;
}

const NUMERAL =
  /[+-]?(?:0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)(?:p[+-]?\d+)?|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?|nan(?:\(\w*\))?)/iy;

/** The longest text at `start` that is a number, or an empty string. */
export function numeralAt(text: string, start: number): string {
  NUMERAL.lastIndex = start;
  return NUMERAL.test(text) ? text.slice(start, NUMERAL.lastIndex) : '';
}

/** The value of what `numeralAt` found. */
export function numeralValue(numeral: string): number {
  const decimal = parseDigits(numeral) ?? Number(numeral);
  if (!Number.isNaN(decimal) || /nan/i.test(numeral)) return decimal;
  const outOfRange = /p-/i.test(numeral) ? 0 : Number.POSITIVE_INFINITY;
  return parseDouble(Slice.of(numeral)) ?? (numeral.startsWith('-') ? -outOfRange : outOfRange);
}

export function isSpace(code: number): boolean {
  return code === 0x20 || (code >= 0x09 && code <= 0x0d);
}

export function skipSpace(text: string, start: number): number {
  let at = start;
  while (at < text.length && isSpace(text.charCodeAt(at))) at++;
  return at;
}

/** Whether nothing but white space lies between `start` and the end, or the first NUL. */
export function endsAt(text: string, start: number): boolean {
  const end = skipSpace(text, start);
  return end === text.length || text.charCodeAt(end) === 0;
}

function parseDigits(text: string): number | undefined {
  if (text.length === 0 || text.length > MAX_EXACT_DIGITS) return undefined;
  let value = 0;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - ZERO;
    if (digit < 0 || digit > 9) return undefined;
    value = value * 10 + digit;
  }
  return value;
}

/** Reads a whole string, which may have white space around the number. */
export function parseNumber(text: string): number | undefined {
  const plain = parseDigits(text);
  if (plain !== undefined) return plain;
  chargeReading(text.length);
  const start = skipSpace(text, 0);
  const numeral = numeralAt(text, start);
  return numeral !== '' && endsAt(text, start + numeral.length) ? numeralValue(numeral) : undefined;
}

const INT64_LIMIT = 2 ** 63;

/** C's cast to a 64-bit integer on x86, where all that is out of range becomes the least one. */
export function truncate(value: number): number {
  return Math.abs(value) < INT64_LIMIT ? Math.trunc(value) + 0 : -INT64_LIMIT;
}

/** C's cast to an unsigned 64-bit integer on x86. */
export function truncateUnsigned(value: number): bigint {
  if (value >= INT64_LIMIT) return value < 2 * INT64_LIMIT ? BigInt(value) : 0n;
  return BigInt.asUintN(64, BigInt(truncate(value)));
}
