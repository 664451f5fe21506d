// What the `commands` suite runs. Each group fills keys with values of three sizes, and lists cycles of commands that
// leave the data about as it was.
//
//     {k} {k2}  two random keys of the group      {m} {m2}  members or fields that they have
//     {n}       a random number below the size    {new}     a member that none has
//     {v}       a value of 20 bytes               {payload} a DUMP of such a key

const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (text) => text.trim().split(/\s*[\n,]\s*/);
export const VALUE = 'a-value-of-20-bytes.';
export const memberOf = (number) => `member:${number}`;
/** Elements, and how many keys have so many. */
const COLLECTIONS = { small: [8, 2000], medium: [300, 200], large: [20_000, 3] };
const addAll = (name, elementOf) => (key, size) => [[name, key, ...range(size, elementOf).flat()]];
const WHOLE_VALUES = 'copy {k} copy replace, dump {k}, restore copy 0 {payload} replace, memory usage {k}';
const FIELD = 'fields 1 {m}';
const PLACE = '13.4 52.5';

export const CYCLE_GROUPS = {
  strings: {
    sizes: { small: [20, 20_000], medium: [1000, 5000], large: [100_000, 50] },
    fill: (key, size) => [['SET', key, textOf(size)]],
    cycles: lines(`
      get {k}, mget {k} {k2} {k} {k2}, getex {k} px 900000, getrange {k} 2 -3, substr {k} 0 9, strlen {k}, digest {k}
      set {k} {text}, set {k} {text} ex 900, set {k} {text} xx get, setex {k} 900 {text}, psetex {k} 900000 {text}
      setnx {k} {text}, getset {k} {text}, mset {k} {text} {k2} {text}, msetnx {k} {text}, msetex 1 {k} {text} ex 900
      getdel {k}; set {k} {text}, delex {k} ifne no; set {k} {text}, append log {text}; append log {text}; del log
      setrange {k} 5 ten-bytes., getbit {k} {n}, setbit {k} {n} 1, bitcount {k}, bitpos {k} 0, bitop xor both {k} {k2}
      bitfield {k} incrby u8 {n} 1 get i16 8, bitfield_ro {k} get u8 {n}, ${WHOLE_VALUES}`),
  },
  keys: {
    sizes: { small: [1, 20_000] },
    fill: (key) => [['SET', key, 1]],
    cycles: lines(`
      incr {k}, decr {k}, incrby {k} 50, decrby {k} 50, increx {k} ubound 900000 ex 900, incrbyfloat {k}:f 0.1
      lcs {k} {k2}, exists {k}, touch {k}, type {k}, object encoding {k}, randomkey, scan 0 count 50, keys *:777
      expire {k} 900, pexpire {k} 900000, expireat {k} 4102444800, pexpireat {k} 4102444800000, ttl {k}, pttl {k}
      expiretime {k}, pexpiretime {k}, expire {k} 900; persist {k}, del {k}; set {k} 1, unlink {k}; set {k} 1
      rename {k} other; renamenx other {k}, move {k} 1; select 1; move {k} 0; select 0`),
  },
  hashes: {
    sizes: COLLECTIONS,
    fill: addAll('HSET', (number) => [memberOf(number), VALUE]),
    cycles: lines(`
      hget {k} {m}, hmget {k} {m} {m2} {new}, hexists {k} {m}, hstrlen {k} {m}, hlen {k}, hgetall {k}, hkeys {k}
      hvals {k}, hscan {k} 0, hrandfield {k}, hrandfield {k} 5 withvalues, hset {k} {m} {v}, hmset {k} {m} {v} {m2} {v}
      hsetnx {k} {m} {v}, hset {k} {new} {v}; hdel {k} {new}, hincrby {k} count 1, hincrbyfloat {k} sum 0.1
      hgetdel {k} ${FIELD}; hset {k} {m} {v}, ${WHOLE_VALUES}
      hexpire {k} 900 ${FIELD}, hpexpire {k} 900000 ${FIELD}, hexpireat {k} 4102444800 ${FIELD}, httl {k} ${FIELD}
      hpexpireat {k} 4102444800000 ${FIELD}, hpttl {k} ${FIELD}, hexpiretime {k} ${FIELD}, hpexpiretime {k} ${FIELD}
      hgetex {k} ex 900 ${FIELD}, hsetex {k} ex 900 ${FIELD} {v}, hexpire {k} 900 ${FIELD}; hpersist {k} ${FIELD}`),
  },
  lists: {
    sizes: COLLECTIONS,
    fill: addAll('RPUSH', memberOf),
    cycles: lines(`
      llen {k}, lindex {k} {n}, lrange {k} 0 9, lrange {k} 0 -1, lpos {k} {m}, lset {k} {n} member:{n}, ltrim {k} 0 -1
      lpush {k} {v}; lpop {k}, rpush {k} {v}; rpop {k}, lpushx {k} {v}; blpop {k} 1, rpushx {k} {v}; brpop {k} 1
      rpush {k} {v} {v} {v}; lmpop 1 {k} right count 3, rpush {k} {v}; blmpop 1 1 {k} right
      linsert {k} before {m} {new}; lrem {k} 1 {new}, lmove {k} {k2} left right; blmove {k2} {k} right left 1
      rpoplpush {k} {k2}; brpoplpush {k2} {k} 1, sort {k} alpha limit 0 10, sort_ro {k} by nosort, ${WHOLE_VALUES}`),
  },
  sets: {
    sizes: COLLECTIONS,
    fill: addAll('SADD', memberOf),
    cycles: lines(`
      scard {k}, sismember {k} {m}, smismember {k} {m} {m2} {new}, smembers {k}, sscan {k} 0, srandmember {k}
      srandmember {k} 5, sadd {k} {m}, sadd {k} {new}; srem {k} {new}, sadd {k} {new}; smove {k} other {new}; spop other
      sinter {k} {k2}, sintercard 2 {k} {k2}, sunion {k} {k2}, sdiff {k} {k2}, sinterstore result {k} {k2}
      sunionstore result {k} {k2}, sdiffstore result {k} missing, ${WHOLE_VALUES}`),
  },
  'sets of integers': {
    sizes: { small: [8, 2000], medium: [300, 200] },
    fill: addAll('SADD', (number) => number * 1000),
    cycles: lines(`
      sismember {k} {n}000, smembers {k}, sadd {k} 1{n}1; srem {k} 1{n}1, sinter {k} {k2}, sunionstore result {k} {k2}
      sort {k} desc limit 0 10`),
  },
  'sorted sets': {
    sizes: { ...COLLECTIONS, 'full listpack': [100, 500] },
    fill: addAll('ZADD', (number) => [number + 0.25, memberOf(number)]),
    cycles: lines(`
      zcard {k}, zscore {k} {m}, zmscore {k} {m} {m2} {new}, zrank {k} {m}, zrevrank {k} {m} withscore, zcount {k} 2 {n}
      zrange {k} 0 9, zrange {k} 0 -1 withscores, zrevrange {k} 0 9 withscores, zrangebyscore {k} {n} +inf limit 0 10
      zrevrangebyscore {k} {n} -inf withscores limit 0 10, zscan {k} 0, zrandmember {k}, zrandmember {k} 5 withscores
      zadd {k} {n}.5 {m}, zincrby {k} 0.5 {m}, zadd {k} {n} {new}; zrem {k} {new}, zadd {k} -1 {new}; zpopmin {k}
      zadd {k} 1e9 {new}; zpopmax {k}, zadd {k} -1 {new}; bzpopmin {k} 1, zadd {k} 1e9 {new}; bzpopmax {k} 1
      zadd {k} -1 {new}; zmpop 1 {k} min, zadd {k} -1 {new}; bzmpop 1 1 {k} min, zadd {k} -1 {new}; zremrangebyrank {k} 0 0
      zadd {k} -1 {new}; zremrangebyscore {k} -inf -1, zrangestore result {k} 0 99, zunion 2 {k} {k2} withscores
      zinter 2 {k} {k2}, zdiff 2 {k} {k2}, zintercard 2 {k} {k2}, zunionstore result 2 {k} {k2}
      zinterstore result 2 {k} {k2}, zdiffstore result 2 {k} missing, ${WHOLE_VALUES}`),
  },
  'sorted sets by name': {
    sizes: COLLECTIONS,
    fill: addAll('ZADD', (number) => [0, memberOf(number)]),
    cycles: lines(`
      zlexcount {k} [{m} +, zrangebylex {k} [{m} + limit 0 10, zrevrangebylex {k} [{m} - limit 0 10
      zadd {k} 0 {new}; zremrangebylex {k} [new +`),
  },
  places: {
    sizes: COLLECTIONS,
    fill: addAll('GEOADD', (number) => [13.4 + (number % 141) / 300, 52.5 + (number % 139) / 500, memberOf(number)]),
    cycles: lines(`
      geopos {k} {m}, geohash {k} {m}, geodist {k} {m} {m2}, geoadd {k} 13.{n} 52.{n} {new}; zrem {k} {new}
      geosearch {k} fromlonlat ${PLACE} byradius 2 km asc withdist, geosearch {k} frommember {m} bybox 2 2 km
      geosearchstore result {k} frommember {m} byradius 1 km, georadius {k} ${PLACE} 2 km withcoord
      georadius_ro {k} ${PLACE} 2 km count 5, georadiusbymember {k} {m} 1 km, georadiusbymember_ro {k} {m} 1 km`),
  },
  HyperLogLogs: {
    sizes: COLLECTIONS,
    fill: addAll('PFADD', memberOf),
    cycles: lines('pfadd {k} {m}, pfcount {k}, pfcount {k} {k2}, pfmerge result {k} {k2}'),
  },
  arrays: {
    sizes: COLLECTIONS,
    fill: addAll('ARINSERT', (number) => (number % 2 ? memberOf(number) : `${number}.37`)),
    cycles: lines(`
      arget {k} {n}, armget {k} {n} {n} {n}, argetrange {k} 0 99, arscan {k} {n} 99999 limit 10, arlastitems {k} 10
      arlen {k}, arcount {k}, arnext {k}, arinfo {k}, arop {k} 0 299 sum, arop {k} 0 299 max, arop {k} 0 299 used
      argrep {k} 0 299 match r:7, argrep {k} 0 299 re ^m.+7$, arset {k} {n} {v}, armset {k} {n} {v} {n} {v}
      arring {k} {size} {v}, arseek {k} 90000; arinsert {k} {v}; ardel {k} 90000
      arset {k} 90000 {v} {v}; ardelrange {k} 90000 99999, ${WHOLE_VALUES}`),
  },
  streams: {
    sizes: COLLECTIONS,
    fill: (key, size) => [
      ...range(size, (number) => ['XADD', key, `${number}-1`, 'kind', 'click', 'page', VALUE]),
      ['XGROUP', 'CREATE', key, 'g', 0],
      ['XREADGROUP', 'GROUP', 'g', 'c', 'STREAMS', key, '>'],
    ],
    cycles: lines(`
      xlen {k}, xrange {k} {n} + count 10, xrevrange {k} + - count 10, xread count 5 streams {k} {n}, xpending {k} g
      xpending {k} g {n} + 10, xreadgroup group g c count 5 streams {k} {n}, xclaim {k} g c 0 {n}-1
      xautoclaim {k} g c 0 {n} count 5, xinfo stream {k}, xinfo groups {k}, xinfo consumers {k} g, xtrim {k} maxlen 900000
      xgroup create {k} other $; xgroup destroy {k} other, xsetid {k} 900000-1, xdel {k} {n}-2, xack {k} g {n}-2
      xdelex {k} ids 1 {n}-2, xackdel {k} g ids 1 {n}-2, ${WHOLE_VALUES}, xadd {k} maxlen ~ {size} * kind click page {v}
      xgroup setid {k} g $; xadd {k} maxlen {size} * kind click page {v}; xreadgroup group g c noack streams {k} >`),
  },
};

export function textOf(length) {
  return range(Math.ceil(length / 5), (number) => (number * 7919).toString(36).padEnd(5).slice(-5))
    .join('')
    .slice(0, length);
}
