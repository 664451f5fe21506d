import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countBits, findBit, readBits, readShortBits, writeBits, writeShortBits } from '../../src/bytes/bits.ts';
import { Slice } from '../../src/bytes/slice.ts';
import { SEEDED } from '../support/store.ts';

const runsOfBytes = fc
  .array(fc.tuple(fc.oneof(fc.constantFrom(0, 255), fc.nat(255)), fc.nat(9)), { maxLength: 5 })
  .map((runs) => Slice.of(`?${runs.map(([byte, count]) => String.fromCharCode(byte).repeat(count)).join('')}`).sub(1));
const bitsOf = (bytes) => [...bytes.toBuffer()].map((byte) => byte.toString(2).padStart(8, '0')).join('');

test('counting and finding agree with a string of digits', () => {
  const agrees = (bytes, bit, start, length) => {
    const to = Math.min(start + length, bytes.length * 8);
    const from = Math.min(start, to);
    const range = bitsOf(bytes).slice(from, to);
    expect(countBits(bytes, from, to)).toBe(range.replaceAll('0', '').length);
    expect(findBit(bytes, bit, from, to)).toBe(range.includes(bit) ? from + range.indexOf(bit) : -1);
  };
  fc.assert(fc.property(runsOfBytes, fc.nat(1), fc.nat(40), fc.nat(300), agrees), SEEDED);
});

test('a short field is read and written as a long one is', () => {
  const agrees = (position, width, value) => {
    const [short, long] = [Slice.of('\xa5'.repeat(12)), Slice.of('\xa5'.repeat(12))];
    writeShortBits(short, position, width, value);
    writeBits(long, position, width, BigInt(value));
    expect(bitsOf(short)).toBe(bitsOf(long));
    expect(readShortBits(short, position + 40, width)).toBe(Number(readBits(long, position + 40, width)));
    expect(readShortBits(short, position, width)).toBe(Number(readBits(long, position, width)));
  };
  const values = fc.integer({ min: -(2 ** 31), max: 2 ** 32 - 1 });
  fc.assert(fc.property(fc.nat(64), fc.integer({ min: 1, max: 32 }), values, agrees), SEEDED);
});

test('a field reads back, and leaves its neighbours alone', () => {
  const readsBack = (position, width, value) => {
    const bytes = Slice.of('\xa5'.repeat(16));
    const before = bitsOf(bytes);
    const field = BigInt.asUintN(width, value);
    writeBits(bytes, position, width, value);
    expect(readBits(bytes, position, width)).toBe(field);
    expect(bitsOf(bytes)).toBe(
      before.slice(0, position) + field.toString(2).padStart(width, '0') + before.slice(position + width),
    );
  };
  fc.assert(fc.property(fc.nat(64), fc.integer({ min: 1, max: 64 }), fc.bigInt(), readsBack), SEEDED);
});
