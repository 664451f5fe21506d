import { LONG, words } from '../sampling.ts';

const vector = (seed, dimensions) => [
  'VALUES',
  dimensions,
  ...Array.from({ length: dimensions }, (_, at) => Math.sin(seed * (at + 1) + at)),
];
const add = (names, dimensions, before, after) => (key) =>
  names.map((name, index) => {
    const attributes = index % 3 === 0 ? ['SETATTR', `{"n":${index}}`] : [];
    return ['VADD', key, ...before, ...vector(index, dimensions), name, 'EF', 16, ...attributes, ...after];
  });

export const samples = {
  short: add(words(3), 3, [], []),
  'a few long names': add(words(3, LONG), 70, [], ['BIN']),
  reduced: add(words(100), 9, ['REDUCE', 4], ['NOQUANT']),
  large: add(words(1200), 5, [], ['M', 4]),
};

/** No one VADD suits every sample's settings. */
export const changes = (key, step) => [
  ['VSETATTR', key, 'm1', `{"step":${step}}`],
  ['VSETATTR', key, words(2, LONG)[1], `{"step":${step}}`],
  ['VREM', key, `m${step * 11}`],
];
