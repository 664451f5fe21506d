import { LONG, words } from '../sampling.ts';

export const samples = {
  empty: (key) => [['TOPK.RESERVE', key, 3]],
  crowded: (key) => [
    ['TOPK.RESERVE', key, 20],
    ['TOPK.ADD', key, '', 'a\0b', LONG, ...words(200)],
  ],
  'saved in pieces': (key) => [
    ['TOPK.RESERVE', key, 5, 40_000, 4, 0.9],
    ['TOPK.ADD', key, ...words(9)],
  ],
};

export const changes = (key, step) => [
  ['TOPK.ADD', key, ...words(30, `new${step}:`)],
  ['TOPK.INCRBY', key, `${LONG}${step}`, 50 * step],
];
