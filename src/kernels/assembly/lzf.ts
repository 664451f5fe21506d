/** Undoes LZF, whose layout is in `core/rdb/lzf.ts`. */

const MAX_RUN: usize = 32;
const LENGTH_SHIFT = 5;
const LENGTH_BIAS: usize = 2;
const LONG_MATCH: usize = 7;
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
