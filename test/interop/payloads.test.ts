import { expect, onTestFinished, test } from 'vitest';
import { DISPUTED_TEXT, PORTABLE_SAMPLES, SAMPLES, SMALL_LIMIT_ARGS } from '../persistence/rdb/samples.ts';
import { ReplyError } from '../support/client.ts';
import { startPeer } from '../support/peers.ts';
import { serverForTest } from '../support/server.ts';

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

test('an entry that Redis 8.8 has released with XNACK can be claimed here', async () => {
  const { ours, theirs } = await connectBoth('redis8');
  await theirs.pipeline([...SAMPLES, ['XNACK', 'stream', 'readers', 'FAIL', 'IDS', 1, '3-2']]);
  await ours.call('RESTORE', 'stream', 0, await theirs.call('DUMP', 'stream'));
  const [, claimed] = await ours.call('XAUTOCLAIM', 'stream', 'readers', 'new', 3_600_000, 0, 'JUSTID');
  expect(claimed).toEqual(['3-2']);
});
