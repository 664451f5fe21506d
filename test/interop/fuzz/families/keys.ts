import { shapeOnly, unordered } from '../fuzzer.ts';

/** Absolute times lie far from now, so that both servers agree on what has expired. */
const FAR_SECONDS = 9_000_000_000;
const RELATIVE = ['EXPIRE', 'PEXPIRE'];

const condition = (d) => d.times(0, 2, () => d.pick('NX', 'XX', 'GT', 'LT', 'gt'));
const database = (d) => d.pick(0, 0, 1, 1, 2, 16, -1);
const sign = (reply) => (reply > 0 ? 'positive' : reply);

export const family = {
  commands: [
    (d) => ['SET', d.key(), d.word(), d.maybe('EXAT', FAR_SECONDS + d.int(0, 3))],
    (d) => [d.pick('RPUSH', 'SADD'), d.key(), d.word()],
    (d) => ['HSET', d.key(), d.word(), d.word()],
    (d) => ['EXPIREAT', d.key(), d.pick(-5, 1, FAR_SECONDS, FAR_SECONDS + d.int(0, 3), 2n ** 53n), condition(d)],
    (d) => ['PEXPIREAT', d.key(), d.pick(0, FAR_SECONDS * 1000 + d.int(0, 3000), 2n ** 62n + 1n), condition(d)],
    (d) => [d.pick(...RELATIVE), d.key(), d.pick(0, -1, 2n ** 63n - 1n, -(2n ** 63n)), condition(d)],
    (d) => [d.pick('TTL', 'PTTL', 'EXPIRETIME', 'PEXPIRETIME', 'PERSIST', 'TYPE'), d.key()],
    (d) => [d.pick('DEL', 'UNLINK', 'EXISTS', 'TOUCH'), d.times(1, 3, () => d.key())],
    (d) => [d.pick('RENAME', 'RENAMENX'), d.key(), d.key()],
    (d) => ['COPY', d.key(), d.key(), d.maybe('DB', database(d)), d.maybe('REPLACE')],
    (d) => ['MOVE', d.key(), database(d)],
    (d) => d.pick(['SWAPDB', database(d), database(d)], ['SELECT', database(d)], ['DBSIZE'], ['RANDOMKEY']),
    (d) => ['KEYS', d.pick('*', 'k?', 'k[0-1]', '*[^2]', 'k1', '\\k*', d.odd())],
    (d) => ['SCAN', 0, 'COUNT', 1000, d.maybe('MATCH', 'k[12]'), d.maybe('TYPE', d.pick('string', 'LIST', 'x'))],
    (d) => ['OBJECT', d.pick('ENCODING', 'FREQ', 'IDLETIME'), d.key()],
    (d) => ['MEMORY', 'USAGE', d.key(), d.maybe('SAMPLES', d.int(-1, 2))],
    (d) => (d.chance(0.2) ? ['FLUSHDB', d.maybe(d.pick('SYNC', 'ASYNC'))] : ['DBSIZE']),
  ],
  normalize: {
    TTL: sign,
    PTTL: sign,
    KEYS: unordered,
    RANDOMKEY: shapeOnly,
    MEMORY: shapeOnly,
    SCAN: ([cursor, keys]) => [cursor, unordered(keys)],
    OBJECT: (reply) => (typeof reply === 'number' ? 'seconds' : reply),
  },
  // A short time to live, a cursor and a small count each make the reply depend on the moment or on the hash.
  isSafe([name, ...args]) {
    if (name === 'SCAN') return !/^\s*[-+]?\d*[1-9]/.test(args[0]) && args[2] === '1000';
    return !(RELATIVE.includes(name) && args[1] === '1');
  },
};
