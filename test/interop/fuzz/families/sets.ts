import { shapeOnly, unordered } from '../fuzzer.ts';

const members = (d) => d.times(1, 5, () => (d.chance(0.5) ? d.int(-3, 12) : d.word()));
const keys = (d) => d.times(1, 3, () => d.key());
// Random pops would leave the two servers with different members, so they get a key of their own.
const POPPED = 'popped';

export const family = {
  setUp(d) {
    const [intset, listpack] = d.pick([0, 0], [8, 6], [512, 0], [512, 128]);
    return [['CONFIG', 'SET', 'set-max-intset-entries', intset, 'set-max-listpack-entries', listpack]];
  },
  commands: [
    (d) => ['SADD', d.key(), members(d)],
    (d) => ['SADD', d.key(), d.times(1, 5, () => d.int(-9, 9) * d.pick(1, 1, 1, 2 ** 15, 2 ** 40))],
    (d) => [d.pick('SREM', 'SMISMEMBER'), d.key(), members(d)],
    (d) => ['SISMEMBER', d.key(), d.word()],
    (d) => ['SMOVE', d.key(), d.key(), members(d)[0]],
    (d) => [d.pick('SCARD', 'SMEMBERS', 'DEL'), d.key()],
    (d) => [d.pick('SINTER', 'SUNION', 'SDIFF'), keys(d)],
    (d) => [d.pick('SINTERSTORE', 'SUNIONSTORE', 'SDIFFSTORE'), d.key(), keys(d)],
    (d) => ['SINTERCARD', d.int(1, 2), d.key(), d.key(), d.maybe('LIMIT', d.int(-1, 3))],
    (d) => ['SRANDMEMBER', d.key(), d.maybe(d.int(-9, 9))],
    (d) => ['SSCAN', d.key(), 0, d.maybe('MATCH', d.pick('m*', '1*', '*')), 'COUNT', 1000],
    () => ['SADD', POPPED, 'only'],
    (d) => ['SPOP', POPPED, d.maybe(d.int(-1, 2))],
    (d) => ['SPOP', d.key(), d.pick(0, 1000)],
    (d) => ['OBJECT', 'ENCODING', d.key()],
    (d) => (d.chance(0.2) ? ['SET', d.key(), 'text'] : ['TYPE', d.key()]),
  ],
  normalize: {
    ...Object.fromEntries(['SMEMBERS', 'SINTER', 'SUNION', 'SDIFF', 'SPOP'].map((name) => [name, unordered])),
    SRANDMEMBER: shapeOnly,
    SSCAN: ([cursor, found]) => [cursor, unordered(found)],
  },
  isSafe: ([name, ...rest]) => !['SPOP', 'SSCAN'].includes(name) && !(name === 'SADD' && rest[0] === POPPED),
};
