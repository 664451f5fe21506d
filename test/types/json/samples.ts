import { range } from '../sampling.ts';

const row = (index) => ({ id: index, name: `row "${index}"`, tags: ['é', index / 7] });
const set = (key, rest) => [
  ['JSON.SET', key, '$', Buffer.from(JSON.stringify({ list: [], ...rest })).toString('latin1')],
];

export const samples = {
  'in its record': (key) => set(key, {}),
  'with a directory': (key) => set(key, { rows: range(20, row) }),
  'narrow floats': (key) => [...set(key, {}), ['JSON.SET', key, '$.v', '[[0.1,2],[-1e-7]]', 'FPHA', 'FP16']],
  'a long string': (key) => set(key, { text: 'x'.repeat(100_000) }),
  'a long array': (key) => set(key, { rows: range(2500, row) }),
  'a wide object': (key) => [
    ...set(key, Object.fromEntries(range(1500, (index) => [`k${index}`, index]))),
    ['JSON.SET', key, '$.v', JSON.stringify(range(900, (index) => index / 9)), 'FPHA', 'BF16'],
  ],
};

export const changes = (key, step) => [
  ['JSON.SET', key, `$.new${step}`, JSON.stringify(range(10 * step, String))],
  ['JSON.ARRAPPEND', key, '$.list', step],
  ['JSON.DEL', key, `$.rows[${step}]`],
  ['JSON.NUMINCRBY', key, '$.v[3]', 0.3],
];
