import { LONG, words } from '../sampling.ts';

export const samples = {
  intset: (key) => [['SADD', key, 1, 2, 70_000]],
  listpack: (key) => [['SADD', key, ...words(100)]],
  'a few long members': (key) => [['SADD', key, ...words(3, LONG)]],
  'one segment': (key) => [['SADD', key, ...words(300)]],
  'several segments': (key) => [['SADD', key, ...words(3000)]],
};

export const changes = (key, step) => [
  ['SADD', key, `new${step}`],
  ['SREM', key, `m${step * 7}`],
];
