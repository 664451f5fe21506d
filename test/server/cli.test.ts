import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { freePort, launch, REDTHREAD, scratchFolder } from '../support/process.ts';
import { describeInBothModes, serverForTest } from '../support/server.ts';

function folderForTest() {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function run(...args) {
  const program = launch([...REDTHREAD, ...args], { cwd: folderForTest() });
  return { code: await program.exited, output: program.output };
}

describe('the program', () => {
  test('tells its versions and its usage', async () => {
    expect(await run('--version')).toMatchObject({ code: 0, output: expect.stringMatching(/v=8\.8\.0 redthread=\d/) });
    expect(await run('--help')).toMatchObject({ code: 0, output: expect.stringMatching(/^Usage: redthread-server/) });
  });

  test('sets no flag that V8 complains of', async () => {
    const server = await serverForTest();
    await (await server.connect()).call('PING');
    expect(server.output).toContain('Ready to accept connections');
    expect(server.output).not.toContain('unrecognized flag');
  });

  test.each([
    [['--prot', '1'], '"prot": Bad directive'],
    [['--port', 'x'], "argument couldn't be parsed into an integer"],
    [['--dir', '/no/such/folder'], 'No such file or directory'],
    [['missing.conf'], "can't open config file"],
  ])('refuses %j in one line', async (args, cause) => {
    const { code, output } = await run(...args);
    expect([code, output.trim().split('\n').length]).toEqual([1, 1]);
    expect(output).toContain(cause);
  });

  test('reports a port in use without a stack trace', async () => {
    const { port } = await serverForTest();
    const { code, output } = await run('--port', port, '--bind', '127.0.0.1');
    expect(code).toBe(1);
    expect(output).toMatch(new RegExp(`# Failed listening on port ${port} .*Address already in use\n$`));
  });

  test("reads a config file, lets options override it, and logs in Redis's format", async () => {
    const configFile = join(folderForTest(), 'redis.conf');
    writeFileSync(configFile, '# a comment\nmaxclients 77\nhz 20\n');
    const server = await serverForTest(['--hz', '30'], { configFile });
    expect(await (await server.connect()).call('CONFIG', 'GET', 'maxclients', 'hz')).toEqual([
      'maxclients',
      '77',
      'hz',
      '30',
    ]);
    expect(server.output).toMatch(/^\d+:M \d\d \w{3} \d{4} \d\d:\d\d:\d\d\.\d{3} \* Ready to accept connections tcp$/m);
  });

  test('moves to another port at run time, and stays where it is if that one is taken', async () => {
    const [server, other] = [await serverForTest(), await serverForTest()];
    const client = await server.connect();
    await expect(client.call('CONFIG', 'SET', 'port', other.port)).rejects.toThrow('Unable to listen on this port');
    expect(await (await server.connect()).call('PING')).toBe('PONG');
    const port = await freePort();
    await client.call('CONFIG', 'SET', 'port', port);
    expect(await (await connect(port)).call('QUIT')).toBe('OK');
  });

  test('stops with a failure code after an uncaught error in a thread', async () => {
    const preload = join(folderForTest(), 'fail.cjs');
    const failure = "setInterval(() => require('fs').existsSync('trigger') && undefined.field, 5)";
    writeFileSync(preload, `if (require('worker_threads').workerData?.link) ${failure};`);
    const server = await serverForTest(['--io-threads', '2'], { env: { NODE_OPTIONS: `--require "${preload}"` } });
    writeFileSync(join(server.dir, 'trigger'), '');
    expect(await server.exited).toBe(1);
    expect(server.output).toMatch(/# Uncaught error in io-worker.*\n.* # TypeError/);
  });
});

describeInBothModes('the program', (mode) => {
  test.each(['SIGTERM', 'SIGINT'])('stops cleanly on %s', async (signal) => {
    const server = await serverForTest(mode);
    await (await server.connect()).call('PING');
    expect(await server.stop(signal)).toBe(0);
    expect(server.output).toContain('ready to exit');
  });

  test('sends the replies that precede SHUTDOWN', async () => {
    const server = await serverForTest(mode);
    const client = await server.connect();
    client.write('PING\r\nSHUTDOWN NOSAVE\r\n');
    expect([await client.closed, await server.exited]).toEqual(['+PONG\r\n', 0]);
  });

  test('serves a Unix socket, and removes it at the end', async () => {
    const dir = folderForTest();
    const path = join(dir, 's.sock');
    const server = await serverForTest([...mode, '--unixsocket', 's.sock', '--unixsocketperm', '700'], { dir });
    expect(statSync(path).mode & 0o777).toBe(0o700);
    expect(await (await connect({ path })).call('PING')).toBe('PONG');
    await server.stop('SIGTERM');
    expect(existsSync(path)).toBe(false);
  });

  const hasIpv6 = Object.values(networkInterfaces()).some((addresses) =>
    addresses.some(({ address }) => address === '::1'),
  );
  test.skipIf(!hasIpv6)('serves IPv6', async () => {
    const { port } = await serverForTest([...mode, '--bind', '127.0.0.1', '::1']);
    expect(await (await connect({ host: '::1', port })).call('QUIT')).toBe('OK');
  });
});

test('where sockets cannot pass between threads, the supervisor serves them all', async () => {
  const preload = join(folderForTest(), 'no-binding.cjs');
  writeFileSync(preload, 'process.binding = undefined;');
  const args = ['--io-threads', '2', '--io-core-clients', '0', '--unixsocket', 's.sock'];
  const server = await serverForTest(args, { env: { NODE_OPTIONS: `--require "${preload}"` } });
  expect((await (await server.connect()).info('threads')).io_thread_1).toMatch(/^clients=1,/);
});
