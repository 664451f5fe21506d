import type { Slice } from '../bytes/slice.ts';
import { parseInt64 } from './int64.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)(?:\.([0-9a-f]*))?(?:p([+-]?\d+))?$/i;
const INFINITE = /^([+-]?)inf(?:inity)?$/i;

/** Reads a whole slice as C's `strtod` would. NaN, and values that overflow or vanish, give undefined. */
export function parseDouble(slice: Slice): number | undefined {
  const integer = parseInt64(slice);
  if (integer !== undefined) return Number(integer);
  const text = slice.toString();
  if (DECIMAL.test(text)) return inRange(Number(text), /^[^e]*[1-9]/i.test(text));
  const infinite = INFINITE.exec(text);
  if (infinite) return infinite[1] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  const hexadecimal = HEXADECIMAL.exec(text);
  if (!hexadecimal) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = hexadecimal;
  const mantissa = Number(`0x${whole}${fraction}`);
  const scale = Number(exponent) - 4 * fraction.length;
  // Two steps, because 2 ** scale alone can leave the range while the product is inside it.
  const halfScale = Math.trunc(scale / 2);
  const magnitude = mantissa === 0 ? 0 : mantissa * 2 ** halfScale * 2 ** (scale - halfScale);
  return inRange(sign === '-' ? -magnitude : magnitude, mantissa !== 0);
}

function inRange(value: number, hasNonZeroDigit: boolean): number | undefined {
  return Number.isFinite(value) && (value !== 0 || !hasNonZeroDigit) ? value : undefined;
}

/** Whole numbers up to here are written out in full. */
const PLAIN_INTEGER_MAX = 2 ** 62;
const MAX_PADDING_ZEROS = 7;
const MAX_PLAIN_FRACTION_DIGITS = 6;
const MAX_PLAIN_EXPONENT = 3;

/** The shortest text that reads back as `value`, laid out as Redis lays out scores. */
export function formatDouble(value: number): string {
  if (Number.isSafeInteger(value)) return Object.is(value, -0) ? '-0' : String(value);
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (Number.isInteger(value) && Math.abs(value) <= PLAIN_INTEGER_MAX) return BigInt(value).toString();

  const scientific = value.toExponential();
  const [mantissa, exponentText] = scientific.split('e');
  const digits = mantissa.replace(/\D/g, '');
  const exponent = Number(exponentText);
  const lastDigitPower = exponent - digits.length + 1;
  if (lastDigitPower >= 0) {
    return lastDigitPower > MAX_PADDING_ZEROS ? scientific : mantissa.replace('.', '') + '0'.repeat(lastDigitPower);
  }
  const isPlain = -lastDigitPower <= MAX_PLAIN_FRACTION_DIGITS || Math.abs(exponent) <= MAX_PLAIN_EXPONENT;
  return isPlain ? String(value) : scientific;
}
