import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { KeyRecord } from '../../../src/core/keyspace/key-record.ts';
import { Addition } from '../../../src/types/bloom/bloom-filter.ts';
import { StringFilter } from '../../../src/types/bloom/string-filter.ts';
import { StringValue } from '../../../src/types/string/string-value.ts';
import { readString } from '../../../src/types/string/whole-strings.ts';
import { createBareCore } from '../../support/bare-core.ts';
import { createStore } from '../../support/store.ts';

const store = createStore();
const NO_LIMIT = Number.POSITIVE_INFINITY;

function stringOf(bytes) {
  const string = new StringValue(new KeyRecord(store).create(Slice.of('key'), StringValue.type));
  string.resize(bytes.length).toBuffer().set(bytes);
  return string;
}

const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => Slice.of(`${prefix}${index}`));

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

  test('keeps to its error rate as it grows, and misses nothing', () => {
    const filter = StringFilter.open(stringOf(stored));
    const added = numbered('user:', 5000);
    for (const item of added) filter.add(item, NO_LIMIT);
    expect(added.filter((item) => !filter.has(item))).toEqual([]);
    expect(numbered('stranger:', 20_000).filter((item) => filter.has(item)).length).toBeLessThan(34);
  });

  test('stays as it was if it may not grow further', () => {
    const filter = StringFilter.open(stringOf(stored));
    for (const item of numbered('more', 3)) filter.add(item, NO_LIMIT);
    const before = filter.string.bytes.toString();
    expect(filter.add(Slice.of('b'), filter.sizeBytes)).toBe(Addition.TooLarge);
    expect(filter.string.bytes.toString()).toBe(before);
  });

  test('is followed to the byte by a replica without Bloom commands', () => {
    const [master, replica] = [createBareCore(), createBareCore()];
    const filterOn = ({ client }) => readString(client.db, Slice.of('f')).toString();
    for (const node of [master, replica]) node.run(['SET', 'f', stored.toString('latin1')]);
    for (let batch = 0; batch < 150; batch++) {
      for (const write of master.run(['BF.MADD', 'f', ...numbered(`${batch}:`, batch % 50 === 49 ? 200 : 3)]).writes) {
        expect(write[0]).toMatch(/^SET(RANGE)?$/);
        replica.run(write);
      }
      expect(filterOn(replica)).toBe(filterOn(master));
    }
    expect(filterOn(master).length).toBeGreaterThan(1000);
  });

  test('opens with all its items, and goes on growing', () => {
    const filter = StringFilter.open(stringOf(stored));
    expect(filter).toMatchObject({ capacity: 8, layerCount: 2, itemCount: 5, expansion: 3 });
    for (const item of numbered('more', 4)) expect(filter.add(item, NO_LIMIT)).toBe(Addition.Added);
    expect(filter.layerCount).toBe(3);
    expect(items.every((item) => filter.has(item))).toBe(true);
  });

  test('does not open when cut short or lengthened', () => {
    for (let length = 0; length < stored.length; length++) {
      expect(StringFilter.open(stringOf(stored.subarray(0, length)))).toBeUndefined();
    }
    expect(StringFilter.open(stringOf([...stored, 0]))).toBeUndefined();
  });

  test('does not open with any byte of its first two headers damaged', () => {
    for (let at = 0; at < 44; at++) {
      expect(StringFilter.open(stringOf(stored.with(at, stored[at] ^ 0x10))), `byte ${at}`).toBeUndefined();
    }
  });
});
