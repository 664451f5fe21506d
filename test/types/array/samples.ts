import { LONG, noise, range, words } from '../sampling.ts';

const MIXED = ['', 'short', LONG, '12', '-1700000000000', '2305843009213693952', '0.25', '0.1', '1.0'];

export const samples = {
  short: (key) => [['ARSET', key, 3, ...MIXED]],
  ring: (key) => [['ARRING', key, 100, ...words(250)]],
  sparse: (key) => [
    ['ARMSET', key, '18446744073709551614', 'last', ...range(1000, (index) => [index ** 4, index]).flat()],
    ['ARSEEK', key, '18446744073709551615'],
  ],
  dense: (key) => [['ARINSERT', key, noise(70_000), ...range(8000, (index) => MIXED[index % MIXED.length])]],
};

export const changes = (key, step) => [
  ['ARSET', key, step * 997, 'step', LONG],
  ['ARDEL', key, (step * 13) ** 4],
  ['ARDELRANGE', key, 7000 - step * 90, 7050 - step * 90],
];
