import { evaluate, normalize, number } from '../lua.ts';

function specification(d) {
  const flags = d.times(0, d.pick(0, 1, 2, 6), () => d.pick(...'-+ #0')).join('');
  const width = d.pick('', '', d.int(1, 25), d.int(1, 110));
  const precision = d.pick('', '', '.', `.${d.int(0, 4)}`, `.${d.int(0, 20)}`, `.${d.int(0, 105)}`);
  return `%${flags}${width}${precision}${d.pick(...'ddiuoxXceEfffggGssq%y', '')}`;
}

const numeral = (d) => d.times(1, 5, () => d.pick(...'0011259.e-+ xfpz', 'inf', '0x', '\0', '\n')).join('');
const value = (d) => (d.chance(0.8) ? number(d) : d.pick('b', 'b', 'nil', '{}', 'true'));
const values = (d, min, max) => d.times(min, max, () => value(d)).join(', ');
const STRUCT_OPTIONS = [...'<>! bBhHlLTfdxsciIz', '!4', '!3', 'i3', 'I7', 'I9', 'i33', 'c0', 'c3'];
const layout = (d) => d.times(0, 4, () => d.pick(...STRUCT_OPTIONS)).join('');
const bytes = (d) =>
  d.times(0, 24, () => String.fromCharCode(d.pick(0, 1, 2, 65, d.int(0, 126), d.int(128, 254)))).join('');
const BIT_FUNCTIONS = 'tobit bnot band bor bxor lshift rshift arshift rol ror bswap tohex'.split(' ');
const EXACT_MATH = 'abs ceil floor sqrt fmod modf frexp max min deg rad'.split(' ');

export const family = {
  length: 50,
  normalize,
  commands: [
    (d) => evaluate(`a:format(${value(d)})`, specification(d), d.word()),
    (d) => evaluate(`a:format(${values(d, 1, 3)})`, d.times(1, 2, () => specification(d)).join('|'), d.word()),
    (d) =>
      evaluate(`${number(d)}, (${number(d)}) ${d.pick(...'+-*/%')} (${number(d)}), redis.call('ECHO', ${number(d)})`),
    (d) => evaluate(`tonumber(a), tonumber(a, ${d.pick(2, 8, 16, 36, 37)})`, numeral(d)),
    (d) => ['EVAL', `return {${number(d)}, {double = ${number(d)}}}`, 0],
    (d) => evaluate(`bit.${d.pick(...BIT_FUNCTIONS)}(${values(d, 0, 3)})`, '', d.word()),
    (d) => evaluate(`math.${d.pick(...EXACT_MATH)}(${values(d, 0, 3)})`, '', d.word()),
    (d) => evaluate(`math.randomseed(${number(d)}), math.random(), math.random(${d.times(0, 3, () => d.int(-9, 99))})`),
    (d) => evaluate(`struct.pack(a, ${values(d, 4, 4)})`, layout(d), d.word()),
    (d) => evaluate(`struct.size(a)`, layout(d)),
    (d) => evaluate(`struct.unpack(a, b, ${d.pick('nil', d.int(-1, 5))})`, layout(d), bytes(d)),
    (d) => evaluate(`cmsgpack.pack(${values(d, 0, 3)})`, '', d.word()),
    (d) => evaluate(`cmsgpack.${d.pick('unpack', 'unpack_one', 'unpack_limit')}(a, ${d.int(0, 3)})`, bytes(d)),
  ],
};
