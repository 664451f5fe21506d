/** `string.format`, which follows C's `printf`. */
import { type Arguments, numberAt, stringAt } from '../arguments.ts';
import { argumentError, libraryError } from '../errors.ts';
import { TextBuilder } from '../meter.ts';
import {
  formatFixed,
  formatGeneral,
  formatNonFinite,
  formatScientific,
  isNegative,
  truncate,
  truncateUnsigned,
} from '../number-text.ts';
import { untilNul, type Value } from '../values.ts';

interface Specification {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly conversion: string;
}

const SPECIFICATION = /([-+ #0]*)(\d{0,2})(?:\.(\d{0,2}))?(.?)/sy;
const MAX_FLAGS = 5;
const DEFAULT_PRECISION = 6;
/** Lua appends a string this long whole, NULs and all, unless a precision is given. */
const LONG_STRING_LENGTH = 100;
const QUOTED = new Map(Object.entries({ '"': '\\"', '\\': '\\\\', '\n': '\\\n', '\r': '\\r', '\0': '\\000' }));

/** Zeros go between the prefix and the body. */
function pad({ flags, width }: Specification, prefix: string, body: string, mayUseZeros: boolean): string {
  if (flags.includes('-')) return (prefix + body).padEnd(width);
  if (mayUseZeros && flags.includes('0')) return prefix + body.padStart(width - prefix.length, '0');
  return (prefix + body).padStart(width);
}

function signOf({ flags }: Specification, isBelowZero: boolean): string {
  if (isBelowZero) return '-';
  return flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
}

function withPrecision({ precision }: Specification, digits: string): string {
  return precision === 0 && digits === '0' ? '' : digits.padStart(precision ?? 0, '0');
}

function formatSigned(specification: Specification, value: number): string {
  const whole = truncate(value);
  const magnitude = Math.abs(whole);
  const digits = withPrecision(specification, String(Number.isSafeInteger(whole) ? magnitude : BigInt(magnitude)));
  return pad(specification, signOf(specification, whole < 0), digits, specification.precision === undefined);
}

function formatUnsigned(specification: Specification, value: number, base: number): string {
  const whole = truncateUnsigned(value);
  const digits = withPrecision(specification, whole.toString(base));
  const isMarked = specification.flags.includes('#');
  const hexadecimalMark = isMarked && base === 16 && whole !== 0n ? '0x' : '';
  const octalMark = isMarked && base === 8 && !digits.startsWith('0') ? '0' : '';
  return pad(specification, hexadecimalMark, octalMark + digits, specification.precision === undefined);
}

function formatReal(specification: Specification, value: number, style: string): string {
  const sign = signOf(specification, isNegative(value));
  if (!Number.isFinite(value)) return pad(specification, sign, formatNonFinite(value), false);
  const { precision = DEFAULT_PRECISION, flags } = specification;
  const magnitude = Math.abs(value);
  const keepsPoint = flags.includes('#');
  const digits =
    style === 'g'
      ? formatGeneral(magnitude, precision || 1, keepsPoint)
      : (style === 'f' ? formatFixed : formatScientific)(magnitude, precision);
  return pad(specification, sign, keepsPoint && !digits.includes('.') ? digits.replace(/e|$/, '.$&') : digits, true);
}

function formatString(specification: Specification, text: string): string {
  if (specification.precision === undefined && text.length >= LONG_STRING_LENGTH) return text;
  return pad(specification, '', untilNul(text.slice(0, specification.precision)), false);
}

function quote(text: string): string {
  const output = new TextBuilder();
  output.add('"');
  for (const character of text) output.add(QUOTED.get(character) ?? character);
  output.add('"');
  return output.finish();
}

function convert(specification: Specification, args: Arguments, position: number): string {
  const { conversion } = specification;
  switch (conversion) {
    case 'd':
    case 'i':
      return formatSigned(specification, numberAt(args, position));
    case 'o':
    case 'u':
    case 'x':
      return formatUnsigned(specification, numberAt(args, position), { o: 8, u: 10, x: 16 }[conversion]);
    case 'e':
    case 'f':
    case 'g':
      return formatReal(specification, numberAt(args, position), conversion);
    case 'E':
    case 'G':
    case 'X':
      return convert({ ...specification, conversion: conversion.toLowerCase() }, args, position).toUpperCase();
    case 'c': {
      const code = numberAt(args, position);
      return untilNul(pad(specification, '', String.fromCharCode(Math.abs(code) < 2 ** 31 ? code & 0xff : 0), false));
    }
    case 's':
      return formatString(specification, stringAt(args, position));
    case 'q':
      return quote(stringAt(args, position));
    default:
      throw libraryError(`invalid option '%${untilNul(conversion)}' to 'format'`);
  }
}

/** The specification that starts at `start`, just after a percent sign, and where it ends. */
function readSpecification(template: string, start: number): [Specification, end: number] {
  SPECIFICATION.lastIndex = start;
  const [all, flags, width, precision, conversion] = SPECIFICATION.exec(template) as RegExpExecArray;
  if (flags.length > MAX_FLAGS) throw libraryError('invalid format (repeated flags)');
  if (/\d/.test(conversion)) throw libraryError('invalid format (width or precision too long)');
  const numbers = { width: Number(width), precision: precision === undefined ? undefined : Number(precision) };
  return [{ flags, ...numbers, conversion }, start + all.length];
}

/** A bare `%d` or `%s` with the argument that it expects, which is what most formats consist of. */
function convertPlainly(conversion: string, value: Value): string | undefined {
  if (conversion === 'd') return Number.isSafeInteger(value) ? `${value}` : undefined;
  return conversion === 's' && typeof value === 'string' && !value.includes('\0') ? value : undefined;
}

export function format(...args: Arguments): string {
  const template = stringAt(args, 1);
  const output = new TextBuilder();
  let done = 0;
  for (let at = template.indexOf('%'), position = 1; at >= 0; at = template.indexOf('%', done)) {
    if (template[at + 1] === '%') {
      output.add(template.slice(done, at + 1));
      done = at + 2;
      continue;
    }
    if (++position > args.length) throw argumentError(position, 'no value');
    output.add(template.slice(done, at));
    const plain = convertPlainly(template[at + 1], args[position - 1]);
    if (plain === undefined) {
      const [specification, end] = readSpecification(template, at + 1);
      output.add(convert(specification, args, position));
      done = end;
    } else {
      output.add(plain);
      done = at + 2;
    }
  }
  output.add(template.slice(done));
  return output.finish();
}
