import { expect, test } from 'vitest';
import { ReplyError } from '../../support/client.ts';
import { useServer } from '../../support/server.ts';

const { call, raw } = useServer();
const run = (command) => call(...command.split(' '));

test('a filter knows what was added, and a missing one knows nothing', async () => {
  expect([await run('BF.EXISTS f a'), await run('BF.CARD f')]).toEqual([0, 0]);
  expect([await run('BF.ADD f a'), await run('BF.ADD f a')]).toEqual([1, 0]);
  expect(await run('BF.MADD f a b b')).toEqual([0, 1, 0]);
  expect(await run('BF.MEXISTS f a b c')).toEqual([1, 1, 0]);
  expect([await run('BF.CARD f'), await run('TYPE f')]).toEqual([2, 'MBbloom--']);
});

test('a full filter gains a layer, and keeps its expiry', async () => {
  await run('BF.RESERVE f 0.0001 2 EXPANSION 3');
  await run('PEXPIREAT f 99999999999000');
  await run('BF.MADD f a b c');
  expect(await run('BF.INFO f')).toEqual([
    ...['Capacity', 8, 'Size', expect.any(Number), 'Number of filters', 2],
    ...['Number of items inserted', 3, 'Expansion rate', 3],
  ]);
  expect(await run('PEXPIRETIME f')).toBe(99_999_999_999_000);
});

test('one that does not scale stops at the first item too many', async () => {
  const full = new ReplyError('ERR non scaling filter is full');
  expect(await run('BF.INSERT f CAPACITY 2 ERROR 0.0001 NONSCALING ITEMS a b a c d')).toEqual([1, 1, 0, full]);
  await expect(run('BF.ADD f c')).rejects.toThrow(full.message);
  expect(await run('BF.INFO f expansion')).toEqual([null]);
});

test('RESP3 has booleans and maps', async () => {
  await run('HELLO 3');
  expect(await raw('BF.MADD', 'f', 'a', 'a')).toBe('*2\r\n#t\r\n#f\r\n');
  expect(await raw('BF.INFO', 'f', 'CAPACITY')).toBe('%1\r\n+Capacity\r\n:100\r\n');
});

test.each([
  ['BF.RESERVE f 0.01 10', 'ERR item exists'],
  ['BF.RESERVE new x 10', 'ERR bad error rate'],
  ['BF.RESERVE new 1 10', 'ERR error rate must be in the range (0.000000, 1.000000)'],
  ['BF.RESERVE new 0.01 0', 'ERR capacity must be in the range [1, 1073741824]'],
  ['BF.RESERVE new 0.01 10 EXPANSION', 'ERR no expansion'],
  ['BF.RESERVE new 0.01 10 EXPANSION 2 NONSCALING', 'Nonscaling filters cannot expand'],
  ['BF.RESERVE new 0.0001 1000000000', 'ERR filter would exceed its maximum size'],
  ['BF.INSERT new NOCREATE ITEMS a', 'ERR not found'],
  ['BF.INSERT new CAPACITY 0 ITEMS a', 'Bad capacity'],
  ['BF.INSERT new SOON ITEMS a', 'Unknown argument received'],
  ['BF.INSERT new NONSCALING ITEMS', "ERR wrong number of arguments for 'bf.insert' command"],
  ['BF.INFO new', 'ERR not found'],
  ['BF.INFO f colour', 'Invalid information value'],
  ['BF.ADD text a', 'WRONGTYPE'],
  ['BF.CARD text', 'WRONGTYPE'],
])('%s is refused', async (command, message) => {
  await run('BF.ADD f a');
  await run('SET text hello');
  await expect(run(command)).rejects.toThrow(message);
  expect(await run('MGET text new')).toEqual(['hello', null]);
});
