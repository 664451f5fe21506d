import { describe, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const redis = useServer();
const { call, raw } = redis;
const FAR_FUTURE_MS = 99_999_999_999_000;
const DIGEST_OF_W = 'aceee8f5de193e29';

describe('SET', () => {
  test.each([0, 1, 255, 256, 70_000])(
    'a value of %i bytes reads back after a shorter and a longer one',
    async (size) => {
      for (const value of ['\xff'.repeat(size + 9), '\0'.repeat(size), 'x'.repeat(size + 300)]) {
        await call('SET', 'k', value);
        expect(await call('GET', 'k')).toBe(value);
      }
    },
  );

  test('NX and XX depend on the key, and GET gives the old value either way', async () => {
    expect(await call('SET', 'k', 'a', 'XX')).toBe(null);
    expect(await call('SET', 'k', 'a', 'NX')).toBe('OK');
    expect(await call('SET', 'k', 'b', 'NX', 'GET')).toBe('a');
    expect(await call('SET', 'k', 'c', 'XX', 'GET')).toBe('a');
    expect(await call('GETSET', 'k', 'd')).toBe('c');
    expect(await call('SETNX', 'k', 'e')).toBe(0);
    expect(await call('GETDEL', 'k')).toBe('d');
    expect(await call('EXISTS', 'k')).toBe(0);
  });

  test('it drops the expiry unless told to keep it, and one in the past deletes the key', async () => {
    await call('SET', 'k', 'a', 'PXAT', FAR_FUTURE_MS);
    await call('SET', 'k', 'b', 'KEEPTTL');
    expect(await call('PEXPIRETIME', 'k')).toBe(FAR_FUTURE_MS);
    await call('SET', 'k', 'c');
    expect(await call('PEXPIRETIME', 'k')).toBe(-1);
    expect(await call('SET', 'k', 'd', 'PXAT', 1)).toBe('OK');
    expect(await call('DBSIZE')).toBe(0);
  });

  test.each([
    ['IFEQ', 'w', 'OK', null],
    ['IFEQ', 'x', null, null],
    ['IFNE', 'w', null, 'OK'],
    ['IFNE', 'x', 'OK', 'OK'],
    ['IFDEQ', DIGEST_OF_W.toUpperCase(), 'OK', null],
    ['IFDNE', DIGEST_OF_W, null, 'OK'],
  ])('%s %s gives %s for the value w, and %s for a missing key', async (option, operand, present, missing) => {
    await call('MSET', 'k', 'w', 'doomed', 'w');
    expect(await call('SET', 'k', 'new', option, operand)).toBe(present);
    expect(await call('SET', 'missing', 'new', option, operand)).toBe(missing);
    expect(await call('DELEX', 'doomed', option, operand)).toBe(present ? 1 : 0);
  });
});

test('MSETNX and MSETEX set all their keys or none', async () => {
  expect(await call('MSETEX', 2, 'a', 1, 'b', 2, 'NX', 'PXAT', FAR_FUTURE_MS)).toBe(1);
  expect(await call('MSETEX', 2, 'a', 3, 'c', 4, 'XX')).toBe(0);
  expect(await call('MSETNX', 'c', 5, 'b', 6)).toBe(0);
  expect(await call('MSETEX', 1, 'b', 7, 'KEEPTTL')).toBe(1);
  expect(await call('MGET', 'a', 'b', 'c')).toEqual(['1', '7', null]);
  expect(await call('PEXPIRETIME', 'b')).toBe(FAR_FUTURE_MS);
});

test('GETEX sets and removes an expiry', async () => {
  await call('SET', 'k', 'v');
  expect(await call('GETEX', 'k', 'PXAT', FAR_FUTURE_MS)).toBe('v');
  expect(await call('PEXPIRETIME', 'k')).toBe(FAR_FUTURE_MS);
  await call('GETEX', 'k', 'PERSIST');
  expect(await call('PEXPIRETIME', 'k')).toBe(-1);
});

test('DIGEST and DELIFEQ look at the value', async () => {
  await call('SET', 'k', 'w');
  expect(await call('DIGEST', 'k')).toBe(DIGEST_OF_W);
  expect([await call('DELIFEQ', 'k', 'x'), await call('DELIFEQ', 'k', 'w')]).toEqual([0, 1]);
  expect(await call('DIGEST', 'k')).toBe(null);
});

test('SETRANGE pads with zeros, APPEND grows, and GETRANGE clamps', async () => {
  expect(await call('SETRANGE', 'k', 5, '')).toBe(0);
  expect(await call('SETRANGE', 'k', 2, 'ab')).toBe(4);
  expect(await call('APPEND', 'k', 'cd')).toBe(6);
  expect(await call('GETRANGE', 'k', -100, 100)).toBe('\0\0abcd');
  expect(await call('GETRANGE', 'k', -3, -2)).toBe('bc');
  expect(await call('GETRANGE', 'k', -50, -100)).toBe('');
  expect(await call('STRLEN', 'k')).toBe(6);
});

test('OBJECT ENCODING follows the content, the lengths of key and value, and changes in place', async () => {
  await call('MSET', 'i', -12, 'e', 'x'.repeat(40), 'ee', 'x'.repeat(40), 'a', 1);
  await call('APPEND', 'a', 2);
  const names = await redis.client.pipeline(['i', 'e', 'ee', 'a'].map((key) => ['OBJECT', 'ENCODING', key]));
  expect(names).toEqual(['int', 'embstr', 'raw', 'raw']);
});

describe('counters', () => {
  test('are exact up to 64 bits, and keep their expiry', async () => {
    await call('SET', 'n', 2 ** 53 - 1, 'PXAT', FAR_FUTURE_MS);
    expect(await call('INCRBY', 'n', 2)).toBe(2n ** 53n + 1n);
    expect(await call('DECRBY', 'n', 2n ** 53n)).toBe(1);
    expect(await call('INCRBYFLOAT', 'n', '0.1')).toBe('1.1');
    expect(await call('PEXPIRETIME', 'n')).toBe(FAR_FUTURE_MS);
  });

  test('INCREX refuses to pass a bound, or saturates', async () => {
    expect(await call('INCREX', 'n', 'UBOUND', 0)).toEqual([0, 0]);
    expect(await call('EXISTS', 'n')).toBe(0);
    expect(await call('INCREX', 'n', 'BYINT', 7, 'UBOUND', 5, 'SATURATE')).toEqual([5, 5]);
    expect(await call('INCREX', 'n', 'BYINT', 2n ** 63n - 1n, 'SATURATE')).toEqual([2n ** 63n - 1n, 2n ** 63n - 6n]);
  });

  test('INCREX with ENX leaves an expiry that is there', async () => {
    await call('INCREX', 'n', 'PXAT', FAR_FUTURE_MS, 'ENX');
    await call('INCREX', 'n', 'EX', 100, 'ENX');
    expect(await call('PEXPIRETIME', 'n')).toBe(FAR_FUTURE_MS);
  });

  test('INCREX BYFLOAT gives all its digits in both protocols', async () => {
    expect(await call('INCREX', 'a', 'BYFLOAT', '1000.1')).toEqual([
      '1000.09999999999999998',
      '1000.09999999999999998',
    ]);
    await call('HELLO', 3);
    expect(await raw('INCREX', 'b', 'BYFLOAT', '1000.1')).toBe(`*2\r\n${',1000.09999999999999998\r\n'.repeat(2)}`);
  });
});

test('LCS gives the subsequence, its length or its runs', async () => {
  await call('MSET', 'a', 'red thread', 'b', 'bread thr');
  expect(await call('LCS', 'a', 'b')).toBe('red thr');
  expect(await call('LCS', 'a', 'missing', 'LEN')).toBe(0);
  const longRuns = await call('LCS', 'a', 'b', 'IDX', 'MINMATCHLEN', 3, 'WITHMATCHLEN');
  expect(longRuns).toEqual(['matches', [[[2, 6], [4, 8], 5]], 'len', 7]);
});

test.each([
  ['SET text v NX XX', 'ERR syntax error'],
  ['SET text v XX IFEQ a', 'ERR syntax error'],
  ['SET text v EX 0', "ERR invalid expire time in 'set' command"],
  ['SET text v IFDEQ 12 GET', 'ERR must be exactly 16 hexadecimal characters'],
  ['SET list v IFNE a', 'WRONGTYPE'],
  ['SET list v GET', 'WRONGTYPE'],
  ['MSET text v k', "ERR wrong number of arguments for 'mset' command"],
  ['MSETEX 0 text v', 'ERR invalid numkeys value'],
  ['MSETEX 2 text v', 'ERR wrong number of key-value pairs'],
  ['DELEX list IFEQ a', 'ERR Key should be of string type if conditions are specified'],
  ['DELEX text IF a', 'ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE'],
  ['SETRANGE text 536870912 a', 'ERR string exceeds maximum allowed size (proto-max-bulk-len)'],
  ['INCR text', 'ERR value is not an integer or out of range'],
  ['INCR max', 'ERR increment or decrement would overflow'],
  ['INCRBYFLOAT text 1', 'ERR value is not a valid float'],
  ['INCRBYFLOAT max inf', 'ERR increment would produce NaN or Infinity'],
  ['INCREX max LBOUND 2 UBOUND 1', "ERR LBOUND can't be greater than UBOUND"],
  ['INCREX max ENX', 'ERR ENX flag requires an expiration'],
  ['INCREX max SATURATE UBOUND -5', 'ERR applied increment would overflow'],
  ['LCS text list', 'ERR The specified keys must contain string values'],
  ['LCS long long', 'ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len'],
])('%s is refused, and changes nothing', async (command, message) => {
  await call('MSET', 'text', 'abc', 'max', 2n ** 63n - 1n, 'long', 'x'.repeat(12_000));
  await call('RPUSH', 'list', 'a');
  await expect(call(...command.split(' '))).rejects.toThrow(message);
  expect(await call('MGET', 'text', 'max', 'list')).toEqual(['abc', '9223372036854775807', null]);
});
