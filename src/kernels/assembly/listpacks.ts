/**
 * Vouches for the usual listpack in one pass. Whatever is damaged, irregular or merely rare gets UNUSUAL, and the full
 * checks in `core/rdb/` then decide.
 */
import { MINUS, ZERO } from './digits';
import { readDouble } from './double';
import {
  COUNT_AT,
  END_MARK,
  HEADER_BYTES,
  INTEGER_13,
  INTEGER_16,
  INTEGER_32,
  INTEGER_64,
  integerBytesOf,
  loadInteger,
  loadInteger13,
  loadLength12,
  STRING_6,
  STRING_12,
  STRING_32,
} from './listpack-format';

const UNUSUAL = -1;
const MAX_SHORT_BYTES: usize = 63;
const MAX_INTEGER_TEXT_BYTES: usize = 20;

const MAX_ROWS = 512;
/** A table of the rows so far, by the hash of their first element. It is sparse, since each collision is a branch missed. */
const MAX_SLOT_BITS = 11;
const SEEN = memory.data(4 << MAX_SLOT_BITS, 16);
const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
/** The hash has no secret, so someone who makes rows collide gets the full check. */
const PROBES_PER_ROW = 8;

// The element that was last read.
let integer: i64 = 0;
/** 0 for an integer. */
let textAt: usize = 0;
let bodyEnd: usize = 0;

function mightBeInteger(at: usize, end: usize): bool {
  if (u32(load<u8>(at)) > ZERO + 9 || at === end || end - at > MAX_INTEGER_TEXT_BYTES) return false;
  if (u32(load<u8>(at)) === ZERO) return end - at === 1;
  if (u32(load<u8>(at)) === MINUS) at++;
  for (; at < end; at++) if (u32(load<u8>(at)) - ZERO > 9) return false;
  return true;
}

/** Returns whether it is in its shortest form. */
function readInteger(at: usize, first: i32): bool {
  const dataBytes = integerBytesOf(first);
  integer = loadInteger(at + 1, dataBytes);
  bodyEnd = at + 1 + dataBytes;
  const shorterBits = first === INTEGER_16 ? 13 : first <= INTEGER_32 ? 8 * (dataBytes - 1) : 32;
  return (integer ^ (integer >> 63)) >> i64(shorterBits - 1) !== 0;
}

/** Returns where the element ends, or 0 unless it is regular and ends by `limit`. */
function readElement(at: usize, limit: usize): usize {
  const first = i32(load<u8>(at));
  textAt = 0;
  if (first < STRING_6) {
    integer = first;
    bodyEnd = at + 1;
  } else if (first < INTEGER_13) {
    textAt = at + 1;
    bodyEnd = textAt + (first - STRING_6);
  } else if (first < STRING_12) {
    integer = loadInteger13(at);
    bodyEnd = at + 2;
    if (integer >= 0 && integer < STRING_6) return 0;
  } else if (first < STRING_32) {
    textAt = at + 2;
    bodyEnd = textAt + loadLength12(at);
    if (bodyEnd - textAt <= MAX_SHORT_BYTES) return 0;
  } else if (first < INTEGER_16 || first > INTEGER_64 || !readInteger(at, first)) {
    return 0;
  }
  if (bodyEnd >= limit || (textAt !== 0 && inline.always(mightBeInteger(textAt, bodyEnd)))) return 0;
  const bodyBytes = u32(bodyEnd - at);
  if (bodyBytes < 0x80) return u32(load<u8>(bodyEnd)) === bodyBytes ? bodyEnd + 1 : 0;
  const isSound =
    u32(load<u8>(bodyEnd)) === bodyBytes >> 7 && u32(load<u8>(bodyEnd, 1)) === ((bodyBytes & 0x7f) | 0x80);
  return isSound && bodyEnd + 2 <= limit ? bodyEnd + 2 : 0;
}

/** The same, without taking note of the element. Most are small integers, or short words. */
function passElement(at: usize, limit: usize): usize {
  const first = u32(load<u8>(at));
  const isTiny = first < u32(STRING_6);
  if (isTiny || (first - STRING_6 - 1 < u32(MAX_SHORT_BYTES) && u32(load<u8>(at, 1)) > ZERO + 9)) {
    const bodyBytes: u32 = isTiny ? 1 : first - STRING_6 + 1;
    if (at + bodyBytes < limit && u32(load<u8>(at + bodyBytes)) === bodyBytes) return at + bodyBytes + 1;
  }
  return readElement(at, limit);
}

function hashOf(at: usize, end: usize): u32 {
  let hash: u64 = 0;
  for (; at + 8 < end; at += 8) hash = rotl<u64>((hash ^ load<u64>(at, 0, 1)) * MULTIPLIER, 32);
  hash = (hash ^ (load<u64>(at, 0, 1) << (8 * u64(at + 8 - end)))) * MULTIPLIER;
  return u32(((hash ^ (hash >> 32)) * MULTIPLIER) >> 32);
}

/** Whether two elements are texts, and in the order of `memcmp` with a prefix first. */
function precedes(firstAt: usize, secondAt: usize, limit: usize): bool {
  readElement(firstAt, limit);
  let a = textAt;
  const aEnd = bodyEnd;
  readElement(secondAt, limit);
  let b = textAt;
  if (a === 0 || b === 0) return false;
  for (; a < aEnd && b < bodyEnd; a++, b++) if (load<u8>(a) !== load<u8>(b)) return load<u8>(a) < load<u8>(b);
  return a === aEnd && b < bodyEnd;
}

/** It may clear up to 15 slots too many. */
function clearSeen(slotCount: i32): void {
  for (let at = SEEN; at < SEEN + (slotCount << 2); at += ASC_FEATURE_SIMD ? 64 : 4) {
    if (ASC_FEATURE_SIMD) {
      const zeros = i8x16.splat(0);
      v128.store(at, zeros, 0);
      v128.store(at, zeros, 16);
      v128.store(at, zeros, 32);
      v128.store(at, zeros, 48);
    } else {
      store<u32>(at, 0);
    }
  }
}

export function countUsualRows(start: usize, length: usize, width: i32, hasScores: bool): i32 {
  const limit = start + length - 1;
  if (length <= HEADER_BYTES || load<u32>(start, 0, 1) !== u32(length) || load<u8>(limit) !== END_MARK) return UNUSUAL;
  const elementCount = i32(load<u16>(start, COUNT_AT, 1));
  const rowCount = elementCount / max(width, 1);
  if (width > 0 && (rowCount > MAX_ROWS || rowCount * width !== elementCount)) return UNUSUAL;
  const slotBits = width > 0 ? min(35 - clz(max(rowCount - 1, 1)), MAX_SLOT_BITS) : 0;
  clearSeen(1 << slotBits);
  let probesLeft = PROBES_PER_ROW * rowCount;
  let previousScore: f64 = 0;
  let previousAt: usize = 0;
  let at = start + HEADER_BYTES;
  for (let row = 0; row < rowCount; row++) {
    const rowAt = at;
    at = inline.always(passElement(at, limit));
    if (at === 0) return UNUSUAL;
    if (width === 0) continue;
    // Two elements with one hash are taken for a repeat. The lowest bit tells a hash from an empty slot.
    const hash = inline.always(hashOf(rowAt, at - 1)) | 1;
    let slot = hash >> (32 - slotBits);
    for (; load<u32>(SEEN + (slot << 2)) !== 0; slot = (slot + 1) & ((1 << slotBits) - 1)) {
      if (load<u32>(SEEN + (slot << 2)) === hash || --probesLeft < 0) return UNUSUAL;
    }
    store<u32>(SEEN + (slot << 2), hash);
    if (!hasScores) {
      for (let left = width - 1; left > 0 && at !== 0; left--) at = inline.always(passElement(at, limit));
      if (at === 0) return UNUSUAL;
      continue;
    }
    at = inline.always(readElement(at, limit));
    if (at === 0) return UNUSUAL;
    const score = textAt === 0 ? f64(integer) : readDouble(textAt, bodyEnd - textAt);
    const follows =
      row === 0 || score > previousScore || (score === previousScore && precedes(previousAt, rowAt, limit));
    if (F64.isNaN(score) || !follows) return UNUSUAL;
    previousScore = score;
    previousAt = rowAt;
  }
  return at === limit ? rowCount : UNUSUAL;
}
