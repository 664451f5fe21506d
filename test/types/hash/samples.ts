import { FAR_MS, LONG, words } from '../sampling.ts';

const set = (key, count, value) => ['HSET', key, ...words(count).flatMap((field) => [field, value])];
const expiring = (count, value) => (key) => [set(key, count, value), ['HPEXPIREAT', key, FAR_MS, 'FIELDS', 1, 'm1']];

export const samples = {
  short: (key) => [set(key, 3, 1)],
  listpack: (key) => [set(key, 100, 'v')],
  'a few long values': (key) => [set(key, 3, LONG)],
  'one segment': (key) => [set(key, 30, LONG)],
  'several segments': (key) => [set(key, 3000, 'v')],
  'short, with an expiry': expiring(3, 1),
  'a few long values, with an expiry': expiring(3, LONG),
  'one segment, with an expiry': expiring(30, LONG),
  'several segments, with an expiry': expiring(3000, 'v'),
};

export const changes = (key, step) => [
  ['HSET', key, `new${step}`, step, `m${step * 7}`, 'changed'],
  ['HPEXPIREAT', key, FAR_MS + step, 'FIELDS', 1, `m${step * 3}`],
  ['HDEL', key, `m${step * 13}`],
];
