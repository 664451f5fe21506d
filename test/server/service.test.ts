import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { freePort, launch, REDTHREAD, scratchFolder, waitFor } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';

test('a daemon returns once it is ready, and keeps a pid file and a log until it stops', async () => {
  const [dir, port] = [scratchFolder(), await freePort()];
  const pidFile = join(dir, 'server.pid');
  onTestFinished(() => {
    if (existsSync(pidFile)) process.kill(Number(readFileSync(pidFile, 'utf8')), 'SIGKILL');
    rmSync(dir, { recursive: true });
  });
  const args = [
    '--daemonize',
    'yes',
    '--port',
    port,
    '--bind',
    '127.0.0.1',
    '--dir',
    dir,
    '--pidfile',
    'server.pid',
    '--logfile',
    'log',
  ];
  expect(await launch([...REDTHREAD, ...args]).exited).toBe(0);
  const client = await connect(port);
  const { process_id: pid } = await client.info('server');

  const second = launch([...REDTHREAD, ...args]);
  expect([await second.exited, second.output]).toEqual([1, expect.stringContaining('Failed listening')]);
  expect(readFileSync(pidFile, 'utf8')).toBe(`${pid}\n`);

  client.send('SHUTDOWN', 'NOSAVE');
  await waitFor(() => !existsSync(pidFile));
  expect(readFileSync(join(dir, 'log'), 'utf8')).toContain('Ready to accept connections');
});

test('systemd is told when the server is ready', async () => {
  const dir = scratchFolder();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'systemd-notify'), '#!/bin/sh\necho "$@" > told.tmp && mv told.tmp told\n', { mode: 0o755 });
  const env = { NOTIFY_SOCKET: join(dir, 'socket'), PATH: dir + delimiter + process.env.PATH };
  const { child } = await serverForTest(['--supervised', 'auto', '--daemonize', 'yes'], { dir, env });
  await waitFor(() => existsSync(join(dir, 'told')));
  expect(readFileSync(join(dir, 'told'), 'utf8')).toContain(`--ready --pid=${child.pid}`);
});

test('commands can be renamed and removed, and DEBUG and dir are off by default', async () => {
  const server = await serverForTest(['--rename-command', 'GET', 'Fetch', '--rename-command', 'FLUSHALL', '']);
  const replies = await (await server.connect()).pipeline([
    ['fetch', 'k'],
    ['GET', 'k'],
    ['FLUSHALL'],
    ['DEBUG', 'HELP'],
    ['CONFIG', 'SET', 'dir', '.'],
  ]);
  expect(replies.map((reply) => reply?.message ?? reply)).toEqual([
    null,
    ...[/unknown command/, /unknown command/, /not allowed/, /protected config/].map((text) =>
      expect.stringMatching(text),
    ),
  ]);
});

test("a client's bytes stay on one line of the log", async () => {
  const server = await serverForTest(['--enable-debug-command', 'yes']);
  await (await server.connect()).call('DEBUG', 'LOG', 'a\r\nb\x1b[2J');
  await waitFor(() => server.output.includes('DEBUG LOG'));
  expect(server.output).toContain('DEBUG LOG: a\\x0d\\x0ab\\x1b[2J\n');
});
