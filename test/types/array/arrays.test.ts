import { beforeEach, expect, test } from 'vitest';
import { ON_CORE, useServer } from '../../support/server.ts';

const { call } = useServer(ON_CORE);
const say = (line) => call(...line.split(' ')).catch(({ message }) => message);
const LAST = '18446744073709551614';

beforeEach(() => say('ARMSET a 0 0.1 1 0.2 3 Foo 4 12 70 food'));

test.each([
  ['ARSET a 1 x y', 1],
  ['ARMGET a 3 2', ['Foo', null]],
  ['ARGETRANGE a 4 1', ['12', 'Foo', null, '0.2']],
  ['ARSCAN a 99 0 LIMIT 1', [[70, 'food']]],
  ['ARLEN a', 71],
  ['ARMGET a 003 +3 00', ['Foo', 'Foo', '0.1']],
  ['ARGET a 0-3', 'ERR invalid array index'],
  ['ARDELRANGE a 3 1 60 80', 3],
  ['ARLASTITEMS a 2 REV', ['food', null]],
  ['AROP a 0 1 SUM', '0.3'],
  ['AROP a 0 99 MAX', '12'],
  ['AROP a 0 99 OR', 12],
  ['AROP a 3 3 MIN', null],
  ['ARGREP a - + MATCH foo NOCASE', [3, 70]],
  ['ARGREP a + - GLOB *o* RE d$ AND WITHVALUES', [[70, 'food']]],
  ['ARGREP a - + RE ^[[:digit:]]\\.(1|3)|\\<F', [0, 3]],
  ['ARGREP a - + RE (a', "ERR invalid regular expression: Missing ')'"],
  ['ARGREP a - + RE ((a{255}){255}){9}', expect.stringMatching(/more than 100000 steps/)],
  ['ARGETRANGE a 0 1000000', 'ERR range exceeds maximum of 1000000 items'],
  [`ARSET a ${LAST} x y`, 'ERR array index overflow'],
  ['ARMSET a 1 x -1 y', 'ERR invalid array index'],
])('%s', async (line, reply) => {
  expect(await say(line)).toEqual(reply);
});

test('a ring keeps its newest elements, also when its size changes', async () => {
  expect(await say('ARRING r 5 a b c d e f g')).toBe(1);
  expect(await say('ARLASTITEMS r 9')).toEqual([...'cdefg']);
  await say('ARRING r 7 h');
  expect(await say('ARGETRANGE r 0 5')).toEqual([...'cdefgh']);
  await say('ARRING r 2 i');
  expect(await say('ARLASTITEMS r 9')).toEqual([...'hi']);
});

test('the cursor stops at the last index', async () => {
  await say(`ARSEEK a ${LAST}`);
  expect([await say('ARINSERT a x'), await say('ARNEXT a')]).toEqual([LAST, null]);
  expect(await say('ARINSERT a y')).toBe('ERR insert index overflow');
});

test('a pattern that would backtrack for ever is answered', async () => {
  await call('ARSET', 'long', 0, 'a'.repeat(100_000));
  expect(await say('ARGREP long - + RE ^(a|aa)+b')).toEqual([]);
});

test('decimals that a double prints with other digits come back from a payload as they were', async () => {
  const decimals = ['582.088279', '41411.979421', '0.25', '12.5'];
  await call('ARSET', 'decimals', 0, ...decimals);
  await call('RESTORE', 'restored', 0, await call('DUMP', 'decimals'));
  expect(await call('ARGETRANGE', 'restored', 0, 3)).toEqual(decimals);
  expect(await call('AROP', 'decimals', 0, 0, 'SUM')).toBe('582.088279');
});

test('a sum of negative zeros alone is negative zero', async () => {
  await call('ARSET', 'zeros', 0, '-0.0', '-0', '0');
  expect([await call('AROP', 'zeros', 0, 1, 'SUM'), await call('AROP', 'zeros', 0, 2, 'SUM')]).toEqual(['-0', '0']);
});
