import { writeText } from '../bytes/region.ts';
import { MAX_TEXT_BYTES, Slice } from '../bytes/slice.ts';
import { Grisu } from './grisu.ts';
import { writeDecimal } from './int64.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)(?:\.([0-9a-f]*))?(?:p([+-]?\d+))?$/i;
const INFINITE = /^([+-]?)inf(?:inity)?$/i;
/** Digits, one of which is not zero, before any exponent. */
const NON_ZERO_DIGITS = /^[+-]?(?:0x[0.]*[1-9a-f]|[0.]*[1-9])/i;

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** The powers of ten that a double holds exactly. */
const EXACT_POWERS = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** Reads a whole slice as C's `strtod` would. NaN, and values that overflow or vanish, give undefined. */
export function parseDouble(slice: Slice): number | undefined {
  const short = parseShortDecimal(slice);
  if (short !== undefined || slice.length > MAX_TEXT_BYTES) return short;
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
  const short = parseShortDecimal(slice);
  if (short !== undefined || slice.length > MAX_TEXT_BYTES) return short;
  const [text] = slice.toString().split('\0', 1);
  return text === '' ? 0 : parseText(text.replace(/^[ \t-\r]+/, ''));
}

/** Most input has few digits and no exponent. Then both sides of the division are exact, so it rounds correctly. */
function parseShortDecimal({ region: { bytes }, start, end }: Slice): number | undefined {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (first >= end || end - first > EXACT_POWERS.length) return undefined;
  let digits = 0;
  let fractionLength = -1;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === POINT && fractionLength < 0 && at > first) fractionLength = end - at - 1;
    else return undefined;
  }
  if (digits > Number.MAX_SAFE_INTEGER) return undefined;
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
const MAX_PADDING_ZEROS = 7;
const MAX_PLAIN_FRACTION_DIGITS = 6;
const MAX_PLAIN_EXPONENT = 3;
const MAX_TEXT_LENGTH = 32;

const grisu = new Grisu();
const printed = Slice.allocate(MAX_TEXT_LENGTH);

/** Text that reads back as `value`, exactly as Redis prints a score. It is valid until the next call. */
export function printDouble(value: number): Slice {
  const { region, start } = printed;
  const isNegative = value < 0 || Object.is(value, -0);
  if (isNegative) region.bytes[start] = MINUS;
  return printed.set(region, start, writeMagnitude(Math.abs(value), isNegative ? start + 1 : start) - start);
}

export function formatDouble(value: number): string {
  return printDouble(value).toString();
}

/** Like `formatDouble`, but a round integer may take an exponent too, as in Redis's digests. */
export function formatShortest(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return formatDouble(value);
  const { region, start } = printed;
  return (value < 0 ? '-' : '') + region.bytes.toString('latin1', start, writeShortest(Math.abs(value), start));
}

/** Like the three that follow, this writes into `printed` and returns the offset after its text. */
function writeMagnitude(value: number, at: number): number {
  const { bytes } = printed.region;
  if (Number.isSafeInteger(value)) return writeDecimal(value, bytes, at);
  if (!Number.isFinite(value)) return writeWord(Number.isNaN(value) ? 'nan' : 'inf', at);
  if (Number.isInteger(value) && value <= PLAIN_INTEGER_MAX) return writeDecimal(BigInt(value), bytes, at);
  return writeShortest(value, at);
}

function writeShortest(value: number, at: number): number {
  const { bytes } = printed.region;
  const { count, lastPower } = grisu.convert(value);
  const exponent = lastPower + count - 1;
  const isPlain =
    lastPower >= 0
      ? lastPower <= MAX_PADDING_ZEROS
      : -lastPower <= MAX_PLAIN_FRACTION_DIGITS || Math.abs(exponent) <= MAX_PLAIN_EXPONENT;
  if (isPlain) return writeDigits(exponent + 1, at);
  return writeDecimal(Math.abs(exponent), bytes, writeWord(exponent < 0 ? 'e-' : 'e+', writeDigits(1, at)));
}

/** Puts the point after `wholeCount` digits, and pads with zeros where that lies outside them. */
function writeDigits(wholeCount: number, at: number): number {
  const { bytes } = printed.region;
  const { digits, count } = grisu;
  let to = at;
  for (let index = Math.min(wholeCount - 1, 0); index < Math.max(count, wholeCount); index++) {
    if (index === wholeCount) bytes[to++] = POINT;
    bytes[to++] = index >= 0 && index < count ? digits[index] : ZERO;
  }
  return to;
}

function writeWord(word: string, at: number): number {
  writeText(word, printed.region, at);
  return at + word.length;
}

const FULL_PRECISION = 17;
const MIN_POSITIONAL_EXPONENT = -4;
/** Enough digits to tell an exact tie from a near one. */
const TIE_CHECK_DIGITS = 60;

/** As C's `%.17g`. */
export function formatDoubleInFull(value: number): string {
  if (!Number.isFinite(value) || Number.isSafeInteger(value)) return formatDouble(value);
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

/** From here on, `toFixed` would use an exponent. */
const TO_FIXED_LIMIT = 1e21;

/** As C's `%.*f`, with at least one decimal. */
export function formatFixed(value: number, decimals: number): string {
  if (!Number.isFinite(value)) return formatDouble(value);
  if (Math.abs(value) >= TO_FIXED_LIMIT) return `${BigInt(value)}.${'0'.repeat(decimals)}`;
  const evenTie = new RegExp(`^(.*\\.\\d{${decimals - 1}}[02468])50*$`).exec(value.toFixed(TIE_CHECK_DIGITS));
  return (Object.is(value, -0) ? '-' : '') + (evenTie?.[1] ?? value.toFixed(decimals));
}
