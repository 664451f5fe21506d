import { words } from '../sampling.ts';

export const samples = {
  'one table': (key) => [['CF.ADD', key, 'a']],
  'many tables': (key) => [
    ['CF.RESERVE', key, 8, 'EXPANSION', 2],
    ['CF.INSERT', key, 'ITEMS', ...words(100)],
  ],
  'saved in pieces': (key) => [
    ['CF.RESERVE', key, 32, 'EXPANSION', 32_768],
    ['CF.INSERT', key, 'ITEMS', ...words(50)],
  ],
};

export const changes = (key, step) => [
  ['CF.INSERT', key, 'ITEMS', ...words(20, `new${step}:`)],
  ['CF.DEL', key, `m${step}`],
];
