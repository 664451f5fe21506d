import { FAR_MS, LONG, range, words } from '../sampling.ts';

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
  'with producers': (key) => [
    ...entries(key, 300),
    ['XCFGSET', key, 'IDMP-MAXSIZE', 50],
    ['XADD', key, `${FAR_MS}-1`, 'field', 'value'],
    ...words(60).map((id) => ['XIDMPRECORD', key, 'producer', id, `${FAR_MS}-1`]),
  ],
  'with released entries': (key) => [
    ...consumed(400, 3)(key),
    ['XNACK', key, 'group', 'FAIL', 'IDS', 4, 90, 4, 150, 7],
    ['XREADGROUP', 'GROUP', 'group', 'm0', 'CLAIM', 3_600_000, 'COUNT', 1, 'STREAMS', key, '>'],
  ],
  'with many consumers': consumed(1500, 20),
};

export const changes = (key, step) => [
  ['XADD', key, FAR_MS + 1 + step, 'step', step],
  ['XDEL', key, step * 7 + 1],
  ['XACK', key, 'group', step * 3 + 1],
];
