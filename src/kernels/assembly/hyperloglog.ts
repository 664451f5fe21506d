/** Ranks take a byte each. Registers take six bits, packed from the lowest bit up, so that three bytes hold four. */

const MASK = 0x3f;
const RANK_COUNT: usize = 64;
/** Neighbouring ranks are often equal, and each would wait for the other's count if they shared a table. */
const TABLE_COUNT: usize = 4;
const TABLE_BYTES: usize = RANK_COUNT * 4;
const TABLES = memory.data(i32(TABLE_COUNT * TABLE_BYTES), 16);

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

function tally(table: usize, rank: usize): void {
  const counter = TABLES + table * TABLE_BYTES + (rank << 2);
  store<i32>(counter, load<i32>(counter) + 1);
}

function tallyFour(ranks: usize): void {
  tally(0, load<u8>(ranks, 0));
  tally(1, load<u8>(ranks, 1));
  tally(2, load<u8>(ranks, 2));
  tally(3, load<u8>(ranks, 3));
}

export function tallyRanks(histogram: usize, ranks: usize, count: usize): void {
  const end = ranks + count;
  // A counter of up to a few hundred elements is nearly all zeros.
  let zeroCount = 0;
  if (ASC_FEATURE_SIMD) {
    for (; ranks + 16 <= end; ranks += 16) {
      if (v128.any_true(v128.load(ranks))) {
        for (let at: usize = 0; at < 16; at += TABLE_COUNT) inline.always(tallyFour(ranks + at));
      } else {
        zeroCount += 16;
      }
    }
  }
  for (; ranks < end; ranks += TABLE_COUNT) tallyFour(ranks);
  store<i32>(TABLES, load<i32>(TABLES) + zeroCount);
  for (let at: usize = 0; at < TABLE_BYTES; at += 4) {
    let total = 0;
    for (let counter = TABLES + at; counter < TABLES + TABLE_COUNT * TABLE_BYTES; counter += TABLE_BYTES) {
      total += load<i32>(counter);
      store<i32>(counter, 0);
    }
    store<i32>(histogram + at, total);
  }
}
