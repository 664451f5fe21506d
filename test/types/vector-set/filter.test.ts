import { expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Filter } from '../../../src/types/vector-set/filter/filter.ts';

const FILM = '{"year":1984, "title":"Brazil","seen":true,"note":null,"cast":{"year":"}"},"tags":["a",2],"a-b":"x\\ny"}';
const matches = (expression, attributes = FILM) => new Filter(Slice.of(expression)).matches(Slice.of(attributes));

function errorOf(expression) {
  try {
    return matches(expression);
  } catch (error) {
    return error.message;
  }
}

test.each([
  '.year >= 1980 and .year < 1990',
  '(.year - 2000) ** 2 > 100 && .year % 4 == 0',
  '.year -4 == 1980',
  '2 ** 3 ** 2 == 512 and 10 - 3 - 2 == 5 and -2 ** 2 == 4',
  '.title in ["Alien", \'Brazil\']',
  '"raz" in .title and 2 in .tags and "2" in .tags',
  '.seen and not .note and .note == null',
  '.a-b == "x\ny"',
  '1 or 0 and 0',
  '"1.0" == 1 and "1.0" != "1" and "word" == 0',
])('%s matches', (expression) => expect(matches(expression)).toBe(true));

test.each(['.year == 1985', '1 or .missing', 'not .missing', '.cast', '"b" > "a"', '.note == 0', '1 in "1"', '""'])(
  '%s does not',
  (expression) => expect(matches(expression)).toBe(false),
);

test('attributes are read only as far as the field', () => {
  const texts = [
    '{"a":1',
    '{"a":1,"a":0}',
    '{"b":[1,"]"],"a":1}x',
    '[1]',
    '{"b":x,"a":1}',
    '{"b":{"a":1}}',
    '{"a":truex}',
  ];
  expect(texts.map((text) => matches('.a', text))).toEqual([true, true, true, false, false, false, false]);
});

test.each([
  ['', ''],
  ['1 +', '1 +'],
  ['(1', '(1'],
  ['1) + (2', '1) + (2'],
  ['.a AND .b', ' .b'],
  ['1 in [1 2]', '2]'],
  ['1e-3 == 0', '-3 == 0'],
  ['"open', '"open'],
])('%j is an error near %j', (expression, rest) => {
  expect(errorOf(expression)).toBe(`ERR syntax error in FILTER expression near: ${rest}`);
});

test('length and nesting have limits, and nothing below them overflows the stack', () => {
  const nested = (depth) => `${'('.repeat(depth)}1${')'.repeat(depth)}`;
  expect([nested(1000), `1${'**1'.repeat(100_000)}`].map(errorOf)).toEqual([true, true]);
  expect(errorOf(nested(1001))).toBe('ERR a FILTER expression may nest at most 1000 parentheses');
  expect(errorOf('1'.padEnd(2 ** 20 + 1))).toBe('ERR a FILTER expression may have at most 1048576 bytes');
  expect(matches('.a', `{"a":${'['.repeat(100_000)}`)).toBe(false);
});
