import { family as streams, withoutTimes } from './streams.ts';

// The stream's last id is far ahead, so that "*" does not depend on the clock and no record expires.
const FAR_MS = 20_000_000_000_000;

const key = (d) => (d.chance(0.92) ? 'k0' : d.pick('k1', 'k3'));
const id = (d) => `${FAR_MS}-${d.int(0, d.pick(6, 25))}`;
const consumer = (d) => d.pick('c0', 'c1', 'c2', '');
const idle = (d) => d.pick(0, 3_600_000, 3_600_000);
const producer = (d) => `p${d.int(0, 2)}`;
const fields = (d) => d.times(1, 2, () => [d.pick('f', 'g'), d.pick('v', d.word())]);
const clause = (d) => d.pick([], ['IDMP', producer(d), d.int(0, 6)], ['IDMPAUTO', producer(d)]);
const add = (d) => ['XADD', key(d), 'NOMKSTREAM', clause(d), d.chance(0.1) ? ['MAXLEN', 12] : [], '*', fields(d)];

function release(d) {
  const ids = d.times(1, 4, () => id(d));
  const options = [d.maybe('FORCE'), d.maybe('RETRYCOUNT', d.int(0, 5))];
  return ['XNACK', key(d), 'g', d.pick('SILENT', 'FAIL', 'FATAL'), 'IDS', ids.length, ids, options];
}

/** Drops how long a claimed entry was idle. */
function withoutIdleness(reply) {
  if (!Array.isArray(reply)) return reply;
  return reply.length === 4 && typeof reply[2] === 'number' ? reply.toSpliced(2, 1) : reply.map(withoutIdleness);
}

export const family = {
  setUp: () => [
    ['XADD', 'k0', `${FAR_MS}-0`, 'f', 'v'],
    ['XGROUP', 'CREATE', 'k0', 'g', 0],
    ['SET', 'k3', 'text'],
  ],
  commands: [
    ...Array(5).fill(add),
    ...Array(3).fill(release),
    ...Array(3).fill((d) => [
      ['XREADGROUP', 'GROUP', 'g', consumer(d), d.maybe('COUNT', d.int(1, 4)), d.maybe('CLAIM', idle(d))],
      [d.chance(0.1) ? 'NOACK' : [], 'STREAMS', key(d), d.pick('>', '>', '>', '0')],
    ]),
    (d) => [
      'XCFGSET',
      key(d),
      d.maybe('IDMP-DURATION', d.pick(0, 100, 100)),
      d.maybe('IDMP-MAXSIZE', d.pick(3, 3, 100)),
    ],
    (d) => ['XIDMPRECORD', key(d), producer(d), d.int(0, 6), id(d)],
    (d) => [d.pick(['XDEL', key(d)], ['XACK', key(d), 'g']), id(d)],
    (d) => ['XCLAIM', key(d), 'g', consumer(d), idle(d), id(d), d.maybe('FORCE'), d.maybe('JUSTID')],
    (d) => ['XAUTOCLAIM', key(d), 'g', consumer(d), idle(d), '-', 'COUNT', d.int(1, 3)],
    (d) => ['XACKDEL', key(d), 'g', d.pick('KEEPREF', 'DELREF', 'ACKED'), 'IDS', 1, id(d)],
    (d) => ['XPENDING', key(d), 'g', d.maybe(d.maybe('IDLE', idle(d)), '-', '+', 20, d.maybe(consumer(d)))],
    (d) => ['XINFO', 'STREAM', key(d), d.maybe('FULL')],
    (d) => (d.chance(0.3) ? ['XGROUP', 'DELCONSUMER', key(d), 'g', consumer(d)] : ['COPY', 'k0', 'k1', 'REPLACE']),
  ],
  normalize: { ...streams.normalize, XREADGROUP: (reply) => withoutTimes(withoutIdleness(reply)) },
  isSafe: (command) =>
    command[0] !== 'COPY' && !command.includes('1') && (command[0] !== 'XADD' || command[2] === 'NOMKSTREAM'),
};
