/** Turns the elements of listpacks and intsets, and the entries of tables, into RESP. The writers return the offset after what they wrote. */
import { digitCountOf, MINUS, writeByte, writeWhole, ZERO } from './digits';
import { printShortest, readDouble } from './double';
import {
  INTEGER_13,
  integerBytesOf,
  loadInteger,
  loadInteger13,
  loadLength12,
  STRING_6,
  STRING_12,
  STRING_32,
} from './listpack-format';

const DOLLAR: u32 = 0x24;
const COMMA: u32 = 0x2c;
const CRLF: u16 = 0x0a0d;
/** "*2\r\n" */
const PAIR_HEADER: u32 = 0x0a0d322a;
/** As `Columns` in `core/command/packed-replies.ts`. */
const FIRST_COLUMN = 1;
const SECOND_COLUMN = 2;
const SCORE_COLUMN = 4;
const PRINTED_SCORE = 8;
/** The bits of these doubles. */
const NEGATIVE_ZERO: u64 = 0x8000000000000000;
const INFINITY: u64 = 0x7ff0000000000000;
/** Whole scores up to here are written out in full. */
const PLAIN_SCORE_MAX: f64 = f64(i64(1) << 62);
const SCORE_TEXT = memory.data(64, 16);

function writeCrlf(to: usize): usize {
  store<u16>(to, CRLF, 0, 1);
  return to + 2;
}

/** It may write a byte too many. The multiplications divide by 100 and by 10, for such numbers. */
function writeHeader(to: usize, length: u32): usize {
  if (length >= 1000) return writeCrlf(writeWhole(writeByte(to, DOLLAR), length));
  to = writeByte(to, DOLLAR);
  const hundreds = (length * 41) >> 12;
  const rest = length - 100 * hundreds;
  const tens = (rest * 103) >> 10;
  // A leading zero is written, and then written over.
  store<u8>(to, ZERO + hundreds);
  to += u32(length >= 100);
  store<u8>(to, ZERO + tens);
  to += u32(length >= 10);
  store<u32>(to, (ZERO + rest - 10 * tens) | (u32(CRLF) << 8), 0, 1);
  return to + 3;
}

/** It may read and write 15 bytes too many. */
function writeText(to: usize, at: usize, length: usize): usize {
  if (ASC_FEATURE_SIMD) {
    let done: usize = 0;
    for (; done + 64 <= length; done += 64) {
      v128.store(to + done, v128.load(at + done, 0, 1), 0, 1);
      v128.store(to + done, v128.load(at + done, 16, 1), 16, 1);
      v128.store(to + done, v128.load(at + done, 32, 1), 32, 1);
      v128.store(to + done, v128.load(at + done, 48, 1), 48, 1);
    }
    for (; done < length; done += 16) v128.store(to + done, v128.load(at + done, 0, 1), 0, 1);
  } else {
    for (let done: usize = 0; done < length; done++) store<u8>(to + done, load<u8>(at + done));
  }
  return writeCrlf(to + length);
}

function writeBulk(to: usize, at: usize, length: usize): usize {
  return inline.always(writeText(inline.always(writeHeader(to, u32(length))), at, length));
}

function writeInteger(to: usize, value: i64): usize {
  const magnitude = u64(abs(value));
  to = writeHeader(to, digitCountOf(magnitude) + i32(value < 0));
  return writeCrlf(writeWhole(value < 0 ? writeByte(to, MINUS) : to, magnitude));
}

function writeScoreText(to: usize, at: usize, length: usize, protocol: i32): usize {
  return writeText(protocol === 2 ? writeHeader(to, u32(length)) : writeByte(to, COMMA), at, length);
}

/** For a finite score other than negative zero. */
function encodeScore(to: usize, score: f64, protocol: i32): usize {
  const magnitude = abs(score);
  const digitsAt = score < 0 ? writeByte(SCORE_TEXT, MINUS) : SCORE_TEXT;
  const isPlain = magnitude <= PLAIN_SCORE_MAX && magnitude === floor(magnitude);
  const length = (isPlain ? writeWhole(digitsAt, i64(magnitude)) : printShortest(digitsAt, magnitude)) - SCORE_TEXT;
  return writeScoreText(to, SCORE_TEXT, length, protocol);
}

/** Returns 0 unless the row that ends at `at` starts at `limit` or later. */
function findRowBefore(at: usize, limit: usize, width: i32): usize {
  for (let left = width; left > 0; left--) {
    // No element of over 4 KiB is taken, so two bytes hold any length that matters.
    if (at < limit + 2) return 0;
    const last = usize(load<u8>(at - 1));
    const before = usize(load<u8>(at - 2));
    if (last >= 0x80 && before >= 0x80) return 0;
    at -= last < 0x80 ? last + 1 : ((before << 7) | (last & 0x7f)) + 2;
    if (at < limit) return 0;
  }
  return at;
}

/** Where the row that was last written ends in the listpack. */
let rowEnd: usize = 0;

/** Returns 0 for a row that passes `limit`, or that has a string of over 4 KiB or a score that is not ordinary. */
function writeRow(to: usize, at: usize, limit: usize, width: i32, columns: i32, protocol: i32): usize {
  const hasScore = (columns & SCORE_COLUMN) !== 0;
  if (hasScore && protocol === 3) {
    store<u32>(to, PAIR_HEADER, 0, 1);
    to += 4;
  }
  for (let column = 0; column < width; column++) {
    if (at + 2 > limit) return 0;
    const first = i32(load<u8>(at));
    let integer: i64 = first;
    let textAt: usize = 0;
    let bodyEnd = at + 1;
    if (first >= STRING_6 && first < INTEGER_13) {
      textAt = at + 1;
      bodyEnd = textAt + (first - STRING_6);
    } else if (first >= STRING_12 && first < STRING_32) {
      textAt = at + 2;
      bodyEnd = textAt + loadLength12(at);
    } else if (first > STRING_32) {
      integer = loadInteger(at + 1, integerBytesOf(first));
      bodyEnd += integerBytesOf(first);
    } else if (first === STRING_32) {
      return 0;
    } else if (first >= INTEGER_13) {
      integer = loadInteger13(at);
      bodyEnd++;
    }
    at = bodyEnd + (bodyEnd - at < 0x80 ? 1 : 2);
    if (at > limit) return 0;
    if (column === 1 && textAt !== 0 && (columns & PRINTED_SCORE) !== 0) {
      to = writeScoreText(to, textAt, bodyEnd - textAt, protocol);
    } else if (hasScore && column === 1) {
      const score = textAt === 0 ? f64(integer) : readDouble(textAt, bodyEnd - textAt);
      if (textAt !== 0 && !(abs(score) > 0)) return 0;
      to = encodeScore(to, score, protocol);
    } else if (column < 2 && (columns & (1 << column)) !== 0) {
      to = textAt === 0 ? writeInteger(to, integer) : inline.always(writeBulk(to, textAt, bodyEnd - textAt));
    }
  }
  rowEnd = at;
  return to;
}

export function encodeRows(
  result: usize,
  to: usize,
  from: usize,
  limit: usize,
  count: i32,
  width: i32,
  columns: i32,
  protocol: i32,
): i32 {
  const isBackward = limit < from;
  let doneCount = 0;
  for (; doneCount < count; doneCount++) {
    const at = isBackward ? findRowBefore(from, limit, width) : from;
    const end = at === 0 ? 0 : inline.always(writeRow(to, at, isBackward ? from : limit, width, columns, protocol));
    if (end === 0) break;
    to = end;
    from = isBackward ? at : rowEnd;
  }
  store<u32>(result, to);
  store<u32>(result, from, 4);
  return doneCount;
}

export function encodeEntries(
  result: usize,
  to: usize,
  at: usize,
  stride: usize,
  maxKeyBytes: usize,
  scores: usize,
  count: i32,
  columns: i32,
  protocol: i32,
): i32 {
  const hasScore = (columns & SCORE_COLUMN) !== 0;
  let doneCount = 0;
  for (; doneCount < count; doneCount++, at += stride) {
    const length = usize(load<u8>(at));
    if (length > maxKeyBytes) break;
    if (hasScore) {
      const bits = load<u64>(scores + (doneCount << 3));
      if (bits === NEGATIVE_ZERO || (bits & INFINITY) === INFINITY) break;
      store<u32>(to, PAIR_HEADER, 0, 1);
      if (protocol === 3) to += 4;
    }
    if (columns & FIRST_COLUMN) to = inline.always(writeBulk(to, at + 1, length));
    const payloadAt = at + 1 + length;
    if (columns & SECOND_COLUMN) to = inline.always(writeBulk(to, payloadAt + 4, load<u32>(payloadAt, 0, 1)));
    if (hasScore) to = encodeScore(to, load<f64>(scores + (doneCount << 3)), protocol);
  }
  store<u32>(result, to);
  return doneCount;
}

export function encodeIntegers(to: usize, at: usize, end: usize, widthBytes: i32): usize {
  for (; at < end; at += widthBytes) to = writeInteger(to, loadInteger(at, widthBytes));
  return to;
}
