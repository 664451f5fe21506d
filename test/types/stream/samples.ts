import { LONG, range, words } from '../sampling.ts';

const entries = (key, count) => range(count, (index) => ['XADD', key, index + 1, 'field', LONG]);
const consumed = (count, consumerCount) => (key) => [
  ...entries(key, count),
  ['XGROUP', 'CREATE', key, 'group', 0],
  ...words(consumerCount).map((name) => ['XREADGROUP', 'GROUP', 'group', name, 'COUNT', 70, 'STREAMS', key, '>']),
];

export const samples = {
  empty: (key) => [['XGROUP', 'CREATE', key, 'group', 0, 'MKSTREAM']],
  short: (key) => entries(key, 3),
  'with a few consumers': consumed(200, 2),
  'with many consumers': consumed(1500, 20),
};

export const changes = (key, step) => [
  ['XADD', key, 10_000 + step, 'step', step],
  ['XDEL', key, step * 7 + 1],
  ['XACK', key, 'group', step * 3 + 1],
];
