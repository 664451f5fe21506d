import { LONG, noise } from '../sampling.ts';

const MIXED = noise(700_001) + '\0'.repeat(700_000);
const NEARLY_ALL_NOISE = noise(1_400_000) + '\0'.repeat(100);

export const samples = {
  integer: (key) => [['SET', key, 12345]],
  short: (key) => [['SET', key, LONG]],
  'in a block': (key) => [['SET', key, noise(3000)]],
  'long, half noise': (key) => [['SET', key, MIXED]],
  'long, nearly all noise': (key) => [['SET', key, NEARLY_ALL_NOISE]],
};

export const changes = (key, step) => [
  ['SETBIT', key, (step * 7_654_321) % 800, step % 2],
  ['APPEND', key, 'tail'],
  ['SETRANGE', key, (step * 65_530) % 1_300_000, 'across two pieces'],
  ['BITFIELD', key, 'INCRBY', 'i64', (step % 20) * 524_288 + 524_230, 1e15],
];
