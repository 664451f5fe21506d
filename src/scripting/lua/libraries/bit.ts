import { type Arguments, numberAt } from '../arguments.ts';
import type { Library } from './library.ts';

/** Adding this to a double leaves its nearest integer in the low bits. */
const ROUNDING_BIAS = 2 ** 52 + 2 ** 51;
const MAX_HEX_DIGITS = 8;

const doubleBits = new Float64Array(1);
const doubleWords = new Int32Array(doubleBits.buffer);

function bitsAt(args: Arguments, position: number): number {
  const value = numberAt(args, position);
  if ((value | 0) === value) return value | 0;
  doubleBits[0] = value + ROUNDING_BIAS;
  return doubleWords[0];
}

function fold(args: Arguments, combine: (a: number, b: number) => number): number {
  let bits = bitsAt(args, 1);
  for (let position = args.length; position > 1; position--) bits = combine(bits, bitsAt(args, position));
  return bits;
}

const and = (a: number, b: number): number => a & b;
const or = (a: number, b: number): number => a | b;
const xor = (a: number, b: number): number => a ^ b;

function rotateLeft(bits: number, count: number): number {
  return (bits << count) | (bits >>> -count);
}

export const bitLibrary: Library = {
  tobit: (...args) => bitsAt(args, 1),
  bnot: (...args) => ~bitsAt(args, 1),
  band: (...args) => fold(args, and),
  bor: (...args) => fold(args, or),
  bxor: (...args) => fold(args, xor),
  lshift: (...args) => bitsAt(args, 1) << bitsAt(args, 2),
  rshift: (...args) => (bitsAt(args, 1) >>> bitsAt(args, 2)) | 0,
  arshift: (...args) => bitsAt(args, 1) >> bitsAt(args, 2),
  rol: (...args) => rotateLeft(bitsAt(args, 1), bitsAt(args, 2)),
  ror: (...args) => rotateLeft(bitsAt(args, 1), -bitsAt(args, 2)),
  bswap(...args) {
    const bits = bitsAt(args, 1);
    return (rotateLeft(bits, 8) & 0x00ff00ff) | (rotateLeft(bits, 24) & 0xff00ff00);
  },
  tohex(...args) {
    const digits = (bitsAt(args, 1) >>> 0).toString(16).padStart(MAX_HEX_DIGITS, '0');
    const count = args.length < 2 ? MAX_HEX_DIGITS : bitsAt(args, 2);
    const shown = digits.slice(Math.max(MAX_HEX_DIGITS - Math.abs(count), 0));
    return count < 0 ? shown.toUpperCase() : shown;
  },
};
