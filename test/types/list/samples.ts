import { LONG, words } from '../sampling.ts';

export const samples = {
  short: (key) => [['RPUSH', key, 1, 'b', LONG]],
  'one listpack': (key) => [['RPUSH', key, ...words(300)]],
  'a few nodes': (key) => [['LPUSH', key, ...words(200, LONG)]],
  'many nodes': (key) => [['RPUSH', key, ...words(3000, LONG)]],
};

export const changes = (key, step) => [
  ['LPUSH', key, step],
  ['LSET', key, -2, `set ${step}`],
  ['LINSERT', key, 'BEFORE', `${LONG}${(step * 37) % 3000}`, step],
  ['RPOP', key],
];
