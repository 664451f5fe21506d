import { expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';

const { call } = useServer();
const run = (command) => call(...command.split(' '));

test('SETBIT grows the string and gives the old bit', async () => {
  expect([await run('SETBIT k 9 1'), await run('SETBIT k 9 1'), await run('SETBIT k 23 0')]).toEqual([0, 1, 0]);
  expect(await run('GET k')).toBe('\0\x40\0');
  expect([await run('GETBIT k 9'), await run('GETBIT k 4294967295')]).toEqual([1, 0]);
});

test.each([
  ['BITCOUNT k', 20],
  ['BITCOUNT k 1 -2', 4],
  ['BITCOUNT k 5 13 BIT', 7],
  ['BITCOUNT k -50 -100', 0],
  ['BITPOS k 0', 12],
  ['BITPOS k 1 12 -1 BIT', 16],
  ['BITPOS k 0 2', 24],
  ['BITPOS k 0 2 -1', -1],
  ['BITPOS k 0 3', -1],
  ['BITPOS missing 0', 0],
  ['BITPOS missing 1', -1],
])('%s is %i', async (command, expected) => {
  await call('SET', 'k', '\xff\xf0\xff');
  expect(await run(command)).toBe(expected);
});

test('BITOP may overwrite a source, and deletes its target when all are empty', async () => {
  await call('MSET', 'a', '\x0f', 'b', '\x3c\x01');
  expect(await run('BITOP XOR a a b missing')).toBe(2);
  expect(await run('GET a')).toBe('\x33\x01');
  expect(await run('BITOP NOT a missing')).toBe(0);
  expect(await run('EXISTS a')).toBe(0);
});

test.each([
  ['SET u8 #1 200 GET i8 8 GET u4 100', [0, -56, 0]],
  ['INCRBY i5 3 17 INCRBY u2 20 -1', [-15, 3]],
  ['OVERFLOW SAT INCRBY i5 3 17 INCRBY u2 20 -1', [15, 0]],
  ['OVERFLOW FAIL INCRBY u2 0 4 INCRBY u2 0 3', [null, 3]],
  ['SET i64 3 9223372036854775807 INCRBY i64 3 1', [0, -(2n ** 63n)]],
  ['OVERFLOW SAT SET u8 0 -1 GET u8 0', [0, 255]],
])('BITFIELD %s', async (operations, expected) => {
  expect(await run(`BITFIELD k ${operations}`)).toEqual(expected);
});

test.each([
  ['SETBIT k 4294967296 1', 'ERR bit offset is not an integer or out of range'],
  ['SETBIT k 0 2', 'ERR bit is not an integer or out of range'],
  ['BITCOUNT k 0', 'ERR syntax error'],
  ['BITPOS k 2', 'ERR The bit argument must be 1 or 0.'],
  ['BITOP NOT k a b', 'ERR BITOP NOT must be called with a single source key.'],
  ['BITOP diff1 k a', 'ERR BITOP DIFF1 must be called with at least two source keys.'],
  ['BITFIELD k SET u8 0 1 GET u64 0', 'ERR Invalid bitfield type.'],
  ['BITFIELD k OVERFLOW NO', 'ERR Invalid OVERFLOW type specified'],
  ['BITFIELD_RO k SET u8 0 1', 'ERR BITFIELD_RO only supports the GET subcommand'],
])('%s is refused, and creates nothing', async (command, message) => {
  await expect(run(command)).rejects.toThrow(message);
  expect(await run('DBSIZE')).toBe(0);
});
