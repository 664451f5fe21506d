import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { filesForTest } from '../config/support.ts';
import { freePort, launch, REDTHREAD, waitFor } from '../support/process.ts';
import { sentinelForTest } from '../support/sentinel.ts';
import { ON_CORE, ON_WORKERS, serverForTest } from '../support/server.ts';
import { connectTls, TLS_ARGS } from '../support/tls.ts';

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

test.each([
  ['removed', (folder) => rmSync(folder, { recursive: true })],
  [
    'replaced',
    (folder) => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        if (entry.isFile()) writeFileSync(join(folder, entry.name), 'throw 0');
      }
    },
  ],
])('a server whose install folder has been %s still saves, migrates and starts a worker', async (_, upgrade) => {
  const { dir: folder } = filesForTest({ 'package.json': '{"type":"module"}' });
  cpSync('dist', folder, { recursive: true, filter: (path) => !path.endsWith('.map') });
  const [command, tlsPort] = [[process.execPath, join(folder, 'cli.js')], await freePort()];
  const [server, target] = await Promise.all([
    serverForTest([...ON_CORE, ...TLS_ARGS], { command }),
    serverForTest(ON_CORE),
  ]);
  upgrade(folder);
  const client = await server.connect();
  await client.pipeline([
    ['MSET', 'moved', 1, 'saved', 2],
    ['CONFIG', 'SET', 'tls-port', tlsPort],
  ]);
  expect(await client.call('MIGRATE', '127.0.0.1', target.port, 'moved', 0, 30_000)).toBe('OK');
  expect(await connectTls(tlsPort).call('QUIT')).toBe('OK');
  await client.call('BGSAVE');
  await waitFor(() => /Background saving (?:terminated|error)/.test(server.output));
  expect(readFileSync(join(server.dir, 'dump.rdb'), 'latin1')).toContain('saved');
});

describe('settings of Node and of the system', () => {
  async function refusalOf(command) {
    const program = launch([...command, '--port', '0'], { cwd: filesForTest({}).dir });
    expect(await program.exited).toBe(1);
    return program.output;
  }

  test('that forbid code from strings, or throw at deprecations, change nothing', async () => {
    const env = { NODE_OPTIONS: '--disallow-code-generation-from-strings --throw-deprecation --pending-deprecation' };
    const client = await (await serverForTest(ON_WORKERS, { env })).connect();
    expect(await client.call('EVAL', 'return loadstring("return 7")()', 0)).toBe(7);
  });

  test('that turn on the permission model are named', async () => {
    const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
    expect(await refusalOf([REDTHREAD[0], flag, '--allow-fs-read=*', REDTHREAD[1]])).toContain('Remove --permission');
  });

  test.runIf(isLinux)('that leave too few addresses are named', async () => {
    const limited = ['sh', '-c', 'ulimit -v 4000000 && exec "$@"', 'sh', ...REDTHREAD, '--io-threads', '64'];
    expect(await refusalOf(limited)).toMatch(/limited to 3907 MB \(ulimit -v.*at least \d+ MB are needed/);
  });
});

test.runIf(isLinux)(
  "INFO has the listeners, and the CPU time of the core's thread and of a writer that lives on",
  async () => {
    const server = await serverForTest([...ON_CORE, '--unixsocket', 's.sock']);
    const client = await server.connect();
    await client.call('BGSAVE');
    const info = await waitFor(async () => {
      const fields = await client.info();
      return fields.used_cpu_user_children > 0 && fields;
    });
    expect([info.listener0, info.listener1]).toEqual([
      `name=tcp,bind=127.0.0.1,port=${server.port}`,
      'name=unix,bind=s.sock',
    ]);
    expect(Number(info.used_cpu_user_main_thread)).toBeGreaterThan(0);
    expect(Number(info.used_cpu_user_main_thread)).toBeLessThan(Number(info.used_cpu_user));
  },
);
