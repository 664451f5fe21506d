// What each type and encoding costs in RSS: beside Redis with no limit, and beside `maxmemory` under eviction.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchmarkKey, encode } from '../lib/load.js';
import { withServers } from '../lib/servers.js';
import { describeRatio } from '../lib/targets.js';

const MEGABYTE = 1024 ** 2;
const ELEMENT_COUNTS = [3, 30, 300, 3000];
/** A long element is past the 64 bytes at which Redis leaves its listpacks. */
const ELEMENT_BYTES = { short: 10, long: 100 };
const ELEMENTS_PER_COMMAND = 30;
const BATCH_BYTES = 128 * 1024;
const MOST_OF_REDIS = 1.05;
const MOST_OF_REDIS_FOR_SESSIONS = 0.8;
const MOST_OF_LIMIT = 1.25;
/** Stands for the key in a command, and is as long as one. */
const KEY = benchmarkKey(0);
const END = 'end of batch';

const megabytes = (bytes) => `${(bytes / MEGABYTE).toFixed(1)} MB`;

const inCommands = (elements, commandFor) =>
  Array.from({ length: Math.ceil(elements.length / ELEMENTS_PER_COMMAND) }, (_, index) =>
    commandFor(elements.slice(index * ELEMENTS_PER_COMMAND, (index + 1) * ELEMENTS_PER_COMMAND)),
  );
const fieldsOf = (elements) => elements.flatMap(({ number, text }) => [`f${number}`, text]);
const textsOf = (elements) => elements.map(({ text }) => text);
const scattered = (number) => (number * 7919) % 10_007;
const addEntries = (elements) => elements.map(({ text }) => ['XADD', KEY, '*', 'field', text]);

/** The commands that make one key of each type from its elements. */
const TYPES = {
  string: (all) => [['SET', KEY, textsOf(all).join('')]],
  list: (all) => inCommands(all, (some) => ['RPUSH', KEY, ...textsOf(some)]),
  set: (all) => inCommands(all, (some) => ['SADD', KEY, ...textsOf(some)]),
  'set of integers': (all, isLong) =>
    inCommands(all, (some) => ['SADD', KEY, ...some.map(({ number }) => scattered(number) + (isLong ? 2 ** 40 : 0))]),
  hash: (all) => inCommands(all, (some) => ['HSET', KEY, ...fieldsOf(some)]),
  'hash with field expiry': (all) =>
    inCommands(all, (some) => ['HSETEX', KEY, 'EX', 86_400, 'FIELDS', some.length, ...fieldsOf(some)]),
  'sorted set': (all) =>
    inCommands(all, (some) => ['ZADD', KEY, ...some.flatMap(({ number, text }) => [scattered(number), text])]),
  stream: addEntries,
  'stream with a group': (all) => [
    ...addEntries(all),
    ['XGROUP', 'CREATE', KEY, 'group', 0],
    ['XREADGROUP', 'GROUP', 'group', 'reader', 'COUNT', Math.ceil(all.length / 3), 'STREAMS', KEY, '>'],
  ],
};

function* listShapes() {
  const session = ['HSET', KEY, 'user', 123_456, 'seen', 1_700_000_000, 'role', 'member', 'token', 'x'.repeat(90)];
  yield { name: 'session hash', commands: [session], most: MOST_OF_REDIS_FOR_SESSIONS };
  for (const [type, commandsFor] of Object.entries(TYPES)) {
    for (const [width, sizeBytes] of Object.entries(ELEMENT_BYTES)) {
      for (const length of ELEMENT_COUNTS) {
        const elements = Array.from({ length }, (_, number) => ({ number, text: `e${number}`.padEnd(sizeBytes, 'x') }));
        const commands = commandsFor(elements, width === 'long');
        yield { name: `${type}, ${length} ${width}`, commands, most: MOST_OF_REDIS };
      }
    }
  }
}

/** Makes numbered keys of one shape. The keys of a batch grow in turns, as they do in an application. */
class Filler {
  keyCount = 0;
  peakRssBytes = 0;

  constructor(server, commands) {
    this.server = server;
    this.parts = commands.map((command) => encode(command).split(KEY));
    this.keysPerBatch = Math.ceil(BATCH_BYTES / commands.map(encode).join('').length);
    this.socket = connect({ host: '127.0.0.1', port: server.port, noDelay: true }).setEncoding('latin1');
  }

  async addBatch() {
    const keys = Array.from({ length: this.keysPerBatch }, () => benchmarkKey(this.keyCount++));
    const batch = this.parts.flatMap(([head, tail]) => keys.map((key) => head + key + tail)).join('');
    this.socket.write(batch + encode(['ECHO', END]), 'latin1');
    let replies = '';
    while (!replies.endsWith(`${END}\r\n`)) replies += (await once(this.socket, 'data'))[0];
    // A key may be evicted between two of its commands.
    const error = /^-(?!NOGROUP|ERR The XGROUP).*/m.exec(replies);
    if (error) throw new Error(`${this.server.name}: ${error[0]}`);
    this.peakRssBytes = Math.max(this.peakRssBytes, this.server.rssBytes);
  }

  async fillTo(keyCount) {
    while (this.keyCount < keyCount) await this.addBatch();
  }
}

async function withFiller(kind, commands, use) {
  return withServers([kind], [], async ([server]) => {
    await sleep(100);
    const filler = new Filler(server, commands);
    try {
      return await use(server, filler, server.rssBytes);
    } finally {
      filler.socket.destroy();
    }
  });
}

/** Fills redthread up to the limit, and then goes on until a third of the keys have been replaced. */
function measureOurs(kind, commands, limitBytes) {
  return withFiller(kind, commands, async (server, filler, startBytes) => {
    let usedBytes = 0;
    while (usedBytes < limitBytes * 0.98) {
      await filler.fillTo(usedBytes === 0 ? 1 : filler.keyCount * Math.min(limitBytes / usedBytes, 4));
      usedBytes = Number(await server.info('memory', 'used_memory'));
    }
    const { keyCount } = filler;
    const growthBytes = server.rssBytes - startBytes;
    await server.client.config('SET', 'maxmemory', limitBytes, 'maxmemory-policy', 'allkeys-lru');
    await filler.fillTo((keyCount * 4) / 3);
    return { keyCount, usedBytes, growthBytes, peakBytes: filler.peakRssBytes - startBytes };
  });
}

function measurePeer(kind, commands, keyCount) {
  return withFiller(kind, commands, async (server, filler, startBytes) => {
    await filler.fillTo(keyCount);
    return server.rssBytes - startBytes;
  });
}

export async function footprint({ kinds: [ours, peer], limitBytes, match, report }) {
  for (const { name, commands, most } of listShapes()) {
    if (!match.test(name)) continue;
    const { keyCount, usedBytes, growthBytes, peakBytes } = await measureOurs(ours, commands, limitBytes);
    const peerBytes = await measurePeer(peer, commands, keyCount);
    const bytesPerKey = { [ours.name]: growthBytes / keyCount, [peer.name]: peerBytes / keyCount };
    const free = { title: `RSS growth, ${name}`, most, ratio: growthBytes / peerBytes, peer: peer.name, bytesPerKey };
    const sizes = `${megabytes(growthBytes)} (used_memory ${megabytes(usedBytes)}), ${peer.name} ${megabytes(peerBytes)}`;
    report(free, `${free.title}: ${describeRatio(free)}\n    ${keyCount.toLocaleString('en')} keys: ${sizes}`);
    const title = `peak RSS growth under eviction, ${name}`;
    const limited = { title, most: MOST_OF_LIMIT, ratio: peakBytes / limitBytes, peer: 'maxmemory' };
    report(limited, `${title}: ${describeRatio(limited)}`);
  }
}
