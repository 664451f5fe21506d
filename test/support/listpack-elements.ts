import fc from 'fast-check';

const BIT_COUNTS = [0, 7, 12, 15, 23, 31, 53, 63];
const LENGTHS = [0, 63, 64, 125, 126, 4095, 4096, 16378, 16379];

/** Texts on both sides of every boundary between the encodings of a listpack. */
export const listpackElement = fc.oneof(
  fc
    .tuple(fc.constantFrom(...BIT_COUNTS), fc.constantFrom(1n, -1n), fc.bigInt(-1n, 1n))
    .map(([bits, sign, step]) => String(sign * 2n ** BigInt(bits) + step)),
  fc.constantFrom(...LENGTHS).map((length) => 'x'.repeat(length)),
  fc.constantFrom('-0', '+1', '01', '1.0', ' 1', '\xff', '\0'),
  fc.string(),
);
