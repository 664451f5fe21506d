/**
 * Moves over canonical text, which is what a document is kept as: JSON exactly as JSON.GET prints it, with no spaces,
 * the fewest escapes, each number in its shortest form, and no name twice in an object. So equal strings are equal
 * bytes, and nothing here needs to check anything.
 *
 * The one difference from JSON is that an array may open with a mark, an ArrayKind, in place of its bracket.
 */
import type { Slice } from '../../../bytes/slice.ts';

export enum Byte {
  Space = 0x20,
  Quote = 0x22,
  Plus = 0x2b,
  Comma = 0x2c,
  Minus = 0x2d,
  Point = 0x2e,
  Zero = 0x30,
  Nine = 0x39,
  Colon = 0x3a,
  OpenArray = 0x5b,
  Backslash = 0x5c,
  CloseArray = 0x5d,
  E = 0x65,
  F = 0x66,
  N = 0x6e,
  T = 0x74,
  U = 0x75,
  OpenObject = 0x7b,
  CloseObject = 0x7d,
}

/** Marks are control characters, which canonical text has nowhere else. */
export const LAST_MARK = 6;

enum Role {
  None,
  Quote,
  Open,
  Close,
  Comma,
}

const ROLES = new Uint8Array(256).fill(Role.Open, 1, LAST_MARK + 1);
ROLES[Byte.Quote] = Role.Quote;
ROLES[Byte.OpenArray] = ROLES[Byte.OpenObject] = Role.Open;
ROLES[Byte.CloseArray] = ROLES[Byte.CloseObject] = Role.Close;
ROLES[Byte.Comma] = Role.Comma;

export function opensContainer(byte: number): boolean {
  return ROLES[byte] === Role.Open;
}

export function closesContainer(byte: number): boolean {
  return ROLES[byte] === Role.Close;
}

export function isDigit(byte: number): boolean {
  return byte >= Byte.Zero && byte <= Byte.Nine;
}

export function startsNumber(byte: number): boolean {
  return isDigit(byte) || byte === Byte.Minus;
}

/** From a string's opening quote to just after its closing one. */
export function skipString(bytes: Buffer, start: number): number {
  for (let at = start + 1; ; at++) {
    const byte = bytes[at];
    if (byte === Byte.Quote) return at + 1;
    if (byte === Byte.Backslash) at++;
  }
}

/** From a value's first byte to just after its last. A comma or a bracket must follow a number or a word. */
export function skipValue(bytes: Buffer, start: number): number {
  const first = ROLES[bytes[start]];
  if (first === Role.Quote) return skipString(bytes, start);
  let at = start;
  if (first !== Role.Open) {
    while (ROLES[bytes[at]] === Role.None) at++;
    return at;
  }
  for (let depth = 0; ; ) {
    const role = ROLES[bytes[at]];
    at = role === Role.Quote ? skipString(bytes, at) : at + 1;
    if (role === Role.Open) depth++;
    else if (role === Role.Close && --depth === 0) return at;
  }
}

/** From the start of an element, or of a member's name, to the start of the value. */
export function skipName(bytes: Buffer, start: number, isObject: boolean): number {
  return isObject ? skipString(bytes, start) + 1 : start;
}

export function hasMark({ region: { bytes }, start, end }: Slice): boolean {
  for (let at = start; at < end; at++) if (bytes[at] <= LAST_MARK) return true;
  return false;
}

export function removeMarks(bytes: Buffer, start: number, end: number): void {
  for (let at = start; at < end; at++) if (bytes[at] <= LAST_MARK) bytes[at] = Byte.OpenArray;
}
