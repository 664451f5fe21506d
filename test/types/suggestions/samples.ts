import { LONG, words } from '../sampling.ts';

export const samples = {
  few: (key) => [
    ['FT.SUGADD', key, 'Hello', 1.5, 'PAYLOAD', 'a\0b'],
    ['FT.SUGADD', key, LONG.repeat(4), 2],
  ],
  'saved in pieces': (key) => words(1500).map((word, score) => ['FT.SUGADD', key, word, score, 'PAYLOAD', LONG]),
};

export const changes = (key, step) => [
  ['FT.SUGADD', key, `New ${step}`, step],
  ['FT.SUGADD', key, `m${100 + step}`, 1, 'INCR'],
  ['FT.SUGDEL', key, `m${step}`],
];
