import { evaluate, normalize, number } from '../lua.ts';

const STRING_PIECES = [
  'a',
  'key',
  '__proto__',
  '/',
  '\xe9',
  '\x7f',
  '\t',
  '\\n',
  '\\"',
  '\\u00e9',
  '\\u0000',
  '\\ud83d\\ude00',
];
const SCALARS = ['true', 'false', 'null', '0', '-0', '12', '-1.5e3', '1E-7', '0.1', '123456789012345678'];
const NOISE = [...'{}[],:"\\ \n\0+-.0ex', 'nul', 'inf', '0x1f', '\\u12', '\\ud800', '\\q', ''];

function json(d, depth = 0) {
  const string = () => `"${d.times(0, 3, () => d.pick(...STRING_PIECES)).join('')}"`;
  if (depth > 2 || d.chance(depth * 0.35)) return d.chance(0.5) ? string() : d.pick(...SCALARS);
  if (d.chance(0.5)) return `[${d.times(0, 5, () => json(d, depth + 1))}]`;
  return `{${d.times(0, 7, () => `${string()}: ${json(d, depth + 1)}`)}}`;
}

function damaged(d) {
  const text = json(d);
  const at = d.int(0, text.length);
  return text.slice(0, at) + d.pick(...NOISE) + text.slice(at + d.int(0, 2));
}

function table(d, depth = 0) {
  if (depth > 2 || d.chance(depth * 0.4)) return d.pick(number(d), number(d), 'a', 'true', 'nil', 'cjson.null', '{}');
  const key = () =>
    d.pick('', '', '', `[${d.int(-1, 25)}] = `, `k${d.int(0, 9)} = `, d.pick('[1.5] = ', '[true] = ', '[a] = '));
  const isList = d.chance(0.4);
  return `{${d.times(0, 6, () => (isList ? '' : key()) + table(d, depth + 1))}}`;
}

function setting(d) {
  const call = d.pick(
    `encode_sparse_array(${d.chance(0.5)}, ${d.int(-1, 3)}, ${d.int(0, 5)})`,
    `${d.pick('encode', 'decode')}_max_depth(${d.int(0, 3)})`,
    `encode_number_precision(${d.int(0, 15)})`,
    `${d.pick('encode', 'decode')}_invalid_numbers(${d.pick('true', 'false', '"null"', '"on"', 'nil', '1, 2')})`,
    'decode_array_with_array_mt(true)',
  );
  return `(function(j) return all(j.${call}), all(pcall(j.encode, ${table(d)})), j.encode(j.decode(a)) end)(cjson.new())`;
}

export const family = {
  length: 50,
  normalize,
  commands: [
    (d) => evaluate('cjson.decode(a), cjson.encode(cjson.decode(a))', json(d)),
    (d) => evaluate('cjson.decode(a)', damaged(d)),
    (d) => evaluate(`cjson.encode(${table(d)})`, d.word()),
    (d) => evaluate(setting(d), d.chance(0.7) ? json(d) : damaged(d)),
    (d) => evaluate(`cmsgpack.pack(${table(d)}), cmsgpack.unpack(cmsgpack.pack(${table(d)}))`, d.word()),
  ],
};
