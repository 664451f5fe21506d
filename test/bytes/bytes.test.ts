import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchesGlob } from '../../src/bytes/glob.ts';
import { Hasher } from '../../src/bytes/hasher.ts';
import { quote, splitWords } from '../../src/bytes/quoting.ts';
import { copyBytes, moveBytes, Region, zeroBytes } from '../../src/bytes/region.ts';
import { Slice } from '../../src/bytes/slice.ts';
import { SEEDED } from '../support/store.ts';

const latin1 = fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes).toString('latin1'));

test('a copy moves exactly its range, at any alignment, between private and shared memory', () => {
  const memory = fc
    .boolean()
    .map((isShared) => new Region(isShared ? new SharedArrayBuffer(700) : new ArrayBuffer(700)));
  const length = fc.oneof(fc.nat(12), fc.nat(600));
  const property = fc.property(memory, memory, fc.nat(20), fc.nat(20), length, (source, target, from, to, count) => {
    source.bytes.set(source.bytes.map((_, index) => (index % 251) + 1));
    const expected = Buffer.alloc(700);
    source.bytes.copy(expected, to, from, from + count);
    copyBytes(source, from, target, to, count);
    expect(target.bytes.equals(expected)).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test('a long copy is whole wherever in its page the target starts', () => {
  const place = fc.oneof(fc.nat(40), fc.nat(4200));
  const property = fc.property(place, place, fc.nat(9000), fc.boolean(), (from, to, count, isInOneRegion) => {
    const source = Region.allocate(32 * 1024);
    for (let at = 0; at < source.sizeBytes; at++) source.bytes[at] = at % 251;
    const target = isInOneRegion ? source : Region.allocate(source.sizeBytes);
    const expected = Buffer.from(target.bytes);
    source.bytes.copy(expected, 16 * 1024 + to, from, from + count);
    copyBytes(source, from, target, 16 * 1024 + to, count);
    expect(target.bytes.equals(expected)).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test('a move may overlap its source, and it and a clearing touch exactly their ranges', () => {
  const property = fc.property(fc.nat(40), fc.nat(40), fc.nat(150), (from, to, count) => {
    const region = Region.allocate(200);
    region.bytes.set(region.bytes.map((_, index) => index + 1));
    const expected = Buffer.from(region.bytes).copyWithin(to, from, from + count);
    moveBytes(region, from, to, count);
    expect(region.bytes.equals(expected)).toBe(true);
    zeroBytes(region, from, from + count);
    expect(region.bytes.equals(expected.fill(0, from, from + count))).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test('slices are ordered as their bytes are', () => {
  const property = fc.property(latin1, latin1, latin1, (prefix, a, b) => {
    const expected = Buffer.compare(Buffer.from(prefix + a, 'latin1'), Buffer.from(prefix + b, 'latin1'));
    expect(Math.sign(Slice.of(prefix + a).compare(Slice.of(prefix + b)))).toBe(expected);
    expect(Slice.of(prefix + a).equals(Slice.of(prefix + b))).toBe(a === b);
  });
  fc.assert(property, SEEDED);
});

describe('the hash', () => {
  test('spreads similar keys evenly', () => {
    const hasher = new Hasher([1, 2]);
    const buckets = new Array(64).fill(0);
    for (let index = 0; index < 64_000; index++) buckets[hasher.of(Slice.of(`key:${index}`)) >>> 25]++;
    expect(Math.min(...buckets)).toBeGreaterThan(850);
    expect(Math.max(...buckets)).toBeLessThan(1150);
  });

  test('depends on the secret, and on trailing zeros', () => {
    const hashes = [new Hasher([1, 2]), new Hasher([1, 3]), new Hasher([0, 2])].flatMap((hasher) =>
      ['', '\0', '\0\0\0\0', 'a', 'a\0'].map((key) => hasher.of(Slice.of(key))),
    );
    expect(new Set(hashes).size).toBe(hashes.length);
  });
});

describe('a glob', () => {
  test.each([
    ['h?llo', 'hello', true],
    ['h*llo', 'hllo', true],
    ['h[ae]llo', 'hillo', false],
    ['h[^e]llo', 'hallo', true],
    ['h[c-a]llo', 'hbllo', true],
    ['a\\*', 'a*', true],
    ['a\\*', 'ab', false],
    ['a.', 'ab', false],
    ['[\\]]', ']', true],
    ['a[bc', 'ac', true],
    ['*a*b', 'xaxbxb', true],
    ['a**', 'a', true],
    ['a\\', 'a\\', true],
  ])('%s against %s is %s', (pattern, text, expected) => {
    expect(matchesGlob(Slice.of(pattern), Slice.of(text))).toBe(expected);
  });

  test('with many stars does not backtrack without end', () => {
    expect(matchesGlob(Slice.of(`${'a*'.repeat(500)}b`), Slice.of('a'.repeat(5000)))).toBe(false);
  });
});

describe('quoting', () => {
  test.each([
    ['set  k\tv\r', ['set', 'k', 'v']],
    ['a "b c" \'d e\' ""', ['a', 'b c', 'd e', '']],
    ['"\\x41\\n\\"\\q"', ['A\n"q']],
    ["'it\\'s \\n'", ["it's \\n"]],
    ['pre"fix"', ['prefix']],
    ['"open', undefined],
    ['"a"b', undefined],
    ["'a'b", undefined],
  ])('splits %j', (line, words) => {
    expect(splitWords(line)).toEqual(words);
  });

  test('makes any bytes one printable word', () => {
    const property = fc.property(latin1, (text) => {
      expect(quote(text)).toMatch(/^[ -~]*$/);
      expect(splitWords(quote(text))).toEqual([text]);
    });
    fc.assert(property, SEEDED);
  });
});

test('a copy keeps every bit, also of bytes that read as a NaN, a tiny number or a negative zero', () => {
  const patterns = ['010000000000f07f', '0100000000f8ffff', '0100000000000000', '0000000000000080', 'fffff7fffffff7ff'];
  for (const pattern of patterns) {
    const source = Region.allocate(256);
    source.bytes.fill(Buffer.from(`${pattern}00`, 'hex'));
    for (let length = 0; length < 200; length++) {
      const target = Region.allocate(256);
      copyBytes(source, length % 9, target, 3, length);
      const expected = Buffer.alloc(256);
      source.bytes.copy(expected, 3, length % 9, (length % 9) + length);
      expect(target.bytes.equals(expected)).toBe(true);
    }
  }
});
