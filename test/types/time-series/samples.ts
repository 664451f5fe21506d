import { range } from '../sampling.ts';

const fill = (key, count) => ['TS.MADD', ...range(count, (index) => [key, 10 * index, (index * index) % 17]).flat()];

export const samples = {
  empty: (key) => [['TS.CREATE', key]],
  labelled: (key) => [['TS.CREATE', key, 'LABELS', 'room', 'hall', 'id', 'x'.repeat(300)], fill(key, 20)],
  'many chunks': (key) => [['TS.CREATE', key, 'CHUNK_SIZE', 128, 'RETENTION', 15_000], fill(key, 2000)],
  uncompressed: (key) => [['TS.CREATE', key, 'ENCODING', 'UNCOMPRESSED', 'LABELS', 'room', 'hall'], fill(key, 600)],
  'saved in pieces': (key) => [['TS.CREATE', key, 'CHUNK_SIZE', 48], fill(key, 4000)],
};

export const changes = (key, step) => [
  ['TS.ADD', key, 30_000 + step, step / 3, 'ON_DUPLICATE', 'SUM'],
  ['TS.ADD', key, 19_001 + step, 'nan', 'ON_DUPLICATE', 'LAST'],
  ['TS.DEL', key, 100 * step, 100 * step + 20],
];
