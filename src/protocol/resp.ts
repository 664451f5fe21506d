import type { Region } from '../bytes/region.ts';
import { printDouble } from '../numbers/double.ts';
import { INT64_MAX_TEXT_LENGTH, type Int64, writeDecimal } from '../numbers/int64.ts';

export type Protocol = 2 | 3;

export const CR = 0x0d;
export const LF = 0x0a;
export const SPACE = 0x20;
export const DOUBLE_QUOTE = 0x22;
export const DOLLAR = 0x24;
export const PERCENT = 0x25;
export const SINGLE_QUOTE = 0x27;
export const OPEN_PARENTHESIS = 0x28;
export const ASTERISK = 0x2a;
export const PLUS = 0x2b;
const COMMA = 0x2c;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const EQUALS = 0x3d;
export const GREATER_THAN = 0x3e;
const UNDERSCORE = 0x5f;
export const VERTICAL_BAR = 0x7c;
export const TILDE = 0x7e;

export const CRLF_BYTES = 2;
export const OK_BYTES = 5;
const OK_WORD = 0x0d4b4f2b; // "+OK\r", little-endian
export const NULL_MAX_BYTES = 5;
const OLD_NULL_WORD = 0x0d312d24; // "$-1\r"
/** The most that `writeNumberLine` writes. */
export const NUMBER_LINE_MAX_BYTES = 1 + INT64_MAX_TEXT_LENGTH + CRLF_BYTES;
export const DOUBLE_MAX_BYTES = NUMBER_LINE_MAX_BYTES + 32;

export function writeCrlf(bytes: Buffer, at: number): number {
  bytes[at] = CR;
  bytes[at + 1] = LF;
  return at + CRLF_BYTES;
}

export function writeOk(target: Region, at: number): number {
  target.view.setInt32(at, OK_WORD, true);
  target.bytes[at + OK_BYTES - 1] = LF;
  return at + OK_BYTES;
}

export function writeNull({ bytes, view }: Region, at: number, protocol: Protocol): number {
  if (protocol === 3) {
    bytes[at] = UNDERSCORE;
    return writeCrlf(bytes, at + 1);
  }
  view.setInt32(at, OLD_NULL_WORD, true);
  bytes[at + NULL_MAX_BYTES - 1] = LF;
  return at + NULL_MAX_BYTES;
}

export function writeDouble(target: Region, at: number, value: number, protocol: Protocol): number {
  const { bytes } = target;
  const text = printDouble(value);
  if (protocol === 3) bytes[at] = COMMA;
  const to = protocol === 3 ? at + 1 : writeNumberLine(bytes, at, DOLLAR, text.length);
  text.copyTo(target, to);
  return writeCrlf(bytes, to + text.length);
}

/** Writes a line such as `$16` or `:-1`, and returns the offset after it. */
export function writeNumberLine(bytes: Buffer, at: number, type: number, value: Int64): number {
  bytes[at] = type;
  if (typeof value === 'number' && value >= 0 && value < 100) {
    let to = at + 1;
    const tens = (value / 10) | 0;
    if (tens > 0) bytes[to++] = ZERO + tens;
    bytes[to] = ZERO + value - tens * 10;
    return writeCrlf(bytes, to + 1);
  }
  return writeCrlf(bytes, writeDecimal(value, bytes, at + 1));
}
