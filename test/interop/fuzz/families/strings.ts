export const family = {
  commands: [
    (d) => ['SET', d.key(), d.word(), d.maybe(d.pick('NX', 'XX')), d.maybe('GET'), d.maybe('KEEPTTL')],
    (d) => [d.pick('GET', 'GETDEL', 'STRLEN', 'INCR', 'DECR'), d.key()],
    (d) => [d.pick('APPEND', 'GETSET', 'SETNX', 'INCRBY', 'DECRBY'), d.key(), d.word()],
    (d) => ['GETRANGE', d.key(), d.int(-8, 8), d.int(-8, 8)],
    (d) => [d.pick('MSET', 'MSETNX'), d.times(1, 3, () => [d.key(), d.word()])],
    (d) => ['MGET', d.times(1, 3, () => d.key())],
  ],
};
