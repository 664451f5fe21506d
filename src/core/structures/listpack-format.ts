/**
 * Redis's listpack, byte for byte, so that saving one is a copy.
 *
 *     total bytes: 4 │ element count: 2 │ element │ … │ 0xFF          (a count of 65535 means "count them")
 *     element:  encoding and data │ their length, 7 bits a byte, to be read backwards
 *
 *     0xxxxxxx            integer, 0 to 127          11110000 + 4 bytes    string with a 32-bit length
 *     10xxxxxx            string, up to 63 bytes     11110001 + 2 bytes    16-bit integer
 *     110xxxxx + 1 byte   13-bit integer             11110010 + 3 bytes    24-bit integer
 *     1110xxxx + 1 byte   string, up to 4095 bytes   11110011, 11110100    32-bit and 64-bit integers
 *
 * Text that is a canonical 64-bit integer is stored as one. The functions here take an element's offset in a region.
 *
 * Versions of Redis disagree on an element whose encoding and data take exactly 2^14 - 1, 2^21 - 1 or 2^28 - 1 bytes:
 * up to 7.4 its trailing length starts with an extra zero byte, and 8.8, which is followed here, refuses that form.
 */
import { equalBytes, type Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { parseDouble } from '../../numbers/double.ts';
import { formatInt64, type Int64, readInt64, readRoundedInt64, writeInt64 } from '../../numbers/int64.ts';

export const TOTAL_BYTES_OFFSET = 0;
export const COUNT_OFFSET = 4;
export const HEADER_BYTES = 6;
export const END_MARK = 0xff;
export const EMPTY_BYTES = HEADER_BYTES + 1;
export const UNKNOWN_COUNT = 0xffff;

export const SHORT_STRING_MAX_LENGTH = 63;

const STRING_6 = 0x80;
const INTEGER_13 = 0xc0;
const STRING_12 = 0xe0;
const STRING_32 = 0xf0;
const INTEGER_16 = 0xf1;
const INTEGER_24 = 0xf2;
const INTEGER_32 = 0xf3;
const INTEGER_64 = 0xf4;

/** The length of the encoding and the data, or 0 if the first byte is no encoding. */
export function bodyBytesAt(region: Region, at: number): number {
  const first = region.bytes[at];
  if (first < STRING_6) return 1;
  if (first < INTEGER_13) return 1 + (first & 0x3f);
  if (first < STRING_12) return 2;
  if (first < STRING_32) return 2 + (((first & 0x0f) << 8) | region.bytes[at + 1]);
  if (first === STRING_32) return 5 + region.view.getUint32(at + 1, true);
  if (first <= INTEGER_32) return first - INTEGER_16 + 3;
  return first === INTEGER_64 ? 9 : 0;
}

/** The whole size of an element whose encoding and data take `bodyBytes`. */
export function withBackLength(bodyBytes: number): number {
  if (bodyBytes <= 127) return bodyBytes + 1;
  if (bodyBytes <= 16383) return bodyBytes + 2;
  if (bodyBytes <= 2097151) return bodyBytes + 3;
  return bodyBytes + (bodyBytes <= 268435455 ? 4 : 5);
}

export function elementBytesAt(region: Region, at: number): number {
  const first = region.bytes[at];
  // The two commonest encodings come first, and their trailing length is one byte.
  if (first < INTEGER_13) return first < STRING_6 ? 2 : first - STRING_6 + 2;
  if (first === INTEGER_64) return 10;
  return withBackLength(bodyBytesAt(region, at));
}

/** The index of the last byte in which a text differs from as many bytes at `at`, or -1. */
function lastDifference({ bytes }: Region, at: number, text: Slice): number {
  let index = text.length - 1;
  while (index >= 0 && bytes[at + index] === text.at(index)) index--;
  return index;
}

/** A short string's byte and the one before it in its element, as a little-endian number. */
function pairEndingAt(text: Slice, index: number): number {
  return (index === 0 ? STRING_6 | text.length : text.at(index - 1)) | (text.at(index) << 8);
}

/**
 * The offset of the first of every `stride`th element from `from` on that is this text, or -1. It must be a short string
 * that is not empty. An element's first byte gives its length, and its last two tell most others of that length apart.
 * Where they do not, as among addresses of one domain, the search goes on with two that did.
 */
export function findShortString(region: Region, from: number, text: Slice, stride: number): number {
  const { bytes, view } = region;
  const { length } = text;
  const wantedFirst = STRING_6 | length;
  let probe = length - 1;
  let wantedPair = pairEndingAt(text, probe);
  for (let at = from, likeCount = 0; bytes[at] !== END_MARK; ) {
    if (bytes[at] === wantedFirst) {
      if (view.getUint16(at + probe, true) === wantedPair) {
        if (equalBytes(region, at + 1, text.region, text.start, length)) return at;
        // By chance alone, one element in a hundred has the same two digits.
        if (++likeCount % 4 === 0) probe = lastDifference(region, at + 1, text);
        wantedPair = pairEndingAt(text, probe);
      }
      // This step need not wait for the byte to be loaded.
      at += length + 2;
    } else {
      at += elementBytesAt(region, at);
    }
    for (let left = stride; left > 1 && bytes[at] !== END_MARK; left--) at += elementBytesAt(region, at);
  }
  return -1;
}

/** The size of the element that ends just before `at`. */
export function elementBytesBefore({ bytes }: Region, at: number): number {
  let bodyBytes = 0;
  for (let from = at - 1, shift = 0; ; from--, shift += 7) {
    bodyBytes |= (bytes[from] & 0x7f) << shift;
    if (bytes[from] < 0x80) return withBackLength(bodyBytes);
  }
}

/** The bytes before a string element's data, or 0 for an integer element. */
export function stringHeaderBytes(first: number): number {
  if (first < STRING_6) return 0;
  if (first < INTEGER_13) return 1;
  if (first < STRING_12) return 0;
  if (first < STRING_32) return 2;
  return first === STRING_32 ? 5 : 0;
}

/** The element's value, or undefined if it is a string. */
export function integerAt({ bytes, view }: Region, at: number): Int64 | undefined {
  const first = bytes[at];
  if (first < STRING_6) return first;
  if (first >= INTEGER_13 && first < STRING_12) return (view.getUint16(at) << 19) >> 19;
  if (first === INTEGER_16) return view.getInt16(at + 1, true);
  if (first === INTEGER_24) return view.getInt32(at, true) >> 8;
  if (first === INTEGER_32) return view.getInt32(at + 1, true);
  return first === INTEGER_64 ? readInt64(view, at + 1) : undefined;
}

/** The element as a score: an integer's nearest double, or the number that a string spells. */
export function scoreAt(region: Region, at: number): number {
  if (region.bytes[at] === INTEGER_64) return readRoundedInt64(region.view, at + 1);
  return (integerAt(region, at) as number | undefined) ?? parseDouble(readElement(region, at, new Slice())) ?? 0;
}

/** The element as text. A string is not copied. */
export function readElement(region: Region, at: number, into: Slice): Slice {
  const first = region.bytes[at];
  if (first >= STRING_6 && first < INTEGER_13) return into.set(region, at + 1, first - STRING_6);
  const headerBytes = stringHeaderBytes(first);
  if (headerBytes > 0) return into.set(region, at + headerBytes, bodyBytesAt(region, at) - headerBytes);
  const text = formatInt64(integerAt(region, at) as Int64);
  return into.set(text.region, text.start, text.length);
}

/** Whether the element, whose body takes `bodyBytes`, is this string or this integer. */
export function holdsAt(region: Region, at: number, bodyBytes: number, wanted: Slice | Int64): boolean {
  const headerBytes = stringHeaderBytes(region.bytes[at]);
  if (typeof wanted !== 'object') return headerBytes === 0 && integerAt(region, at) === wanted;
  const { length } = wanted;
  if (headerBytes === 0 || bodyBytes - headerBytes !== length) return false;
  // Names and ids mostly begin alike.
  if (length > 0 && region.bytes[at + bodyBytes - 1] !== wanted.at(length - 1)) return false;
  return equalBytes(region, at + headerBytes, wanted.region, wanted.start, length);
}

export function stringBodyBytes(length: number): number {
  if (length <= SHORT_STRING_MAX_LENGTH) return 1 + length;
  return length + (length < 4096 ? 2 : 5);
}

export function integerBodyBytes(value: Int64): number {
  if (typeof value === 'bigint') return 9;
  if (value >= 0 && value <= 127) return 1;
  if (value >= -4096 && value <= 4095) return 2;
  if (value >= -32768 && value <= 32767) return 3;
  if (value >= -8388608 && value <= 8388607) return 4;
  return value >= -2147483648 && value <= 2147483647 ? 5 : 9;
}

export function writeString(region: Region, at: number, value: Slice): void {
  const { length } = value;
  const bodyBytes = stringBodyBytes(length);
  const headerBytes = bodyBytes - length;
  if (headerBytes === 1) {
    region.bytes[at] = STRING_6 | length;
  } else if (headerBytes === 2) {
    region.view.setUint16(at, (STRING_12 << 8) | length);
  } else {
    region.bytes[at] = STRING_32;
    region.view.setUint32(at + 1, length, true);
  }
  value.copyTo(region, at + headerBytes);
  writeBackLength(region, at, bodyBytes);
}

export function writeInteger(region: Region, at: number, value: Int64): void {
  const { bytes, view } = region;
  const bodyBytes = integerBodyBytes(value);
  const small = typeof value === 'number' ? value : 0;
  if (bodyBytes === 1) {
    bytes[at] = small;
  } else if (bodyBytes === 2) {
    view.setUint16(at, (INTEGER_13 << 8) | (small & 0x1fff));
  } else if (bodyBytes === 9) {
    bytes[at] = INTEGER_64;
    writeInt64(view, at + 1, value);
  } else {
    bytes[at] = INTEGER_16 + bodyBytes - 3;
    for (let index = 1; index < bodyBytes; index++) bytes[at + index] = small >> (8 * (index - 1));
  }
  writeBackLength(region, at, bodyBytes);
}

function writeBackLength({ bytes }: Region, at: number, bodyBytes: number): void {
  const first = at + bodyBytes;
  let rest = bodyBytes;
  for (let to = at + withBackLength(bodyBytes) - 1; to > first; to--, rest >>>= 7) bytes[to] = (rest & 0x7f) | 0x80;
  bytes[first] = rest;
}
