import { beforeEach, expect, test, vi } from 'vitest';
import { useServer } from '../support/server.ts';

const server = useServer();
const run = (line) => server.call(...line.split(' '));

beforeEach(async () => {
  const lines = [
    'RPUSH list 3 10 1 2',
    'SADD set b c a',
    'ZADD ranked 1 z 2 x 3 y',
    'MSET w_1 9 w_2 -inf w_3 9 name_1 one name_3 three',
    'HSET h_2 f two',
  ];
  await server.client.pipeline(lines.map((line) => line.split(' ')));
});

test.each([
  ['SORT list', ['1', '2', '3', '10']],
  ['SORT list ALPHA', ['1', '10', '2', '3']],
  ['SORT list ASC DESC LIMIT 1 2', ['3', '2']],
  ['SORT list LIMIT -5 1', ['1']],
  ['SORT list LIMIT 9 1', []],
  ['SORT list BY w_*', ['2', '10', '1', '3']],
  ['SORT list BY name_* ALPHA', ['10', '2', '1', '3']],
  ['SORT list BY nosort DESC LIMIT 1 2', ['1', '10']],
  ['SORT list LIMIT 0 2 GET # GET name_* GET h_*->f', ['1', 'one', null, '2', null, 'two']],
  ['SORT list LIMIT 1 1 GET h_* GET w_*->f GET w_2', [null, null, null]],
  ['SORT_RO set ALPHA DESC', ['c', 'b', 'a']],
  ['SORT ranked ALPHA', ['x', 'y', 'z']],
  ['SORT ranked BY nosort DESC LIMIT 0 2', ['y', 'x']],
  ['SORT missing', []],
])('%s gives %j', async (line, reply) => {
  expect(await run(line)).toEqual(reply);
});

test.each([
  ['SORT set', "ERR One or more scores can't be converted into double"],
  ['SORT w_1', 'WRONGTYPE'],
  ['SORT list LIMIT 0', 'ERR syntax error'],
  ['SORT_RO list STORE out', 'ERR syntax error'],
])('%s fails', async (line, message) => {
  await expect(run(line)).rejects.toThrow(message);
});

test('STORE replaces any key with a list, in which what is missing is empty', async () => {
  expect(await run('SORT list GET name_* STORE name_1')).toBe(4);
  expect(await run('LRANGE name_1 0 -1')).toEqual(['one', '', 'three', '']);
});

test('STORE of nothing deletes the destination', async () => {
  expect([await run('SORT missing STORE list'), await run('EXISTS list')]).toEqual([0, 0]);
});

test('a set is stored in the order of its bytes even when no order is asked for', async () => {
  await run('SORT set BY nosort STORE out');
  expect(await run('LRANGE out 0 -1')).toEqual(['a', 'b', 'c']);
});

test('a field whose time is up is missing', async () => {
  await run('DEBUG SET-ACTIVE-EXPIRE 0');
  await run('HSET h_1 f one');
  await run('HPEXPIRE h_1 1 FIELDS 1 f');
  await vi.waitFor(async () => expect(await run('SORT list LIMIT 0 2 GET h_*->f')).toEqual([null, 'two']));
  expect(await run('EXISTS h_1')).toBe(0);
});

test('a field that has expired is deleted before a result without it is stored, so a replica stores the same', async () => {
  await run('DEBUG SET-ACTIVE-EXPIRE 0');
  await vi.waitFor(async () => {
    await run('HSETEX h_1 PX 1 FIELDS 1 f one');
    await run('DEBUG SLEEP 0.003');
    await run('SORT list LIMIT 0 2 GET h_*->f STORE out');
    expect(await run('LRANGE out 0 -1')).toEqual(['', 'two']);
  });
  expect(await run('EXISTS h_1')).toBe(0);
});

test('a locale that would order text otherwise is refused', async () => {
  expect(await run('CONFIG SET locale-collate C')).toBe('OK');
  await expect(run('CONFIG SET locale-collate en_US.UTF-8')).rejects.toThrow('ordered by its bytes');
});

test('texts are compared up to a NUL unless the result is stored, whatever was sorted before', async () => {
  await server.call('RPUSH', 'many', ...Array.from({ length: 5000 }, (_, index) => 5000 - index));
  await server.call('RPUSH', 'texts', 'b', 'a\0z', 'a\0y');
  expect(await server.call('SORT', 'many', 'LIMIT', 40, 2)).toEqual(['41', '42']);
  expect(await server.call('SORT', 'texts', 'ALPHA')).toEqual(['a\0z', 'a\0y', 'b']);
  await server.call('SORT', 'texts', 'ALPHA', 'STORE', 'stored');
  expect(await server.call('LRANGE', 'stored', 0, -1)).toEqual(['a\0y', 'a\0z', 'b']);
});
