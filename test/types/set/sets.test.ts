import { describe, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const { call, raw } = useServer();

const series = (count, prefix = '') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const sorted = async (...command) => (await call(...command)).sort();

test.each([
  ['intset', [series(512)]],
  ['hashtable', [series(512), ['512']]],
  ['listpack', [series(127), ['a']]],
  ['hashtable', [series(128), ['a']]],
  ['listpack', [series(128, 'm'), ['m0']]],
  ['hashtable', [series(128, 'm'), ['a']]],
  ['listpack', [['x'.repeat(64)]]],
  ['hashtable', [['1'], ['x'.repeat(65)]]],
])("a set changes its encoding at Redis's thresholds: %s (%#)", async (encoding, additions) => {
  for (const members of additions) await call('SADD', 's', ...members);
  expect(await call('OBJECT', 'ENCODING', 's')).toBe(encoding);
  expect(await sorted('SMEMBERS', 's')).toEqual([...new Set(additions.flat())].sort());
});

test.each([
  ['hashtable', series(300, 'm')],
  ['hashtable', series(600)],
  ['intset', series(300)],
  ['listpack', series(100, 'm')],
])('a union of one table is a %s if its members suit that, and is its own set (%#)', async (encoding, members) => {
  await call('SADD', 's', 'x'.repeat(65), ...members);
  await call('SREM', 's', 'x'.repeat(65));
  expect(await call('SUNIONSTORE', 'union', 's', 'missing')).toBe(members.length);
  await call('DEL', 's');
  expect(await call('OBJECT', 'ENCODING', 'union')).toBe(encoding);
  expect(await call('SMISMEMBER', 'union', ...members)).toEqual(members.map(() => 1));
});

test('a copy of a set that a scan has mostly emptied takes no more memory than a new set', async () => {
  await call('SADD', 's', ...series(40_000, 'm'));
  const [, scanned] = await call('SSCAN', 's', 0, 'COUNT', 36_000);
  await call('SREM', 's', ...scanned);
  await call('COPY', 's', 'copy');
  await call('SADD', 'anew', ...(await call('SMEMBERS', 's')));
  expect(await call('MEMORY', 'USAGE', 'copy')).toBeLessThan(1.1 * (await call('MEMORY', 'USAGE', 'anew')));
});

describe.each([
  ['an intset', series(20)],
  ['a listpack', series(20, 'm')],
  ['a table', series(300, 'm')],
])('%s', (_, members) => {
  const all = members.toSorted();

  test('counts what is added and removed, and goes with its last member', async () => {
    expect(await call('SADD', 's', ...members, members[0])).toBe(members.length);
    expect(await call('SREM', 's', members[0], 'missing')).toBe(1);
    expect(await call('SMISMEMBER', 's', members[0], members[1])).toEqual([0, 1]);
    expect(await call('SREM', 's', ...members)).toBe(members.length - 1);
    expect(await call('EXISTS', 's')).toBe(0);
  });

  test('gives up each member once to SPOP', async () => {
    await call('SADD', 's', ...members);
    const popped = [await call('SPOP', 's'), await call('SPOP', 's', 7), await call('SPOP', 's', 1000)];
    expect(popped.flat().sort()).toEqual(all);
    expect(await call('SPOP', 's')).toBe(null);
  });

  test('is sampled with and without repeats', async () => {
    await call('SADD', 's', ...members);
    expect(members).toContain(await call('SRANDMEMBER', 's'));
    expect(new Set(await call('SRANDMEMBER', 's', 5)).size).toBe(5);
    expect([...new Set(await sorted('SRANDMEMBER', 's', -30 * members.length))]).toEqual(all);
  });

  test('is scanned in full', async () => {
    await call('SADD', 's', ...members);
    const seen = [];
    for (let cursor, found; cursor !== '0'; seen.push(...found)) {
      [cursor, found] = await call('SSCAN', 's', cursor ?? 0, 'MATCH', '*1');
    }
    expect(seen.sort()).toEqual(all.filter((member) => member.endsWith('1')));
  });

  test('combines with other sets, and may be the destination', async () => {
    const shared = all.slice(0, 2);
    await call('SADD', 's', ...members);
    await call('SADD', 't', ...shared, 'other');
    expect(await sorted('SINTER', 's', 't')).toEqual(shared);
    expect(await sorted('SUNION', 's', 'missing', 't')).toEqual([...all, 'other']);
    expect(await sorted('SDIFF', 's', 't', 't', 't')).toEqual(all.slice(2));
    expect(await call('SINTERCARD', 2, 's', 's', 'LIMIT', 3)).toBe(3);
    expect(await call('SDIFFSTORE', 't', 't', 's')).toBe(1);
    expect(await call('SINTERSTORE', 's', 's', 'missing')).toBe(0);
    expect(await call('KEYS', '*')).toEqual(['t']);
  });
});

test('SMOVE changes nothing unless the member can move', async () => {
  await call('SADD', 's', 'a');
  await call('SET', 'text', 'x');
  await expect(call('SMOVE', 's', 'text', 'a')).rejects.toThrow('WRONGTYPE');
  expect(await call('SMOVE', 's', 's', 'a')).toBe(1);
  expect(await call('SMOVE', 's', 't', 'b')).toBe(0);
  expect(await call('SMOVE', 's', 't', 'a')).toBe(1);
  expect(await sorted('KEYS', '*')).toEqual(['t', 'text']);
});

test('in RESP3 members come as a set, and samples as an array', async () => {
  await call('HELLO', 3);
  await call('SADD', 's', 'a');
  expect(await raw('SINTER', 's')).toBe('~1\r\n$1\r\na\r\n');
  expect(await raw('SRANDMEMBER', 's', 1)).toBe('*1\r\n$1\r\na\r\n');
  expect(await raw('SPOP', 'missing', 1)).toBe('~0\r\n');
});

test.each([
  ['SPOP s -1', 'must be positive'],
  ['SRANDMEMBER s -9223372036854775808', 'value is out of range'],
  ['SINTERCARD 0 s', 'numkeys should be greater than 0'],
  ['SINTERCARD 2 s', "Number of keys can't be greater than number of args"],
  ['SINTERCARD 1 s LIMIT -1', "LIMIT can't be negative"],
])('%s is refused', async (line, message) => {
  await expect(call(...line.split(' '))).rejects.toThrow(message);
});
