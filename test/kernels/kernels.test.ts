import { expect, test } from 'vitest';
import { countBits, findBit } from '../../src/bytes/bits.ts';
import { BIT_OPERATIONS, combineBits } from '../../src/bytes/bitwise.ts';
import { Slice } from '../../src/bytes/slice.ts';
import { xxh3 } from '../../src/bytes/xxh3.ts';
import { Crc64 } from '../../src/core/rdb/crc64.ts';
import { CHUNK_BYTES, instantiateKernels } from '../../src/kernels/kernels.ts';
import { narrow } from '../../src/numbers/int64.ts';
import { Random } from '../../src/numbers/random.ts';
import { Intset } from '../../src/types/set/intset.ts';
import { Kept, mergeIntsets } from '../../src/types/set/merging.ts';
import { DENSE_BYTES, mergeDense, offerToDense, writeDense } from '../../src/types/string/hyperloglog/dense.ts';
import {
  emptyRanks,
  estimate,
  estimateRanks,
  offerOf,
  REGISTER_COUNT,
} from '../../src/types/string/hyperloglog/registers.ts';
import { mergeSparse, planSplit, writeRun } from '../../src/types/string/hyperloglog/sparse.ts';
import { describeBothKernels } from '../support/kernels.ts';
import { REDTHREAD } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';
import { createStore } from '../support/store.ts';

const random = new Random(1);
const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const noise = Slice.over(Uint8Array.from({ length: 3 * CHUNK_BYTES }, () => random.int32()));
const LONG_LENGTHS = [1023, 1024, 1025, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 2 * CHUNK_BYTES + 65];

/** Every short length at every alignment, and the lengths at which chunks end. */
const SHAPES = [
  ...upTo(16).flatMap((start) => upTo(150).map((length) => [start, length])),
  ...LONG_LENGTHS.map((length, start) => [start, length]),
];
const shapesFailing = (holds) => SHAPES.filter(([start, length]) => !holds(noise.sub(start, start + length)));

const MODELS = {
  and: (a, b, c) => a & b & c,
  or: (a, b, c) => a | b | c,
  xor: (a, b, c) => a ^ b ^ c,
  not: (a) => ~a,
  diff: (a, b, c) => a & ~(b | c),
  diff1: (a, b, c) => ~a & (b | c),
  andor: (a, b, c) => a & (b | c),
  one: (a, b, c) => (a ^ b ^ c) & ~(a & b & c),
};

const CRC_OF_BYTE = upTo(256).map((byte) =>
  upTo(8).reduce((crc) => (crc >> 1n) ^ (crc & 1n ? 0x95ac9329ac4bc9b5n : 0n), BigInt(byte)),
);
const plainCrc = (bytes) => bytes.reduce((crc, byte) => (crc >> 8n) ^ CRC_OF_BYTE[Number(crc & 0xffn) ^ byte], 0n);

function drawRanks(use, limit) {
  const ranks = emptyRanks(use);
  for (const index of ranks.keys()) ranks[index] = random.below(limit);
  return ranks;
}

describeBothKernels(() => {
  test('bits are counted', () => {
    const bitsOf = upTo(256).map((byte) => byte.toString(2).replaceAll('0', '').length);
    const plainCount = (bytes) => bytes.toBuffer().reduce((count, byte) => count + bitsOf[byte], 0);
    expect(shapesFailing((bytes) => countBits(bytes, 0, bytes.length * 8) === plainCount(bytes))).toEqual([]);
  });

  test.each(Object.keys(MODELS))('%s combines sources of unequal lengths, and writes only its target', (name) => {
    const combines = (first) => {
      const { start, length } = first;
      const sources = [first, noise.sub(99, 99 + (length >> 1)), noise.sub(300, 300 + Math.max(length - 3, 0))];
      const [a, b, c] = sources.map((source) => source.toBuffer());
      const expected = new Uint8Array(start + length + 16);
      for (let at = 0; at < length; at++) expected[start + at] = MODELS[name](a[at], b[at] ?? 0, c[at] ?? 0);
      const target = Slice.allocate(expected.length);
      combineBits(BIT_OPERATIONS.get(name), sources, target.sub(start, start + length));
      return target.toBuffer().equals(expected);
    };
    expect(shapesFailing(combines)).toEqual([]);
  });

  test('a checksum is that of a byte at a time, however its input is divided', () => {
    const checksumOf = (...parts) => parts.reduce((crc, part) => crc.update(part), new Crc64()).toBytes();
    expect(checksumOf(Slice.of('123456789')).toBuffer().readBigUInt64LE()).toBe(0xe9c6d914c4b8d9can);
    const sums = (bytes) => {
      const cut = Math.min(bytes.start, bytes.length);
      return checksumOf(bytes.sub(0, cut), bytes.sub(cut)).toBuffer().readBigUInt64LE() === plainCrc(bytes.toBuffer());
    };
    expect(shapesFailing(sums)).toEqual([]);
    const nearFirstFold = upTo(64).map((index) => noise.sub(index % 16, 1190 + index));
    expect(nearFirstFold.filter((bytes) => !sums(bytes))).toEqual([]);
  });

  test.each([0, 1, 7])('registers at offset %i are packed, merged and tallied', (start) => {
    const ranks = drawRanks('single', 64);
    const expected = Slice.allocate(start + DENSE_BYTES + 8);
    for (const [index, rank] of ranks.entries()) offerToDense(expected.sub(start), offerOf(index, rank));
    const packed = Slice.allocate(expected.length);
    const registers = packed.sub(start, start + DENSE_BYTES);
    writeDense(registers, ranks);
    expect(packed.equals(expected)).toBe(true);

    const union = drawRanks('union', 64);
    const highest = union.map((rank, index) => Math.max(rank, ranks[index]));
    mergeDense(registers, union);
    expect(Buffer.compare(union, highest)).toBe(0);

    const histogram = new Int32Array(64);
    for (const rank of union) histogram[rank]++;
    expect(estimateRanks(union)).toBe(estimate(histogram));
  });

  function codesOf(rank, length) {
    const bytes = new Uint8Array(2);
    return bytes.subarray(0, writeRun(bytes, 0, rank, length));
  }

  test.each([2, 30, 130])('the sparse run of every register is found, among runs of up to %i zeros', (maxZeros) => {
    const codes = [];
    const starts = [];
    while (starts.length < REGISTER_COUNT) {
      const rank = random.below(2) * (1 + random.below(31));
      const length = Math.min(1 + random.below(rank > 0 ? 4 : maxZeros), REGISTER_COUNT - starts.length);
      starts.push(...upTo(length).fill(codes.length));
      codes.push(...codesOf(rank, length));
    }
    const runs = Slice.over(Uint8Array.from(codes));
    const indexes = upTo(REGISTER_COUNT).filter((index) => index % 7 === 0 || index > REGISTER_COUNT - 200);
    expect(indexes.filter((index) => planSplit(runs, offerOf(index, 32), undefined).at !== starts[index])).toEqual([]);
  });

  test.each([2, 30, 130, 3000])('sparse runs of up to %i zeros are merged, unless they do not add up', (maxZeros) => {
    const codes = [];
    const ranks = [];
    while (ranks.length < REGISTER_COUNT) {
      const rank = random.below(2) * (1 + random.below(32));
      const length = Math.min(1 + random.below(rank > 0 ? 4 : maxZeros), REGISTER_COUNT - ranks.length);
      ranks.push(...upTo(length).fill(rank));
      codes.push(...codesOf(rank, length));
    }
    const union = drawRanks('union', 8);
    const highest = union.map((rank, index) => Math.max(rank, ranks[index]));
    mergeSparse(Slice.over(Uint8Array.from(codes)), union);
    expect(Buffer.compare(union, highest)).toBe(0);
    for (const damaged of [codes.slice(0, -1), [...codes, 0], [...codes, 0x80], [...codes, 0x40]]) {
      expect(() => mergeSparse(Slice.over(Uint8Array.from(damaged)), union)).toThrow();
    }
  });

  test('intsets of any widths are merged as plain sets would be', () => {
    const { arena } = createStore();
    const scales = [1n, 70_000n, 2n ** 33n, 2n ** 57n];
    const ascending = (values) => [...new Set(values)].sort((a, b) => (a < b ? -1 : 1));
    const draw = (scale) => ascending(upTo(random.below(40)).map(() => narrow(BigInt(random.below(40) - 20) * scale)));
    const pack = (values) => {
      const intset = new Intset(arena).create();
      intset.fill(values);
      return values.length > 0 ? intset : undefined;
    };
    for (let round = 0; round < 300; round++) {
      const sets = upTo(1 + random.below(4)).map(() => draw(scales[random.below(2) ? round % 4 : random.below(4)]));
      const [first, ...rest] = sets;
      const merged = (kept) => mergeIntsets(sets.map(pack), kept);
      expect(merged(Kept.InBoth)).toEqual(first.filter((value) => rest.every((set) => set.includes(value))));
      expect(merged(Kept.OnlyInFirst)).toEqual(first.filter((value) => !rest.flat().includes(value)));
      expect(merged(Kept.OnlyInFirst | Kept.InBoth | Kept.OnlyInSecond)).toEqual(ascending(sets.flat()));
    }
  });

  test.each([0, 1])('a lone %i is found at every place of a short run', (bit) => {
    const bytes = Slice.of((bit ? '\0' : '\xff').repeat(300));
    const isFound = (index) => {
      bytes.toBuffer()[index] ^= 1;
      const found = findBit(bytes, bit, 0, bytes.length * 8);
      bytes.toBuffer()[index] ^= 1;
      return found === index * 8 + 7;
    };
    expect(upTo(bytes.length).filter((index) => !isFound(index))).toEqual([]);
  });
});

test('both forms give one digest for every length', () => {
  const digests = (form) => {
    instantiateKernels(form);
    return [...upTo(400), ...LONG_LENGTHS].map((length) => xxh3(noise.sub(length % 16).head(length)));
  };
  expect(digests('plain')).toEqual(digests('vectorised'));
});

test.each([0, 1])('a lone %i is found wherever it lies in a long run', (bit) => {
  const bytes = Slice.of((bit ? '\0' : '\xff').repeat(70_000)).sub(3);
  const bitCount = bytes.length * 8;
  const edges = [0, 128, 4096 + 128, 32 * 1024 + 128, 36 * 1024 + 128, 64 * 1024 + 128, bytes.length - 5];
  for (const position of edges.flatMap((edge) => upTo(80).map((offset) => Math.max(edge * 8 - 40 + offset, 0)))) {
    bytes.toBuffer()[position >> 3] ^= 0x80 >> (position & 7);
    const found = [findBit(bytes, bit, 0, bitCount), findBit(bytes, bit, 0, position)];
    expect([...found, findBit(bytes, bit, position + 1, bitCount)]).toEqual([position, -1, -1]);
    bytes.toBuffer()[position >> 3] ^= 0x80 >> (position & 7);
  }
});

test('the commands work on a Node that has no WebAssembly', async () => {
  const server = await serverForTest([], { command: [REDTHREAD[0], '--jitless', REDTHREAD[1]] });
  const client = await server.connect();
  const replies = await client.pipeline([
    ['SETRANGE', 'bits', 40_000, 'abc'],
    ['BITOP', 'NOT', 'others', 'bits'],
    ['BITCOUNT', 'others'],
    ['PFADD', 'visitors', ...upTo(3000)],
    ['PFCOUNT', 'visitors', 'visitors'],
    ['DIGEST', 'bits'],
    ['ZINCRBY', 'scores', '0.30000000000000004', 'member'],
    ['INCRBYFLOAT', 'spent', '1000.1'],
  ]);
  const digest = xxh3(Slice.of('abc'.padStart(40_003, '\0')))
    .toString(16)
    .padStart(16, '0');
  const count = await client.call('PFCOUNT', 'visitors');
  expect(replies).toEqual([40_003, 40_003, 320_014, 1, count, digest, '0.30000000000000004', '1000.09999999999999998']);
});
