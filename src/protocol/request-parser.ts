import type { Hasher } from '../bytes/hasher.ts';
import { splitWords } from '../bytes/quoting.ts';
import { type Region, writeText } from '../bytes/region.ts';
import { UNHASHED } from '../bytes/slice.ts';
import { parseInt64Range } from '../numbers/int64.ts';
import { CommandIndex, firstKeyIndexOf, idOf } from './command-index.ts';
import {
  Fault,
  RequestBatch,
  ROW_ARGUMENT_COUNT,
  ROW_COMMAND_ID,
  ROW_HEADER_WORDS,
  ROW_KEY_HASH,
  ROW_KEY_INDEX,
  SPAN_LENGTH,
  SPAN_START,
  SPAN_WORDS,
} from './request-batch.ts';
import { ASTERISK, CR, CRLF_BYTES, DOLLAR, DOUBLE_QUOTE, LF, SINGLE_QUOTE, SPACE, ZERO } from './resp.ts';

const MAX_LINE_BYTES = 64 * 1024;
const UNAUTHENTICATED_MAX_COUNT = 10;
const UNAUTHENTICATED_MAX_LENGTH = 16 * 1024;
const FAST_PATH_DIGITS = 9;
const TABLE_WORDS = 64 * 1024;
/** In place of an offset: the input ran out, or `batch.fault` was set. */
const STOPPED = -1;

/** A type byte, one digit and CRLF. */
const SHORT_LINE_BYTES = 4;
/** A type byte, four digits and CR. */
const MEDIUM_LINE_BYTES = 6;
const NOT_SHORT = -1;

/** The number in a line of one or two digits, given the line's first four bytes as a little-endian word. */
function shortNumber(word: number, type: number): number {
  const first = ((word >>> 8) & 0xff) - ZERO;
  const second = (word >>> 16) & 0xff;
  if ((word & 0xff) !== type || first >>> 0 > 9) return NOT_SHORT;
  if (second === CR) return first;
  return word >>> 24 === CR && first > 0 && (second - ZERO) >>> 0 <= 9 ? first * 10 + second - ZERO : NOT_SHORT;
}

/** The length in a line of three or four digits, of which MEDIUM_LINE_BYTES must have come. No limit is as low as these. */
function mediumLength({ bytes }: Region, start: number): number {
  if (bytes[start] !== DOLLAR || bytes[start + 1] === ZERO) return NOT_SHORT;
  let length = 0;
  let at = start + 1;
  for (; at < start + MEDIUM_LINE_BYTES - 1 && (bytes[at] - ZERO) >>> 0 <= 9; at++)
    length = length * 10 + bytes[at] - ZERO;
  return length >= 100 && bytes[at] === CR ? length : NOT_SHORT;
}

function shortLineBytes(number: number): number {
  return number < 10 ? SHORT_LINE_BYTES : SHORT_LINE_BYTES + 1;
}

/** How far a connection's unfinished request has been read, so that each new byte is scanned once. */
export class ParseProgress {
  /** Arguments still to come, or 0 while the request's first line is incomplete. */
  argumentsLeft = 0;
  /** Where the next of them starts, counted from the start of the request. */
  resumeOffset = 0;
  /** The size that the request will have when the argument now arriving is whole, or 0 if that is unknown. */
  announcedBytes = 0;
  /** How much of the request has been parsed: its whole arguments, and the header of the next. */
  parsedBytes = 0;
  /** Whether the small limits for a client that has not authenticated apply. */
  isRestricted = true;
}

/** Turns RESP and inline requests into the table of a RequestBatch. One parser serves all of a thread's sockets. */
export class RequestParser {
  /** The result of the latest `parse`. */
  readonly batch = new RequestBatch();
  commands = new CommandIndex([]);
  maxBulkBytes = 0;
  maxArgumentCount = 0x7fff_ffff;
  private readonly usualTable = new Int32Array(TABLE_WORDS);
  private table = this.usualTable;
  private tableEnd = 0;
  /** The value of the line that `readNumberLine` last read, or NaN if it was no integer. */
  private readonly lineValue = new Float64Array(1);

  constructor(private readonly hasher: Hasher) {}

  /**
   * Parses `region` up to `end`; it must begin with the start of a request. `batch.length` is then the number of
   * bytes consumed, and the caller passes the rest in again, followed by whatever arrives next.
   */
  parse(region: Region, end: number, progress: ParseProgress): RequestBatch {
    const { batch } = this;
    batch.fault = Fault.None;
    this.table = this.usualTable;
    this.tableEnd = 0;
    let consumed = 0;
    if (progress.argumentsLeft === 0 || this.hasArrived(region, end, progress)) {
      progress.argumentsLeft = progress.announcedBytes = progress.parsedBytes = 0;
      while (consumed < end) {
        consumed = this.readUsualRequests(region, consumed, end, progress);
        if (consumed === end) break;
        const row = this.tableEnd;
        const isMultibulk = region.bytes[consumed] === ASTERISK;
        const next = isMultibulk
          ? this.readMultibulk(region, consumed, end, progress)
          : this.readInline(region, consumed, end);
        if (next === STOPPED) {
          this.tableEnd = row;
          break;
        }
        consumed = next;
      }
    }
    batch.region = region;
    batch.start = batch.row = 0;
    batch.length = consumed;
    batch.table = this.table;
    batch.tableEnd = this.tableEnd;
    return batch;
  }

  /** Scans on through an unfinished request. Once it is whole, it is parsed again from its start. */
  private hasArrived(region: Region, end: number, progress: ParseProgress): boolean {
    const next = this.readArguments(region, 0, progress.resumeOffset, end, progress.argumentsLeft, progress);
    this.tableEnd = 0;
    return next !== STOPPED;
  }

  /** Reads requests while they are here in full and their numbers are short, and returns where it stopped. */
  private readUsualRequests(region: Region, start: number, end: number, progress: ParseProgress): number {
    const { view } = region;
    const { table } = this;
    const maxCount = progress.isRestricted ? UNAUTHENTICATED_MAX_COUNT : this.maxArgumentCount;
    const lastLine = end - SHORT_LINE_BYTES;
    let next = start;
    while (next <= lastLine) {
      const row = this.tableEnd;
      const count = shortNumber(view.getInt32(next, true), ASTERISK);
      const rowEnd = row + ROW_HEADER_WORDS + count * SPAN_WORDS;
      if (count <= 0 || count > maxCount || rowEnd > table.length) break;
      let at = next + shortLineBytes(count);
      for (let span = row + ROW_HEADER_WORDS; span < rowEnd; span += SPAN_WORDS) {
        if (at > lastLine) return next;
        let length = shortNumber(view.getInt32(at, true), DOLLAR);
        if (length === NOT_SHORT) {
          length = at + MEDIUM_LINE_BYTES <= end ? mediumLength(region, at) : NOT_SHORT;
          if (length === NOT_SHORT) return next;
          at += length < 1000 ? 1 : 2;
        }
        at += shortLineBytes(length);
        table[span + SPAN_START] = at;
        table[span + SPAN_LENGTH] = length;
        at += length + CRLF_BYTES;
      }
      if (at > end) break;
      this.tableEnd = rowEnd;
      this.finishRow(region, row, count);
      next = at;
    }
    return next;
  }

  private readMultibulk(region: Region, start: number, end: number, progress: ParseProgress): number {
    const argumentsStart = this.readNumberLine(region, start, end, Fault.EndlessCount);
    if (argumentsStart === STOPPED) return STOPPED;
    const count = this.lineValue[0];
    if (!(count <= this.maxArgumentCount)) return this.fail(Fault.InvalidCount);
    if (count <= 0) return argumentsStart;
    if (count > UNAUTHENTICATED_MAX_COUNT && progress.isRestricted) return this.fail(Fault.UnauthenticatedCount);
    const row = this.startRow();
    const next = this.readArguments(region, start, argumentsStart, end, count | 0, progress);
    if (next !== STOPPED) this.finishRow(region, row, count | 0);
    return next;
  }

  private readArguments(
    region: Region,
    requestStart: number,
    start: number,
    end: number,
    count: number,
    progress: ParseProgress,
  ): number {
    let at = start;
    for (let left = count; left > 0; left--) {
      const valueStart = this.readLengthLine(region, at, end, progress);
      const length = this.lineValue[0];
      if (valueStart === STOPPED || valueStart + length + CRLF_BYTES > end) {
        progress.argumentsLeft = left;
        progress.resumeOffset = at - requestStart;
        progress.parsedBytes = (valueStart === STOPPED ? at : valueStart) - requestStart;
        progress.announcedBytes = valueStart === STOPPED ? 0 : valueStart + length + CRLF_BYTES - requestStart;
        return STOPPED;
      }
      this.addSpan(valueStart, length | 0);
      at = valueStart + (length | 0) + CRLF_BYTES;
    }
    return at;
  }

  private readLengthLine(region: Region, start: number, end: number, progress: ParseProgress): number {
    const next = this.readNumberLine(region, start, end, Fault.EndlessLength);
    if (next === STOPPED) return STOPPED;
    if (region.bytes[start] !== DOLLAR) {
      this.batch.faultByte = region.bytes[start];
      return this.fail(Fault.NotBulk);
    }
    const length = this.lineValue[0];
    if (!(length >= 0 && length <= this.maxBulkBytes)) return this.fail(Fault.InvalidLength);
    if (length > UNAUTHENTICATED_MAX_LENGTH && progress.isRestricted) return this.fail(Fault.UnauthenticatedLength);
    return next;
  }

  /** Reads a type byte, a number and CRLF, and returns the offset after them. */
  private readNumberLine(region: Region, start: number, end: number, endless: Fault): number {
    const { bytes } = region;
    const firstDigit = start + 1;
    const limit = Math.min(end - CRLF_BYTES, firstDigit + FAST_PATH_DIGITS);
    let value = 0;
    let at = firstDigit;
    for (; at < limit; at++) {
      const digit = bytes[at] - ZERO;
      if (digit < 0 || digit > 9) break;
      value = (Math.imul(value, 10) + digit) | 0;
    }
    if (at === firstDigit || bytes[at] !== CR || bytes[firstDigit] === ZERO || bytes[start] <= CR) {
      return this.readUnusualNumberLine(region, start, end, endless);
    }
    this.lineValue[0] = value;
    return at + CRLF_BYTES;
  }

  private readUnusualNumberLine(region: Region, start: number, end: number, endless: Fault): number {
    const lineEnd = this.findLineEnd(region, start, end, CR, endless);
    if (lineEnd === STOPPED || lineEnd + CRLF_BYTES > end) return STOPPED;
    const digitCount = Math.max(0, lineEnd - start - 1);
    this.lineValue[0] = Number(parseInt64Range(region, start + 1, digitCount) ?? Number.NaN);
    return lineEnd + CRLF_BYTES;
  }

  /** As in Redis, a line with a NUL in it never ends, and so is refused at the length limit. */
  private findLineEnd({ bytes }: Region, start: number, end: number, terminator: number, endless: Fault): number {
    const limit = Math.min(end, start + MAX_LINE_BYTES + 1);
    for (let at = start; at < limit && bytes[at] !== 0; at++) {
      if (bytes[at] === terminator) return at;
    }
    return end - start > MAX_LINE_BYTES ? this.fail(endless) : STOPPED;
  }

  /** Unquoted words are never longer than their source, so they are written back over the line. */
  private readInline(region: Region, start: number, end: number): number {
    const lineEnd = this.findLineEnd(region, start, end, LF, Fault.EndlessInline);
    if (lineEnd === STOPPED) return STOPPED;
    const row = this.startRow();
    if (!this.addBareWords(region, start, lineEnd)) {
      this.tableEnd = row + ROW_HEADER_WORDS;
      const words = splitWords(region.bytes.toString('latin1', start, lineEnd));
      if (words === undefined) return this.fail(Fault.UnbalancedQuotes);
      let at = start;
      for (const word of words) {
        writeText(word, region, at);
        this.addSpan(at, word.length);
        at += word.length;
      }
    }
    const count = (this.tableEnd - row - ROW_HEADER_WORDS) / SPAN_WORDS;
    if (count === 0) this.tableEnd = row;
    else this.finishRow(region, row, count);
    return lineEnd + 1;
  }

  /** Splits a line of plain words in place. Gives up at a quote or a control character. */
  private addBareWords({ bytes }: Region, start: number, lineEnd: number): boolean {
    let wordStart = start;
    for (let at = start; at <= lineEnd; at++) {
      const byte = bytes[at];
      if (byte === SPACE || byte === CR || byte === LF) {
        if (at > wordStart) this.addSpan(wordStart, at - wordStart);
        wordStart = at + 1;
      } else if (byte < SPACE || byte === DOUBLE_QUOTE || byte === SINGLE_QUOTE) {
        return false;
      }
    }
    return true;
  }

  private startRow(): number {
    const row = this.tableEnd;
    this.tableEnd += ROW_HEADER_WORDS;
    return row;
  }

  private addSpan(start: number, length: number): void {
    const span = this.tableEnd;
    if (span + SPAN_WORDS > this.table.length) {
      const larger = new Int32Array(this.table.length * 2);
      larger.set(this.table);
      this.table = larger;
    }
    this.table[span + SPAN_START] = start;
    this.table[span + SPAN_LENGTH] = length;
    this.tableEnd = span + SPAN_WORDS;
  }

  private finishRow(region: Region, row: number, count: number): void {
    const { table } = this;
    const name = row + ROW_HEADER_WORDS;
    const match = this.commands.find(region, table[name + SPAN_START], table[name + SPAN_LENGTH]);
    const declaredKeyIndex = firstKeyIndexOf(match);
    const keyIndex = declaredKeyIndex < count ? declaredKeyIndex : 0;
    const key = name + keyIndex * SPAN_WORDS;
    table[row + ROW_COMMAND_ID] = idOf(match);
    table[row + ROW_ARGUMENT_COUNT] = count;
    table[row + ROW_KEY_INDEX] = keyIndex;
    table[row + ROW_KEY_HASH] =
      keyIndex === 0 ? UNHASHED : this.hasher.ofRange(region, table[key + SPAN_START], table[key + SPAN_LENGTH]);
  }

  private fail(fault: Fault): number {
    this.batch.fault = fault;
    return STOPPED;
  }
}
