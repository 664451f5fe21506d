/**
 * Distances between the vectors of a search index, which keep the type that they were given in:
 *
 *     1 / length: float │ unused: 4 bytes │ components, with zeros up to a multiple of 8
 *
 * Each type but the double is widened to floats as it is loaded. `i16` stands for bfloat16, and `u16` for a half float.
 */
import { writeKey } from './vectors';

const COMPONENTS: usize = 8;
/** 2^112, which brings a half float's exponent to where a float has it. */
const HALF_SCALE_BITS = 0x77800000;

// In the order of the lists in `search/schema/definition.ts`.
const FLOAT32 = 0;
const FLOAT64 = 1;
const BFLOAT16 = 2;
const FLOAT16 = 3;
const INT8 = 4;
const L2 = 0;
const COSINE = 2;

function loadOne<T>(at: usize): f32 {
  if (isFloat<T>() || sizeof<T>() === 1) return f32(load<T>(at));
  const bits = i32(load<u16>(at));
  if (isSigned<T>()) return reinterpret<f32>(bits << 16);
  return reinterpret<f32>(((bits & 0x8000) << 16) | ((bits & 0x7fff) << 13)) * reinterpret<f32>(HALF_SCALE_BITS);
}

function loadFour<T>(at: usize): v128 {
  if (isFloat<T>()) return v128.load(at, 0, 8);
  if (sizeof<T>() === 1) {
    const bytes = v128.load32_zero(at);
    if (isSigned<T>()) return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(bytes)));
    return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(bytes)));
  }
  const bits = i32x4.shl(v128.load16x4_u(at), 16);
  if (isSigned<T>()) return bits;
  // The shift copies the sign into the three bits below it, which the mask then clears.
  return f32x4.mul(v128.and(i32x4.shr_s(bits, 3), i32x4.splat(0x8fffffff)), i32x4.splat(HALF_SCALE_BITS));
}

function addFour<T>(sum: v128, a: usize, b: usize, isL2: bool): v128 {
  const x = inline.always(loadFour<T>(a));
  const y = inline.always(loadFour<T>(b));
  const difference = f32x4.sub(x, y);
  return f32x4.add(sum, isL2 ? f32x4.mul(difference, difference) : f32x4.mul(x, y));
}

/** The sum of the squared differences, or of the products. */
function sumOf<T>(a: usize, b: usize, dimensions: usize, isL2: bool): f32 {
  const step = sizeof<T>();
  const end = a + dimensions * step;
  let sum: f32 = 0;
  if (ASC_FEATURE_SIMD) {
    let first = f32x4.splat(0);
    let second = first;
    for (; a < end; a += 8 * step, b += 8 * step) {
      first = inline.always(addFour<T>(first, a, b, isL2));
      second = inline.always(addFour<T>(second, a + 4 * step, b + 4 * step, isL2));
    }
    const all = f32x4.add(first, second);
    sum = f32x4.extract_lane(all, 0) + f32x4.extract_lane(all, 1);
    sum += f32x4.extract_lane(all, 2) + f32x4.extract_lane(all, 3);
  }
  for (; a < end; a += step, b += step) {
    const x = loadOne<T>(a);
    const y = loadOne<T>(b);
    sum += isL2 ? (x - y) * (x - y) : x * y;
  }
  return sum;
}

function sumOfDoubles(a: usize, b: usize, dimensions: usize, isL2: bool): f64 {
  let sum: f64 = 0;
  for (const end = a + dimensions * 8; a < end; a += 8, b += 8) {
    const x = load<f64>(a);
    const y = load<f64>(b);
    sum += isL2 ? (x - y) * (x - y) : x * y;
  }
  return sum;
}

function sumByType(a: usize, b: usize, dimensions: usize, type: i32, isL2: bool): f64 {
  if (type === FLOAT32) return sumOf<f32>(a, b, dimensions, isL2);
  if (type === FLOAT64) return sumOfDoubles(a, b, dimensions, isL2);
  if (type === BFLOAT16) return sumOf<i16>(a, b, dimensions, isL2);
  if (type === FLOAT16) return sumOf<u16>(a, b, dimensions, isL2);
  return type === INT8 ? sumOf<i8>(a, b, dimensions, isL2) : sumOf<u8>(a, b, dimensions, isL2);
}

export function sumSquares(vector: usize, dimensions: usize, type: i32): f64 {
  return sumByType(vector + COMPONENTS, vector + COMPONENTS, dimensions, type, false);
}

export function measureBlobs(
  keys: usize,
  query: usize,
  rows: usize,
  count: usize,
  stride: usize,
  dimensions: usize,
  type: i32,
  metric: i32,
): void {
  for (const end = keys + count * 4; keys < end; keys += 4, rows += stride) {
    let sum = sumByType(query + COMPONENTS, rows + COMPONENTS, dimensions, type, metric === L2);
    if (metric === COSINE) sum *= f64(load<f32>(query)) * f64(load<f32>(rows));
    writeKey(keys, f32(metric === L2 ? sum : 1 - sum));
  }
}
