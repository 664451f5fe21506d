import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { filesForTest } from '../config/support.ts';
import { freePort, launch, REDTHREAD, waitFor } from '../support/process.ts';
import { sentinelForTest } from '../support/sentinel.ts';
import { ON_CORE, serverForTest } from '../support/server.ts';

const isLinux = process.platform === 'linux';

/** The environment of a server whose threads first run this code. */
function preloading(code) {
  return { NODE_OPTIONS: `--require "${filesForTest({ 'first.cjs': code }).dir}/first.cjs"` };
}

describe('a Unix socket', () => {
  test('is made in its own folder, however deep, in place of a plain file', async () => {
    const deep = `${'a'.repeat(60)}/${'b'.repeat(60)}`;
    const { dir } = filesForTest({ [`${deep}/s.sock`]: 'left over' });
    const path = join(dir, deep, 's.sock');
    const server = await serverForTest(['--unixsocket', 's.sock', '--unixsocketperm', '770'], { dir: join(dir, deep) });
    expect([statSync(path).isSocket(), statSync(path).mode & 0o777]).toEqual([true, 0o770]);
    const ping = "require('net').connect('s.sock').end('QUIT\\r\\n').pipe(process.stdout)";
    expect(execFileSync(process.execPath, ['-e', ping], { cwd: join(dir, deep), encoding: 'utf8' })).toBe('+OK\r\n');
    await server.stop('SIGTERM');
    expect(readdirSync(dir, { recursive: true })).toEqual(['a'.repeat(60), deep]);
  });

  test('is refused by a name that no client could use', async () => {
    await expect(serverForTest(['--unixsocket', 's'.repeat(108)])).rejects.toThrow('unix socket path too long (108)');
  });
});

test('a name in bind stands for its IPv4 address, even if IPv6 comes first', async () => {
  const env = preloading(`const dns = require('dns'), { lookup } = dns;
    dns.lookup = (name, ...rest) => lookup(name === 'localhost' ? '::1' : name, ...rest);`);
  const server = await serverForTest(['--bind', 'localhost'], { env });
  expect(await (await server.connect()).call('PING')).toBe('PONG');
});

test('a folder that cannot be synced stops neither a cluster node, a rewrite nor a Sentinel', async () => {
  const env = preloading(`const fs = require('fs'), { fsyncSync } = fs;
    fs.fsyncSync = (fd) => {
      if (fs.fstatSync(fd).isDirectory()) throw Object.assign(new Error('EINVAL'), { code: 'EINVAL', syscall: 'fsync' });
      fsyncSync(fd);
    };`);
  const { configFile } = filesForTest({ 'main.conf': `cluster-enabled yes\ncluster-port ${await freePort()}` });
  const client = await (await serverForTest(ON_CORE, { configFile, env })).connect();
  expect(
    await client.pipeline([
      ['CLUSTER', 'ADDSLOTS', 1],
      ['CONFIG', 'REWRITE'],
    ]),
  ).toEqual(['OK', 'OK']);
  expect(await (await sentinelForTest([], { env })).ask('FLUSHCONFIG')).toBe('OK');
});

test('SIGUSR1 opens no debugger', async () => {
  const server = await serverForTest(ON_CORE, { env: { NODE_OPTIONS: '--inspect-port=127.0.0.1:0' } });
  server.child.kill('SIGUSR1');
  expect(await (await server.connect()).call('PING')).toBe('PONG');
  expect(await server.stop('SIGTERM')).toBe(0);
  expect(server.output).not.toContain('Debugger');
});

test.runIf(isLinux)('ps shows the program and its address, and no password', async () => {
  const server = await serverForTest([...ON_CORE, '--requirepass', 'secret']);
  const title = () => readFileSync(`/proc/${server.child.pid}/cmdline`, 'utf8').replace(/\0+$/, '');
  await waitFor(() => title() === `redthread-server 127.0.0.1:${server.port}`);
  const client = await server.connect();
  await client.call('AUTH', 'secret');
  await expect(client.call('CONFIG', 'SET', 'proc-title-template', '{nope}')).rejects.toThrow('unknown variables');
  await client.call('CONFIG', 'SET', 'proc-title-template', `cache {{{port} ${'x'.repeat(1000)}`);
  await waitFor(() => title().startsWith('cache') && !title().includes('x'));
  expect(title()).toBe(`cache {${server.port}`);
});

test('a config on standard input is a config file, so the AOF is off', async () => {
  const [{ dir }, port] = [filesForTest({}), await freePort()];
  const server = launch([...REDTHREAD, '-'], { cwd: dir, stdio: 'pipe' });
  server.child.stdin.end(`bind 127.0.0.1\nport ${port}\n`);
  await waitFor(() => server.output.includes('Ready to accept'));
  server.child.kill('SIGKILL');
  await server.exited;
  expect(server.output).toContain('with the AOF off');
});

test.runIf(isLinux)('oom-score-adj follows the role, and marks the writer', async () => {
  const server = await serverForTest([
    ...ON_CORE,
    '--oom-score-adj',
    'absolute',
    '--oom-score-adj-values',
    '801 802 803',
  ]);
  const client = await server.connect();
  const scoreOf = (pid) => Number(readFileSync(`/proc/${pid}/oom_score_adj`, 'utf8'));
  const { pid } = server.child;
  expect(scoreOf(pid)).toBe(801);
  await client.pipeline([['BGSAVE'], ['REPLICAOF', '127.0.0.1', 0]]);
  const children = () =>
    readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
    );
  await waitFor(() => scoreOf(pid) === 802 && children().some((child) => scoreOf(child) === 803));
});
