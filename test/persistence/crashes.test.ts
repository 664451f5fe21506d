// Real processes, killed without warning.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Dice } from '../interop/fuzz/dice.ts';
import { REDTHREAD, waitFor } from '../support/process.ts';
import { ON_WORKERS, serverForTest } from '../support/server.ts';
import { EFFORT, folderForTest } from './rig.ts';

const POLICIES = ['everysec', 'always', 'no'];
const CLIENT_COUNT = 4;
const PIPELINE = 16;
const temporaryFilesIn = (dir) => readdirSync(dir, { recursive: true }).filter((name) => name.includes('temp-'));

function processes() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return lines.map((line) => line.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith('Z'));
}

const writerOf = (server) => Number(processes().find(([, parent]) => Number(parent) === server.child.pid)?.[0]);

/** Increments a key until the connection ends or a write is refused, and notes each acknowledged value. */
async function keepWriting(server, acknowledged, index) {
  const client = await server.connect();
  for (;;) {
    for (let left = PIPELINE; left > 0; left--) client.send('INCR', `count${index}`);
    for (let left = PIPELINE; left > 0; left--) acknowledged[index] = await client.read();
  }
}

async function expectToHave(client, acknowledged) {
  for (const [index, least] of acknowledged.entries()) {
    expect(Number(await client.call('GET', `count${index}`))).toBeGreaterThanOrEqual(least);
  }
}

test(
  'kill -9 loses no acknowledged write under any policy, with every connection on a worker',
  async () => {
    const [dir, dice] = [folderForTest(), new Dice(1)];
    const acknowledged = Array(CLIENT_COUNT).fill(0);
    for (let round = 0; round <= 3 * EFFORT; round++) {
      const args = [...ON_WORKERS, '--appendfsync', POLICIES[round % 3], '--enable-debug-command', 'yes'];
      const server = await serverForTest(args, { dir, defaults: [] });
      const client = await server.connect();
      await expectToHave(client, acknowledged);
      expect(temporaryFilesIn(dir)).toEqual([]);
      if (round === 3 * EFFORT) break;

      await client.call('CONFIG', 'SET', 'stop-writes-on-bgsave-error', 'no');
      // A reply that left before its write would have this long to be seen.
      await client.call('DEBUG', 'AOF-FLUSH-SLEEP', 2000);
      const writers = Promise.allSettled(acknowledged.map((_, index) => keepWriting(server, acknowledged, index)));
      for (let left = dice.int(2, 5); left > 0; left--) {
        await client.pipeline([dice.pick(['BGREWRITEAOF'], ['BGREWRITEAOF'], ['BGSAVE'])]);
        const goal = acknowledged[0] + dice.int(1, 8) * PIPELINE;
        await waitFor(() => acknowledged[0] >= goal);
        const writer = dice.chance(0.2) && writerOf(server);
        if (writer) process.kill(writer, 'SIGKILL');
      }
      server.child.kill('SIGKILL');
      await writers;
      await server.stop();
    }
  },
  60_000 * EFFORT,
);

test('a writer that is killed fails its save and is replaced, and none outlives its server', async () => {
  const server = await serverForTest(['--rdb-key-save-delay', '60000000']);
  const client = await server.connect();
  await client.pipeline([['SET', 'key', 'value'], ['BGSAVE']]);
  await waitFor(() => temporaryFilesIn(server.dir).length > 0);
  process.kill(writerOf(server), 'SIGKILL');
  await waitFor(async () => (await client.info('persistence')).rdb_last_bgsave_status === 'err');
  expect(temporaryFilesIn(server.dir)).toEqual([]);

  const rules = ['CONFIG', 'SET', 'save', '900 1', 'rdb-key-save-delay', 0];
  const [, refusal] = await client.pipeline([rules, ['SET', 'key', 'other'], ['BGSAVE']]);
  expect(refusal.message).toMatch(/^MISCONF/);
  await waitFor(async () => (await client.info('persistence')).rdb_last_bgsave_status === 'ok');
  const writer = writerOf(server);
  server.child.kill('SIGKILL');
  await waitFor(() => !processes().some(([pid]) => Number(pid) === writer));
});

test('writing clients wait while the writer is far behind, and readers do not', async () => {
  const server = await serverForTest(['--save', '900 1', '--enable-debug-command', 'yes']);
  const [writing, reading] = [await server.connect(), await server.connect()];
  await writing.call('DEBUG', 'POPULATE', 40, 'key', 1024 ** 2);
  const writer = writerOf(server);
  process.kill(writer, 'SIGSTOP');
  const replies = writing.pipeline([['BGSAVE'], ...Array.from({ length: 40 }, (_, index) => ['DEL', `key:${index}`])]);
  try {
    await waitFor(async () => (await reading.info('persistence')).current_save_buffer_bytes >= 16 * 1024 ** 2);
    expect(await reading.call('DBSIZE')).toBeGreaterThan(15);
  } finally {
    process.kill(writer, 'SIGCONT');
  }
  expect((await replies).slice(1)).toEqual(Array(40).fill(1));
});

test('a write that the AOF cannot take is never acknowledged', async () => {
  const dir = folderForTest();
  const command = ['sh', '-c', 'ulimit -f 64 && exec "$@"', 'sh', ...REDTHREAD];
  const limited = await serverForTest([...ON_WORKERS, '--appendonly', 'yes'], { dir, command });
  const acknowledged = [0, 0];
  await Promise.allSettled(acknowledged.map((_, index) => keepWriting(limited, acknowledged, index)));
  await expect((await limited.connect()).call('SET', 'key', 1)).rejects.toThrow(/^MISCONF Errors writing to the AOF/);
  await limited.stop();
  const server = await serverForTest(['--appendonly', 'yes', '--aof-load-truncated', 'no'], { dir });
  await expectToHave(await server.connect(), acknowledged);
});

test('SIGTERM saves, and the next start answers LOADING until it has the data', async () => {
  const dir = folderForTest();
  const first = await serverForTest(['--save', '900 1'], { dir });
  await (await first.connect()).call('SET', 'key', 'value');
  expect(await first.stop('SIGTERM')).toBe(0);
  expect(readdirSync(dir)).toEqual(['dump.rdb']);

  const slow = await serverForTest(['--save', '900 1', '--key-load-delay', '60000000'], { dir, ready: /initialized/ });
  const client = await slow.connect();
  await expect(client.call('GET', 'key')).rejects.toThrow(/^LOADING/);
  await expect(client.call('CONFIG', 'SET', 'appendonly', 'yes')).rejects.toThrow(/^LOADING/);
  expect(await client.info('persistence')).toMatchObject({ loading: '1', loading_total_bytes: expect.any(String) });
  expect(await slow.stop('SIGTERM')).toBe(0);
  expect(slow.output).not.toContain('Saving');
});
