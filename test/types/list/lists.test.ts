import { beforeEach, describe, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const server = useServer();
const { call, raw } = server;
const range = (key) => call('LRANGE', key, 0, -1);
const fill = (key, letters) => call('RPUSH', key, ...letters);

describe.each([
  ['listpack', -2],
  ['quicklist', 2],
])('a %s', (encoding, nodeSize) => {
  beforeEach(async () => {
    await call('CONFIG', 'SET', 'list-max-listpack-size', nodeSize);
    await fill('list', 'abcabc');
    expect(await call('OBJECT', 'ENCODING', 'list')).toBe(encoding);
  });

  test.each([
    ['LPUSH list x y', 8, 'yxabcabc'],
    ['RPUSHX list x y', 8, 'abcabcxy'],
    ['LPOP list', 'a', 'bcabc'],
    ['RPOP list 4', [...'cbac'], 'ab'],
    ['LPOP list 0', [], 'abcabc'],
    ['LPOP list 9', [...'abcabc'], ''],
    ['LMPOP 2 missing list RIGHT COUNT 2', ['list', ['c', 'b']], 'abca'],
    ['LINSERT list BEFORE b x', 7, 'axbcabc'],
    ['LINSERT list AFTER c x', 7, 'abcxabc'],
    ['LINSERT list AFTER z x', -1, 'abcabc'],
    ['LSET list -2 x', 'OK', 'abcaxc'],
    ['LREM list 1 b', 1, 'acabc'],
    ['LREM list -1 b', 1, 'abcac'],
    ['LREM list 0 b', 2, 'acac'],
    ['LTRIM list 1 -3', 'OK', 'bca'],
    ['LTRIM list 4 2', 'OK', ''],
    ['LMOVE list list LEFT RIGHT', 'a', 'bcabca'],
    ['RPOPLPUSH list list', 'c', 'cabcab'],
  ])('%s gives %j and leaves "%s"', async (command, reply, letters) => {
    expect(await call(...command.split(' '))).toEqual(reply);
    expect(await range('list')).toEqual([...letters]);
    expect(await call('EXISTS', 'list')).toBe(Math.sign(letters.length));
  });

  test.each([
    ['LLEN list', 6],
    ['LINDEX list -2', 'b'],
    ['LINDEX list 6', null],
    ['LINDEX list -7', null],
    ['LRANGE list -9223372036854775808 1', ['a', 'b']],
    ['LRANGE list 3 9223372036854775807', [...'abc']],
    ['LRANGE list 0 -7', []],
    ['LPOS list c', 2],
    ['LPOS list c RANK 2', 5],
    ['LPOS list c RANK 3', null],
    ['LPOS list a RANK -1 COUNT 0', [3, 0]],
    ['LPOS list b COUNT 0 MAXLEN 4', [1]],
  ])('%s gives %j', async (command, reply) => {
    expect(await call(...command.split(' '))).toEqual(reply);
  });

  test('LMOVE creates its destination, and takes nothing if that is of another type', async () => {
    await call('SET', 'text', 'x');
    await expect(call('LMOVE', 'list', 'text', 'LEFT', 'LEFT')).rejects.toThrow('WRONGTYPE');
    expect(await call('LMOVE', 'list', 'other', 'RIGHT', 'LEFT')).toBe('c');
    expect([await range('list'), await range('other')]).toEqual([[...'abcab'], ['c']]);
  });
});

test.each([
  ['LPOP missing', '$-1'],
  ['LPOP missing 1', '*-1'],
  ['LMPOP 1 missing LEFT', '*-1'],
  ['LMOVE missing other LEFT LEFT', '$-1'],
  ['LPUSHX missing a', ':0'],
  ['LINSERT missing BEFORE a b', ':0'],
  ['LINDEX missing nonsense', '$-1'],
  ['LPOS missing a COUNT 1', '*0'],
  ['LSET missing 0 a', '-ERR no such key'],
  ['LPOP missing 1 2', "-ERR wrong number of arguments for 'lpop' command"],
  ['LPOP missing -1', '-ERR value is out of range, must be positive'],
  ['LPOS missing a MAXLEN -1', "-ERR MAXLEN can't be negative"],
  ['LMPOP 0 missing LEFT', '-ERR numkeys should be greater than 0'],
  ['LMPOP 2 missing LEFT', '-ERR syntax error'],
  ['LMPOP 1 missing LEFT COUNT 1 COUNT 1', '-ERR syntax error'],
  ['BLPOP missing -1', '-ERR timeout is negative'],
])('%s gives %s and creates nothing', async (command, line) => {
  expect(await raw(...command.split(' '))).toBe(`${line}\r\n`);
  expect(await call('DBSIZE')).toBe(0);
});

test('a list becomes a quicklist past the limit, and a listpack again at half of it', async () => {
  await call('CONFIG', 'SET', 'list-max-listpack-size', 4);
  const encodings = [];
  for (const command of [['RPUSH', 'list', ...'abcd'], ['RPUSH', 'list', 'e'], ...Array(3).fill(['RPOP', 'list'])]) {
    await call(...command);
    encodings.push(await call('OBJECT', 'ENCODING', 'list'));
  }
  expect(encodings).toEqual(['listpack', 'quicklist', 'quicklist', 'quicklist', 'listpack']);
});

test('rotating a list of one element keeps the key and its expiry', async () => {
  await fill('list', ['x'.repeat(9000)]);
  await call('EXPIRE', 'list', 1000);
  await call('RPOPLPUSH', 'list', 'list');
  expect(await call('TTL', 'list')).toBeGreaterThan(0);
});

test('a trim that removes nothing still breaks a WATCH', async () => {
  await fill('list', 'ab');
  const commands = [['WATCH', 'list'], ['LTRIM', 'list', 0, -1], ['MULTI'], ['EXEC']];
  expect((await server.client.pipeline(commands)).at(-1)).toBeNull();
});
