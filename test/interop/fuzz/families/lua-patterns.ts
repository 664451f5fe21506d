import { evaluate, normalize } from '../lua.ts';

const ITEMS = [
  ...[
    'a',
    'b',
    ' ',
    '1',
    '.',
    '.',
    '%a',
    '%d',
    '%s',
    '%w',
    '%W',
    '%p',
    '%u',
    '%L',
    '%x',
    '%c',
    '%z',
    '%.',
    '%%',
    '\xe9',
  ],
  ...['[ab]', '[^a]', '[a-c1]', '[%d%s]', '[]a]', '[^]]', '[a-]', '[%a-z]', '[b-a]', '[%]]'],
];
const OTHERS = [
  '()',
  '%1',
  '%2',
  '%0',
  '%b()',
  '%baa',
  '%f[%w]',
  '%f[^a]',
  '^',
  '$',
  '(',
  ')',
  '[',
  '%',
  '%b',
  '%f',
  '\0',
  ']',
];

function piece(d) {
  if (d.chance(0.12)) return d.pick(...OTHERS);
  if (d.chance(0.2)) return `(${d.times(1, 2, () => piece(d)).join('')})`;
  return d.pick(...ITEMS) + d.pick('', '', '*', '+', '-', '?');
}

const pattern = (d) =>
  [d.maybe('^').slice(d.int(0, 1)), d.times(0, 3, () => piece(d)), d.maybe('$').slice(d.int(0, 1))].flat().join('');
const text = (d) => d.times(0, 12, () => d.pick(...'aaabbcA11 ()].%-\0\xe9')).join('');
const template = (d) => d.times(0, 3, () => d.pick('x', '%0', '%1', '%2', '%%', '%', '%y')).join('');
const offset = (d) => d.pick(d.int(-15, 15), d.int(-3, 3), 'nil', 1.9, "'2'");
const call = (d, expression) => evaluate(expression, text(d), pattern(d), template(d));

export const family = {
  length: 80,
  normalize,
  commands: [
    (d) => call(d, `a:find(b, ${offset(d)}, ${d.chance(0.2)})`),
    (d) => call(d, `a:match(b, ${offset(d)})`),
    (d) => call(d, `a:gsub(b, c, ${d.pick('nil', 'nil', d.int(-1, 3))})`),
    (d) => call(d, `a:gsub(b, ${d.pick('{a = 1, b = false, [1] = "x", A = {}}', 'all', 'function() end', 'true')})`),
    (d) => call(d, '(function() local t = {} for x, y in a:gmatch(b) do t[#t + 1] = all(x, y) end return t end)()'),
    (d) => call(d, `a:${d.pick('sub', 'byte')}(${d.times(0, 2, () => offset(d))})`),
    (d) => call(d, `a:upper(), a:lower(), a:reverse(), a:len(), a:rep(${offset(d)})`),
  ],
};
