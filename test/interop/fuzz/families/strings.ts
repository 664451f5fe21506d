const FAR_FUTURE_SECONDS = 99_999_999_999;
const DIGEST_OF_W = 'aceee8f5de193e29';

const value = (d) => (d.chance(0.2) ? 'w' : d.word());
const letters = (d, length) => d.times(length, length, () => d.pick('a', 'b', 'c', '\xff')).join('');
const integer = (d) => d.pick(d.int(-20, 20), d.int(-20, 20), '9223372036854775800', '-9223372036854775800', 2 ** 53);
const float = (d) =>
  d.pick(
    d.int(-5, 5),
    `${d.int(-99, 99)}.${d.int(0, 99999)}`,
    `${d.int(-9, 9)}.${d.int(0, 1e15)}e${d.int(-25, 25)}`,
    `0x${d.int(0, 2 ** 50).toString(16)}.${d.int(0, 2 ** 40).toString(16)}p${d.int(-90, 10)}`,
    d.pick('1e4932', '-1.1e4932', '1.2e4932', '4e-4951', '1e-4951', '.5', '5.', '.', '1e', ' 1', 'infinity'),
  );
/** Never one that could end while a sequence runs. */
const expiry = (d, other) =>
  d.pick(other, ['EXAT', FAR_FUTURE_SECONDS], ['PXAT', FAR_FUTURE_SECONDS * 1000], ['PXAT', 1], ['EX', 0]);
const comparison = (d) =>
  d.pick(
    [d.pick('IFEQ', 'IFNE'), value(d)],
    [d.pick('IFDEQ', 'ifdne'), d.pick(DIGEST_OF_W, DIGEST_OF_W.toUpperCase())],
  );
const bounded = (d, number) => [
  d.maybe('LBOUND', number(d)),
  d.maybe('UBOUND', number(d)),
  d.maybe('SATURATE'),
  d.maybe(expiry(d, 'PERSIST'), d.maybe('ENX')),
];
const pairs = (d, count) => d.times(count, count, () => [d.key(), value(d)]);
const has = (command, pattern) => command.some((word) => pattern.test(word));

export const family = {
  commands: [
    (d) => ['SET', d.key(), value(d), d.maybe(d.pick('NX', 'XX')), d.maybe('GET'), d.maybe(expiry(d, 'KEEPTTL'))],
    (d) => ['SET', d.key(), value(d), comparison(d), d.maybe(d.pick('GET', 'NX', 'XX')), d.maybe(expiry(d, 'KEEPTTL'))],
    (d) => ['SET', d.key(), d.pick(integer, float)(d)],
    (d) => ['SET', d.key(), letters(d, d.pick(d.int(0, 20), d.int(0, 300), d.int(1020, 1030), d.int(0, 2200)))],
    (d) => [d.pick('GET', 'GETDEL', 'STRLEN', 'INCR', 'DECR', 'DIGEST', 'DIGEST'), d.key()],
    (d) => [d.pick('APPEND', 'GETSET', 'SETNX', 'INCRBY', 'DECRBY'), d.key(), d.word()],
    (d) => ['INCRBYFLOAT', d.key(), float(d)],
    (d) => ['INCREX', d.key(), d.maybe('BYINT', integer(d)), bounded(d, integer)],
    (d) => ['INCREX', d.key(), 'BYFLOAT', float(d), bounded(d, float)],
    (d) => ['GETEX', d.key(), d.maybe(expiry(d, 'PERSIST'))],
    (d) => ['PEXPIRETIME', d.key()],
    (d) => ['DELEX', d.key(), d.maybe(comparison(d))],
    (d) => ['GETRANGE', d.key(), d.int(-8, 8), d.int(-8, 8)],
    (d) => ['SETRANGE', d.key(), d.pick(0, 1, 5, 260), d.word()],
    (d) => [d.pick('MSET', 'MSETNX'), pairs(d, d.int(1, 3))],
    (d) => ['MSETEX', 2, pairs(d, 2), d.maybe(d.pick('NX', 'XX')), d.maybe(expiry(d, 'KEEPTTL'))],
    (d) => ['MGET', d.times(1, 3, () => d.key())],
    (d) => [
      'LCS',
      d.key(),
      d.key(),
      d.maybe('LEN'),
      d.maybe('IDX'),
      d.maybe('MINMATCHLEN', 2),
      d.maybe('WITHMATCHLEN'),
    ],
    (d) => (d.chance(0.3) ? ['RPUSH', d.key(), 'a'] : ['DEL', d.key()]),
  ],
  isSafe(command) {
    // Redis replies twice to SET with GET and a digest of the wrong length.
    if (has(command, /^IFD/i) && has(command, /^GET$/)) return false;
    if (command[0] === 'SETRANGE') return !(Number(command[2]) > 1e6 && Number(command[2]) < 2 ** 30);
    return !has(command, /^EX$/);
  },
};
