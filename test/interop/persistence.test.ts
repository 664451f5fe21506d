import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DISPUTED_TEXT, PORTABLE_SAMPLES, SAMPLES, SMALL_LIMIT_ARGS } from '../persistence/rdb/samples.ts';
import { folderForTest, readFiles } from '../persistence/rig.ts';
import { writeFiles } from '../persistence/simulated-disk.ts';
import { peerProgram, startPeer } from '../support/peers.ts';
import { waitFor } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

const ARGS = ['--enable-debug-command', 'yes', ...SMALL_LIMIT_ARGS];
const WITH_AOF = [...ARGS, '--appendonly', 'yes'];
const LIBRARY = "#!lua name=lib\nredis.register_function('one', function() return 1 end)";
const LATER_WRITES = [
  ['SPOP', 'large set', 3],
  ['INCRBYFLOAT', 'float', 0.1],
  ['EXPIRE', 'small list', 100_000],
  ['XADD', 'generated', '*', 'a', 1],
  ['XREADGROUP', 'GROUP', 'readers', 'eve', 'COUNT', 1, 'STREAMS', 'stream', '>'],
  ['EVAL', "redis.call('SELECT', 5) redis.call('SET', 'a', 1) redis.call('RPUSH', 'b', 2)", 0],
];

/** Expiry times are not in the digest, nor are consumer groups or functions. */
function contentOf(client) {
  return client.pipeline([
    ['DEBUG', 'DIGEST'],
    ['PEXPIRETIME', 'small list'],
    ['XPENDING', 'stream', 'readers'],
    ['FCALL', 'one', 0],
  ]);
}

/** Leaves a dump, and an AOF with a base and later writes, and resolves to the content. */
async function fill(server, samples) {
  const client = await server.connect();
  await client.pipeline([...samples, ['RPUSH', 'disputed', DISPUTED_TEXT], ['FUNCTION', 'LOAD', LIBRARY]]);
  for (const command of ['BGREWRITEAOF', 'BGSAVE']) {
    await client.call(command);
    await waitFor(async () => !/_in_progress:1/.test(await client.call('INFO', 'persistence')));
    if (command === 'BGREWRITEAOF') await client.pipeline(LATER_WRITES);
  }
  return contentOf(client);
}

async function peerForTest(peer, args, dir) {
  const server = await startPeer(peer, args, { dir });
  onTestFinished(() => server.stop());
  return server;
}

const copyOf = (dir) => writeFiles(folderForTest(), readFiles(dir));

describe.each([
  ['redis72', PORTABLE_SAMPLES],
  ['redis8', SAMPLES],
  ['valkey9', PORTABLE_SAMPLES],
])('%s', (peer, samples) => {
  test.each(['yes', 'no'])('loads and accepts our dump and our AOF, with aof-use-rdb-preamble %s', async (preamble) => {
    const ours = await serverForTest([...WITH_AOF, '--aof-use-rdb-preamble', preamble]);
    const content = await fill(ours, samples);
    for (const args of [ARGS, WITH_AOF]) {
      const theirs = await peerForTest(peer, args, copyOf(ours.dir));
      expect(await contentOf(await theirs.connect())).toEqual(content);
    }
    const files = { 'redis-check-rdb': 'dump.rdb', 'redis-check-aof': 'appendonlydir/appendonly.aof.manifest' };
    for (const [program, name] of Object.entries(files)) {
      const { status, stdout } = spawnSync(peerProgram(peer, program), [join(ours.dir, name)], { encoding: 'latin1' });
      expect(status, stdout).toBe(0);
    }
  });

  test('writes a dump and an AOF that we load', async () => {
    const theirs = await peerForTest(peer, WITH_AOF);
    const content = await fill(theirs, samples);
    for (const args of [ARGS, WITH_AOF]) {
      const ours = await serverForTest(args, { dir: copyOf(theirs.dir) });
      expect(await contentOf(await ours.connect())).toEqual(content);
    }
  });
});

test('a spell on Redis, with its AOF off, stops our next start', async () => {
  const dir = folderForTest();
  await (await serverForTest([], { dir, defaults: [] })).stop('SIGTERM');
  const theirs = await peerForTest('redis8', [], dir);
  await (await theirs.connect()).pipeline([['SET', 'key', 'theirs'], ['SAVE']]);
  await theirs.stop();
  await expect(serverForTest([], { dir, defaults: [] })).rejects.toThrow(/dump.rdb is not the dump that was written/);
});
