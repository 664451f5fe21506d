import { MAX_TEXT_BYTES, Slice } from '../bytes/slice.ts';
import { kernels, NUMBER_TEXT_AT, SCRATCH_AT } from '../kernels/kernels.ts';
import { INT64_MAX_TEXT_LENGTH, writeDecimal } from './int64.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)(?:\.([0-9a-f]*))?(?:p([+-]?\d+))?$/i;
const INFINITE = /^([+-]?)inf(?:inity)?$/i;
/** Digits, one of which is not zero, before any exponent. */
const NON_ZERO_DIGITS = /^[+-]?(?:0x[0.]*[1-9a-f]|[0.]*[1-9])/i;

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** So few digits are below 2^53. */
const SHORT_LENGTH = 15;
/** No longer text is a decimal that the kernels read. */
export const MAX_ORDINARY_LENGTH = 48;
/** The powers of ten that a double holds exactly. */
const EXACT_POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** Reads a whole slice as C's `strtod` would. NaN, and values that overflow or vanish, give undefined. */
export function parseDouble(slice: Slice): number | undefined {
  const ordinary = parseOrdinaryDouble(slice);
  if (!Number.isNaN(ordinary)) return ordinary;
  if (slice.length > MAX_TEXT_BYTES) return undefined;
  const text = slice.toString();
  const value = parseText(text);
  const isAtLimit = value === 0 || !Number.isFinite(value);
  return isAtLimit && NON_ZERO_DIGITS.test(text) ? undefined : value;
}

/**
 * Reads as Redis reads the ends of a range of scores: up to the first NUL, past leading spaces, with no text meaning 0,
 * and with values out of range becoming 0 or infinite.
 */
export function parseLenientDouble(slice: Slice): number | undefined {
  if (slice.is('-inf')) return Number.NEGATIVE_INFINITY;
  if (slice.is('+inf')) return Number.POSITIVE_INFINITY;
  const ordinary = parseOrdinaryDouble(slice);
  if (!Number.isNaN(ordinary)) return ordinary;
  if (slice.length > MAX_TEXT_BYTES) return undefined;
  const [text] = slice.toString().split('\0', 1);
  return text === '' ? 0 : parseText(text.replace(/^[ \t-\r]+/, ''));
}

/** The quick part of `parseDouble`: NaN unless the text is a decimal of ordinary size. */
export function parseOrdinaryDouble(slice: Slice): number {
  const { length } = slice;
  const short = length <= SHORT_LENGTH ? parseShort(slice) : Number.NaN;
  if (!Number.isNaN(short) || length > MAX_ORDINARY_LENGTH) return short;
  const { memory, run } = kernels();
  slice.copyTo(memory, SCRATCH_AT);
  return run.readDouble(SCRATCH_AT, length);
}

/** Most input has few digits and no exponent. Then both sides of the division are exact, so it rounds correctly. */
function parseShort({ region: { bytes }, start, end }: Slice): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (first >= end) return Number.NaN;
  let digits = 0;
  let fractionLength = -1;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === POINT && fractionLength < 0 && at > first) fractionLength = end - at - 1;
    else return Number.NaN;
  }
  const magnitude = fractionLength > 0 ? digits / EXACT_POWERS[fractionLength] : digits;
  return first > start ? -magnitude : magnitude;
}

function parseText(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text);
  const infinite = INFINITE.exec(text);
  if (infinite) return infinite[1] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  const hexadecimal = HEXADECIMAL.exec(text);
  if (!hexadecimal) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = hexadecimal;
  const magnitude = fromHexadecimal(whole + fraction, Number(exponent) - 4 * fraction.length);
  return sign === '-' ? -magnitude : magnitude;
}

const KEPT_HEX_DIGITS = 16;
/** Beyond this power of two, either way, so few digits make no double. */
const MAX_HEX_SCALE = 1200;

/** Goes by way of the exact decimal text, so that the value is rounded only once. */
function fromHexadecimal(allDigits: string, lastPower: number): number {
  const digits = allDigits.replace(/^0+/, '');
  // One more digit stands for all the rest: only whether they are zero can affect the rounding.
  const kept = digits.slice(0, KEPT_HEX_DIGITS) + (/[^0]/.test(digits.slice(KEPT_HEX_DIGITS)) ? '1' : '0');
  const scale = Math.min(Math.max(lastPower + 4 * (digits.length - kept.length), -MAX_HEX_SCALE), MAX_HEX_SCALE);
  const mantissa = BigInt(`0x${kept}`);
  return scale >= 0 ? Number(mantissa << BigInt(scale)) : Number(`${mantissa * 5n ** BigInt(-scale)}e${scale}`);
}

/** Whole numbers up to here are written out in full. */
const PLAIN_INTEGER_MAX = 2 ** 62;
const NEGATIVE_ZERO = Slice.of('-0');
const INFINITY = Slice.of('inf');
const NEGATIVE_INFINITY = Slice.of('-inf');
const NOT_A_NUMBER = Slice.of('nan');

const integerText = Slice.allocate(INT64_MAX_TEXT_LENGTH);
const kernelText = new Slice();
/** Where a kernel prints a magnitude, after room for its sign. */
const MAGNITUDE_AT = NUMBER_TEXT_AT + 1;

function signedText(isNegative: boolean, end: number): Slice {
  const { memory } = kernels();
  const start = isNegative ? NUMBER_TEXT_AT : MAGNITUDE_AT;
  memory.bytes[NUMBER_TEXT_AT] = MINUS;
  return kernelText.set(memory, start, end - start);
}

/** Text that reads back as `value`, exactly as Redis prints a score. It is valid until another number is printed. */
export function printDouble(value: number): Slice {
  if (Number.isSafeInteger(value)) {
    if (Object.is(value, -0)) return NEGATIVE_ZERO;
    const { region, start } = integerText;
    return integerText.set(region, start, writeDecimal(value, region.bytes, start) - start);
  }
  if (!Number.isFinite(value)) return value > 0 ? INFINITY : value < 0 ? NEGATIVE_INFINITY : NOT_A_NUMBER;
  const { run } = kernels();
  const magnitude = Math.abs(value);
  const isPlainInteger = magnitude > Number.MAX_SAFE_INTEGER && magnitude <= PLAIN_INTEGER_MAX;
  const end = isPlainInteger
    ? run.printLargeInteger(MAGNITUDE_AT, magnitude)
    : run.printShortest(MAGNITUDE_AT, magnitude);
  return signedText(value < 0, end);
}

export function formatDouble(value: number): string {
  return printDouble(value).toString();
}

/** Like `formatDouble`, but a round integer may take an exponent too, as in Redis's digests. */
export function formatShortest(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return formatDouble(value);
  return signedText(value < 0, kernels().run.printShortest(MAGNITUDE_AT, Math.abs(value))).toString();
}

const MAX_KERNEL_DECIMALS = 19;
const KERNEL_FIXED_LIMIT = 2 ** 64;
/** The doubles nearest to 0.001, 0.01 and 0.1 are each just above it, so comparing with these is exact. */
const DECADES = [0.001, 0.01, 0.1, ...EXACT_POWERS.slice(0, 16)];

function printWithKernel(value: number, decimals: number, trims: boolean): Slice {
  const end = kernels().run.printFixed(MAGNITUDE_AT, Math.abs(value), decimals, trims);
  return signedText(value < 0 || Object.is(value, -0), end);
}

const FULL_PRECISION = 17;
const MIN_POSITIONAL_EXPONENT = -4;
/** Enough digits to tell an exact tie from a near one. */
const TIE_CHECK_DIGITS = 60;

/** As C's `%.17g`. */
export function formatDoubleInFull(value: number): string {
  if (!Number.isFinite(value) || Number.isSafeInteger(value)) return formatDouble(value);
  const magnitude = Math.abs(value);
  if (magnitude >= DECADES[0] && magnitude < Number.MAX_SAFE_INTEGER) {
    let decade = 0;
    while (decade + 1 < DECADES.length && magnitude >= DECADES[decade + 1]) decade++;
    return printWithKernel(value, MAX_KERNEL_DECIMALS - decade, true).toString();
  }
  // JavaScript rounds an exact tie away from zero, and C to the even digit.
  const evenTie = /^(-?\d\.\d{15}[02468])50*(e.*)$/.exec(value.toExponential(TIE_CHECK_DIGITS));
  const [mantissa, power] = (evenTie ? evenTie[1] + evenTie[2] : value.toExponential(FULL_PRECISION - 1)).split('e');
  const exponent = Number(power);
  const trim = (text: string): string => text.replace(/\.?0*$/, '');
  if (exponent < MIN_POSITIONAL_EXPONENT || exponent >= FULL_PRECISION) {
    return `${trim(mantissa)}e${power[0]}${power.slice(1).padStart(2, '0')}`;
  }
  const digits = '0'.repeat(Math.max(-exponent, 0)) + mantissa.replace(/\D/g, '');
  const wholeCount = Math.max(exponent, 0) + 1;
  return trim(`${value < 0 ? '-' : ''}${digits.slice(0, wholeCount)}.${digits.slice(wholeCount)}`);
}

/** As C's `%.*f`, with 1 to 18 decimals. It is valid until another number is printed. */
export function printFixed(value: number, decimals: number): Slice {
  if (!Number.isFinite(value)) return printDouble(value);
  if (Math.abs(value) >= KERNEL_FIXED_LIMIT) return Slice.of(`${BigInt(value)}.${'0'.repeat(decimals)}`);
  return printWithKernel(value, decimals, false);
}

export function formatFixed(value: number, decimals: number): string {
  return printFixed(value, decimals).toString();
}
