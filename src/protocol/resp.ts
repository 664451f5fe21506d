import type { Region } from '../bytes/region.ts';
import { printDouble } from '../numbers/double.ts';
import { decimalLengthOf, INT64_MAX_TEXT_LENGTH, type Int64, writeDecimal } from '../numbers/int64.ts';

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

const CRLF_WORD = CR | (LF << 8);
/** The first four bytes of each small number's digits and line end. */
const SHORT_LINES = Int32Array.from({ length: 1000 }, (_, value) =>
  Buffer.from(`${value}\r\n\0`, 'latin1').readInt32LE(),
);

export function writeCrlf({ view }: Region, at: number): number {
  view.setUint16(at, CRLF_WORD, true);
  return at + CRLF_BYTES;
}

export function writeOk(target: Region, at: number): number {
  target.view.setInt32(at, OK_WORD, true);
  target.bytes[at + OK_BYTES - 1] = LF;
  return at + OK_BYTES;
}

export function writeNull(target: Region, at: number, protocol: Protocol): number {
  const { bytes, view } = target;
  if (protocol === 3) {
    bytes[at] = UNDERSCORE;
    return writeCrlf(target, at + 1);
  }
  view.setInt32(at, OLD_NULL_WORD, true);
  bytes[at + NULL_MAX_BYTES - 1] = LF;
  return at + NULL_MAX_BYTES;
}

export function writeDouble(target: Region, at: number, value: number, protocol: Protocol): number {
  // Most scores are counts or times, whose digits can be written in place.
  if (value > 0 && Number.isSafeInteger(value)) {
    const to = beginDouble(target, at, decimalLengthOf(value), protocol);
    return writeCrlf(target, writeDecimal(value, target.bytes, to));
  }
  const text = printDouble(value);
  const to = beginDouble(target, at, text.length, protocol);
  text.copyTo(target, to);
  return writeCrlf(target, to + text.length);
}

function beginDouble(target: Region, at: number, length: number, protocol: Protocol): number {
  if (protocol === 2) return writeNumberLine(target, at, DOLLAR, length);
  target.view.setUint8(at, COMMA);
  return at + 1;
}

/** Writes a line such as `$16` or `:-1`, and returns the offset after it. It may change two bytes past that. */
export function writeNumberLine(target: Region, at: number, type: number, value: Int64): number {
  const { view } = target;
  view.setUint8(at, type);
  if (typeof value !== 'number' || value < 0 || value >= SHORT_LINES.length) {
    return writeCrlf(target, writeDecimal(value, target.bytes, at + 1));
  }
  view.setInt32(at + 1, SHORT_LINES[value], true);
  view.setUint8(at + 5, LF);
  return at + (value < 10 ? 4 : 5) + (value < 100 ? 0 : 1);
}
