import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { freePort, waitFor } from '../support/process.ts';
import { connectTls, TLS_ARGS } from '../support/tls.ts';
import { RUNTIMES } from './runtimes.ts';
import { PATIENCE_MS, Sandbox } from './sandbox.ts';

const CLI = resolve('dist/cli.js');
const LARGE = '0123456789abcdef'.repeat(1_500_000);
const until = (check) => waitFor(check, PATIENCE_MS);

async function fill(client) {
  const commands = Array.from({ length: 2000 }, (_, n) => [
    ['SET', `string:${n}`, n],
    ['HSET', 'hash', n, n],
    ['ZADD', 'sorted', n, n],
  ]);
  await client.pipeline([...commands.flat(), ['JSON.SET', 'json', '$', '{"a":[1]}'], ['PFADD', 'hll', 'a', 'b']]);
}

async function inBackground(client, command) {
  await client.call(command);
  const isBusy = (info) =>
    ['rdb_bgsave_in_progress', 'aof_rewrite_in_progress', 'aof_rewrite_scheduled'].some((name) => info[name] === '1');
  await until(async () => !isBusy(await client.info('persistence')));
  expect(await client.info('persistence')).toMatchObject({
    rdb_last_bgsave_status: 'ok',
    aof_last_bgrewrite_status: 'ok',
  });
}

describe.each(RUNTIMES)('$name', ({ name, command, prepare }) => {
  let sandbox;
  let cleanUp;

  beforeAll(async () => {
    sandbox = new Sandbox();
    cleanUp = await prepare?.(sandbox);
  });
  beforeEach(({ onTestFailed, onTestFinished }) => {
    let outputs = [];
    onTestFinished(async () => {
      outputs = await sandbox.killAll();
    });
    onTestFailed(() => console.log(outputs.join('\n')));
  });
  afterAll(async () => {
    try {
      cleanUp?.();
    } finally {
      await sandbox.close();
    }
  });

  /** Another process can take a port between the choice and the listening, so that is tried again. */
  async function start(dir, argsOf = () => []) {
    for (let attempt = 1; ; attempt++) {
      const [port, otherPort] = [await freePort(), await freePort()];
      const args = [...argsOf(otherPort), '--port', port, '--bind', '127.0.0.1', '--enable-debug-command', 'yes'];
      const server = sandbox.launch([...command, CLI, ...args], dir);
      await until(() => server.hasExited || server.output.includes('Ready to accept'));
      if (!server.hasExited) return Object.assign(server, { port, otherPort, client: await connect(port) });
      if (attempt === 5 || !server.output.includes('Address already in use')) throw new Error(server.output);
    }
  }

  test('serves pipelines, large values, scripts, subscriptions, blocked clients and TLS', async () => {
    const server = await start(sandbox.newFolder(), (port) => ['--save', '', '--tls-port', port, ...TLS_ARGS]);
    const { client } = server;
    await fill(client);
    expect(await client.pipeline([['DBSIZE'], ['JSON.GET', 'json', '$.a'], ['PFCOUNT', 'hll']])).toEqual([
      2004,
      '[[1]]',
      2,
    ]);
    await client.call('SET', 'large', LARGE);
    expect((await client.call('GET', 'large')) === LARGE).toBe(true);
    expect(Object.values(await client.info('everything')).filter((value) => /NaN|undefined/.test(value))).toEqual([]);

    const other = await connectTls(server.otherPort);
    other.send('BLPOP', 'list', 0);
    await until(async () => (await client.info('clients')).blocked_clients === '1');
    await client.call('EVAL', "return redis.call('RPUSH', KEYS[1], cjson.encode({ 1.5 }))", 1, 'list');
    expect(await other.read()).toEqual(['list', '[1.5]']);
    await other.call('SUBSCRIBE', 'news');
    await client.call('PUBLISH', 'news', 'hello');
    expect(await other.read()).toEqual(['message', 'news', 'hello']);

    await expect(client.call('EVAL', 'local function f() return 1 + f() end return f()', 0)).rejects.toThrow(
      'stack overflow',
    );
    await client.call('CONFIG', 'SET', 'busy-reply-threshold', 10);
    client.send('EVAL', 'while true do end', 0);
    const rescuer = await connect(server.port);
    await until(async () => (await rescuer.raw('SCRIPT', 'KILL')) === '+OK\r\n');
    await expect(client.read()).rejects.toThrow('killed');
  });

  test("a script's memory is limited, and the data does not count towards that", async () => {
    const { client } = await start(sandbox.newFolder(), () => ['--save', '', '--lua-memory-limit', '16mb']);
    await client.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('one', function() return 1 end)");
    for (let n = 0; n < 40; n++) await client.call('SETRANGE', n, 7_000_000, 'x');
    expect(await client.call('FCALL', 'one', 0)).toBe(1);
    for (const hoard of ['{ n }', "string.rep('x', 10000) .. n"]) {
      const script = `local all = {} for n = 1, 1e9 do all[n] = ${hoard} end`;
      await expect(client.call('EVAL', script, 0)).rejects.toThrow('not enough memory');
    }
  });

  test('keeps its data through saves, rewrites, a kill, a torn AOF and shutdowns', async () => {
    const dir = sandbox.newFolder('dåta ');
    writeFileSync(join(dir, 'redis.conf'), 'appendonly yes\r\nsave 3600 1\r\n');
    const restart = () => start(dir, () => ['redis.conf']);
    let server = await restart();
    await fill(server.client);
    await server.client.call('SET', 'large', LARGE);
    for (const round of [1, 2]) {
      await server.client.call('SAVE');
      await inBackground(server.client, 'BGSAVE');
      await inBackground(server.client, 'BGREWRITEAOF');
      await server.client.call('CONFIG', 'SET', 'hz', 10 + round);
      await server.client.call('CONFIG', 'REWRITE');
    }
    await server.client.call('CONFIG', 'SET', 'appendonly', 'no');
    await server.client.call('CONFIG', 'SET', 'appendonly', 'yes');
    await until(async () => (await server.client.info('persistence')).aof_rewrite_in_progress === '0');
    await expect(restart()).rejects.toThrow('is in use by another server');
    await server.client.call('SET', 'last', 1);
    let digest = await server.client.call('DEBUG', 'DIGEST');

    server.child.kill('SIGKILL');
    await server.exited;
    const aof = join(dir, 'appendonlydir');
    const increment = readdirSync(aof).find((file) => file.endsWith('.incr.aof'));
    appendFileSync(join(aof, increment), '*3\r\n$3\r\nSET\r\n$4\r\nto');
    server = await restart();
    expect(await server.client.call('DEBUG', 'DIGEST')).toBe(digest);
    expect(await server.client.call('CONFIG', 'GET', 'hz')).toEqual(['hz', '12']);
    expect(existsSync(join(aof, `${increment}.torn`))).toBe(true);

    for (const shutDown of [() => server.client.send('SHUTDOWN'), () => server.child.kill('SIGINT')]) {
      await server.client.call('INCR', 'last');
      digest = await server.client.call('DEBUG', 'DIGEST');
      shutDown();
      expect(await server.exited, server.output).toBe(0);
      expect(server.output).toContain('DB saved on disk');
      expect(readdirSync(dir, { recursive: true }).filter((file) => /temp-|\.tmp|\.lock/.test(file))).toEqual([]);
      server = await restart();
      expect(await server.client.call('DEBUG', 'DIGEST')).toBe(digest);
    }
    expect(readFileSync(join(dir, 'dump.rdb'), 'latin1')).toMatch(/^REDIS/);
  });

  test('replicates, from a file and without one, and migrates a key', async () => {
    const [master, replica] = [await start(sandbox.newFolder()), await start(sandbox.newFolder())];
    await fill(master.client);
    await master.client.call('SET', 'large', LARGE);
    for (const diskless of ['yes', 'no']) {
      await master.client.call('CONFIG', 'SET', 'repl-diskless-sync', diskless, 'repl-diskless-sync-delay', 0);
      await replica.client.call('REPLICAOF', '127.0.0.1', master.port);
      await until(async () => (await replica.client.info('replication')).master_link_status === 'up');
      await master.client.call('INCR', 'streamed');
      expect(await master.client.call('WAIT', 1, PATIENCE_MS)).toBe(1);
      expect(await replica.client.call('DEBUG', 'DIGEST')).toBe(await master.client.call('DEBUG', 'DIGEST'));
      await replica.client.call('REPLICAOF', 'NO', 'ONE');
      await replica.client.call('DEL', 'hash');
    }
    expect(await master.client.call('MIGRATE', '127.0.0.1', replica.port, 'hash', 0, PATIENCE_MS)).toBe('OK');
    expect(await replica.client.call('HLEN', 'hash')).toBe(2000);
  });

  // An embedded server's threads do not get the host's preloads.
  describe.skipIf(name.startsWith('macOS'))('embeds', () => {
    const embed = (subject, dir) =>
      sandbox.run([...command, resolve('test/platforms/programs/embed.mjs'), subject], dir);

    test.each(['server', 'cluster', 'sentinel'])('a %s', async (subject) => {
      expect(await embed(subject, sandbox.newFolder())).toBe('done\n');
    });

    test('a database', async () => {
      const dir = sandbox.newFolder();
      for (const run of [1, 2]) expect(await embed('database', dir)).toBe(`run ${run} done\n`);
    });
  });
});
