/** Blocks start at multiples of 16. Combining works in whole steps, so it may write up to 63 bytes past the length. */

const LANE_BYTES: usize = ASC_FEATURE_SIMD ? 16 : 4;
/** With one lane a step, the loop itself would take most of the time. */
const STEP_BYTES: usize = ASC_FEATURE_SIMD ? 4 * LANE_BYTES : LANE_BYTES;

export function countSetBits(at: usize, length: usize): i32 {
  const end = at + length;
  let count = 0;
  if (ASC_FEATURE_SIMD) {
    // A scalar instruction, but faster than the vector one, which x86 has to emulate.
    let even: u64 = 0;
    let odd: u64 = 0;
    for (; at + 64 <= end; at += 64) {
      even += popcnt(load<u64>(at, 0)) + popcnt(load<u64>(at, 8));
      odd += popcnt(load<u64>(at, 16)) + popcnt(load<u64>(at, 24));
      even += popcnt(load<u64>(at, 32)) + popcnt(load<u64>(at, 40));
      odd += popcnt(load<u64>(at, 48)) + popcnt(load<u64>(at, 56));
    }
    count = i32(even + odd);
  }
  for (; at + 4 <= end; at += 4) count += popcnt(load<i32>(at));
  for (; at < end; at++) count += popcnt(i32(load<u8>(at)));
  return count;
}

export function andBlocks(target: usize, source: usize, length: usize): void {
  for (const end = target + length; target < end; target += STEP_BYTES, source += STEP_BYTES) {
    if (ASC_FEATURE_SIMD) {
      v128.store(target, v128.and(v128.load(target, 0), v128.load(source, 0)), 0);
      v128.store(target, v128.and(v128.load(target, 16), v128.load(source, 16)), 16);
      v128.store(target, v128.and(v128.load(target, 32), v128.load(source, 32)), 32);
      v128.store(target, v128.and(v128.load(target, 48), v128.load(source, 48)), 48);
    } else {
      store<i32>(target, load<i32>(target) & load<i32>(source));
    }
  }
}

export function orBlocks(target: usize, source: usize, length: usize): void {
  for (const end = target + length; target < end; target += STEP_BYTES, source += STEP_BYTES) {
    if (ASC_FEATURE_SIMD) {
      v128.store(target, v128.or(v128.load(target, 0), v128.load(source, 0)), 0);
      v128.store(target, v128.or(v128.load(target, 16), v128.load(source, 16)), 16);
      v128.store(target, v128.or(v128.load(target, 32), v128.load(source, 32)), 32);
      v128.store(target, v128.or(v128.load(target, 48), v128.load(source, 48)), 48);
    } else {
      store<i32>(target, load<i32>(target) | load<i32>(source));
    }
  }
}

export function xorBlocks(target: usize, source: usize, length: usize): void {
  for (const end = target + length; target < end; target += STEP_BYTES, source += STEP_BYTES) {
    if (ASC_FEATURE_SIMD) {
      v128.store(target, v128.xor(v128.load(target, 0), v128.load(source, 0)), 0);
      v128.store(target, v128.xor(v128.load(target, 16), v128.load(source, 16)), 16);
      v128.store(target, v128.xor(v128.load(target, 32), v128.load(source, 32)), 32);
      v128.store(target, v128.xor(v128.load(target, 48), v128.load(source, 48)), 48);
    } else {
      store<i32>(target, load<i32>(target) ^ load<i32>(source));
    }
  }
}

export function andNotBlocks(target: usize, source: usize, length: usize): void {
  for (const end = target + length; target < end; target += STEP_BYTES, source += STEP_BYTES) {
    if (ASC_FEATURE_SIMD) {
      v128.store(target, v128.andnot(v128.load(target, 0), v128.load(source, 0)), 0);
      v128.store(target, v128.andnot(v128.load(target, 16), v128.load(source, 16)), 16);
      v128.store(target, v128.andnot(v128.load(target, 32), v128.load(source, 32)), 32);
      v128.store(target, v128.andnot(v128.load(target, 48), v128.load(source, 48)), 48);
    } else {
      store<i32>(target, load<i32>(target) & ~load<i32>(source));
    }
  }
}

export function invertBlock(target: usize, length: usize): void {
  for (const end = target + length; target < end; target += LANE_BYTES) {
    if (ASC_FEATURE_SIMD) v128.store(target, v128.not(v128.load(target)));
    else store<i32>(target, ~load<i32>(target));
  }
}

export function noteRepeatedBits(target: usize, a: usize, b: usize, length: usize): void {
  for (const end = target + length; target < end; target += LANE_BYTES, a += LANE_BYTES, b += LANE_BYTES) {
    if (ASC_FEATURE_SIMD) v128.store(target, v128.or(v128.load(target), v128.and(v128.load(a), v128.load(b))));
    else store<i32>(target, load<i32>(target) | (load<i32>(a) & load<i32>(b)));
  }
}

export function skipRepeats(at: usize, end: usize, byte: i32): usize {
  if (ASC_FEATURE_SIMD) {
    const repeated = i8x16.splat(i8(byte));
    for (; at + 32 <= end; at += 32) {
      if (v128.any_true(v128.or(v128.xor(v128.load(at), repeated), v128.xor(v128.load(at, 16), repeated)))) break;
    }
  }
  while (at < end && i32(load<i8>(at)) === byte) at++;
  return at;
}
