import { LONG, words } from '../sampling.ts';

const add = (members) => (key) => [['ZADD', key, ...members.flatMap((member, index) => [(index % 50) / 4, member])]];

export const samples = {
  short: add(words(3)),
  listpack: add(words(100)),
  'a few long members': add(words(3, LONG)),
  'one segment': add(words(300)),
  'several segments': add(words(3000)),
};

export const changes = (key, step) => [
  ['ZADD', key, step, `new${step}`],
  ['ZINCRBY', key, 0.5, `m${step * 11}`],
  ['ZPOPMIN', key],
];
