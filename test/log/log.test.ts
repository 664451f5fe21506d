import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatLine } from '../../src/log/log-line.ts';
import { filesForTest } from '../config/support.ts';
import { encode } from '../support/client.ts';
import { freePort, launch, REDTHREAD, waitFor } from '../support/process.ts';
import { ON_CORE, serverForTest } from '../support/server.ts';

const HIDING = [...ON_CORE, '--hide-user-data-from-log', 'yes'];

test('a line can be JSON or logfmt, with the time in either other form', () => {
  const line = (format, timestampFormat) => formatLine({ role: 'S', format, timestampFormat }, 'warning', 'a "b"');
  const { timestamp, ...rest } = JSON.parse(line('json', 'iso8601'));
  expect(rest).toEqual({ pid: process.pid, role: 'replica', level: 'warning', message: 'a "b"' });
  expect(timestamp).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[+-]\d\d:\d\d$/);
  expect(line('logfmt', 'milliseconds')).toMatch(
    /^pid=\d+ role=replica timestamp="\d{13}" level=warning message="a \\"b\\""\n$/,
  );
});

test('a slow reader of standard output gets every line, whole', async () => {
  const server = await serverForTest([...ON_CORE, '--enable-debug-command', 'yes']);
  const client = await server.connect();
  const { stdout } = server.child;
  stdout.on('data', () => setTimeout(() => stdout.resume(), 10) && stdout.pause());
  const messages = Array.from({ length: 200 }, (_, index) => `${index}:${'x'.repeat(index * 100)}`);
  await client.pipeline(messages.map((message) => ['DEBUG', 'LOG', message]));
  await server.stop('SIGTERM');
  expect(server.output.match(/(?<=DEBUG LOG: ).*/g)).toEqual(messages);
});

describe('syslog', () => {
  test("gets the supervisor's and the core's lines, to the last, with their priorities", async () => {
    const { dir, read } = filesForTest({ sent: '' });
    const script = `#!/bin/sh\nwhile read -r line; do echo "$* $line" >> ${dir}/sent; done\n`;
    writeFileSync(join(dir, 'logger'), script, { mode: 0o755 });
    const args = ['--syslog-enabled', 'yes', '--syslog-ident', 'cache', '--syslog-facility', 'local3'];
    const server = await serverForTest([...ON_CORE, ...args], { env: { PATH: dir } });
    await server.stop('SIGTERM');
    await waitFor(() => read('sent').includes('bye bye') && read('sent').includes('Ready to accept'));
    const tag = `-t cache[${server.child.pid}]`;
    expect(read('sent')).toContain(`${tag} -p local3.notice redthread `);
    expect(read('sent')).toContain(`${tag} -p local3.warning Redis is now ready to exit`);
  });

  test('stops the start if there is no way to reach it', async () => {
    const { dir } = filesForTest({});
    const program = launch([...REDTHREAD, '--syslog-enabled', 'yes', '--port', '0'], { cwd: dir, env: { PATH: dir } });
    expect([await program.exited, program.output]).toEqual([1, expect.stringContaining("needs the program 'logger'")]);
  });
});

describe('hide-user-data-from-log hides', () => {
  test('the arguments of a command that a replica cannot apply, also in the crash that may follow', async () => {
    const master = await serverForTest([...ON_CORE, '--repl-diskless-sync-delay', '0']);
    const args = ['--rename-command', 'lpush', '', '--propagation-error-behavior', 'panic'];
    const replica = await serverForTest([...ON_CORE, ...args, '--replicaof', '127.0.0.1', master.port]);
    await (await replica.connect()).call('CONFIG', 'SET', 'hide-user-data-from-log', 'yes');
    await waitFor(() => replica.output.includes('Finished with success'));
    await (await master.connect()).call('LPUSH', 'secret-key', 'secret-value');
    expect(await replica.exited).toBe(1);
    expect(replica.output).toMatch(/from the master failed: ERR \*redacted\*.*Error: \*redacted\*\n[^\n]* +at /s);
    expect(replica.output).not.toContain('secret');
  });

  test('the error of a command in the AOF', async () => {
    const { dir } = filesForTest({});
    const commands = [
      ['XADD', 'secret', '1-1', 'a', 'b'],
      ['XGROUP', 'SETID', 'secret', 'secret', '0'],
    ];
    writeFileSync(join(dir, 'appendonly.aof'), commands.map(encode).join(''));
    const { output } = await serverForTest([...HIDING, '--appendonly', 'yes'], { dir });
    expect(output).toContain('NOGROUP *redacted*');
    expect(output).not.toContain('secret');
  });

  test('the key at which a dump is damaged', async () => {
    const { dir } = filesForTest({ 'dump.rdb': 'REDIS0011\xfe\x00\x00\x06secret\x3f' });
    await expect(serverForTest(HIDING, { dir })).rejects.toThrow(/key \*redacted\* in database 0/);
  });
});

test('a link that fails at each address of a name logs every reason', async () => {
  const found = JSON.stringify(['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 })));
  const { dir } = filesForTest({
    'dns.cjs': `const dns = require('dns'), { lookup } = dns;
    dns.lookup = (name, ...rest) => name === 'twice.test' ? process.nextTick(rest[1], null, ${found}) : lookup(name, ...rest);`,
  });
  const env = { NODE_OPTIONS: `--require "${dir}/dns.cjs"` };
  const server = await serverForTest([...ON_CORE, '--replicaof', 'twice.test', await freePort()], { env });
  await waitFor(() => server.output.includes('for SYNC'));
  expect(server.output).toMatch(/for SYNC: .*127\.0\.0\.1:\d+, .*127\.0\.0\.2:\d+/);
});
