/**
 * Cosine distances from one vector to each of several, which lie `stride` apart. All have this layout:
 *
 *     range: float │ length before it was normalised: float │ components, with zeros up to a multiple of 16 bytes
 *
 * A distance is written as an integer that sorts as the float does, with NaN last.
 */

const COMPONENTS: usize = 8;
const INT8_LIMIT: f32 = 127;
/** From this many components on, Redis multiplies and subtracts with a single rounding. */
const FUSED_DIMENSIONS: usize = 32;
/** Redis adds the products of fewer floats than this one after another. */
const SEQUENTIAL_DIMENSIONS: usize = 8;
const INFINITY_BITS = 0x7f800000;
const NAN_KEY = 0x7fc00000;

export function writeKey(at: usize, distance: f32): void {
  const bits = reinterpret<i32>(distance);
  const isNotANumber = (bits & i32.MAX_VALUE) > INFINITY_BITS;
  store<i32>(at, isNotANumber ? NAN_KEY : bits ^ ((bits >> 31) & i32.MAX_VALUE));
}

function sumOfFloatProducts(a: usize, b: usize, dimensions: usize): f32 {
  const end = a + dimensions * 4;
  let sum: f32 = 0;
  if (ASC_FEATURE_SIMD) {
    if (dimensions >= SEQUENTIAL_DIMENSIONS) {
      let first = f32x4.splat(0);
      let second = first;
      let third = first;
      let fourth = first;
      for (; a + 64 <= end; a += 64, b += 64) {
        first = f32x4.add(first, f32x4.mul(v128.load(a, 0, 8), v128.load(b, 0, 8)));
        second = f32x4.add(second, f32x4.mul(v128.load(a, 16, 8), v128.load(b, 16, 8)));
        third = f32x4.add(third, f32x4.mul(v128.load(a, 32, 8), v128.load(b, 32, 8)));
        fourth = f32x4.add(fourth, f32x4.mul(v128.load(a, 48, 8), v128.load(b, 48, 8)));
      }
      for (; a < end; a += 16, b += 16) first = f32x4.add(first, f32x4.mul(v128.load(a, 0, 8), v128.load(b, 0, 8)));
      const all = f32x4.add(f32x4.add(first, second), f32x4.add(third, fourth));
      sum = f32x4.extract_lane(all, 0) + f32x4.extract_lane(all, 1);
      sum += f32x4.extract_lane(all, 2) + f32x4.extract_lane(all, 3);
    }
  }
  for (; a < end; a += 4, b += 4) sum += load<f32>(a) * load<f32>(b);
  return sum;
}

export function measureFloat32(
  keys: usize,
  query: usize,
  rows: usize,
  count: usize,
  stride: usize,
  dimensions: usize,
): void {
  for (const end = keys + count * 4; keys < end; keys += 4, rows += stride) {
    writeKey(keys, 1 - sumOfFloatProducts(query + COMPONENTS, rows + COMPONENTS, dimensions));
  }
}

/** The components of `wide` take two bytes each. */
function sumOfByteProducts(wide: usize, bytes: usize, dimensions: usize): i32 {
  const end = bytes + dimensions;
  let sum = 0;
  if (ASC_FEATURE_SIMD) {
    let first = i32x4.splat(0);
    let second = first;
    for (; bytes < end; bytes += 16, wide += 32) {
      first = i32x4.add(first, i32x4.dot_i16x8_s(v128.load8x8_s(bytes, 0), v128.load(wide, 0)));
      second = i32x4.add(second, i32x4.dot_i16x8_s(v128.load8x8_s(bytes, 8), v128.load(wide, 16)));
    }
    const all = i32x4.add(first, second);
    sum =
      i32x4.extract_lane(all, 0) + i32x4.extract_lane(all, 1) + i32x4.extract_lane(all, 2) + i32x4.extract_lane(all, 3);
  }
  for (; bytes < end; bytes++, wide += 2) sum += i32(load<i8>(bytes)) * i32(load<i16>(wide));
  return sum;
}

function widen(wide: usize, bytes: usize, length: usize): void {
  const end = bytes + length;
  if (ASC_FEATURE_SIMD) for (; bytes < end; bytes += 8, wide += 16) v128.store(wide, v128.load8x8_s(bytes));
  for (; bytes < end; bytes++, wide += 2) store<i16>(wide, load<i8>(bytes));
}

/** Uses twice `stride` bytes after the rows. */
export function measureInt8(
  keys: usize,
  query: usize,
  rows: usize,
  count: usize,
  stride: usize,
  dimensions: usize,
): void {
  const wide = (rows + count * stride + 15) & ~15;
  const queryScale = load<f32>(query) / INT8_LIMIT;
  widen(wide, query + COMPONENTS, stride - COMPONENTS);
  for (const end = keys + count * 4; keys < end; keys += 4, rows += stride) {
    const sum = f32(sumOfByteProducts(wide, rows + COMPONENTS, dimensions));
    const scale = queryScale * (load<f32>(rows) / INT8_LIMIT);
    const distance: f32 = dimensions < FUSED_DIMENSIONS ? f32(1) - sum * scale : f32(1 - f64(sum) * f64(scale));
    writeKey(keys, min<f32>(max<f32>(distance, 0), 2));
  }
}

export function measureBits(
  keys: usize,
  query: usize,
  rows: usize,
  count: usize,
  stride: usize,
  dimensions: usize,
): void {
  for (const end = keys + count * 4; keys < end; keys += 4, rows += stride) {
    let differences: u64 = 0;
    for (let at = COMPONENTS; at < stride; at += 8) differences += popcnt(load<u64>(query + at) ^ load<u64>(rows + at));
    writeKey(keys, f32(u32(differences) * 2) / f32(dimensions));
  }
}

/** Each sum is taken in order, as Redis takes it, so that both servers get the same floats. */
export function multiplyRows(results: usize, input: usize, rows: usize, count: usize, dimensions: usize): void {
  for (const end = results + count * 4; results < end; results += 4) {
    let sum: f32 = 0;
    for (let at = input; at < input + dimensions * 4; at += 4, rows += 4) sum += load<f32>(at) * load<f32>(rows);
    store<f32>(results, sum);
  }
}
