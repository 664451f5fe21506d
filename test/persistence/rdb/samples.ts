// Data in every encoding, for tests of whatever saves or carries it.

const FAR_MS = 4_102_444_800_000;
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const INTEGERS = [0, -1, 127, 128, -129, 4096, 32768, -8388609, 2 ** 31, '-9223372036854775808', '007', '-0'];

/** Thresholds under which the samples reach the large encodings. */
export const SMALL_LIMITS = {
  'hash-max-listpack-entries': '16',
  'set-max-listpack-entries': '16',
  'set-max-intset-entries': '16',
  'zset-max-listpack-entries': '16',
  'list-max-listpack-size': '16',
  'stream-node-max-entries': '4',
};

export const SMALL_LIMIT_ARGS = Object.entries(SMALL_LIMITS).flatMap(([name, value]) => [`--${name}`, value]);

/** Commands that Redis 7.2 has too. */
export const PORTABLE_SAMPLES = [
  ['SET', 'empty', ''],
  ['SET', 'binary\x00\xff', '\r\n\x00\xff'],
  ['SET', 'compressible', 'abc'.repeat(200)],
  ['SET', 'expiring', 'soon', 'PXAT', FAR_MS],
  ...INTEGERS.map((integer) => ['SET', `integer${integer}`, integer]),
  ['RPUSH', 'small list', 'a', '', ...INTEGERS],
  ['RPUSH', 'large list', ...numbered(40, (index) => `element ${index}`)],
  ['SADD', 'intset', 1, -40000, '9223372036854775807'],
  ['SADD', 'small set', 'a', '', ...INTEGERS],
  ['SADD', 'large set', ...numbered(20, (index) => [index, `member ${index}`])],
  ['ZADD', 'small zset', 1, 'a', 1, 'b', -0.1, 7, 'inf', 'top', '-inf', 'bottom', 17e11, 'round', 5e-324, 'tiny'],
  ['ZADD', 'large zset', 'inf', 'top', ...numbered(30, (index) => [(index % 7) / 3, `member ${index}`])],
  ['HSET', 'small hash', '', 'empty', ...INTEGERS.flatMap((integer) => [integer, integer])],
  ['HSET', 'large hash', ...numbered(30, (index) => [`field ${index}`, 'v'.repeat(index)])],
  ...numbered(10, (index) => [['XADD', 'stream', `${index + 1}-${index}`, index % 3 ? 'a' : 'b', index]]),
  ['XADD', 'stream', '18446744073709551615-18446744073709551614', 'last', 'one'],
  ['XGROUP', 'CREATE', 'stream', 'readers', 0],
  ['XGROUP', 'CREATE', 'stream', 'late', '5-0'],
  ['XGROUP', 'CREATECONSUMER', 'stream', 'readers', 'idle'],
  ['XREADGROUP', 'GROUP', 'readers', 'ann', 'COUNT', 3, 'STREAMS', 'stream', '>'],
  ['XREADGROUP', 'GROUP', 'readers', 'bob', 'COUNT', 2, 'STREAMS', 'stream', '>'],
  ['XCLAIM', 'stream', 'readers', 'bob', 0, '1-0', 'RETRYCOUNT', 70000],
  ['XDEL', 'stream', '2-1'],
  ['XGROUP', 'CREATE', 'empty stream', 'waiting', '$', 'MKSTREAM'],
];

/** Commands of Redis 7.4. */
export const FIELD_EXPIRY_SAMPLES = [
  ['HSET', 'small expiring hash', 'a', 1, 'b', 2, 'c', 3],
  ['HPEXPIREAT', 'small expiring hash', FAR_MS, 'FIELDS', 2, 'b', 'c'],
  ['HSET', 'large expiring hash', ...numbered(30, (index) => [`f${index}`, index])],
  ['HPEXPIREAT', 'large expiring hash', FAR_MS, 'FIELDS', 1, 'f1'],
  ['HPEXPIREAT', 'large expiring hash', FAR_MS + 2 ** 33, 'FIELDS', 1, 'f2'],
];

export const SAMPLES = [...PORTABLE_SAMPLES, ...FIELD_EXPIRY_SAMPLES];

/** Redis up to 7.4 and Redis 8.8 lay out a listpack element of this length differently. */
export const DISPUTED_TEXT = 'x'.repeat(16378);
