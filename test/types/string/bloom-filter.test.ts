import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { Addition, BloomFilter } from '../../../src/types/string/bloom-filter.ts';
import { StringValue } from '../../../src/types/string/string-value.ts';
import { createStore } from '../../support/store.ts';

const store = createStore();
const NO_LIMIT = Number.POSITIVE_INFINITY;

function stringOf(bytes) {
  const string = new StringValue(new KeyRecord(store).create(Slice.of('key'), StringValue.type));
  string.resize(bytes.length).toBuffer().set(bytes);
  return string;
}

function filterOf(settings, items) {
  const filter = BloomFilter.create(stringOf(Buffer.alloc(BloomFilter.sizeFor(settings))), settings);
  for (const item of items) filter.add(item, NO_LIMIT);
  return filter;
}

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => Slice.of(`${prefix}${index}`));
const strangers = numbered('stranger:', 30_000);

test.each([
  { errorRate: 0.01, capacity: 10_000, expansion: 0, count: 10_000, leastShare: 0.7 },
  { errorRate: 0.25, capacity: 10_000, expansion: 0, count: 10_000, leastShare: 0.7 },
  { errorRate: 0.001, capacity: 10_000, expansion: 0, count: 10_000, leastShare: 0.5 },
  { errorRate: 0.01, capacity: 100, expansion: 2, count: 20_000, leastShare: 0.5 },
  { errorRate: 0.05, capacity: 200, expansion: 1, count: 4000, leastShare: 0.5 },
  { errorRate: 1e-7, capacity: 20, expansion: 0, count: 20, leastShare: 0 },
])('$count items in a filter for $capacity with expansion $expansion keep to a rate of $errorRate', (settings) => {
  const items = numbered('user:', settings.count);
  const filter = filterOf(settings, items);
  const falsePositives = strangers.filter((item) => filter.has(item)).length;
  const allowed = settings.errorRate * strangers.length;
  // Three standard deviations of the sample, and a floor that shows no memory is wasted.
  expect(falsePositives).toBeLessThanOrEqual(allowed + 3 * Math.sqrt(allowed));
  expect(falsePositives).toBeGreaterThanOrEqual(allowed * settings.leastShare);
  expect(items.filter((item) => !filter.has(item) && filter.add(item, NO_LIMIT) !== Addition.Full)).toEqual([]);
});

test('a filter that may not grow further stays as it was', () => {
  const filter = filterOf({ errorRate: 0.001, capacity: 1, expansion: 2 }, [Slice.of('a')]);
  const before = filter.string.bytes.toString();
  expect(filter.add(Slice.of('b'), filter.sizeBytes)).toBe(Addition.TooLarge);
  expect(filter.string.bytes.toString()).toBe(before);
});

describe('format version 1', () => {
  const items = ['', 'a', 'eight by', '\xff\0\x80', 'an item of more than sixteen bytes'].map(Slice.of);
  /** Users hold filters like this one. It must never be regenerated. */
  const stored = Buffer.from(
    [
      '424c4f4d01000300fca9f1d24d62503f02000000df402415',
      '02000000060000000b00000081aaeb480200000045959c0004f6',
      '060000000f0000000d0000001bc407b5030000004e9400404181a02000dc5040692301',
    ].join(''),
    'hex',
  );

  test('is what new filters are written in', () => {
    const filter = filterOf({ errorRate: 0.001, capacity: 2, expansion: 3 }, items);
    expect(filter.string.bytes.toBuffer().toString('hex')).toBe(stored.toString('hex'));
  });

  test('opens with all its items, and goes on growing', () => {
    const filter = BloomFilter.open(stringOf(stored));
    expect(filter).toMatchObject({ capacity: 8, layerCount: 2, itemCount: 5, expansion: 3 });
    for (const item of numbered('more', 4)) expect(filter.add(item, NO_LIMIT)).toBe(Addition.Added);
    expect(filter.layerCount).toBe(3);
    expect(items.every((item) => filter.has(item))).toBe(true);
  });

  test('does not open when cut short or lengthened', () => {
    for (let length = 0; length < stored.length; length++) {
      expect(BloomFilter.open(stringOf(stored.subarray(0, length)))).toBeUndefined();
    }
    expect(BloomFilter.open(stringOf([...stored, 0]))).toBeUndefined();
  });

  test('does not open with any byte of its first two headers damaged', () => {
    for (let at = 0; at < 44; at++) {
      expect(BloomFilter.open(stringOf(stored.with(at, stored[at] ^ 0x10))), `byte ${at}`).toBeUndefined();
    }
  });
});
