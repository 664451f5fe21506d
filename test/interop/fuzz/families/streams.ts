const MAX = '18446744073709551615';

const key = (d) => (d.chance(0.85) ? 'k0' : d.key());
const group = (d) => d.pick('g0', 'g0', 'g0', 'g1', 'g1', 'g2');
const consumer = (d) => `c${d.int(0, 2)}`;
const references = (d) => d.maybe(d.pick('KEEPREF', 'DELREF', 'ACKED', 'ACKED'));
const count = (d) => d.maybe('COUNT', d.int(-1, 4));
const idle = (d) => d.pick(0, 0, 0, 3_600_000);

function id(d) {
  if (d.chance(0.9)) return `${d.pick(1, 1, 1, 2)}-${d.int(0, d.pick(8, 30))}`;
  return d.pick('0', '1', '2', '3', ' 1-02', '+1', '1--0', `1-${MAX}`, `${MAX}-${MAX}`, '9007199254740993-4294967296');
}

const ids = (d) => d.times(1, 4, () => id(d));
const bound = (d, extreme) => d.pick(extreme, extreme, id(d), `(${id(d)}`);
const fields = (d) => (d.chance(0.7) ? ['f', d.word()] : d.times(1, 3, () => [d.word(), d.word()]));

function countedIds(d) {
  const list = ids(d);
  return ['IDS', list.length, list];
}

function trim(d) {
  const isApproximate = d.chance(0.4);
  const mode = isApproximate ? '~' : d.maybe('=');
  const strategy = d.chance(0.5) ? ['MAXLEN', mode, d.int(0, 15)] : ['MINID', mode, id(d)];
  return [strategy, isApproximate ? d.maybe('LIMIT', d.int(0, 8)) : [], references(d)];
}

const add = (d) => ['XADD', key(d), d.chance(0.97) ? '1-*' : d.pick('2-*', id(d)), fields(d)];
const readNew = (d) => ['XREADGROUP', 'GROUP', group(d), consumer(d), count(d), 'STREAMS', key(d), '>'];

/** Fields of XINFO that depend on the clock, or on the shape of the index. */
const VARYING_FIELDS = new Set(['idle', 'inactive', 'seen-time', 'active-time', 'radix-tree-nodes']);

export function withoutTimes(reply) {
  if (typeof reply === 'number' && reply > 1e12 && reply < 1e13) return 'time';
  if (!Array.isArray(reply)) return reply;
  return reply.map((value, at) => (VARYING_FIELDS.has(reply[at - 1]) && value !== -1 ? 'varies' : withoutTimes(value)));
}

export const family = {
  setUp: (d) => [
    [
      'CONFIG',
      'SET',
      'stream-node-max-entries',
      d.pick(1, 3, 5, 100, 0),
      'stream-node-max-bytes',
      d.pick(4096, 150, 0),
    ],
    ['XGROUP', 'CREATE', 'k0', 'g0', '$', 'MKSTREAM'],
    ['SET', 'k3', 'text'],
    ...d.times(0, 12, () => add(d)),
  ],
  commands: [
    ...Array(6).fill(add),
    ...Array(3).fill(readNew),
    (d) => ['XADD', key(d), d.maybe('NOMKSTREAM'), trim(d), '1-*', fields(d)],
    (d) => ['XTRIM', key(d), trim(d)],
    (d) => ['XDEL', key(d), ids(d)],
    (d) => ['XDELEX', key(d), references(d), countedIds(d)],
    (d) => ['XACKDEL', key(d), group(d), references(d), countedIds(d)],
    (d) => ['XLEN', key(d)],
    (d) => ['XRANGE', key(d), bound(d, '-'), bound(d, '+'), count(d)],
    (d) => ['XREVRANGE', key(d), bound(d, '+'), bound(d, '-'), count(d)],
    (d) => ['XREAD', count(d), 'STREAMS', key(d), d.key(), d.times(2, 2, () => d.pick('$', '+', id(d), id(d)))],
    (d) => [
      ['XREADGROUP', 'GROUP', group(d), consumer(d), count(d), d.maybe('NOACK')],
      ['STREAMS', key(d), key(d), d.times(2, 2, () => d.pick('>', '0', id(d)))],
    ],
    (d) => ['XACK', key(d), group(d), ids(d)],
    (d) => ['XPENDING', key(d), group(d)],
    (d) => [
      ['XPENDING', key(d), group(d), d.maybe('IDLE', idle(d))],
      [bound(d, '-'), bound(d, '+'), d.int(-1, 9), d.maybe(consumer(d))],
    ],
    (d) => [
      ['XCLAIM', key(d), group(d), consumer(d), idle(d), ids(d), d.maybe('IDLE', 7_200_000), d.maybe('TIME', -5)],
      [d.maybe('RETRYCOUNT', d.int(-1, 5)), d.maybe('FORCE'), d.maybe('JUSTID'), d.maybe('LASTID', id(d))],
    ],
    (d) => ['XAUTOCLAIM', key(d), group(d), consumer(d), idle(d), bound(d, '-'), count(d), d.maybe('JUSTID')],
    (d) => [
      ['XGROUP', 'CREATE', key(d), group(d), d.pick('$', '0', id(d))],
      [d.maybe('MKSTREAM'), d.maybe('ENTRIESREAD', d.int(-1, 20))],
    ],
    (d) => ['XGROUP', 'SETID', key(d), group(d), d.pick('$', '0', id(d)), d.maybe('ENTRIESREAD', d.int(-1, 20))],
    (d) => ['XGROUP', d.pick('CREATECONSUMER', 'DELCONSUMER'), key(d), group(d), consumer(d)],
    (d) => (d.chance(0.3) ? ['XGROUP', 'DESTROY', key(d), group(d)] : ['XINFO', 'CONSUMERS', key(d), group(d)]),
    (d) =>
      d.chance(0.3)
        ? ['XSETID', key(d), id(d), d.maybe('ENTRIESADDED', d.int(0, 40)), d.maybe('MAXDELETEDID', id(d))]
        : ['XINFO', 'STREAM', key(d)],
    (d) => ['XINFO', 'STREAM', key(d), 'FULL', count(d)],
    (d) => ['XINFO', 'GROUPS', key(d)],
  ],
  normalize: {
    XINFO: withoutTimes,
    XPENDING: (reply) => reply.map((row) => (row?.length === 4 && Array.isArray(row) ? row.toSpliced(2, 1) : row)),
  },
  // Damage must not bring in the clock: by an id of "*", or by an idle time of a millisecond.
  isSafe: (command) => !command.includes('*') && !(/CLAIM|PENDING/.test(command[0]) && command[4] === '1'),
};
