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

/** Of eight unsigned lanes. */
function sumOfLanes(lanes: v128): i32 {
  const sums = i32x4.extadd_pairwise_i16x8_u(lanes);
  const low = i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
  return low + i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3);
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
  return sumOfLanes(i16x8.add(i16x8.extadd_pairwise_i8x16_u(even), i16x8.extadd_pairwise_i8x16_u(odd)));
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

// Sparse runs, as `types/string/hyperloglog/sparse.ts` lays them out.
const RANKED: u32 = 0x80;
const LONG: u32 = 0x40;
const STRIDE_BYTES: usize = 16;
const EVEN_BITS = 0x5555;
/** For turning 16 bits into 16 bytes: which half each byte takes, and which bit of that. */
const HALVES = memory.data<i8>([0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1], 16);
const BITS = memory.data<u8>([1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128], 16);

/** The bytes that `countStride` went over: STRIDE_BYTES, or one more. */
let strideBytes: usize = 0;

/**
 * The registers of the runs that start in the next STRIDE_BYTES.
 *
 * The second byte of a long run may look like a first. Among neighbours that all look so, every other one is a first,
 * counted from the left. Adding 1 at the left end of such a group carries through it, which picks out the groups that
 * start at an even place.
 */
function countStride(at: usize): i32 {
  if (ASC_FEATURE_SIMD) {
    const codes = v128.load(at);
    const looksLong = i8x16.ge_s(codes, i8x16.splat(i8(LONG)));
    const marks = i8x16.bitmask(looksLong);
    const evenGroups = ((marks + (marks & ~(marks << 1) & EVEN_BITS)) ^ marks) & marks;
    const firsts = (evenGroups & EVEN_BITS) | (marks & ~evenGroups & ~EVEN_BITS);
    const bits = v128.load(BITS);
    const isSecond = i8x16.eq(v128.and(i8x16.swizzle(i16x8.splat(i16(firsts << 1)), v128.load(HALVES)), bits), bits);
    const isRanked = i8x16.lt_s(codes, i8x16.splat(0));
    const lessOne = v128.bitselect(v128.and(codes, i8x16.splat(3)), v128.andnot(codes, looksLong), isRanked);
    const lows = v128.bitselect(codes, i8x16.add(lessOne, i8x16.splat(1)), isSecond);
    const highs = v128.and(v128.andnot(looksLong, isSecond), v128.and(codes, i8x16.splat(i8(LONG - 1))));
    const highPairs = i16x8.shl(i16x8.extadd_pairwise_i8x16_u(highs), 8);
    const overhang = firsts >> 15;
    strideBytes = STRIDE_BYTES + overhang;
    return sumOfLanes(i16x8.add(i16x8.extadd_pairwise_i8x16_u(lows), highPairs)) + overhang * load<u8>(at, 16);
  }
  let count = 0;
  for (strideBytes = 0; strideBytes < STRIDE_BYTES; strideBytes++) {
    const code = u32(load<u8>(at + strideBytes));
    if (code >= RANKED) count += (code & 3) + 1;
    else if (code < LONG) count += code + 1;
    else count += (((code - LONG) << 8) | u32(load<u8>(at + ++strideBytes))) + 1;
  }
  return count;
}

export function passRuns(result: usize, at: usize, end: usize, index: i32): usize {
  let previousAt = at;
  store<i32>(result, 0);
  for (let from = 0; at + STRIDE_BYTES < end; at += strideBytes) {
    const to = from + inline.always(countStride(at));
    if (to > index) break;
    previousAt = at;
    store<i32>(result, from);
    from = to;
  }
  return previousAt;
}

function raise(at: usize, rank: u32): void {
  store<u8>(at, max<u32>(load<u8>(at), rank));
}

/** For each first byte of a run: its rank, and its length if it is a short run of zeros or of one register. */
const RUN_RANKS = memory.data(256);
const USUAL_LENGTHS = memory.data(256);

function fillRunTables(): void {
  for (let code: u32 = 0; code < 256; code++) {
    store<u8>(RUN_RANKS + code, code < RANKED ? 0 : ((code - RANKED) >> 2) + 1);
    store<u8>(USUAL_LENGTHS + code, code < LONG ? code + 1 : u32((code & (RANKED | 3)) === RANKED));
  }
}

export function raiseToRuns(ranks: usize, count: usize, at: usize, end: usize): bool {
  if (load<u8>(USUAL_LENGTHS) === 0) fillRunTables();
  const ranksEnd = ranks + count;
  for (; at < end; at++) {
    if (ranks >= ranksEnd) return false;
    const code = usize(load<u8>(at));
    const rank = u32(load<u8>(code, RUN_RANKS));
    const length = usize(load<u8>(code, USUAL_LENGTHS));
    // Whether a run is of zeros cannot be foreseen, so both kinds take the same steps.
    raise(ranks, rank);
    if (length !== 0) {
      ranks += length;
    } else if (rank === 0) {
      ranks += (((code - LONG) << 8) | usize(load<u8>(++at))) + 1;
    } else {
      for (const runEnd = ranks + (code & 3) + 1; ranks < runEnd; ranks++) raise(ranks, rank);
    }
  }
  return at === end && ranks === ranksEnd;
}
