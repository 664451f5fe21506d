import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { Redis } from 'ioredis';
import { startServer } from 'redthread';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../support/client.ts';
import { launch, scratchFolder, waitFor } from '../../support/process.ts';
import { ask, embeddedForTest } from './support.ts';

function folderForTest() {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

test('options are directives, the URL carries the password, and servers share nothing', async () => {
  const options = { requirepass: 'pä ss@/', maxmemory: '10mb', 'lazyfree-lazy-user-flush': true, save: [3600, 1] };
  const [redis, other] = await Promise.all([embeddedForTest(options), embeddedForTest({ port: 0 })]);
  const client = new Redis(redis.url, { protocol: 2 });
  await client.set('k', 'v');
  for (const [name, value] of Object.entries({ maxmemory: '10485760', save: '3600 1', bind: '127.0.0.1' })) {
    expect(await client.config('GET', name)).toEqual([name, value]);
  }
  client.disconnect();
  expect(await ask(other, 'DBSIZE')).toBe(0);
  await expect(startServer({ port: other.port })).rejects.toThrow('Address already in use');
});

test('a bad option rejects with its name', async () => {
  await expect(startServer({ maxmemroy: 1 })).rejects.toThrow('"maxmemroy": Bad directive');
  await expect(startServer({ maxmemory: { mb: 1 } })).rejects.toThrow('maxmemory takes a string');
  await expect(startServer(6379)).rejects.toThrow('must be an object');
});

test('a server that is stuck in a script can be stopped, more than once, and leaves no folder', async () => {
  const redis = await startServer({ 'busy-reply-threshold': 1 });
  const client = await connect(redis.port);
  client.send('EVAL', 'while true do end', 0);
  await waitFor(() => ask(redis, 'GET', 'k').catch((error) => error.message.startsWith('BUSY')));
  await Promise.all([redis.stop(), redis.stop(), client.closed]);
  await redis.stop();
  expect(existsSync(redis.dir)).toBe(false);
  await expect(redis.reset()).rejects.toThrow('has been stopped');
});

test('with a folder, the data and the clock survive a kill, and SHUTDOWN ends only the server', async () => {
  const dir = join(folderForTest(), 'made/here');
  const redis = await embeddedForTest({ dir, logfile: 'log' });
  await redis.clock.freeze(1000);
  await ask(redis, 'SET', 'k', 'v', 'PX', 500);
  await redis.kill();
  await expect(ask(redis, 'PING')).rejects.toThrow('ECONNREFUSED');
  await expect(redis.heal()).rejects.toThrow('not running');
  await redis.restart();
  expect(await ask(redis, 'PTTL', 'k')).toBe(500);
  await expect(ask(redis, 'SHUTDOWN')).rejects.toThrow('closed');
  await redis.stop();
  expect(readFileSync(join(dir, 'log'), 'latin1')).toContain('bye bye');
});

test('a server that cannot save refuses to stop, and says why', async () => {
  const dir = folderForTest();
  const redis = await embeddedForTest({ dir, save: [3600, 1] });
  await ask(redis, 'SET', 'k', 'v');
  mkdirSync(join(dir, 'dump.rdb'));
  await expect(redis.stop()).rejects.toThrow(/cannot stop without losing data.*(EISDIR|directory)/);
  rmSync(join(dir, 'dump.rdb'), { recursive: true });
  await redis.stop();
  expect(readFileSync(join(dir, 'dump.rdb'), 'latin1')).toMatch(/^REDIS/);
});

test('a background save of more than the writer takes at once is whole after a kill', async () => {
  const redis = await embeddedForTest({ 'enable-debug-command': true });
  const client = await connect(redis.port);
  await client.call('DEBUG', 'POPULATE', 3000, 'key', 1000);
  const digest = await client.call('DEBUG', 'DIGEST');
  await client.call('BGSAVE');
  await waitFor(async () => (await client.info('persistence')).rdb_bgsave_in_progress === '0');
  await redis.kill();
  await redis.restart();
  expect(await ask(redis, 'DEBUG', 'DIGEST')).toBe(digest);
});

test('a stop in the middle of a background save leaves no temporary file', async () => {
  const dir = folderForTest();
  const redis = await embeddedForTest({ dir, appendonly: false, 'enable-debug-command': true });
  const client = await connect(redis.port);
  await client.pipeline([['DEBUG', 'POPULATE', 20_000, 'key', 500], ['BGSAVE']]);
  await redis.stop();
  expect(readdirSync(dir)).toEqual(['dump.rdb']);
});

test('a server stops listening and shuts down while the host is blocked', async () => {
  const redis = await embeddedForTest({ 'io-threads': 2, 'io-core-clients': 0 });
  const client = `const socket = require('net').connect(${redis.port}, '${redis.host}');
    socket.once('data', () => socket.write('SHUTDOWN\\r\\n')).pipe(process.stdout);
    socket.write('CONFIG SET port 0\\r\\n');`;
  expect(execFileSync(process.execPath, ['-e', client], { encoding: 'utf8', timeout: 50_000 })).toBe('+OK\r\n');
});

test('a crash of the core ends only the server, and is reported with its cause', async () => {
  const copy = folderForTest();
  const trigger = join(copy, 'trigger');
  // The compiled code that earlier starts have left comes along, and must not be taken for the changed file's.
  cpSync('dist', copy, {
    recursive: true,
    filter: (path) => /^dist$|\.cjs$|\.cache(.[\w.-]+-(x64|arm64))?$/.test(path),
  });
  const fault = `if (require('fs').existsSync(${JSON.stringify(trigger)})) throw new Error('Planted')`;
  appendFileSync(join(copy, 'core-thread.cjs'), `\nsetInterval(() => { ${fault} }, 5);`);
  const redis = await createRequire(import.meta.url)(join(copy, 'index.cjs')).startServer();
  const client = await connect(redis.port);
  writeFileSync(trigger, '');
  await client.closed;
  await expect(redis.heal()).rejects.toThrow(/not running.*Planted/);
  await expect(redis.stop()).rejects.toThrow(/had crashed.*Planted/);
  expect(existsSync(redis.dir)).toBe(false);
});

test("the host's process is left as it was, and its preloads and fake timers stay with it", async () => {
  const folder = folderForTest();
  const preload = join(folder, 'preload.cjs');
  writeFileSync(preload, "if (!require('node:worker_threads').isMainThread) throw new Error('In a thread');");
  const env = {
    ...process.env,
    TMPDIR: folder,
    NODE_PENDING_DEPRECATION: '1',
    NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
  };
  const program = [process.execPath, '--no-warnings', '--require', preload, resolve('test/server/embed/host.cjs')];
  const host = launch(program, { cwd: folder, env });
  expect(await host.exited, host.output).toBe(0);
  expect(host.output).toMatch(/^{.*}$/);
  const { refusal, before, after } = JSON.parse(host.output);
  expect(refusal).toContain('must be a memory value');
  expect(after).toEqual({ ...before, children: '', signals: [], files: ['preload.cjs'] });
});

test('Workers that embed servers can be terminated without harm to their process', async () => {
  const program = [process.execPath, resolve('test/server/embed/threaded-host.cjs'), 3];
  const host = launch(program, { env: { ...process.env, TMPDIR: folderForTest() } });
  expect([await host.exited, host.output]).toEqual([0, 'Done\n']);
});
