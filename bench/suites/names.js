// What one busy name costs among many that are tracked, subscribed to, watched or waited for, and what crowds of
// blocked clients cost. The rates are operations for each second of the server's CPU time.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from '../lib/load.js';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

/** Redis takes quadratic time over the keys that one client watches. */
const NAMES_PER_CLIENT = 1000;
const PIPELINE = 100;
/** V8 is still compiling these paths until then. */
const WARM_UP_STEPS = 3000;
const END = 'end-of-batch';
const TRACK = [
  ['HELLO', 3],
  ['CLIENT', 'TRACKING', 'ON'],
];

/** This process holds the clients of all the servers, so a workload closes its own. */
const sockets = [];

/** A connection that skips over its replies. */
class Connection {
  static async open({ port }, ...commands) {
    const connection = new Connection(connect({ host: '127.0.0.1', port, noDelay: true }));
    await connection.run(commands.map(encode).join(''));
    return connection;
  }

  constructor(socket) {
    // The server is killed under it at the end.
    this.socket = socket
      .setEncoding('latin1')
      .on('error', () => {})
      .resume();
    sockets.push(socket);
  }

  /** Resolves when the server has answered all the requests. */
  async run(requests) {
    this.socket.write(requests + encode(['PING', END]));
    for (let tail = ''; !tail.includes(END); ) tail = tail.slice(-END.length) + (await once(this.socket, 'data'))[0];
  }
}

async function reach(server, field, count) {
  while (Number(await server.info('default', field)) < count) await sleep(20);
}

/** One connection that runs the same commands again and again. */
const repeating =
  (commands, preamble = []) =>
  async (server) => {
    const connection = await Connection.open(server, ...preamble);
    const batch = commands.map(encode).join('').repeat(PIPELINE);
    return async () => {
      await connection.run(batch);
      return PIPELINE;
    };
  };

/** The consumer is blocked again before the next element comes. */
async function handingOver(server) {
  const [consumer, producer] = [await Connection.open(server), await Connection.open(server)];
  const [pop, push] = [encode(['BLPOP', 'hot', 0]), encode(['RPUSH', 'hot', 1])];
  consumer.socket.write(pop);
  return async () => {
    await producer.run(push);
    consumer.socket.write(pop);
    return 1;
  };
}

const HOT_NAMES = {
  'GET and INCR of a tracked key': {
    field: 'tracking_total_keys',
    follow: (names) => [...TRACK, ['EXISTS', ...names]],
    start: repeating(
      [
        ['GET', 'hot'],
        ['INCR', 'hot'],
      ],
      TRACK,
    ),
  },
  'SUBSCRIBE and UNSUBSCRIBE': {
    field: 'pubsub_channels',
    follow: (names) => [['SUBSCRIBE', ...names]],
    start: repeating([
      ['SUBSCRIBE', 'hot'],
      ['UNSUBSCRIBE', 'hot'],
    ]),
  },
  'PSUBSCRIBE and PUNSUBSCRIBE': {
    field: 'pubsub_patterns',
    follow: (names) => [['PSUBSCRIBE', ...names]],
    start: repeating([
      ['PSUBSCRIBE', 'hot*'],
      ['PUNSUBSCRIBE', 'hot*'],
    ]),
  },
  'WATCH, MULTI, INCR and EXEC': {
    field: 'total_watched_keys',
    follow: (names) => [['WATCH', ...names]],
    start: repeating([['WATCH', 'hot'], ['MULTI'], ['INCR', 'hot'], ['EXEC']]),
  },
  'BLPOP and RPUSH': { field: 'total_blocking_keys', follow: (names) => [['BLPOP', ...names, 0]], start: handingOver },
};

const among =
  (count, { field, follow, start }) =>
  async (server) => {
    for (let first = 0; first < count; first += NAMES_PER_CLIENT) {
      const names = Array.from({ length: Math.min(NAMES_PER_CLIENT, count - first) }, (_, at) => `name:${first + at}`);
      (await Connection.open(server)).socket.write(follow(names).map(encode).join(''));
    }
    await reach(server, field, count);
    return start(server);
  };

/** Each consumer asks again as soon as it has been given an entry. */
const consumers = (count) => async (server) => {
  const producer = await Connection.open(server, ['XGROUP', 'CREATE', 'jobs', 'all', '$', 'MKSTREAM']);
  for (let index = 0; index < count; index++) {
    const { socket } = await Connection.open(server);
    const read = encode(['XREADGROUP', 'GROUP', 'all', `c${index}`, 'BLOCK', 0, 'COUNT', 1, 'STREAMS', 'jobs', '>']);
    socket.on('data', () => socket.write(read)).write(read);
  }
  await reach(server, 'blocked_clients', count);
  return async () => {
    await producer.run(encode(['XADD', 'jobs', '*', 'field', 'value']));
    return 1;
  };
};

const informing = (count) => async (server) => {
  for (let index = 0; index < count; index++) {
    (await Connection.open(server)).socket.write(encode(['BLPOP', `list:${index}`, 0]));
  }
  await reach(server, 'blocked_clients', count);
  const connection = await Connection.open(server);
  return async () => {
    await connection.run(encode(['INFO']));
    return 1;
  };
};

const WORKLOADS = [
  ...Object.entries(HOT_NAMES).flatMap(([title, way]) =>
    [1000, 600_000, 2_000_000].map((count) => ({
      title: `${title} among ${count.toLocaleString('en')} names`,
      least: 0.5,
      prepare: among(count, way),
    })),
  ),
  ...[100, 1000].map((count) => ({
    title: `XADD with ${count} blocked consumers`,
    least: 0.8,
    prepare: consumers(count),
  })),
  { title: 'INFO with 5000 blocked clients', least: 0.8, prepare: informing(5000) },
];

async function measure(server, step, seconds) {
  const [endMs, cpuBefore] = [performance.now() + seconds * 1000, server.cpuSeconds];
  let count = 0;
  while (performance.now() < endMs) count += await step();
  const cpuSeconds = server.cpuSeconds - cpuBefore;
  return { rate: count / cpuSeconds, cpuMicroseconds: (cpuSeconds * 1e6) / count };
}

export async function names({ kinds, rounds, seconds, match, report }) {
  for (const { title, least, prepare } of WORKLOADS.filter((workload) => match.test(workload.title))) {
    await withServers(kinds, ['--tracking-table-max-keys', 0], async (servers) => {
      const steps = new Map();
      for (const server of servers) steps.set(server, await prepare(server));
      for (const step of steps.values()) for (let count = 0; count < WARM_UP_STEPS; count++) await step();
      const result = await compareInRounds(servers, rounds, (server) => measure(server, steps.get(server), seconds));
      report({ title, least, ...result }, describeComparison(title, { least, ...result }));
    }).finally(() => {
      for (const socket of sockets.splice(0)) socket.destroy();
    });
  }
}
