/**
 * Yann Collet's XXH3, in its 64-bit form with no seed. The specification has one recipe for each range of lengths, and
 * the bare numbers here are its constants. Short inputs take a few dozen bigint steps; the loop for long ones uses none.
 */
import { Slice } from './slice.ts';
import { Word64 } from './word64.ts';

const SECRET = Slice.over(
  Uint8Array.from(
    Buffer.from(
      'b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221' +
        'b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8' +
        'a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3c581a0fffa1363eb' +
        '170ddd51b7f0da49d316552629d4689e2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e',
      'hex',
    ),
  ),
);

const PRIME32_1 = 0x9e3779b1n;
const PRIME32_2 = 0x85ebca77n;
const PRIME32_3 = 0xc2b2ae3dn;
const PRIME64_1 = 0x9e3779b185ebca87n;
const PRIME64_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME64_3 = 0x165667b19e3779f9n;
const PRIME64_4 = 0x85ebca77c2b2ae63n;
const PRIME64_5 = 0x27d4eb2f165667c5n;
const MIXER_1 = 0x165667919e3779f9n;
const MIXER_2 = 0x9fb21c651e98df25n;
const FIRST_LANES = [PRIME32_3, PRIME64_1, PRIME64_2, PRIME64_3, PRIME64_4, PRIME32_2, PRIME64_5, PRIME32_1];
const SCRAMBLER = Word64.of(PRIME32_1);

const STRIPE_BYTES = 64;
const STRIPES_PER_BLOCK = 16;
const SCRAMBLE_SECRET_AT = SECRET.length - STRIPE_BYTES;

const wrap = (value: bigint) => BigInt.asUintN(64, value);
const read32 = ({ region, start }: Slice, at: number) => BigInt(region.view.getUint32(start + at, true));
const read64 = ({ region, start }: Slice, at: number) => region.view.getBigUint64(start + at, true);
const rotateLeft = (value: bigint, bits: bigint) => wrap(value << bits) | (value >> (64n - bits));
const xorShifted = (value: bigint, bits: bigint) => value ^ (value >> bits);
const foldProduct = (a: bigint, b: bigint) => wrap(xorShifted(a * b, 64n));
const avalanche = (sum: bigint) => xorShifted(wrap(xorShifted(wrap(sum), 37n) * MIXER_1), 32n);

function hashUpTo3(input: Slice): bigint {
  const { length } = input;
  let keyed = read64(SECRET, 56) ^ read64(SECRET, 64);
  if (length > 0) {
    const packed = input.at(length - 1) | (length << 8) | (input.at(0) << 16) | (input.at(length >> 1) << 24);
    keyed = BigInt(packed >>> 0) ^ read32(SECRET, 0) ^ read32(SECRET, 4);
  }
  return xorShifted(wrap(xorShifted(wrap(xorShifted(keyed, 33n) * PRIME64_2), 29n) * PRIME64_3), 32n);
}

function hashUpTo8(input: Slice): bigint {
  const keyed = (read32(input, input.length - 4) | (read32(input, 0) << 32n)) ^ read64(SECRET, 8) ^ read64(SECRET, 16);
  const mixed = wrap((keyed ^ rotateLeft(keyed, 49n) ^ rotateLeft(keyed, 24n)) * MIXER_2);
  return xorShifted(wrap((mixed ^ ((mixed >> 35n) + BigInt(input.length))) * MIXER_2), 28n);
}

function hashUpTo16(input: Slice): bigint {
  const first = read64(input, 0) ^ read64(SECRET, 24) ^ read64(SECRET, 32);
  const last = read64(input, input.length - 8) ^ read64(SECRET, 40) ^ read64(SECRET, 48);
  const reversed = Buffer.from(BigUint64Array.of(first).buffer).readBigUInt64BE();
  return avalanche(BigInt(input.length) + reversed + last + foldProduct(first, last));
}

function mix16(input: Slice, at: number, secretAt: number): bigint {
  return foldProduct(
    read64(input, at) ^ read64(SECRET, secretAt),
    read64(input, at + 8) ^ read64(SECRET, secretAt + 8),
  );
}

function hashUpTo128(input: Slice): bigint {
  let sum = BigInt(input.length) * PRIME64_1;
  for (let at = 0; at * 2 < input.length; at += 16) {
    sum += mix16(input, at, at * 2) + mix16(input, input.length - at - 16, at * 2 + 16);
  }
  return avalanche(sum);
}

function hashUpTo240(input: Slice): bigint {
  let sum = BigInt(input.length) * PRIME64_1;
  for (let at = 0; at < 128; at += 16) sum += mix16(input, at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= input.length; at += 16) sum += mix16(input, at, at - 128 + 3);
  return avalanche(sum + mix16(input, input.length - 16, 119));
}

const data = new Word64();
const key = new Word64();

function absorbStripe(lanes: Word64[], { region, start }: Slice, at: number, secretAt: number): void {
  for (let lane = 0; lane < lanes.length; lane++) {
    lanes[lane ^ 1].add(data.load(region.view, start + at + lane * 8));
    lanes[lane].add(data.xor(key.load(SECRET.region.view, secretAt + lane * 8)).multiplyHalves());
  }
}

function scramble(lanes: Word64[]): void {
  for (let lane = 0; lane < lanes.length; lane++) {
    key.load(SECRET.region.view, SCRAMBLE_SECRET_AT + lane * 8);
    lanes[lane].xorShifted(47).xor(key).multiply(SCRAMBLER);
  }
}

function hashLong(input: Slice): bigint {
  const lanes = FIRST_LANES.map(Word64.of);
  for (let stripe = 0; (stripe + 1) * STRIPE_BYTES < input.length; stripe++) {
    absorbStripe(lanes, input, stripe * STRIPE_BYTES, (stripe % STRIPES_PER_BLOCK) * 8);
    if ((stripe + 1) % STRIPES_PER_BLOCK === 0) scramble(lanes);
  }
  absorbStripe(lanes, input, input.length - STRIPE_BYTES, SCRAMBLE_SECRET_AT - 7);
  const keyed = lanes.map((lane, index) => lane.toBigInt() ^ read64(SECRET, 11 + index * 8));
  let sum = BigInt(input.length) * PRIME64_1;
  for (let lane = 0; lane < keyed.length; lane += 2) sum += foldProduct(keyed[lane], keyed[lane + 1]);
  return avalanche(sum);
}

export function xxh3(input: Slice): bigint {
  if (input.length <= 3) return hashUpTo3(input);
  if (input.length <= 8) return hashUpTo8(input);
  if (input.length <= 16) return hashUpTo16(input);
  if (input.length <= 128) return hashUpTo128(input);
  return input.length <= 240 ? hashUpTo240(input) : hashLong(input);
}
