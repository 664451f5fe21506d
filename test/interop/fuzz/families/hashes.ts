import { shapeOnly, unordered, unorderedPairs } from '../fuzzer.ts';

const YEAR_2100 = 4_102_444_800;

const field = (d) => (d.chance(0.85) ? `f${d.int(0, 7)}` : d.word());
const pair = (d) => [field(d), d.word()];
const counted = (items) => ['FIELDS', items.length, items];
const fields = (d) => counted(d.times(1, 3, () => field(d)));
// Times are absolute and either long past or far off, so that the two servers' clocks make no difference.
const seconds = (d) => (d.chance(0.15) ? d.int(0, 1) : YEAR_2100 + d.int(0, 3));
const milliseconds = (d) => seconds(d) * 1000 + d.pick(0, 1, 999);
const time = (d) => d.pick(['EXAT', seconds(d)], ['PXAT', milliseconds(d)], ['EX', d.pick(0, -1)]);
const condition = (d) => d.maybe(d.pick('NX', 'XX', 'GT', 'LT'));
const shuffled = (d, ...clauses) => (d.chance(0.8) ? clauses : clauses.toReversed());

export const family = {
  setUp: (d) => [['CONFIG', 'SET', 'hash-max-listpack-entries', d.pick(0, 4, 512)]],
  commands: [
    (d) => [d.pick('HSET', 'HSET', 'HMSET'), d.key(), d.times(1, 5, () => pair(d))],
    (d) => [d.pick('HSETNX', 'HINCRBY', 'HINCRBYFLOAT'), d.key(), pair(d)],
    (d) => [d.pick('HGET', 'HEXISTS', 'HSTRLEN'), d.key(), field(d)],
    (d) => [d.pick('HMGET', 'HDEL'), d.key(), d.times(1, 3, () => field(d))],
    (d) => [d.pick('HLEN', 'HKEYS', 'HVALS', 'HGETALL', 'DEL'), d.key()],
    (d) => ['HRANDFIELD', d.key(), d.maybe(d.int(-9, 9), d.maybe('WITHVALUES'))],
    (d) => ['HSCAN', d.key(), 0, d.maybe('MATCH', 'f[1-4]'), d.maybe('NOVALUES'), 'COUNT', 1000],
    (d) => ['HEXPIREAT', d.key(), seconds(d), shuffled(d, condition(d), fields(d))],
    (d) => ['HPEXPIREAT', d.key(), milliseconds(d), shuffled(d, condition(d), fields(d), condition(d))],
    (d) => [d.pick('HEXPIRETIME', 'HPEXPIRETIME', 'HPERSIST', 'HGETDEL', 'HTTL', 'HPTTL'), d.key(), fields(d)],
    (d) => ['HGETEX', d.key(), shuffled(d, d.maybe(d.pick(time(d), 'PERSIST')), fields(d))],
    (d) => [
      ['HSETEX', d.key()],
      shuffled(
        d,
        d.maybe(d.pick('FNX', 'FXX')),
        d.maybe(d.pick(time(d), 'KEEPTTL')),
        counted(d.times(1, 3, () => pair(d))),
      ),
    ],
    (d) => ['OBJECT', 'ENCODING', d.key()],
    (d) => (d.chance(0.2) ? ['SET', d.key(), 'text'] : ['TYPE', d.key()]),
  ],
  normalize: {
    HKEYS: unordered,
    HVALS: unordered,
    HGETALL: unorderedPairs,
    HRANDFIELD: shapeOnly,
    HSCAN: ([cursor, found]) => [cursor, unordered(found)],
    HTTL: (ttls) => ttls.map((ttl) => Math.min(Number(ttl), 1)),
    HPTTL: (ttls) => ttls.map((ttl) => Math.min(Number(ttl), 1)),
  },
  // Damage could leave a scan unfinished, or make an expiry relative.
  isSafe: (command) => command[0] !== 'HSCAN' && !command.includes('EX'),
};
