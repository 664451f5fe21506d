// The commands of the warm-up: every family, on small and large encodings, with hits, misses and errors.

/** Past every threshold at which a collection leaves its small encoding. */
const LARGE_COUNT = 1000;
const VALUE_SIZES = [1, 40, 300, 2000, 20_000, 100_000];

const lines = (text) => text.split(/[;\n]/).map((line) => line.trim().split(' '));

const SCRIPTS = [
  `local count = redis.call('INCRBY', KEYS[1], ARGV[1])
   redis.call('PEXPIRE', KEYS[1], 60000)
   return {count, redis.call('GET', KEYS[1]), redis.call('TYPE', KEYS[1])}`,
  `local words = {}
   for index = 1, 10 do words[index] = string.format('%d:%s', index, ARGV[1]) end
   redis.call('SET', KEYS[1], cjson.encode(words))
   return #cjson.decode(redis.call('GETDEL', KEYS[1]))`,
];
const LIBRARY = `#!lua name=warmup
redis.register_function('warmup_length', function(keys) return redis.call('STRLEN', keys[1]) end)`;

/** What `mix` needs beforehand. */
export function preparation() {
  const numbers = Array.from({ length: LARGE_COUNT }, (_, number) => number);
  return [
    ['FUNCTION', 'LOAD', 'REPLACE', LIBRARY],
    ...numbers.flatMap((n) =>
      lines(`HSET large:hash f${n} ${n}; SADD large:set m${n}; ZADD large:zset ${n} m${n}
        RPUSH large:list element:${n}:of:a:long:list; XADD large:stream * field ${n}`),
    ),
  ];
}

const strings = (key, n) => `SET ${key} value; GET ${key}; GET ${key}:missing; APPEND ${key} ${n}; STRLEN ${key}
  SETRANGE ${key} 2 x; GETRANGE ${key} 0 3; SET ${key} again NX; SET ${key} again XX GET; SET ${key} ${n} EX 100
  GETEX ${key} PX 50000; INCR ${key}; DECRBY ${key} 7; INCRBYFLOAT ${key} 0.5; MSET ${key} a ${key}:2 b
  MGET ${key} ${key}:2 ${key}:missing; SETNX ${key} c; GETDEL ${key}:2; SETEX ${key}:2 100 d; SET ${key}:brief e PX 1`;

const keys = (key) => `EXISTS ${key}; TYPE ${key}; EXPIRE ${key} 100; TTL ${key}; PERSIST ${key}; TOUCH ${key}
  COPY ${key} ${key}:copy; RENAME ${key}:copy ${key}:2; OBJECT ENCODING ${key}; RANDOMKEY; SCAN 0 COUNT 5
  UNLINK ${key}:2; LPUSH ${key} wrong-type`;

const hashes = (key, n) => `HSET ${key} f${n} ${n} name text; HGET ${key} name; HMGET ${key} name none
  HINCRBY ${key} count 2; HEXISTS ${key} name; HLEN ${key}; HRANDFIELD ${key}; HSCAN ${key} 0; HDEL ${key} name`;

const lists = (key, n) => `LPUSH ${key} a ${n}; RPUSH ${key} b c; LRANGE ${key} 0 9; LINDEX ${key} 2; LSET ${key} 1 d
  LINSERT ${key} AFTER d e; LPOS ${key} e; LREM ${key} 1 e; LMOVE ${key} ${key} LEFT RIGHT; LLEN ${key}; LPOP ${key}
  RPOP ${key}; BLPOP ${key} 1; LTRIM ${key} 0 ${LARGE_COUNT}`;

const sets = (key, n) => `SADD ${key} ${n} 7 8 9; SISMEMBER ${key} 7; SADD ${key} m${n}; SCARD ${key}; SPOP ${key}
  SRANDMEMBER ${key} 2; SMISMEMBER ${key} 7 none; SINTERCARD 2 ${key} large:set LIMIT 3; SSCAN ${key} 0; SREM ${key} 9`;

const sortedSets = (key, n) => `ZADD ${key} ${n} m${n} 1.5 a 2 b; ZINCRBY ${key} 0.25 a; ZSCORE ${key} a; ZRANK ${key} b
  ZRANGE ${key} 0 4 WITHSCORES; ZRANGE ${key} 1 9 BYSCORE LIMIT 0 3; ZCOUNT ${key} 0 10; ZCARD ${key}; ZREM ${key} b
  ZPOPMIN ${key}`;

const streams = (key, n) => `XADD ${key} MAXLEN ~ ${LARGE_COUNT} * field ${n}; XLEN ${key}; XRANGE ${key} - + COUNT 3
  XREVRANGE ${key} + - COUNT 1; XREAD COUNT 2 STREAMS ${key} 0`;

const wholeCollections = (key) => `HGETALL ${key}:hash; HEXPIRE ${key}:hash 100 FIELDS 1 count; SMEMBERS ${key}:set
  SUNIONSTORE ${key}:2 ${key}:set; ZUNIONSTORE ${key}:2 2 ${key}:zset ${key}:set; SORT ${key}:list ALPHA
  XGROUP CREATE ${key}:stream group 0; XREADGROUP GROUP group reader STREAMS ${key}:stream >
  XPENDING ${key}:stream group; XACK ${key}:stream group 0-1; DEL ${key}:2`;

const others = (key, n) => `SETBIT ${key}:bits ${n} 1; BITCOUNT ${key}:bits; BITFIELD ${key}:bits INCRBY u8 0 1
  PFADD ${key}:hll ${n} a; PFCOUNT ${key}:hll; BF.ADD ${key}:bloom ${n}; BF.EXISTS ${key}:bloom ${n}
  GEOADD ${key}:geo 13.3 38.1 a 15.0 37.5 b; GEOSEARCH ${key}:geo FROMMEMBER a BYRADIUS 200 km WITHDIST
  WATCH ${key}; MULTI; SET ${key} ${n}; INCR ${key}; EXEC; FCALL warmup_length 1 ${key}
  PUBLISH warm-up ${n}; PING; ECHO ${n}; CLIENT ID; TIME; DBSIZE`;

const COLLECTIONS = { hash: hashes, list: lists, set: sets, zset: sortedSets, stream: streams };
const OWN_KEYS = [...Object.keys(COLLECTIONS), 'bits', 'hll', 'bloom', 'geo', 'script'];

/** About 190 commands, on keys of their own that start with `key` and on the shared large collections. */
export function mix(key, turn) {
  const n = turn % LARGE_COUNT;
  const collections = Object.entries(COLLECTIONS).flatMap(([type, use]) => [
    use(`${key}:${type}`, n),
    use(`large:${type}`, n),
  ]);
  return [
    ['SET', key, 'x'.repeat(VALUE_SIZES[turn % VALUE_SIZES.length])],
    ['GET', key],
    ...[strings(key, n), keys(key), ...collections, wholeCollections(key), others(key, n)].flatMap(lines),
    ...SCRIPTS.map((script) => ['EVAL', script, 1, `${key}:script`, n]),
    ['DEL', ...OWN_KEYS.map((suffix) => `${key}:${suffix}`)],
  ];
}

/** The mix provokes the first, and the others are commands that not every server has. */
export const EXPECTED_ERROR = /^-WRONGTYPE|^-ERR unknown command '(BF\.|HEXPIRE)/;
