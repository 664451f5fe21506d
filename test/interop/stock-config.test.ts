import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Config } from '../../src/config/config.ts';
import { filesForTest } from '../config/support.ts';
import { peerProgram, startPeer } from '../support/peers.ts';
import { freePort, REDTHREAD } from '../support/process.ts';
import { sentinelForTest } from '../support/sentinel.ts';
import { serverForTest } from '../support/server.ts';

const REDISES = ['redis6', 'redis72', 'redis74', 'redis8'];
/** Each peer with the stock file of its own version. Valkey's package has none, and Valkey takes Redis 7.2's. */
const PEERS = [...REDISES.map((peer) => [peer, peer]), ['valkey9', 'redis72']];

function stockFile(peer, name) {
  const text = readFileSync(join(peerProgram(peer), '../../etc', name), 'latin1');
  // The package names a data folder that it does not create, which stops Redis too.
  return text.replace(/^(?:dir|pidfile|logfile|daemonize) .*/gm, '');
}

/** What each server in turn changes, and all that follow must find. */
const CHANGES = [
  { save: '100 1 200 2', maxmemory: '1000000000', 'hash-max-ziplist-entries': '77' },
  {
    'client-output-buffer-limit': 'normal 1000000 900000 3 slave 4 5 6 pubsub 7 8 9',
    'proc-title-template': '{title} a  b',
  },
  { save: '300 3 400 4', masterauth: 'a "b" \\ c', 'notify-keyspace-events': 'AKE', 'slave-priority': '7' },
  {},
];

test.each(PEERS)('%s and redthread take turns at rewriting the stock redis.conf', async (peer, source) => {
  const { dir, configFile } = filesForTest({ 'main.conf': stockFile(source, 'redis.conf') });
  const expected = { appendonly: 'no' };
  for (const [turn, changes] of [...CHANGES, {}].entries()) {
    const command = turn % 2 === 0 ? REDTHREAD : [peerProgram(peer)];
    const server = await serverForTest([], { command, configFile, dir, defaults: [] });
    const client = await server.connect();
    for (const [name, value] of Object.entries(expected)) {
      expect(await client.call('CONFIG', 'GET', name)).toEqual([name, value]);
    }
    if (turn > 0) expect(await client.call('ACL', 'USERS')).toHaveLength(turn + 1);
    await client.call('ACL', 'SETUSER', `user${turn}`, 'on', '>pw', '~app:*', '+@all', '-@dangerous', '-module');
    for (const change of Object.entries(changes)) await client.call('CONFIG', 'SET', ...change);
    Object.assign(expected, changes);
    await client.call('CONFIG', 'REWRITE');
    await server.stop();
  }
});

test.each(PEERS)('%s and redthread take turns at rewriting the stock sentinel.conf', async (peer, source) => {
  const text = stockFile(source, 'redis-sentinel.conf').replace(
    /^(sentinel monitor \S+ \S+) 6379/m,
    `$1 ${await freePort()}`,
  );
  const { dir } = filesForTest({ 'sentinel.conf': text });
  const ids = new Set();
  for (let turn = 0; turn < 4; turn++) {
    const command = turn % 2 === 0 ? REDTHREAD : [peerProgram(peer)];
    const sentinel = await sentinelForTest(undefined, { command, dir });
    expect(await sentinel.describeMaster('mymaster')).toMatchObject({ quorum: `${turn + 2}` });
    ids.add(await sentinel.ask('MYID'));
    await sentinel.ask('SET', 'mymaster', 'quorum', turn + 3, 'auth-pass', `secret${turn}`);
    await sentinel.stop();
  }
  expect(ids.size).toBe(1);
});

test.each(['redis72', 'redis8', 'valkey9'])('%s starts from a rewritten file with includes', async (peer) => {
  const files = { 'd/a/more.conf': 'save 10 1\nuser app on >pw', 'main.conf': 'include @/d/*/*.conf\nsave 20 2' };
  const { dir, configFile } = filesForTest(files);
  const ours = await serverForTest([], { configFile, dir, defaults: [] });
  await (await ours.connect()).pipeline([
    ['CONFIG', 'SET', 'save', '30 3 40 4'],
    ['CONFIG', 'REWRITE'],
  ]);
  await ours.stop();
  const theirs = await serverForTest([], { command: [peerProgram(peer)], configFile, dir, defaults: [] });
  const replies = await (await theirs.connect()).pipeline([
    ['CONFIG', 'GET', 'save'],
    ['ACL', 'USERS'],
  ]);
  expect(replies).toEqual([
    ['save', '30 3 40 4'],
    ['app', 'default'],
  ]);
});

test.each(PEERS)('every command and category of %s can be denied', async (peer) => {
  const server = await startPeer(peer);
  onTestFinished(() => server.stop());
  const [commands, categories] = await (await server.connect()).pipeline([['COMMAND'], ['ACL', 'CAT']]);
  const names = commands.flatMap((command) => [command, ...(command[9] ?? [])]).map(([name]) => name);
  const rules = [...names, ...categories.map((name) => `@${name}`)].map((name) => `-${name}`);
  const ours = await (await serverForTest()).connect();
  expect(await ours.call('ACL', 'SETUSER', 'app', ...rules)).toBe('OK');
});

test.each(['redis6', 'redis72', 'redis74', 'redis8', 'valkey9'])(
  'every directive of %s is accepted with its default',
  async (peer) => {
    const server = await startPeer(peer);
    onTestFinished(() => server.stop());
    const pairs = await (await server.connect()).call('CONFIG', 'GET', '*');
    const refusals = pairs.flatMap((name, index) => {
      try {
        // An empty value is how CONFIG GET shows that there is no such line.
        const isEmpty = pairs[index + 1] === '';
        if (index % 2 === 0 && !(isEmpty && new Config().settings.has(name)))
          new Config([{ words: [name, pairs[index + 1]], origin: peer }]);
        return [];
      } catch (error) {
        return [error.message];
      }
    });
    expect(refusals).toEqual([]);
  },
);
