// Sets so small that a search finds everything. Sums of eight floats or more depend on the CPU, and are left out.
import { shapeOnly } from '../fuzzer.ts';

/** Each key has its usual settings: the dimensions, what goes before the vector, and what after the element. */
const SHAPES = {
  k0: [3, [], []],
  k1: [40, [], ['M', 20]],
  k2: [12, ['REDUCE', 5], ['NOQUANT']],
  k3: [70, [], ['BIN']],
};
const shapeOf = (d, key) => SHAPES[d.chance(0.95) ? key : d.key()];
const element = (d) => (d.chance(0.9) ? `m${d.int(0, 9)}` : d.word());

function vector(d, dimensions) {
  const values = d.times(dimensions, dimensions, () => d.int(-40, 40) / d.pick(1, 7, 1000));
  if (d.chance(0.5)) return ['VALUES', dimensions, values];
  return ['FP32', Buffer.from(Float32Array.from(values).buffer).toString('latin1')];
}

const JSON_VALUES = [
  '0',
  '1',
  '2',
  '-1.5',
  '1e1',
  '"a"',
  '"ab"',
  '"1"',
  '""',
  '"a\\nb"',
  'true',
  'false',
  'null',
  '[1,"a"]',
  '[]',
  '{"a":"}"}',
];
const damaged = (d, text, ...insertions) => {
  const at = d.int(0, text.length);
  return d.chance(0.85) ? text : text.slice(0, at) + d.pick('', ...insertions) + text.slice(at + d.int(0, 1));
};
const attributes = (d) => {
  const fields = ['a', 'b', 'c'].filter(() => d.chance(0.85)).map((name) => `"${name}":${d.pick(...JSON_VALUES)}`);
  return damaged(d, `{${fields.join(d.pick(',', ' , '))}}`, ...'"\\,:[]{}1 ');
};

const OPERANDS = [
  '.a',
  '.b',
  '.c',
  '.a',
  '0',
  '1',
  '2',
  '-1.5',
  '1e1',
  '"a"',
  "'ab'",
  '"1"',
  '""',
  'null',
  '[1, "a"]',
  '[]',
];
const OPERATORS = '+ - * / % ** > >= < <= == != and && or || in'.split(' ');
function expression(d, depth) {
  if (depth === 0 || d.chance(0.2)) return d.pick(...OPERANDS);
  const inner = () => expression(d, depth - 1);
  if (d.chance(0.2)) return d.chance(0.5) ? `(${inner()})` : `${d.pick('not ', '!')}${inner()}`;
  return [inner(), d.pick(...OPERATORS), inner()].join(d.pick(' ', ' ', ''));
}

/** Redis refuses a null that touches an operator or a parenthesis. */
const filter = (text) => ['FILTER', text.replaceAll('null', 'null ')];

function add(d, key = d.key()) {
  const [dimensions, before, after] = shapeOf(d, key);
  const options = [d.chance(0.8) ? ['SETATTR', attributes(d)] : [], d.maybe('EF', d.int(50, 300))];
  return ['VADD', key, before, vector(d, dimensions), element(d), after, options];
}

function search(d, options, key = d.key()) {
  const target = d.chance(0.3) ? ['ELE', element(d)] : vector(d, shapeOf(d, key)[0]);
  return ['VSIM', key, target, 'WITHSCORES', d.maybe('WITHATTRIBS'), d.maybe('TRUTH'), d.maybe('NOTHREAD'), options];
}

const rangeEnd = (d, open) => d.pick(open, `[${element(d)}`, `(${element(d)}`);

/** Equal scores come in any order, so a full reply may end with any of those that share its last. */
function withoutTies(reply, command) {
  const stride = command.includes('WITHATTRIBS') ? 3 : 2;
  const rows = reply.flat().flatMap((_, at, all) => (at % stride === 0 ? [all.slice(at, at + stride)] : []));
  const countAt = command.lastIndexOf('COUNT');
  const isFull = rows.length === (countAt < 0 ? 10 : Number(command[countAt + 1]));
  const scores = rows.map(([, score]) => score);
  return [scores, rows.filter(([, score]) => !isFull || score !== scores.at(-1)).sort()];
}

export const family = {
  commands: [
    add,
    add,
    add,
    add,
    (d) => search(d, [d.maybe('COUNT', d.int(1, 12)), d.maybe('EPSILON', d.int(1, 9) / 10)]),
    (d) => search(d, [filter(damaged(d, expression(d, 3), ...'()[]",.-e=x# ')), d.maybe('FILTER-EF', 500)]),
    (d) => search(d, ['COUNT', 100, filter(expression(d, 2))]),
    (d) => [d.pick('VREM', 'VISMEMBER', 'VGETATTR'), d.key(), element(d)],
    (d) => ['VSETATTR', d.key(), element(d), d.chance(0.2) ? '' : attributes(d)],
    (d) => ['VEMB', d.key(), element(d), d.maybe('RAW')],
    (d) => [d.pick('VCARD', 'VDIM', 'VINFO', 'TYPE'), d.key()],
    (d) => ['VRANGE', d.key(), rangeEnd(d, '-'), rangeEnd(d, '+'), d.maybe(d.int(-1, 4))],
    (d) =>
      d.pick(['VRANDMEMBER', d.key(), d.maybe(d.int(-5, 15))], ['VLINKS', d.key(), element(d), d.maybe('WITHSCORES')]),
    (d) => (d.chance(0.1) ? d.pick(['DEL', d.key()], ['SET', d.key(), 'x']) : ['DEBUG', 'DIGEST-VALUE', d.key()]),
  ],
  normalize: {
    VSIM: withoutTies,
    VRANDMEMBER: shapeOnly,
    VLINKS: (reply) => reply === null,
    VINFO: (reply) => String(reply).replace(/(max-level|vset-uid),\d+/g, ''),
  },
  isSafe([name, ...rest]) {
    if (name === 'VRANDMEMBER') return !/^-\d{9}/.test(rest[1] ?? '');
    // A vector that is not finite has no place in the order, and Redis counts the empty attributes of a new element.
    const isOdd = rest.some(
      (word, at) => /^-?(inf|\d{19,})$/.test(word) || (word === '' && rest[at - 1] === 'SETATTR'),
    );
    // With little effort, Redis gives up even on a small set.
    if (rest.some((word, at) => word === '1' && rest[at - 1] === 'FILTER-EF')) return false;
    return name !== 'DEBUG' && !isOdd && (name !== 'VSIM' || rest.includes('WITHSCORES'));
  },
};
