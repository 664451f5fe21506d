import { describe, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const { call, raw } = useServer();

const pairs = (count) => Array.from({ length: count }, (_, index) => [`f${index}`, String(index)]);
const toPairs = (flat) => flat.flatMap((field, index) => (index % 2 ? [] : [[field, flat[index + 1]]])).sort();

test.each([
  ['listpack', pairs(512)],
  ['hashtable', pairs(513)],
  ['listpack', [['f'.repeat(64), 'v'.repeat(64)]]],
  ['hashtable', [['f'.repeat(65), 'v']]],
  ['hashtable', [['f', 'v'.repeat(65)]]],
])("a hash changes its encoding at Redis's thresholds: %s (%#)", async (encoding, content) => {
  await call('HSET', 'h', ...content.flat());
  expect(await call('OBJECT', 'ENCODING', 'h')).toBe(encoding);
  expect(toPairs(await call('HGETALL', 'h'))).toEqual(content.toSorted());
});

describe.each([
  [6, 10, 'listpack'],
  [300, 60, 'listpack'],
  [30, 100, 'hashtable'],
  [33, 100, 'hashtable'],
  [8, 5000, 'hashtable'],
])('a hash of %i fields with values of up to %i bytes', (count, valueBytes, encoding) => {
  const content = pairs(count).map(([field, value], index) => [
    field,
    index % 3 ? value.padEnd(valueBytes, '-') : value,
  ]);
  const fields = content.map(([field]) => field);

  test('is made by one HSET, in which the last value of a field counts', async () => {
    expect(await call('HSET', 'h', ...content.flat())).toBe(count);
    expect(await call('HSET', 'twice', 'f2', 'first', ...content.flat())).toBe(count);
    for (const key of ['h', 'twice']) {
      expect(await call('OBJECT', 'ENCODING', key)).toBe(encoding);
      expect(toPairs(await call('HGETALL', key))).toEqual(content.toSorted());
    }
  });

  test('is rewritten and read in any order of its fields, and loaded again', async () => {
    await call('HSET', 'h', ...fields.flatMap((field) => [field, 'old']));
    expect(await call('HSET', 'h', ...content.flat())).toBe(0);
    await call('DEBUG', 'RELOAD');
    expect(await call('OBJECT', 'ENCODING', 'h')).toBe(encoding);
    const values = content.map(([, value]) => value);
    expect(await call('HMGET', 'h', ...fields, 'none', ...fields.toReversed())).toEqual([
      ...values,
      null,
      ...values.toReversed(),
    ]);
  });
});

test('HGETEX gives a small hash room for expiries, and fields that are set to expire at once take none', async () => {
  await call('HSET', 'h', ...pairs(511).flat());
  await call('HGETEX', 'h', 'PERSIST', 'FIELDS', 1, 'missing');
  expect(await call('OBJECT', 'ENCODING', 'h')).toBe('listpackex');
  await call('HSETEX', 'h', 'EX', 0, 'FIELDS', 2, 'a', 1, 'b', 2);
  expect(await call('OBJECT', 'ENCODING', 'h')).toBe('listpackex');
});

describe.each([
  ['a listpack', pairs(5)],
  ['a table', pairs(600)],
])('%s', (_, content) => {
  const fill = () => call('HSET', 'h', ...content.flat());

  test('sets, reads and deletes fields, and goes with its last one', async () => {
    expect(await fill()).toBe(content.length);
    expect(await call('HSET', 'h', 'f0', 'a longer value', 'new', '')).toBe(1);
    expect(await call('HSETNX', 'h', 'new', 'ignored')).toBe(0);
    expect(await call('HMGET', 'h', 'f0', 'new', 'missing')).toEqual(['a longer value', '', null]);
    expect(await call('HSTRLEN', 'h', 'f0')).toBe(14);
    expect(await call('HEXISTS', 'h', 'new')).toBe(1);
    expect(await call('HGETDEL', 'h', 'FIELDS', 2, 'f1', 'f1')).toEqual(['1', null]);
    expect(await call('HDEL', 'h', ...(await call('HKEYS', 'h')), 'missing')).toBe(content.length);
    expect(await call('EXISTS', 'h')).toBe(0);
  });

  test('adds exactly', async () => {
    await fill();
    expect(await call('HINCRBY', 'h', 'f1', 2n ** 63n - 2n)).toBe(2n ** 63n - 1n);
    await expect(call('HINCRBY', 'h', 'f1', 1)).rejects.toThrow('would overflow');
    expect(await call('HINCRBYFLOAT', 'h', 'f2', '0.1')).toBe('2.1');
    await expect(call('HINCRBY', 'h', 'f2', 1)).rejects.toThrow('hash value is not an integer');
  });

  test('is scanned and sampled with values that belong to their fields', async () => {
    await fill();
    const seen = [];
    for (let cursor, found; cursor !== '0'; seen.push(...found))
      [cursor, found] = await call('HSCAN', 'h', cursor ?? 0);
    expect(toPairs(seen)).toEqual(content.toSorted());
    expect(await call('HSCAN', 'h', 0, 'MATCH', 'f3', 'COUNT', 1000, 'NOVALUES')).toEqual(['0', ['f3']]);
    const sampled = toPairs(await call('HRANDFIELD', 'h', -20, 'WITHVALUES'));
    expect(sampled.filter(([field, value]) => field === `f${value}`)).toHaveLength(20);
  });
});

test('in RESP3 a hash comes as a map, and samples as pairs', async () => {
  await call('HELLO', 3);
  await call('HSET', 'h', 'f', 'v');
  expect(await raw('HGETALL', 'h')).toBe('%1\r\n$1\r\nf\r\n$1\r\nv\r\n');
  expect(await raw('HRANDFIELD', 'h', 1, 'WITHVALUES')).toBe('*1\r\n*2\r\n$1\r\nf\r\n$1\r\nv\r\n');
});

test.each([
  ['HSET h a 1 b', "wrong number of arguments for 'hset' command"],
  ['HINCRBYFLOAT h a inf', 'value is NaN or Infinity'],
  ['HRANDFIELD h -9223372036854775807 WITHVALUES', 'value is out of range'],
  ['HEXPIRE h -1 FIELDS 1 a', 'invalid expire time, must be >= 0'],
  ['HPEXPIREAT h 70368744177664 FIELDS 1 a', "invalid expire time in 'hpexpireat' command"],
  ['HEXPIRE h 1 FIELDS 0 a', 'Parameter `numFields` should be greater than 0'],
  ['HEXPIRE h 1 NX FIELDS 1 a XX', 'Multiple condition flags specified'],
  ['HEXPIRE h 1 FIELDS 1 a b', 'unknown argument: b'],
  ['HGETEX h a\r\n FIELDS 1 a', /unknown argument: a$/],
  ['HTTL h FIELDS 2 a', 'The `numfields` parameter must match the number of arguments'],
  ['HGETEX h FIELDS 1 a EX', 'missing expire time'],
  ['HSETEX h KEEPTTL EX 1 FIELDS 1 a 1', 'Only one of EX, PX, EXAT, PXAT or KEEPTTL arguments can be specified'],
  ['HSETEX h FIELDS 2 a 1', 'wrong number of arguments'],
])('%s is refused, and leaves no key', async (line, message) => {
  await expect(call(...line.split(' '))).rejects.toThrow(message);
  expect(await call('EXISTS', 'h')).toBe(0);
});

test.each([
  ['HEXPIRE', 100, 'XX', 'FIELDS', 1, 'f'],
  ['HGETEX', 'EX', 100, 'FIELDS', 1, 'missing'],
])('a small hash stays small when %s only gives it room for expiries', async (name, ...rest) => {
  await call('HSET', 'h', 'f', 'v');
  await call(name, 'h', ...rest);
  expect(await call('MEMORY', 'USAGE', 'h')).toBe(24);
});

test('of fields with one expiry, the one that was last given it comes first', async () => {
  await call('HSET', 'h', 'a', 1, 'b', 1, 'c', 1);
  for (const other of ['b', 'a']) await call('HSETEX', 'h', 'PXAT', 4102444800000, 'FIELDS', 2, 'c', 1, other, 1);
  expect(await call('HKEYS', 'h')).toEqual(['a', 'c', 'b']);
});
