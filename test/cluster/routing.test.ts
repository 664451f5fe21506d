// Two masters and a replica of the first. The tag {b} is in a slot of the first, and {a} in one of the second.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { clusterInfo, formCluster, slotOfKey, startNode, waitForAgreement, waitForSync } from '../support/cluster.ts';
import { waitFor } from '../support/process.ts';

let first;
let second;
let replica;

beforeAll(async () => {
  const args = ['--io-threads', 1, '--cluster-ping-interval', 200];
  [first, second, replica] = await Promise.all([0, 1, 2].map(() => startNode(args)));
  await formCluster([first, second], [replica]);
});
afterAll(() => Promise.all([first, second, replica].map((node) => node?.stop())));

const redirection = (kind, key, node) => `${kind} ${slotOfKey(key)} 127.0.0.1:${node.port}`;
const CROSS_SLOT = "CROSSSLOT Keys in request don't hash to the same slot";

/** The replies to commands on a new connection, with errors as their text. */
async function repliesOf(node, ...lines) {
  const client = await node.connect();
  const replies = await client.pipeline(lines.map((line) => (Array.isArray(line) ? line : line.split(' '))));
  return replies.map((reply) => reply?.message ?? reply);
}

const waitForBlockedClient = ({ client }) =>
  waitFor(async () => (await client.info('clients')).blocked_clients === '1');

async function beginMove(key) {
  await second.call('CLUSTER', 'SETSLOT', slotOfKey(key), 'IMPORTING', first.id);
  await first.call('CLUSTER', 'SETSLOT', slotOfKey(key), 'MIGRATING', second.id);
}

test('a node serves its own keys, redirects others, and refuses a mixture', async () => {
  expect(await repliesOf(first, 'MSET b 1 {b}2 2', 'GET a', 'MGET b f', 'XREAD STREAMS a 0', 'SELECT 1')).toEqual([
    'OK',
    redirection('MOVED', 'a', second),
    CROSS_SLOT,
    redirection('MOVED', 'a', second),
    'ERR SELECT is not allowed in cluster mode',
  ]);
});

test('a shard channel can be left on any node', async () => {
  expect(await repliesOf(first, 'SSUBSCRIBE a', 'SUNSUBSCRIBE a')).toEqual([
    redirection('MOVED', 'a', second),
    ['sunsubscribe', 'a', 0],
  ]);
});

test('a transaction keeps to one slot', async () => {
  expect(await repliesOf(first, 'MULTI', 'SET b 1', 'SET f 1', 'EXEC', 'EXEC', 'EXISTS f')).toEqual([
    ...['OK', 'QUEUED', 'QUEUED', CROSS_SLOT],
    ...['ERR EXEC without MULTI', 0],
  ]);
});

test('a script stays on its node, and in its slot if it has declared flags', async () => {
  const touch = (header, key) => ['EVAL', `${header}return redis.call('EXISTS', '${key}')`, 1, 'b'];
  const [remote, loose, strict, allowed] = await repliesOf(
    first,
    touch('', 'a'),
    touch('', 'f'),
    touch('#!lua\n', 'f'),
    touch('#!lua flags=allow-cross-slot-keys\n', 'f'),
  );
  expect(remote).toMatch(/^ERR Script attempted to access a non local key/);
  expect(strict).toMatch(/^ERR Script attempted to access keys that do not hash to the same slot/);
  expect([loose, allowed]).toEqual([0, 0]);
});

test("SORT's patterns must lead to the slot of its key", async () => {
  expect(await repliesOf(first, 'SORT {b}l BY {b}* GET # GET {b}*', 'SORT {b}l BY *{b}', 'SORT {b}l GET {f}*')).toEqual(
    [
      [],
      expect.stringMatching(/^ERR BY option of SORT denied/),
      expect.stringMatching(/^ERR GET option of SORT denied/),
    ],
  );
});

test("a replica serves reads of its master's slots after READONLY", async () => {
  await first.call('SET', '{b}copy', 'v');
  await first.call('WAIT', 1, 0);
  const moved = redirection('MOVED', 'b', first);
  expect(await repliesOf(replica, 'GET {b}copy', 'READONLY', 'GET {b}copy', 'DEL b', 'READWRITE', 'GET b')).toEqual([
    ...[moved, 'OK', 'v'],
    ...[moved, 'OK', moved],
  ]);
});

test('CLUSTER SLOTS names the nodes in the preferred way', async () => {
  await second.call('CONFIG', 'SET', 'cluster-announce-hostname', 'two.example');
  await first.call('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'hostname');
  await waitFor(async () => (await first.call('CLUSTER', 'SLOTS')).flat(2).includes('two.example'));
  await waitFor(async () => (await first.call('CLUSTER', 'SLOTS'))[0].length === 4);
  const entry = (host, { port, id }) => [host, port, id, ['ip', '127.0.0.1']];
  expect(await first.call('CLUSTER', 'SLOTS')).toEqual([
    [0, 8191, entry('?', first), entry('?', replica)],
    [8192, 16383, entry('two.example', second)],
  ]);
  await expect(first.call('GET', 'a')).rejects.toThrow(`two.example:${second.port}`);
  await first.call('CONFIG', 'SET', 'cluster-preferred-endpoint-type', 'ip');
});

test('published messages reach other nodes, and sharded ones the replicas', async () => {
  const [far, near] = [await second.connect(), await replica.connect()];
  await far.call('SUBSCRIBE', 'news');
  await near.call('SSUBSCRIBE', 'b');
  await first.call('PUBLISH', 'news', 'x'.repeat(200_000));
  await first.call('SPUBLISH', 'b', 'hello');
  expect(await far.read()).toEqual(['message', 'news', 'x'.repeat(200_000)]);
  expect(await near.read()).toEqual(['smessage', 'b', 'hello']);
});

test('a node goes on sending messages and heartbeats during a slow script', async () => {
  const subscriber = await second.connect();
  await subscriber.call('SUBSCRIBE', 'news');
  // A node that sends no pings gets only the pongs that it has not asked for.
  await second.call('DEBUG', 'PAUSE-CRON', 1);
  const ending = repliesOf(
    first,
    'MULTI',
    'CONFIG SET busy-reply-threshold 1 cluster-node-timeout 1000',
    ['EVAL', "redis.call('PUBLISH', 'news', 'begun') while true do end", 0],
    'CONFIG SET busy-reply-threshold 5000 cluster-node-timeout 15000',
    'EXEC',
  );
  expect(await subscriber.read()).toEqual(['message', 'news', 'begun']);
  const countPongs = async () => Number((await clusterInfo(second)).cluster_stats_messages_pong_received);
  const before = await countPongs();
  await waitFor(async () => (await countPongs()) > before + 2);
  await first.call('SCRIPT', 'KILL');
  expect((await ending).at(-1)[1].message).toMatch(/killed/);
  await second.call('DEBUG', 'PAUSE-CRON', 0);
});

test('a replica takes SETSLOT from its master alone, which Valkey sends, and goes on following', async () => {
  const words = ['CLUSTER', 'SETSLOT', 0, 'MIGRATING', second.id, 'TIMEOUT', 500];
  await expect(replica.call(...words)).rejects.toThrow('only with masters');
  await first.call('DEBUG', 'REPLICATE', ...words);
  await first.call('SET', '{b}after', 1);
  expect(await first.call('WAIT', 1, 30_000)).toBe(1);
});

test('a replica is hidden from clients while it loads a snapshot', async () => {
  const countServers = async () => (await first.call('CLUSTER', 'SLOTS'))[0].length - 2;
  await first.call('MSET', ...Array.from({ length: 1000 }, (_, index) => [`{b}filler${index}`, index]).flat());
  await waitFor(async () => (await countServers()) === 2);
  await replica.call('CONFIG', 'SET', 'key-load-delay', 50_000);
  await repliesOf(first, 'DEBUG CHANGE-REPL-ID', 'CLIENT KILL TYPE replica');
  await waitFor(async () => (await countServers()) === 1);
  await replica.call('CONFIG', 'SET', 'key-load-delay', 0);
  await waitFor(async () => (await countServers()) === 2);
});

test('a malformed packet closes its link and no other', async () => {
  const links = await first.call('CLUSTER', 'LINKS');
  const stranger = await connect(first.busPort);
  stranger.write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n');
  expect(await stranger.closed).toBe('');
  const identify = (all) => all.map((link) => link.slice(0, 6));
  expect(identify(await first.call('CLUSTER', 'LINKS'))).toEqual(identify(links));
});

describe('while a slot moves', () => {
  test('each key is served where it is', async () => {
    await first.call('MSET', '{c}1', 1, '{c}2', 2);
    await beginMove('c');
    await first.call('MIGRATE', '127.0.0.1', second.port, '{c}1', 0, 30_000);
    const [ask, moved] = [redirection('ASK', 'c', second), redirection('MOVED', 'c', first)];
    const tryAgain = 'TRYAGAIN Multiple keys request during rehashing of slot';
    expect(await repliesOf(first, 'GET {c}1', 'GET {c}2', 'MGET {c}1 {c}2')).toEqual([ask, '2', tryAgain]);
    expect(await repliesOf(second, 'ASKING', 'GET {c}1', 'GET {c}1', 'ASKING', 'MGET {c}1 {c}2')).toEqual([
      ...['OK', '1', moved],
      ...['OK', tryAgain],
    ]);
    expect((await repliesOf(second, 'ASKING', 'MULTI', 'GET {c}1', 'EXEC', 'GET {c}1')).slice(3)).toEqual([
      ['1'],
      moved,
    ]);
    expect(await first.call('CLUSTER', 'GETKEYSINSLOT', slotOfKey('c'), 10)).toEqual(['{c}2']);
    await expect(first.call('CLUSTER', 'SETSLOT', slotOfKey('c'), 'NODE', second.id)).rejects.toThrow(
      'still hold keys',
    );
  });

  test('a blocked reader follows its stream, and is served where it asked', async () => {
    const [atSource, atTarget] = [await first.connect(), await second.connect()];
    const read = ['XREADGROUP', 'GROUP', 'readers', 'me', 'BLOCK', 0, 'STREAMS', 'k', '>'];
    await first.call('XGROUP', 'CREATE', 'k', 'readers', '$', 'MKSTREAM');
    await beginMove('k');
    const refused = atSource.raw(...read);
    await waitForBlockedClient(first);
    await first.call('MIGRATE', '127.0.0.1', second.port, 'k', 0, 30_000);
    expect(await refused).toBe(`-${redirection('ASK', 'k', second)}\r\n`);
    const served = atTarget.pipeline([['ASKING'], read]);
    await waitForBlockedClient(second);
    await repliesOf(second, 'ASKING', 'XADD k 1-1 field value');
    expect(await served).toEqual(['OK', [['k', [['1-1', ['field', 'value']]]]]]);
  });

  test('at its end, waiting clients are sent after it, and keys left behind are deleted on replicas too', async () => {
    const [blocked, subscriber] = [await first.connect(), await first.connect()];
    await first.call('SET', '{g}left', 1);
    await first.call('WAIT', 1, 0);
    await subscriber.call('SSUBSCRIBE', 'g');
    const popped = blocked.raw('BLPOP', 'g', 0);
    await waitForBlockedClient(first);
    await beginMove('g');
    await second.call('CLUSTER', 'SETSLOT', slotOfKey('g'), 'NODE', second.id);
    expect(await popped).toBe(`-${redirection('MOVED', 'g', second)}\r\n`);
    expect(await subscriber.read()).toEqual(['sunsubscribe', 'g', 0]);
    await waitFor(async () => (await replica.call('CLUSTER', 'COUNTKEYSINSLOT', slotOfKey('g'))) === 0);
    for (const node of [first, second]) {
      for (const key of ['c', 'g', 'k']) await node.call('CLUSTER', 'SETSLOT', slotOfKey(key), 'STABLE');
    }
  });
});

test('a manual failover loses no write, and redirects the writer', async () => {
  const writer = await first.connect();
  let acknowledged = 0;
  const ending = (async () => {
    for (;;) acknowledged = await writer.call('INCR', '{b}count');
  })().catch((error) => error.message);
  await waitFor(() => acknowledged > 0);
  await replica.call('CLUSTER', 'FAILOVER');
  expect(await ending).toBe(redirection('MOVED', 'b', replica));
  expect(await replica.call('GET', '{b}count')).toBe(`${acknowledged}`);
  await waitForSync(first, replica);
  await waitForAgreement([first, second, replica]);
  expect(await clusterInfo(second)).toMatchObject({ cluster_size: '2', cluster_known_nodes: '3' });
});
