import { shapeOnly, unorderedPairs } from '../fuzzer.ts';

const score = (d) =>
  d.pick(
    () => d.int(-3, 6),
    () => d.int(-3, 6),
    () => d.int(-300, 300) / 100,
    () => (d.random.fraction() - 0.5) * 10 ** d.int(-25, 25),
    () => d.pick('inf', '-inf', '+inf', '-0', '1e308', '5e-324', 2 ** 53, 2 ** 62, 2 ** 63, '0x1.8p1', '007'),
  )();
const scoreEnd = (d) => d.pick('', '', '(') + d.pick(score(d), score(d), '-inf', '+inf');
const lexEnd = (d) => d.pick('-', '+', `[${d.word()}`, `(${d.word()}`, `[m${d.int(0, 9)}`);
const ranks = (d) => [d.int(-8, 8), d.int(-8, 8)];
const scores = (d) => [scoreEnd(d), scoreEnd(d)];
const words = (d) => [lexEnd(d), lexEnd(d)];
const limit = (d) => d.maybe('LIMIT', d.int(-1, 4), d.int(-2, 5));
const end = (d) => [d.pick('MIN', 'MAX'), d.maybe('COUNT', d.int(0, 4))];

function countedKeys(d) {
  const keys = d.times(1, 3, () => d.pick(d.key(), d.key(), d.key(), 'set', 'lex'));
  return [keys.length, ...keys];
}

function weighted(d) {
  const keys = countedKeys(d);
  const weights = keys.slice(1).map(() => score(d));
  return [keys, d.maybe('WEIGHTS', weights), d.maybe('AGGREGATE', d.pick('SUM', 'MIN', 'MAX', 'COUNT'))];
}

export const family = {
  setUp: (d) => [
    ['CONFIG', 'SET', 'zset-max-listpack-entries', d.pick(0, 4, 128, 128)],
    ['SADD', 'set', d.times(1, 8, () => d.word())],
  ],
  commands: [
    (d) => ['ZADD', d.key(), d.times(1, 8, () => [score(d), d.word()])],
    (d) => ['ZADD', d.key(), d.times(1, d.pick(3, 3, 150), () => [score(d), `m${d.int(0, 200)}`])],
    (d) => ['ZADD', d.key(), d.times(1, 3, () => d.pick('NX', 'XX', 'GT', 'LT', 'CH', 'INCR')), score(d), d.word()],
    (d) => ['ZADD', 'lex', d.times(1, 8, () => [0, d.word()])],
    (d) => ['ZINCRBY', d.key(), score(d), d.word()],
    (d) => [d.pick('ZREM', 'ZMSCORE'), d.key(), d.times(1, 4, () => d.word())],
    (d) => [d.pick('ZRANK', 'ZREVRANK', 'ZSCORE'), d.key(), d.word(), d.maybe('WITHSCORE')],
    (d) => d.pick(['ZCARD', d.key()], ['OBJECT', 'ENCODING', d.key()], ['SET', 'k3', 'text'], ['DEL', 'k3']),
    (d) => [d.pick('ZRANGE', 'ZREVRANGE'), d.key(), ranks(d), d.maybe('WITHSCORES'), d.maybe(d.pick('REV', limit(d)))],
    (d) => ['ZRANGE', d.key(), scores(d), 'BYSCORE', d.maybe('REV'), limit(d), d.maybe('WITHSCORES')],
    (d) => [d.pick('ZRANGEBYSCORE', 'ZREVRANGEBYSCORE'), d.key(), scores(d), d.maybe('WITHSCORES'), limit(d)],
    (d) => ['ZRANGE', 'lex', words(d), 'BYLEX', d.maybe('REV'), limit(d)],
    (d) => [d.pick('ZRANGEBYLEX', 'ZREVRANGEBYLEX'), 'lex', words(d), limit(d)],
    (d) => [d.pick('ZCOUNT', 'ZREMRANGEBYSCORE'), d.key(), scores(d)],
    (d) => [d.pick('ZLEXCOUNT', 'ZREMRANGEBYLEX'), 'lex', words(d)],
    (d) => ['ZREMRANGEBYRANK', d.key(), ranks(d)],
    (d) => ['ZRANGESTORE', d.key(), d.key(), d.pick(ranks(d), [scores(d), 'BYSCORE', limit(d)]), d.maybe('REV')],
    (d) => [d.pick('ZPOPMIN', 'ZPOPMAX'), d.key(), d.maybe(d.int(-1, 4))],
    (d) => ['ZMPOP', countedKeys(d), end(d)],
    (d) => ['BZMPOP', 0.001, countedKeys(d), end(d)],
    (d) => [d.pick('BZPOPMIN', 'BZPOPMAX'), d.times(1, 3, () => d.key()), 0.001],
    (d) => [d.pick('ZUNION', 'ZINTER'), weighted(d), d.maybe('WITHSCORES')],
    (d) => [d.pick('ZUNIONSTORE', 'ZINTERSTORE'), d.key(), weighted(d)],
    (d) => d.pick(['ZDIFF', countedKeys(d), d.maybe('WITHSCORES')], ['ZDIFFSTORE', d.key(), countedKeys(d)]),
    (d) => ['ZINTERCARD', countedKeys(d), d.maybe('LIMIT', d.int(-1, 3))],
    (d) => ['ZRANDMEMBER', d.key(), d.maybe(d.int(-5, 5), d.maybe('WITHSCORES'))],
    (d) => ['ZSCAN', d.key(), 0, 'COUNT', 10000, d.maybe('MATCH', 'm1*'), d.chance(0.1) ? 'NOVALUES' : []],
  ],
  normalize: {
    ZRANDMEMBER: shapeOnly,
    ZSCAN: ([, pairs], [, , cursor, , count]) => cursor === '0' && count === '10000' && unorderedPairs(pairs),
  },
  isSafe([name, ...args]) {
    if (name.startsWith('BZ')) return args.at(name === 'BZMPOP' ? 0 : -1) === '0.001';
    // Ranges of members are unspecified where scores differ.
    if (name === 'ZADD' && args[0] === 'lex') return args.every((word, at) => at % 2 === 0 || word === '0');
    return name !== 'ZRANDMEMBER' || !(Number(args[1]) < -1000);
  },
};
