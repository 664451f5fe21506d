import fc from 'fast-check';
import { expect, test } from 'vitest';
import { narrow } from '../../../src/numbers/int64.ts';
import { StreamId } from '../../../src/types/stream/stream-id.ts';
import { SEEDED } from '../../support/store.ts';

const EDGES = [0n, 10n ** 8n, 2n ** 31n, 2n ** 32n, 1798697568624n, 2n ** 52n, 2n ** 53n, 2n ** 63n];
const half = fc.oneof(
  fc.bigInt({ min: 0n, max: 2n ** 64n - 1n }),
  fc.tuple(fc.constantFrom(...EDGES), fc.bigInt(-2n, 2n)).map(([edge, step]) => BigInt.asUintN(64, edge + step)),
);
const wide = fc.tuple(half, half).map(([ms, sequence]) => (ms << 64n) | sequence);
const MANY = { ...SEEDED, numRuns: 400 };

const toId = (value) => StreamId.of(narrow(value >> 64n), narrow(BigInt.asUintN(64, value)));
const toText = (value) => (value < 0n || value >> 128n ? 'undefined' : `${value >> 64n}-${BigInt.asUintN(64, value)}`);

test('an id prints, steps and is saved as the 128-bit number that it is', () => {
  fc.assert(
    fc.property(wide, (value) => {
      const id = toId(value);
      expect([id, id.toText(), StreamId.fromBytes(id.toBytes())].map(String)).toEqual(Array(3).fill(toText(value)));
      expect([id.previous(), id.next()].map(String)).toEqual([toText(value - 1n), toText(value + 1n)]);
    }),
    MANY,
  );
});

test('any two ids compare exactly, and either can be stored as an offset from the other', () => {
  fc.assert(
    fc.property(wide, wide, (left, right) => {
      const [id, base] = [toId(left), toId(right)];
      expect(id.compare(base)).toBe(Math.sign(Number(left - right)));
      expect(id.msOffsetFrom(base)).toBe(narrow(BigInt.asIntN(64, (left >> 64n) - (right >> 64n))));
      expect(base.offsetBy(id.msOffsetFrom(base), id.sequenceOffsetFrom(base))).toEqual(id);
    }),
    MANY,
  );
});
