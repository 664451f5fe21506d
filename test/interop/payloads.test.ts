import { expect, onTestFinished, test } from 'vitest';
import { DISPUTED_TEXT, PORTABLE_SAMPLES, SAMPLES, SMALL_LIMIT_ARGS } from '../persistence/rdb/samples.ts';
import { ReplyError } from '../support/client.ts';
import { startPeer } from '../support/peers.ts';
import { waitFor } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';
import { samples as arraySamples } from '../types/array/samples.ts';
import { noise } from '../types/sampling.ts';

const ARGS = [...SMALL_LIMIT_ARGS, '--hash-max-listpack-value', '20000', '--enable-debug-command', 'local'];
const DISPUTED = [
  ['RPUSH', 'disputed list', 'a', DISPUTED_TEXT, 'b'],
  ['HSET', 'disputed hash', 'a', DISPUTED_TEXT, 'b', 'c'],
];
const LIBRARY = "#!lua name=lib\nredis.register_function('f', function() return 7 end)";

async function connectBoth(peer) {
  const [ours, theirs] = await Promise.all([
    serverForTest(ARGS),
    startPeer(peer, [...ARGS, '--sanitize-dump-payload', 'yes']),
  ]);
  onTestFinished(() => theirs.stop());
  return { ours: await ours.connect(), theirs: await theirs.connect(), theirPort: theirs.port };
}

/** All that a digest leaves out and every version reports alike. */
async function describeGroups(client) {
  const [groups, pending] = await client.pipeline([
    ['XINFO', 'GROUPS', 'stream'],
    ['XPENDING', 'stream', 'readers', '-', '+', 100],
  ]);
  return [groups.map((group) => group.slice(0, 10)), pending.map(([id, consumer, , count]) => [id, consumer, count])];
}

async function expectCarried(source, target, commands) {
  const replies = await source.pipeline([['FLUSHALL'], ...commands, ['FUNCTION', 'LOAD', 'REPLACE', LIBRARY]]);
  expect(replies.filter((reply) => reply instanceof ReplyError)).toEqual([]);
  await target.call('FLUSHALL');
  for (const key of await source.call('KEYS', '*')) {
    const [payload, expiry] = await source.pipeline([
      ['DUMP', key],
      ['PEXPIRETIME', key],
    ]);
    expect(await target.call('RESTORE', key, Math.max(expiry, 0), payload, 'ABSTTL'), key).toBe('OK');
    expect(await target.call('DEBUG', 'DIGEST-VALUE', key), key).toEqual(
      await source.call('DEBUG', 'DIGEST-VALUE', key),
    );
  }
  expect(await target.call('DEBUG', 'DIGEST')).toBe(await source.call('DEBUG', 'DIGEST'));
  expect(await describeGroups(target)).toEqual(await describeGroups(source));
  await target.call('FUNCTION', 'RESTORE', await source.call('FUNCTION', 'DUMP'), 'FLUSH');
  expect(await target.call('FCALL', 'f', 0)).toBe(7);
}

test.each([
  ['redis72', PORTABLE_SAMPLES],
  ['redis74', SAMPLES],
  ['redis8', SAMPLES],
  ['valkey9', PORTABLE_SAMPLES],
])('payloads pass both ways between us and %s', async (peer, samples) => {
  const { ours, theirs, theirPort } = await connectBoth(peer);
  await expectCarried(theirs, ours, [...samples, ...DISPUTED]);
  await expectCarried(ours, theirs, [...samples, ...DISPUTED]);
  const [digest, keys] = await ours.pipeline([
    ['DEBUG', 'DIGEST'],
    ['KEYS', '*'],
  ]);
  await theirs.call('FLUSHALL');
  expect(await ours.call('MIGRATE', '127.0.0.1', theirPort, '', 0, 30_000, 'KEYS', ...keys)).toBe('OK');
  expect(await theirs.call('DEBUG', 'DIGEST')).toBe(digest);
});

test("Valkey's hashes keep the expiries of their fields", async () => {
  const { ours, theirs } = await connectBoth('valkey9');
  await theirs.pipeline(SAMPLES);
  await ours.call('RESTORE', 'large expiring hash', 0, await theirs.call('DUMP', 'large expiring hash'));
  const expiries = ['HPEXPIRETIME', 'large expiring hash', 'FIELDS', 3, 'f1', 'f2', 'f3'];
  expect(await ours.call(...expiries)).toEqual(await theirs.call(...expiries));
});

/** They reach each of the recipes of the hash that IDMPAUTO uses. */
const ENTRY_LENGTHS = [0, 1, 8, 9, 24, 25, 60, 100, 120, 121, 160, 232, 233, 1100, 70_000];
const NEWEST_SAMPLES = [
  ...Object.entries(arraySamples).flatMap(([key, make]) => make(key)),
  ['XNACK', 'stream', 'readers', 'FAIL', 'IDS', 1, '3-2'],
];
const additions = ENTRY_LENGTHS.map((length) => ['XADD', 'once', 'IDMPAUTO', 'p', '*', '', noise(length), 'f', 'v']);

test('arrays, released entries and producers pass both ways between us and Redis 8.8', async () => {
  const { ours, theirs } = await connectBoth('redis8');
  // A digest of the sparse array would keep Redis busy for ever.
  const commands = [...SAMPLES, ...NEWEST_SAMPLES.filter(([, key]) => key !== 'sparse'), ...additions];
  for (const [source, target] of [
    [theirs, ours],
    [ours, theirs],
  ]) {
    await expectCarried(source, target, commands);
    expect(await target.pipeline(additions)).toEqual(await source.pipeline(additions));
    expect(await target.call('XLEN', 'once')).toBe(additions.length);
  }
});

test.each(['ours', 'theirs'])('a replica follows their commands, with %s as the master', async (side) => {
  const { ours, theirs } = await connectBoth('redis8');
  const [master, replica] = side === 'ours' ? [ours, theirs] : [theirs, ours];
  await master.pipeline([['CONFIG', 'SET', 'repl-diskless-sync-delay', 0], ...SAMPLES, additions[0]]);
  await replica.call('REPLICAOF', '127.0.0.1', (await master.info('server')).tcp_port);
  await waitFor(async () => (await replica.info('replication')).master_link_status === 'up');
  const claim = ['XREADGROUP', 'GROUP', 'readers', 'new', 'CLAIM', 0, 'COUNT', 2, 'STREAMS', 'stream', '>'];
  await master.pipeline([...NEWEST_SAMPLES, ...additions, ...additions, claim, ['WAIT', 1, 0]]);
  const reads = [
    ['XRANGE', 'once', '-', '+'],
    ...Object.keys(arraySamples).map((key) => ['ARGREP', key, '-', '+', 'MATCH', '', 'WITHVALUES']),
  ];
  expect(await replica.pipeline(reads)).toEqual(await master.pipeline(reads));
  expect(await describeGroups(replica)).toEqual(await describeGroups(master));
});
