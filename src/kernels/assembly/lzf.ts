/** Makes and undoes LZF, whose layout is in `core/rdb/lzf.ts`. */

const MAX_RUN: usize = 32;
const LENGTH_SHIFT = 5;
const LENGTH_BIAS: usize = 2;
const LONG_MATCH: usize = 7;
const MIN_MATCH: usize = 3;
const MAX_MATCH = LENGTH_BIAS + LONG_MATCH + 255;
const MAX_DISTANCE: usize = 8192;
const MAX_TABLE_BITS = 13;
/** After each 2^this bytes without a match the search takes longer strides, so random data costs little. */
const STRIDE_SHIFT = 6;
const LANE_BYTES: usize = 16;
const WORD_BYTES: usize = 8;

/** From earlier bytes that may overlap the target. It may write up to 15 bytes too many. */
function copyForwards(to: usize, from: usize, length: usize): void {
  const end = to + length;
  if (ASC_FEATURE_SIMD) {
    if (to - from >= LANE_BYTES) {
      for (; to < end; to += LANE_BYTES, from += LANE_BYTES) v128.store(to, v128.load(from));
    } else if (to - from >= WORD_BYTES) {
      for (; to < end; to += WORD_BYTES, from += WORD_BYTES) store<u64>(to, load<u64>(from));
    }
  }
  for (; to < end; to++, from++) store<u8>(to, load<u8>(from));
}

export function expandLzf(state: usize, at: usize, end: usize, start: usize, to: usize, limit: usize): usize {
  while (at < end && to < limit) {
    const control: usize = load<u8>(at);
    if (control < MAX_RUN) {
      const length = control + 1;
      if (at + length >= end) break;
      inline.always(copyForwards(to, at + 1, length));
      at += 1 + length;
      to += length;
    } else {
      const isLong = control >> LENGTH_SHIFT === LONG_MATCH;
      const last = at + (isLong ? 2 : 1);
      if (last >= end) break;
      const length = LENGTH_BIAS + (control >> LENGTH_SHIFT) + (isLong ? usize(load<u8>(at, 1)) : 0);
      const distance = (((control & (MAX_RUN - 1)) << 8) | usize(load<u8>(last))) + 1;
      if (distance > to - start) break;
      inline.always(copyForwards(to, to - distance, length));
      at = last + 1;
      to += length;
    }
  }
  store<u32>(state, at);
  return to;
}

/** It may write up to 31 bytes too many. */
function writeRuns(to: usize, at: usize, end: usize): usize {
  for (; at < end; at += MAX_RUN) {
    const length = min(end - at, MAX_RUN);
    store<u8>(to++, length - 1);
    if (ASC_FEATURE_SIMD) {
      v128.store(to, v128.load(at));
      v128.store(to, v128.load(at, LANE_BYTES), LANE_BYTES);
    } else {
      for (let done: usize = 0; done < length; done++) store<u8>(to + done, load<u8>(at + done));
    }
    to += length;
  }
  return to;
}

function writeReference(to: usize, length: usize, distance: usize): usize {
  const stated = length - LENGTH_BIAS;
  store<u8>(to++, (min(stated, LONG_MATCH) << LENGTH_SHIFT) | ((distance - 1) >> 8));
  if (stated >= LONG_MATCH) store<u8>(to++, stated - LONG_MATCH);
  store<u8>(to, distance - 1);
  return to + 1;
}

/** For two places that start with MIN_MATCH bytes alike. It reads up to 8 bytes too many. */
function matchLength(earlier: usize, at: usize, maxLength: usize): usize {
  for (let length = MIN_MATCH; length < maxLength; length += WORD_BYTES) {
    const difference = load<u64>(earlier + length, 0, 1) ^ load<u64>(at + length, 0, 1);
    if (difference !== 0) return min(length + usize(ctz(difference) >> 3), maxLength);
  }
  return maxLength;
}

/**
 * The table has the low 16 bits of the place where each hash of three bytes was last seen. It starts empty, so that equal
 * inputs always compress alike, and a short input uses only a part of it.
 */
export function compressLzf(table: usize, start: usize, end: usize, to: usize): usize {
  const tableBits = min(33 - i32(clz(u32(end - start))), MAX_TABLE_BITS);
  memory.fill(table, 0, 2 << tableBits);
  let runStart = start;
  for (let at = start + 1; at + MIN_MATCH < end; ) {
    const triple = load<u32>(at, 0, 1) << 8;
    const slot = table + (usize(((triple >> 8) * 0x9e3779b1) >> (32 - tableBits)) << 1);
    const distance = usize(u16(at - start - load<u16>(slot)));
    store<u16>(slot, u16(at - start));
    if (load<u32>(at - distance, 0, 1) << 8 !== triple || distance - 1 >= MAX_DISTANCE) {
      at += 1 + min((at - runStart) >> STRIDE_SHIFT, MAX_RUN);
      continue;
    }
    const length = inline.always(matchLength(at - distance, at, min(end - at, MAX_MATCH)));
    to = inline.always(writeReference(inline.always(writeRuns(to, runStart, at)), length, distance));
    at += length;
    runStart = at;
  }
  return writeRuns(to, runStart, end);
}
