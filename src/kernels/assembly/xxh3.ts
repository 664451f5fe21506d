/**
 * Yann Collet's XXH3, in its 64-bit and 128-bit forms with no seed. The specification has one recipe for each range of lengths, and
 * the bare numbers here are its constants.
 */
import { upperProduct } from './wide';

const SECRET = memory.data<u64>([
  0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072, 0x78e5c0cc4ee679cb,
  0x2172ffcc7dd05a82, 0x8e2443f7744608b8, 0x4c263a81e69035e0, 0xcb00c391bb52283c, 0xa32e531b8b65d088,
  0x4ef90da297486471, 0xd8acdea946ef1938, 0x3f349ce33f76faa8, 0x1d4f0bc7c7bbdcf9, 0x3159b4cd4be0518a,
  0x647378d9c97e9fc8, 0xc3ebd33483acc5ea, 0xeb6313faffa081c5, 0x49daf0b751dd0d17, 0x9e68d429265516d3,
  0xfca1477d58be162b, 0xce31d07ad1b8f88f, 0x280416958f3acb45, 0x7e404bbbcafbd7af,
]);

const PRIME32_1: u64 = 0x9e3779b1;
const PRIME32_2: u64 = 0x85ebca77;
const PRIME32_3: u64 = 0xc2b2ae3d;
const PRIME64_1: u64 = 0x9e3779b185ebca87;
const PRIME64_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME64_3: u64 = 0x165667b19e3779f9;
const PRIME64_4: u64 = 0x85ebca77c2b2ae63;
const PRIME64_5: u64 = 0x27d4eb2f165667c5;
const MIXER_1: u64 = 0x165667919e3779f9;
const MIXER_2: u64 = 0x9fb21c651e98df25;

const STRIPE_BYTES: usize = 64;
const STRIPES_PER_BLOCK: usize = 16;
const SCRAMBLE_SECRET: usize = SECRET + 128;
const FIRST_LANES = memory.data<u64>([
  PRIME32_3,
  PRIME64_1,
  PRIME64_2,
  PRIME64_3,
  PRIME64_4,
  PRIME32_2,
  PRIME64_5,
  PRIME32_1,
]);
const LANES = memory.data(i32(STRIPE_BYTES), 16);

function read32(at: usize): u64 {
  return u64(load<u32>(at, 0, 1));
}

function read64(at: usize): u64 {
  return load<u64>(at, 0, 1);
}

function xorShifted(value: u64, bits: u64): u64 {
  return value ^ (value >> bits);
}

function foldProduct(a: u64, b: u64): u64 {
  return (a * b) ^ upperProduct(a, b);
}

function avalanche(sum: u64): u64 {
  return xorShifted(xorShifted(sum, 37) * MIXER_1, 32);
}

function hashUpTo3(at: usize, length: usize): u64 {
  let keyed = read64(SECRET + 56) ^ read64(SECRET + 64);
  if (length > 0) {
    const ends = u32(load<u8>(at + length - 1)) | (u32(load<u8>(at)) << 16);
    const packed = ends | (u32(length) << 8) | (u32(load<u8>(at + (length >> 1))) << 24);
    keyed = u64(packed) ^ read32(SECRET) ^ read32(SECRET + 4);
  }
  return xorShifted(xorShifted(xorShifted(keyed, 33) * PRIME64_2, 29) * PRIME64_3, 32);
}

function hashUpTo8(at: usize, length: usize): u64 {
  const keyed = (read32(at + length - 4) | (read32(at) << 32)) ^ read64(SECRET + 8) ^ read64(SECRET + 16);
  const mixed = (keyed ^ rotl(keyed, 49) ^ rotl(keyed, 24)) * MIXER_2;
  return xorShifted((mixed ^ ((mixed >> 35) + u64(length))) * MIXER_2, 28);
}

function hashUpTo16(at: usize, length: usize): u64 {
  const first = read64(at) ^ read64(SECRET + 24) ^ read64(SECRET + 32);
  const last = read64(at + length - 8) ^ read64(SECRET + 40) ^ read64(SECRET + 48);
  return avalanche(u64(length) + bswap(first) + last + foldProduct(first, last));
}

function mix16(at: usize, secretAt: usize): u64 {
  return foldProduct(read64(at) ^ read64(SECRET + secretAt), read64(at + 8) ^ read64(SECRET + secretAt + 8));
}

function hashUpTo128(at: usize, length: usize): u64 {
  let sum = u64(length) * PRIME64_1;
  for (let done: usize = 0; done * 2 < length; done += 16) {
    sum += mix16(at + done, done * 2) + mix16(at + length - done - 16, done * 2 + 16);
  }
  return avalanche(sum);
}

function hashUpTo240(at: usize, length: usize): u64 {
  let sum = u64(length) * PRIME64_1;
  for (let done: usize = 0; done < 128; done += 16) sum += mix16(at + done, done);
  sum = avalanche(sum);
  for (let done: usize = 128; done + 16 <= length; done += 16) sum += mix16(at + done, done - 128 + 3);
  return avalanche(sum + mix16(at + length - 16, 119));
}

export function hashShortXxh3(result: usize, at: usize, length: usize): void {
  if (length <= 3) store<u64>(result, hashUpTo3(at, length));
  else if (length <= 8) store<u64>(result, hashUpTo8(at, length));
  else if (length <= 16) store<u64>(result, hashUpTo16(at, length));
  else if (length <= 128) store<u64>(result, hashUpTo128(at, length));
  else store<u64>(result, hashUpTo240(at, length));
}

/** What sixteen bytes add to their pair of lanes: each lane's keyed halves multiplied, and the other lane's data. */
function pairTerm(at: usize, secret: usize): v128 {
  const data = v128.load(at);
  const keyed = v128.xor(data, v128.load(secret, 0, 1));
  const lows = i32x4.shuffle(keyed, keyed, 0, 2, 0, 2);
  const highs = i32x4.shuffle(keyed, keyed, 1, 3, 1, 3);
  return i64x2.add(i64x2.extmul_low_i32x4_u(lows, highs), i32x4.shuffle(data, data, 2, 3, 0, 1));
}

function absorbStripes(at: usize, count: usize, secret: usize): void {
  const end = at + count * STRIPE_BYTES;
  if (ASC_FEATURE_SIMD) {
    let first = v128.load(LANES, 0);
    let second = v128.load(LANES, 16);
    let third = v128.load(LANES, 32);
    let fourth = v128.load(LANES, 48);
    for (; at < end; at += STRIPE_BYTES, secret += 8) {
      first = i64x2.add(first, inline.always(pairTerm(at, secret)));
      second = i64x2.add(second, inline.always(pairTerm(at + 16, secret + 16)));
      third = i64x2.add(third, inline.always(pairTerm(at + 32, secret + 32)));
      fourth = i64x2.add(fourth, inline.always(pairTerm(at + 48, secret + 48)));
    }
    v128.store(LANES, first, 0);
    v128.store(LANES, second, 16);
    v128.store(LANES, third, 32);
    v128.store(LANES, fourth, 48);
  } else {
    for (; at < end; at += STRIPE_BYTES, secret += 8) {
      for (let lane: usize = 0; lane < STRIPE_BYTES; lane += 8) {
        const keyed = load<u64>(at + lane) ^ read64(secret + lane);
        const term = (keyed & 0xffffffff) * (keyed >> 32) + load<u64>(at + (lane ^ 8));
        store<u64>(LANES + lane, load<u64>(LANES + lane) + term);
      }
    }
  }
}

export function startXxh3(): void {
  for (let lane: usize = 0; lane < STRIPE_BYTES; lane += 8) store<u64>(LANES + lane, load<u64>(FIRST_LANES + lane));
}

export function absorbXxh3(at: usize, stripeCount: usize): void {
  for (; stripeCount >= STRIPES_PER_BLOCK; stripeCount -= STRIPES_PER_BLOCK, at += STRIPES_PER_BLOCK * STRIPE_BYTES) {
    absorbStripes(at, STRIPES_PER_BLOCK, SECRET);
    for (let lane: usize = 0; lane < STRIPE_BYTES; lane += 8) {
      store<u64>(LANES + lane, (xorShifted(load<u64>(LANES + lane), 47) ^ read64(SCRAMBLE_SECRET + lane)) * PRIME32_1);
    }
  }
  absorbStripes(at, stripeCount, SECRET);
}

function mergeLanes(start: u64, secretAt: usize): u64 {
  let sum = start;
  for (let lane: usize = 0; lane < STRIPE_BYTES; lane += 16) sum += mix16(LANES + lane, secretAt + lane);
  return avalanche(sum);
}

/** The 64-bit form is the low half of the 128-bit one here. */
export function finishXxh3(result: usize, lastStripe: usize, totalLength: u32): void {
  absorbStripes(lastStripe, 1, SCRAMBLE_SECRET - 7);
  store<u64>(result, mergeLanes(u64(totalLength) * PRIME64_1, 11));
  store<u64>(result, mergeLanes(~(u64(totalLength) * PRIME64_2), 117), 8);
}

function hashWideUpTo16(result: usize, at: usize, length: usize): void {
  const last = read64(at + length - 8);
  const keyed = read64(at) ^ last ^ read64(SECRET + 32) ^ read64(SECRET + 40);
  const keyedLast = last ^ read64(SECRET + 48) ^ read64(SECRET + 56);
  const high = upperProduct(keyed, PRIME64_1) + keyedLast + (keyedLast & 0xffffffff) * (PRIME32_2 - 1);
  const low = (keyed * PRIME64_1 + (u64(length - 1) << 54)) ^ bswap(high);
  store<u64>(result, avalanche(low * PRIME64_2));
  store<u64>(result, avalanche(upperProduct(low, PRIME64_2) + high * PRIME64_2), 8);
}

/** Mixes two runs of 16 bytes into the two sums at `sums`. */
function mix32(sums: usize, first: usize, second: usize, secretAt: usize): void {
  store<u64>(sums, (load<u64>(sums) + mix16(first, secretAt)) ^ (read64(second) + read64(second + 8)));
  store<u64>(sums, (load<u64>(sums, 8) + mix16(second, secretAt + 16)) ^ (read64(first) + read64(first + 8)), 8);
}

function hashWideUpTo240(result: usize, at: usize, length: usize): void {
  store<u64>(result, u64(length) * PRIME64_1);
  store<u64>(result, 0, 8);
  if (length <= 128) {
    for (let done = i32((length - 1) >> 5) * 16; done >= 0; done -= 16) {
      mix32(result, at + done, at + length - done - 16, done * 2);
    }
  } else {
    for (let done: usize = 0; done < 128; done += 32) mix32(result, at + done, at + done + 16, done);
    store<u64>(result, avalanche(load<u64>(result)));
    store<u64>(result, avalanche(load<u64>(result, 8)), 8);
    for (let done: usize = 128; done + 32 <= length; done += 32) mix32(result, at + done, at + done + 16, done - 125);
    mix32(result, at + length - 16, at + length - 32, 103);
  }
  const low = load<u64>(result);
  const high = load<u64>(result, 8);
  store<u64>(result, avalanche(low + high));
  store<u64>(result, 0 - avalanche(low * PRIME64_1 + high * PRIME64_4 + u64(length) * PRIME64_2), 8);
}

export function hashShortXxh128(result: usize, at: usize, length: usize): void {
  if (length > 16) hashWideUpTo240(result, at, length);
  else if (length > 8) hashWideUpTo16(result, at, length);
  else hashWide8(result, at);
}

function hashWide8(result: usize, at: usize): void {
  const keyed = read64(at) ^ read64(SECRET + 16) ^ read64(SECRET + 24);
  const product = keyed * (PRIME64_1 + 32);
  const high = upperProduct(keyed, PRIME64_1 + 32) + (product << 1);
  store<u64>(result, xorShifted(xorShifted(product ^ (high >> 3), 35) * MIXER_2, 28));
  store<u64>(result, avalanche(high), 8);
}
