/**
 * Checks JSON and turns it into canonical text.
 *
 * Most input is canonical already, or nearly. So nothing is copied until something must be left out or respelt, and then
 * only as whole runs between such places. The errors, and the places that they name, are those of Redis.
 */

import { isUtf8 } from 'node:buffer';
import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Region } from '../../../bytes/region.ts';
import { Slice } from '../../../bytes/slice.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import { INT64_MIN } from '../../../numbers/int64.ts';
import { MAX_DEPTH, MAX_JSON_BYTES, TOO_LONG } from '../limits.ts';
import { takeIfCanonical } from './canonical.ts';
import { dropDuplicateNames, NameHashes } from './duplicates.ts';
import { ArrayKind, isNarrow, narrowLastArray, roundFor } from './number-arrays.ts';
import { formatFloat, readNumber, SAFE_INTEGER_DIGITS } from './numbers.ts';
import { Byte, isDigit, LAST_MARK, opensContainer, skipValue, startsNumber } from './scanning.ts';
import { appendEscaped, UNESCAPED } from './strings.ts';

export interface JsonText {
  /** It may share the bytes of the input. */
  readonly bytes: Slice;
  /** Of its most deeply nested container: 0 for a scalar. */
  readonly depth: number;
  readonly hasMarks: boolean;
  /** If they are known and few: the offset of the comma or bracket after each of its own members. */
  readonly memberEnds?: readonly number[];
}

/** Some commands put "ERR" before the message, and others do not. */
export class JsonSyntaxError extends CommandError {}

export const NOT_UTF8 = new CommandError("Couldn't parse as UTF-8 string");

const END = -1;
const LINE_FEED = 0x0a;
const MAX_NOTED_MEMBERS = 1024;
const MAX_NUMBER_BYTES = 1024 * 1024;
/** A decimal of up to so many digits is the shortest text of its double, but for zeros at its end. */
const EXACT_DIGITS = 15;
/** A float below 1 with more zeros than this after the point is printed with an exponent. */
const MAX_LEADING_ZEROS = 4;
const UINT64_MAX = 2n ** 64n - 1n;
const UINT64_DIGITS = 20;
const HIGH_BITS = 0x8080_8080 | 0;
const ONES = 0x0101_0101;
const EOF_IN_VALUE = 'EOF while parsing a value';
const EOF_IN_STRING = 'EOF while parsing a string';
const EOF_IN_OBJECT = 'EOF while parsing an object';
const EOF_IN_ARRAY = 'EOF while parsing a list';
const WIDTH_NAMES: Record<number, string> = {
  [ArrayKind.Half]: 'F16',
  [ArrayKind.Brain]: 'BF16',
  [ArrayKind.Single]: 'F32',
};

const out = new ByteBuffer();
const names = new NameHashes();

/** Each method takes the offset at which its part begins, and returns the offset after it. */
class Parser {
  private readonly region: Region;
  private readonly bytes: Buffer;
  private readonly end: number;
  /** The input before this is in `out`. */
  private copiedTo: number;
  private deepest = 0;
  /** Has a bit of HIGH_BITS if any string may have more than ASCII. */
  private stringBits = 0;
  private memberEnds: number[] | undefined = [];

  constructor(
    private readonly input: Slice,
    private readonly floatKind: ArrayKind | undefined,
    private hasMarks: boolean,
    private readonly takesMarks = hasMarks,
  ) {
    this.region = input.region;
    this.bytes = input.region.bytes;
    this.end = input.end;
    this.copiedTo = input.start;
  }

  parse(): JsonText {
    const { input, end } = this;
    out.clear();
    names.clear();
    const after = this.spaces(this.value(this.spaces(input.start), 0));
    if (after < end) this.fail('trailing characters', after + 1);
    if ((this.stringBits & HIGH_BITS) !== 0) this.checkEncoding();
    let bytes = input;
    if (this.copiedTo > input.start) {
      this.leaveOut(end, end);
      bytes = out.toSlice().copy();
      out.clear();
    }
    return { bytes, depth: this.deepest, hasMarks: this.hasMarks, memberEnds: this.memberEnds };
  }

  private peek(at: number): number {
    return at < this.end ? this.bytes[at] : END;
  }

  private spaces(start: number): number {
    return this.peek(start) > Byte.Space ? start : this.dropSpaces(start);
  }

  private dropSpaces(start: number): number {
    let at = start;
    for (let byte = this.peek(at); byte === Byte.Space || byte === LINE_FEED || byte === 0x09 || byte === 0x0d; ) {
      byte = this.peek(++at);
    }
    if (at > start) this.leaveOut(start, at);
    return at;
  }

  private value(at: number, depth: number): number {
    const byte = this.peek(at);
    if (byte === Byte.Quote) return this.string(at);
    if (startsNumber(byte)) return this.number(at);
    if (byte === Byte.OpenObject) return this.object(at, depth + 1);
    if (byte === Byte.OpenArray) return this.array(at, depth + 1);
    if (byte === Byte.T) return this.word(at, 'true');
    if (byte === Byte.F) return this.word(at, 'false');
    if (byte === Byte.N) return this.word(at, 'null');
    if (this.takesMarks && byte > 0 && byte <= LAST_MARK) return this.array(at, depth + 1);
    return this.unexpected(at, 'expected value', EOF_IN_VALUE);
  }

  private word(start: number, word: string): number {
    for (let index = 1; index < word.length; index++) {
      if (this.peek(start + index) !== word.charCodeAt(index))
        this.unexpected(start + index, 'expected ident', EOF_IN_VALUE);
    }
    return start + word.length;
  }

  private object(start: number, depth: number): number {
    const outStart = this.enter(start, depth);
    let at = this.spaces(start + 1);
    if (this.peek(at) === Byte.CloseObject) return at + 1;
    if (at === this.end) this.fail(EOF_IN_OBJECT, at);
    const firstName = names.count;
    // One bit for each name so far, by its hash. Most names find theirs clear, and need no further look.
    let seenBits = 0;
    let mayRepeat = false;
    for (;;) {
      if (this.peek(at) !== Byte.Quote) this.refuseName(at);
      const nameEnd = this.string(at);
      const bit = 1 << (names.push(this.region, at, nameEnd) >>> 27);
      if (this.copiedTo > at || ((seenBits & bit) !== 0 && names.repeatsLast(firstName))) mayRepeat = true;
      seenBits |= bit;
      at = this.spaces(nameEnd);
      if (this.peek(at) !== Byte.Colon) this.unexpected(at, 'expected `:`', EOF_IN_OBJECT);
      at = this.spaces(this.value(this.spaces(at + 1), depth));
      if (depth === 1) this.noteMember(at);
      if (this.peek(at) !== Byte.Comma) break;
      at = this.spaces(at + 1);
    }
    if (this.peek(at) !== Byte.CloseObject) this.unexpected(at, 'expected `,` or `}`', EOF_IN_OBJECT);
    if (names.close(firstName) || mayRepeat) dropDuplicateNames(this.reopen(at + 1, depth), outStart);
    return at + 1;
  }

  private refuseName(at: number): never {
    return this.unexpected(
      at,
      this.peek(at) === Byte.CloseObject ? 'trailing comma' : 'key must be a string',
      EOF_IN_VALUE,
    );
  }

  private array(start: number, depth: number): number {
    const outStart = this.enter(start, depth);
    if (isNarrow(this.bytes[start])) return this.narrowArray(start, depth);
    const { floatKind } = this;
    let at = this.spaces(start + 1);
    if (this.peek(at) === Byte.CloseArray) return at + 1;
    if (at === this.end) this.fail(EOF_IN_ARRAY, at);
    for (;;) {
      const valueEnd = this.value(at, depth);
      if (floatKind !== undefined) this.checkRange(floatKind, at, valueEnd);
      at = this.spaces(valueEnd);
      if (depth === 1) this.noteMember(at);
      if (this.peek(at) !== Byte.Comma) break;
      at = this.spaces(at + 1);
      if (this.peek(at) === Byte.CloseArray) this.fail('trailing comma', at + 1);
    }
    if (this.peek(at) !== Byte.CloseArray) this.unexpected(at, 'expected `,` or `]`', EOF_IN_ARRAY);
    if (floatKind !== undefined && narrowLastArray(this.reopen(at + 1, depth), outStart, floatKind))
      this.hasMarks = true;
    return at + 1;
  }

  /** Only this server writes a mark, so what follows one needs no check. */
  private narrowArray(start: number, depth: number): number {
    if (depth === 1) this.memberEnds = undefined;
    return skipValue(this.bytes, start);
  }

  private checkRange(kind: ArrayKind, start: number, end: number): void {
    if (!startsNumber(this.bytes[start]) || Number.isFinite(roundFor(kind, this.numberAt(start, end)))) return;
    this.fail(`value out of range for ${WIDTH_NAMES[kind]}`, this.spaces(end) + 1);
  }

  /** Returns where the container starts in the output. */
  private enter(start: number, depth: number): number {
    if (depth >= MAX_DEPTH) this.fail('recursion limit exceeded', start + 1);
    if (depth > this.deepest) this.deepest = depth;
    return out.length + start - this.copiedTo;
  }

  private noteMember(end: number): void {
    if ((this.memberEnds?.push(out.length + end - this.copiedTo) ?? 0) > MAX_NOTED_MEMBERS) this.memberEnds = undefined;
  }

  /** Brings the output up to the end of a container, for the caller to rewrite that. */
  private reopen(end: number, depth: number): ByteBuffer {
    this.leaveOut(end, end);
    if (depth === 1) this.memberEnds = undefined;
    return out;
  }

  private string(start: number): number {
    const { view } = this.region;
    const lastWordAt = this.end - 4;
    let bits = 0;
    for (let at = start + 1; ; ) {
      for (; at <= lastWordAt; at += 4) {
        // A subtraction borrows at the first byte that is a quote, a backslash or a control character.
        const word = view.getInt32(at, true);
        const quotes = ((word ^ (Byte.Quote * ONES)) - ONES) | 0;
        const backslashes = ((word ^ (Byte.Backslash * ONES)) - ONES) | 0;
        const stops = (quotes | backslashes | ((word - Byte.Space * ONES) | 0)) & ~word & HIGH_BITS;
        bits |= word;
        if (stops === 0) continue;
        at += (31 - Math.clz32(stops & ((~stops + 1) | 0))) >> 3;
        break;
      }
      const byte = this.peek(at);
      if (byte === Byte.Quote) {
        this.stringBits |= bits;
        return at + 1;
      }
      if (byte < Byte.Space)
        this.unexpected(at, 'control character (\\u0000-\\u001F) found while parsing a string', EOF_IN_STRING);
      bits |= byte;
      at = byte === Byte.Backslash ? this.escape(at) : at + 1;
    }
  }

  private escape(start: number): number {
    const letter = this.peek(start + 1);
    if (letter === Byte.U) return this.unicodeEscape(start);
    if (letter === 0x2f) this.leaveOut(start, start + 1);
    else if (letter === END || UNESCAPED[letter] === 0) this.unexpected(start + 1, 'invalid escape', EOF_IN_STRING);
    return start + 2;
  }

  private unicodeEscape(start: number): number {
    let code = this.codeUnit(start + 2);
    let end = start + 6;
    if (code >= 0xd800 && code <= 0xdbff) {
      for (const byte of [Byte.Backslash, Byte.U]) {
        if (this.peek(end++) !== byte) this.unexpected(end - 1, 'unexpected end of hex escape', EOF_IN_STRING);
      }
      const low = this.codeUnit(end);
      end += 4;
      if (low >= 0xdc00 && low <= 0xdfff) code = 0x1_0000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    if (code >= 0xd800 && code <= 0xdfff) this.fail('lone leading surrogate in hex escape', end);
    this.leaveOut(start, end);
    if (code < 0x80) {
      appendEscaped(out, Slice.of(String.fromCharCode(code)));
    } else {
      out.reserve(4);
      out.length += out.region.bytes.write(String.fromCodePoint(code), out.length);
    }
    return end;
  }

  private codeUnit(start: number): number {
    if (start + 4 > this.end) this.fail(EOF_IN_STRING, this.end);
    let code = 0;
    for (let at = start; at < start + 4; at++) {
      const byte = this.bytes[at];
      const letter = (byte | 0x20) - 0x61;
      if (!isDigit(byte) && (letter < 0 || letter > 5)) this.fail('invalid escape', start + 4);
      code = 16 * code + (isDigit(byte) ? byte - Byte.Zero : letter + 10);
    }
    return code;
  }

  private digits(start: number): number {
    let at = start;
    while (isDigit(this.peek(at))) at++;
    return at > start ? at : this.unexpected(at, 'invalid number', EOF_IN_VALUE);
  }

  private number(start: number): number {
    const { bytes } = this;
    const first = bytes[start] === Byte.Minus ? start + 1 : start;
    const point = this.digits(first);
    const isBelowOne = bytes[first] === Byte.Zero;
    if (isBelowOne && point > first + 1) this.fail('invalid number', first + 2);
    let end = this.peek(point) === Byte.Point ? this.digits(point + 1) : point;
    if ((this.peek(end) | 0x20) === Byte.E) {
      const sign = this.peek(++end);
      return this.respell(start, this.digits(sign === Byte.Plus || sign === Byte.Minus ? end + 1 : end));
    }
    if (end === point) {
      const isInteger = isBelowOne
        ? first === start
        : end - first <= SAFE_INTEGER_DIGITS || this.isLongInteger(start, end);
      return isInteger ? end : this.respell(start, end);
    }
    let firstDigit = isBelowOne ? point + 1 : first;
    while (firstDigit < end - 1 && bytes[firstDigit] === Byte.Zero) firstDigit++;
    const isShortest = end - firstDigit <= EXACT_DIGITS && (bytes[end - 1] !== Byte.Zero || end === point + 2);
    return isShortest && firstDigit - point - 1 <= MAX_LEADING_ZEROS ? end : this.respell(start, end);
  }

  private isLongInteger(start: number, end: number): boolean {
    if (end - start > UINT64_DIGITS) return false;
    const value = BigInt(this.bytes.toString('latin1', start, end));
    return value >= INT64_MIN && value <= UINT64_MAX;
  }

  private numberAt(start: number, end: number): number {
    return end - start > MAX_NUMBER_BYTES ? Number.NaN : readNumber(new Slice().set(this.region, start, end - start));
  }

  private respell(start: number, end: number): number {
    const value = this.numberAt(start, end);
    if (!Number.isFinite(value)) this.fail('number out of range', end);
    this.leaveOut(start, end);
    out.appendText(formatFloat(value));
    return end;
  }

  private leaveOut(start: number, end: number): void {
    out.appendRange(this.region, this.copiedTo, start - this.copiedTo);
    this.copiedTo = end;
  }

  private checkEncoding(): void {
    if (!isUtf8(this.input.toBuffer())) throw NOT_UTF8;
  }

  private unexpected(at: number, reason: string, reasonAtEnd: string): never {
    return this.fail(at < this.end ? reason : reasonAtEnd, at + 1);
  }

  /** `after` is the offset after the last byte that was read. */
  private fail(reason: string, after: number): never {
    this.checkEncoding();
    const read = this.bytes.subarray(this.input.start, Math.min(after, this.end));
    let line = 1;
    for (let at = 0; at < read.length; at++) if (read[at] === LINE_FEED) line++;
    throw new JsonSyntaxError(`${reason} at line ${line} column ${read.length - 1 - read.lastIndexOf(LINE_FEED)}`);
  }
}

/** For a client's text. With `floatKind`, its arrays of numbers become of that kind. Throws a CommandError. */
export function parseJson(input: Slice, floatKind?: ArrayKind): JsonText {
  if (input.length > MAX_JSON_BYTES) throw TOO_LONG;
  const unchanged = floatKind === undefined ? takeIfCanonical(input) : undefined;
  return unchanged ?? new Parser(input, floatKind, false).parse();
}

/** For the text of a stored value, of any length. It may have marks only if this server has put them there. */
export function parseStored(input: Slice, hasMarks: boolean): JsonText {
  return (hasMarks ? undefined : takeIfCanonical(input)) ?? new Parser(input, undefined, hasMarks).parse();
}

/** The text of a number, a word or an empty container, given in canonical form. */
export function literalText(text: string): JsonText {
  return { bytes: Slice.of(text), depth: Number(opensContainer(text.charCodeAt(0))), hasMarks: false };
}
