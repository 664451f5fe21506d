import { range } from '../sampling.ts';

const filled = (count) => (key) => [
  ['TDIGEST.CREATE', key],
  ['TDIGEST.ADD', key, ...range(count, (index) => Math.sin(index + 1))],
];

export const samples = {
  empty: (key) => [['TDIGEST.CREATE', key]],
  'one value': filled(1),
  'many values': filled(1500),
};

export const changes = (key, step) => [
  ['TDIGEST.ADD', key, ...range(40, (index) => index * step)],
  ['TDIGEST.MERGE', key, 1, key],
];
