import { words } from '../sampling.ts';

export const samples = {
  'one layer': (key) => [['BF.ADD', key, 'a']],
  'many layers': (key) => [['BF.INSERT', key, 'CAPACITY', 2, 'ITEMS', ...words(100)]],
  'saved in pieces': (key) => [['BF.INSERT', key, 'CAPACITY', 40, 'EXPANSION', 20_000, 'ITEMS', ...words(60)]],
};

export const changes = (key, step) => [['BF.MADD', key, ...words(60, `new${step}:`)]];
