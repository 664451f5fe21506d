/** Ranks take a byte each. Registers take six bits, packed from the lowest bit up, so that three bytes hold four. */

const MASK = 0x3f;
const RANK_COUNT: usize = 64;
/** Few enough that a byte can count its share of them. */
const TALLY_STRETCH: usize = 4096;

/** V8 builds a constant vector anew at each use, even in a loop, but keeps one that it has loaded. */
const SPREAD = memory.data<i8>([0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1], 16);
const GATHER = memory.data<i8>([0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1], 16);
const RANK_MASKS = memory.data<i32>([MASK, MASK << 8, MASK << 16, MASK << 24]);
const LOW_BYTES_AND_WEIGHTS = memory.data<i32>([0x00ff00ff, 1 | (1 << (16 + 12))]);

/** Reads up to four bytes past the registers. */
export function raiseRanks(ranks: usize, registers: usize, count: usize): void {
  const end = ranks + count;
  if (ASC_FEATURE_SIMD) {
    const spread = v128.load(SPREAD);
    const first = v128.load32_splat(RANK_MASKS, 0);
    const second = v128.load32_splat(RANK_MASKS, 4);
    const third = v128.load32_splat(RANK_MASKS, 8);
    const fourth = v128.load32_splat(RANK_MASKS, 12);
    for (; ranks + 16 <= end; ranks += 16, registers += 12) {
      const groups = i8x16.swizzle(v128.load(registers, 0, 1), spread);
      const low = v128.or(v128.and(groups, first), v128.and(i32x4.shl(groups, 2), second));
      const high = v128.or(v128.and(i32x4.shl(groups, 4), third), v128.and(i32x4.shl(groups, 6), fourth));
      v128.store(ranks, i8x16.max_u(v128.load(ranks), v128.or(low, high)));
    }
  }
  for (; ranks < end; registers += 3) {
    let group = load<u32>(registers, 0, 1);
    for (const next = ranks + 4; ranks < next; ranks++, group >>= 6) {
      store<u8>(ranks, max<u32>(load<u8>(ranks), group & MASK));
    }
  }
}

/** Writes up to four bytes past the registers. */
export function packRanks(registers: usize, ranks: usize, count: usize): void {
  const end = ranks + count;
  if (ASC_FEATURE_SIMD) {
    const gather = v128.load(GATHER);
    const lowBytes = v128.load32_splat(LOW_BYTES_AND_WEIGHTS, 0);
    const weights = v128.load32_splat(LOW_BYTES_AND_WEIGHTS, 4);
    for (; ranks + 16 <= end; ranks += 16, registers += 12) {
      const bytes = v128.load(ranks);
      const pairs = v128.or(v128.and(bytes, lowBytes), i16x8.shr_u(v128.andnot(bytes, lowBytes), 2));
      v128.store(registers, i8x16.swizzle(i32x4.dot_i16x8_s(pairs, weights), gather), 0, 1);
    }
  }
  for (; ranks < end; ranks += 4, registers += 3) {
    const bytes = load<u32>(ranks);
    const pairs = (bytes & 0x00ff00ff) | ((bytes & 0xff00ff00) >> 2);
    store<u32>(registers, (pairs & 0xffff) | ((pairs >> 16) << 12), 0, 1);
  }
}

function addToTally(histogram: usize, rank: usize, count: i32): void {
  const counter = histogram + (rank << 2);
  store<i32>(counter, load<i32>(counter) + count);
}

/** The length is a multiple of 64, up to TALLY_STRETCH. */
function countEqual(at: usize, end: usize, rank: i8): i32 {
  const wanted = i8x16.splat(rank);
  let even = i8x16.splat(0);
  let odd = even;
  for (; at < end; at += 64) {
    even = i8x16.sub(i8x16.sub(even, i8x16.eq(v128.load(at, 0), wanted)), i8x16.eq(v128.load(at, 32), wanted));
    odd = i8x16.sub(i8x16.sub(odd, i8x16.eq(v128.load(at, 16), wanted)), i8x16.eq(v128.load(at, 48), wanted));
  }
  const sums = i32x4.extadd_pairwise_i16x8_u(
    i16x8.add(i16x8.extadd_pairwise_i8x16_u(even), i16x8.extadd_pairwise_i8x16_u(odd)),
  );
  return (
    i32x4.extract_lane(sums, 0) +
    i32x4.extract_lane(sums, 1) +
    i32x4.extract_lane(sums, 2) +
    i32x4.extract_lane(sums, 3)
  );
}

export function tallyRanks(histogram: usize, ranks: usize, count: usize): void {
  const end = ranks + count;
  for (let rank: usize = 0; rank < RANK_COUNT; rank++) store<i32>(histogram + (rank << 2), 0);
  if (ASC_FEATURE_SIMD) {
    // All the ranks lie among the first twenty or so, and a vector pass for each beats counting them one by one.
    while (ranks + 64 <= end) {
      const length = min<usize>((end - ranks) & ~63, TALLY_STRETCH);
      for (let rank: usize = 0, left = i32(length); left > 0 && rank < RANK_COUNT; rank++) {
        const equalCount = countEqual(ranks, ranks + length, i8(rank));
        addToTally(histogram, rank, equalCount);
        left -= equalCount;
      }
      ranks += length;
    }
  }
  for (; ranks < end; ranks++) addToTally(histogram, load<u8>(ranks), 1);
}
