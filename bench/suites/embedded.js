// A database from open(), beside ioredis talking to a server on loopback. All keep an AOF, with `appendfsync everysec`.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const KEYS = Array.from({ length: 10_000 }, (_, index) => `key:${index}`);
const VALUE = 'v'.repeat(16);
const FIELDS = ['name', 'Ada', 'mail', 'ada@example.com', 'role', 'admin', 'seen', 1_700_000_000];
const WARM_UP_SECONDS = 0.3;

const COMMANDS = {
  GET: { ours: (db, key) => db.call('GET', key), theirs: (client, key) => client.get(key) },
  SET: { ours: (db, key) => db.call('SET', key, VALUE), theirs: (client, key) => client.set(key, VALUE) },
  HGETALL: { ours: (db, key) => db.call('HGETALL', `h${key}`), theirs: (client, key) => client.hgetall(`h${key}`) },
};
const SHAPES = [
  { name: 'one at a time', callerCount: 1, least: 1.5 },
  { name: '100 at a time', callerCount: 100, least: 3 },
];

/** Each caller waits for its reply before it calls again. */
async function measure(call, callerCount, seconds) {
  const beganMs = performance.now();
  let isOver = false;
  let count = 0;
  setTimeout(() => {
    isOver = true;
  }, seconds * 1000);
  const caller = async () => {
    while (!isOver) await call(KEYS[count++ % KEYS.length]);
  };
  await Promise.all(Array.from({ length: callerCount }, caller));
  return { rate: (count * 1000) / (performance.now() - beganMs) };
}

function fill(client) {
  return Promise.all(
    KEYS.flatMap((key) => [client.call('SET', key, VALUE), client.call('HSET', `h${key}`, ...FIELDS)]),
  );
}

async function compare(db, peer, { rounds, seconds, match, report }) {
  const ours = { name: 'open()', threads() {} };
  for (const { name, callerCount, least } of SHAPES) {
    for (const [command, ways] of Object.entries(COMMANDS)) {
      const title = `${command}, ${name}`;
      if (!match.test(title)) continue;
      const callOf = (server) =>
        server === ours ? (key) => ways.ours(db, key) : (key) => ways.theirs(peer.client, key);
      for (const server of [ours, peer]) await measure(callOf(server), callerCount, WARM_UP_SECONDS);
      const result = await compareInRounds([ours, peer], rounds, (server) =>
        measure(callOf(server), callerCount, seconds),
      );
      report({ title, least, ...result }, describeComparison(title, { least, ...result }));
    }
  }
}

export async function embedded(context) {
  const { open } = await import('../../dist/index.js');
  const dir = mkdtempSync(join(tmpdir(), 'redthread-bench-'));
  const db = await open(dir);
  try {
    await withServers([{ ...context.kinds[1], cold: true }], ['--appendonly', 'yes'], async ([peer]) => {
      await Promise.all([fill(db), fill(peer.client)]);
      await compare(db, peer, context);
    });
  } finally {
    await db.close();
    rmSync(dir, { recursive: true });
  }
}
