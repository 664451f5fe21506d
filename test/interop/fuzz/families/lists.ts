const index = (d) => d.int(-12, 12);
const end = (d) => d.pick('LEFT', 'right');
const keys = (d) => d.times(1, 3, () => d.key());
const counted = (list) => [list.length, list];

/** Few enough to meet again, with some that fill a good part of a node, or more than one. */
function element(d) {
  if (d.chance(0.1)) return 'x'.repeat(d.pick(1000, 2040, 3000, 4097, 8193));
  return d.chance(0.6) ? d.pick('a', 'b', '7', '') : d.word();
}

const push = (d) => [d.pick('LPUSH', 'RPUSH'), d.key(), d.times(1, 6, () => element(d))];
const TIMEOUT = '0.001';
const TIMEOUT_AT = { BLPOP: -1, BRPOP: -1, BLMOVE: -1, BRPOPLPUSH: -1, BLMPOP: 1 };

export const family = {
  // Redis notices a timeout only on a tick of its timer.
  setUp: (d) => [
    ['CONFIG', 'SET', 'hz', 500],
    ['CONFIG', 'SET', 'list-max-listpack-size', d.pick(-2, -1, -1, 0, 1, 2, 3, 4, 6, 9)],
  ],
  isSafe: (command) => !(command[0] in TIMEOUT_AT && Number(command.at(TIMEOUT_AT[command[0]])) !== Number(TIMEOUT)),
  commands: [
    push,
    push,
    push,
    (d) => [d.pick('LPUSHX', 'RPUSHX'), d.key(), d.times(1, 2, () => element(d))],
    (d) => [d.pick('LPOP', 'RPOP'), d.key(), d.maybe(d.int(0, 6))],
    (d) => ['LLEN', d.key()],
    (d) => ['LINDEX', d.key(), index(d)],
    (d) => ['LRANGE', d.key(), index(d), index(d)],
    (d) => ['LTRIM', d.key(), d.chance(0.7) ? [d.int(0, 3), d.int(-4, -1)] : [index(d), index(d)]],
    (d) => ['LSET', d.key(), index(d), element(d)],
    (d) => ['LINSERT', d.key(), d.pick('BEFORE', 'after'), element(d), element(d)],
    (d) => ['LREM', d.key(), d.int(-3, 3), element(d)],
    (d) => ['LPOS', d.key(), element(d), ['RANK', 'COUNT', 'MAXLEN'].map((name) => d.maybe(name, d.int(-2, 5)))],
    (d) => ['LMOVE', d.key(), d.key(), end(d), end(d)],
    (d) => ['RPOPLPUSH', d.key(), d.key()],
    (d) => ['LMPOP', counted(keys(d)), end(d), d.maybe('COUNT', d.int(0, 5))],
    (d) =>
      d.pick(
        [d.pick('BLPOP', 'BRPOP'), keys(d), TIMEOUT],
        ['BLMOVE', d.key(), d.key(), end(d), end(d), TIMEOUT],
        ['BRPOPLPUSH', d.key(), d.key(), TIMEOUT],
        ['BLMPOP', TIMEOUT, counted(keys(d)), end(d), d.maybe('COUNT', d.int(0, 5))],
      ),
    (d) => ['OBJECT', 'ENCODING', d.key()],
    (d) => (d.chance(0.1) ? ['SET', d.key(), 'text'] : ['TYPE', d.key()]),
  ],
};
