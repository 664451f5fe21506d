import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CommandError } from '../../../src/core/common/command-error.ts';
import { compileExpression, compileFilter, MAX_EXPRESSION_DEPTH } from '../../../src/search/expressions/compile.ts';
import { formatNumber } from '../../../src/search/expressions/values.ts';

const ROW = new Map(Object.entries({ n: 7, s: 'Hello World', ten: '10', at: '2.5,48.5', t: 1_700_000_001, 'a-b': 1 }));
const SCOPE = {
  property: (name) => (row) => row.get(name),
  parameter: (name) => (name === 'p' ? '") || 1' : undefined),
};

function evaluate(text) {
  try {
    return compileExpression(text, SCOPE)(ROW);
  } catch (error) {
    if (error instanceof CommandError) return { error: error.message };
    throw error;
  }
}

test.each([
  ['1+2 * 3', 7],
  ['10 - 4 - 3', 3],
  ['2^3^2', 512],
  ['-7%3', -1],
  ['-inf < -@n', 1],
  ['@ten * @a\\-b', 10],
  ['@ten == 10 && @ten > 9', 1],
  ['@ten > "9"', 0],
  ['@s == 1', 0],
  ['1 || 0 && 0', 1],
  ['!@n == 3 && !0', 1],
  ['0 && @none', 0],
  ['NULL < 0', 1],
  ['exists(@n) + exists(@none)', 1],
  ['case(exists(@none), @none, "no")', 'no'],
  ["'it\\'s \\d'", "it's \\d"],
  ['$p', '") || 1'],
  ['UPPER(@s)', 'HELLO WORLD'],
  ['lower(@n)', null],
  ['substr(@s, -3, 2)', 'rl'],
  ['substr(@s, 6, -1)', 'Worl'],
  ['contains("aaa", "aa")', 2],
  ['contains("aabaabaaabaab", "aabaab")', 2],
  ['split(" a, b;;c ", ",;")', ['a', 'b', 'c']],
  ['format("%s%% of %s", 1/3, NULL)', '0.333333333333% of (null)'],
  ['floor("x")', Number.NaN],
  ['geodistance(@at, 2, 48)', 66_814.14],
  ['geodistance("nowhere", @at)', Number.NaN],
  ['timefmt(@t)', '2023-11-14T22:13:21Z'],
  ['timefmt(@t, "%c|%j %-l%P %U %W %G-%V %%F %Q")', 'Tue Nov 14 22:13:21 2023|318 10pm 46 46 2023-46 %F %Q'],
  ['timefmt(1609459200, "%G-W%V-%u")', '2020-W53-5'],
  ['parsetime("14 nov 23 10:13:21 PM", "%d %B %y %r")', 1_700_000_001],
  ['parsetime("2024-13-01", "%F")', null],
  ['month(@t) + dayofyear(@t)', 1_698_796_800 + 317],
  ['day(-1)', null],
])('%s', (text, value) => expect(evaluate(text)).toEqual(value));

test.each([
  ['1 +', "Syntax error at offset 2 near '+'"],
  ['(1', 'Syntax error'],
  ['"open', 'Syntax error'],
  ['', 'Syntax error'],
  ['constructor(1)', "Unknown function name 'constructor'"],
  ['substr("a")', "Function 'substr' expects 3 arguments, but got 1"],
  ['@s + 1', 'Could not convert value to a number'],
  ['@s < 1', "Error converting string 'Hello World' to number"],
  ['@none', 'consider using EXISTS'],
  ['format("%d", 1)', 'Unknown format specifier'],
])('%j is refused', (text, error) => expect(evaluate(text).error).toContain(error));

test('nesting has a limit, and a chain has none', () => {
  const nested = (depth) => `${'abs('.repeat(depth)}1${')'.repeat(depth)}`;
  expect(evaluate(nested(MAX_EXPRESSION_DEPTH))).toBe(1);
  for (const text of [nested(MAX_EXPRESSION_DEPTH + 1), '!'.repeat(1e5), '-'.repeat(1e5), '2^'.repeat(1e5)]) {
    expect(evaluate(text).error).toContain('nested');
  }
  expect(evaluate(`0${' + 1'.repeat(20_000)}`)).toBe(20_000);
  expect(evaluate(`strlen("${'\\"'.repeat(500_000)}")`)).toBe(500_000);
});

test('any text gives a value or an error reply', () => {
  const pieces =
    '( ) , + - ^ ! == < && @n @s @none $p 1 1e999 "%s" "%" NULL format( split( substr( timefmt( parsetime( year( geodistance( case( exists( \\ "';
  const texts = fc.array(fc.constantFrom(...pieces.split(' ')), { maxLength: 9 });
  fc.assert(
    fc.property(texts, (words) => evaluate(words.join('')) !== undefined),
    { seed: 21, numRuns: 1500 },
  );
});

test("an index's filter rejects a document on which it fails", () => {
  const filter = compileFilter('@n > 5');
  expect([6, '5', 'word', undefined].map((value) => filter(() => value))).toEqual([true, false, false, false]);
});

test('numbers have twelve digits unless they are integers', () => {
  const texts = [0.1 + 0.2, 1e17, 1e19, 1.5e-7, 0.0001, 123456789012.5, 1234567890123.5, -0].map(formatNumber);
  expect(texts).toEqual([
    '0.3',
    '100000000000000000',
    '1e+19',
    '1.5e-07',
    '0.0001',
    '123456789012',
    '1.23456789012e+12',
    '0',
  ]);
});
