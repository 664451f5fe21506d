import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Crc64 } from '../../../src/core/rdb/crc64.ts';
import { compress, decompress, decompressBriefly } from '../../../src/core/rdb/lzf.ts';
import { RdbReader } from '../../../src/core/rdb/reader.ts';
import { RdbWriter } from '../../../src/core/rdb/writer.ts';
import { narrow } from '../../../src/numbers/int64.ts';
import { describeBothKernels } from '../../support/kernels.ts';
import { SEEDED } from '../../support/store.ts';

const bytes = fc.string({ unit: fc.nat(255).map((code) => String.fromCharCode(code)), maxLength: 80, size: 'max' });
const repetitive = fc
  .array(fc.tuple(bytes, fc.nat(150)), { maxLength: 6 })
  .map((runs) => [...runs, ...runs].map(([text, count]) => text.repeat(count)).join(''));

function written(write) {
  const writer = new RdbWriter({ compresses: true, hasChecksum: false });
  write(writer);
  return writer.take();
}

test('the checksum of the standard input is the published one, however it is cut', () => {
  for (let cut = 0; cut <= 9; cut++) {
    const input = Slice.of('123456789');
    const crc = new Crc64().update(input.sub(0, cut)).update(input.sub(cut));
    expect(crc.toBytes().toBuffer().readBigUInt64LE()).toBe(0xe9c6_d914_c4b8_d9can);
  }
});

test('compression keeps within its output, and is undone exactly', () => {
  fc.assert(
    fc.property(repetitive, fc.nat(2000), (text, room) => {
      const output = Slice.allocate(room + 1);
      const length = compress(Slice.of(text), output.sub(0, room));
      expect(output.at(room)).toBe(0);
      const restored = Slice.allocate(text.length + 4);
      const isSound = length > 0 && decompress(output.sub(0, length), restored.head(text.length));
      if (length > 0) expect(isSound && String(restored)).toBe(`${text}\0\0\0\0`);
    }),
    SEEDED,
  );
});

describeBothKernels(() => {
  test('a long input is undone across chunks, and a short one in place', () => {
    fc.assert(
      fc.property(repetitive, fc.constantFrom(1, 40), (unit, count) => {
        const text = Array.from({ length: count }, (_, index) => `${index}${unit}`).join('');
        const packed = Slice.allocate(2 * text.length + 2);
        packed.length = compress(Slice.of(text), packed);
        const restored = Slice.allocate(text.length);
        expect(decompress(packed, restored) && String(restored) === text).toBe(true);
        const reader = RdbReader.ofBytes(written((writer) => writer.text(text)));
        expect(String(reader.briefString()) === text).toBe(true);
      }),
      { ...SEEDED, numRuns: 30 },
    );
  });

  test('an input of several pieces is undone exactly, and always compresses alike', () => {
    const input = Slice.of(Array.from({ length: 90_000 }, (_, index) => `n${(index * index) % 9973},`).join(''));
    const pack = (text) => {
      const packed = Slice.allocate(text.length);
      return packed.head(compress(text, packed));
    };
    const packed = pack(input);
    const restored = Slice.allocate(input.length);
    expect(decompress(packed, restored) && restored.equals(input)).toBe(true);
    pack(input.sub(1000, 9000));
    expect(pack(input).equals(packed)).toBe(true);
  });
});

test.each([
  ['a reference to before the start', '\x00a\x20\x01', 4],
  ['a run past the input', '\x05abc', 6],
  ['a reference that is cut off', '\x00a\xe0\x00', 10],
  ['too much output', '\x02abc', 2],
  ['too little output', '\x02abc', 4],
])('decompression refuses %s', (_, packed, length) => {
  expect(decompress(Slice.of(packed), Slice.allocate(length))).toBe(false);
  expect(decompressBriefly(Slice.of(packed), length)).toBe(false);
});

test('strings and integers read back as they were written', () => {
  const text = fc.oneof(bytes, repetitive, fc.integer().map(String), fc.maxSafeInteger().map(String));
  const integer = fc.oneof(fc.nat(20_000), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(narrow));
  fc.assert(
    fc.property(text, integer, (someText, someInteger) => {
      const reader = RdbReader.ofBytes(
        written((writer) => {
          writer.text(someText);
          writer.length(someInteger);
        }),
      );
      expect([reader.text(), reader.integer(), reader.leftBytes]).toEqual([someText, someInteger, 0]);
    }),
    SEEDED,
  );
});

test('a string takes its shortest form', () => {
  const encoded = (text) => String(written((writer) => writer.text(text)));
  expect(['-1', '128', '65536', '01'].map(encoded)).toEqual(['\xc0\xff', '\xc1\x80\x00', '\xc2\0\0\x01\0', '\x0201']);
  expect(encoded('ab'.repeat(1000)).length).toBeLessThan(40);
});
