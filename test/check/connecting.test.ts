import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runProgram } from '../../src/check/program.ts';
import { parseAddress } from '../../src/check/remote/address.ts';
import { freePort, launch } from '../support/process.ts';
import { serverForTest } from '../support/server.ts';
import { TLS_ARGS, tlsFile } from '../support/tls.ts';
import { check, listen, urlOf, writeFiles } from './rig.ts';

test.each([
  ['redis://host', { label: 'host:6379', user: '', password: '', tls: undefined }],
  ['host:7000', { socket: { host: 'host', port: 7000 } }],
  ['redis://[::1]:7000/2', { socket: { host: '::1', port: 7000 } }],
  ['rediss://ann:p%2Fa%40ss@host', { user: 'ann', password: 'p/a@ss', tls: {} }],
  ['valkey://:100%@host', { user: '', password: '100%' }],
  ['redis://secret@host', { user: '', password: 'secret' }],
  ['redis://ann:@host', { user: 'ann', password: '' }],
  ['unix:///run/redis.sock', { socket: { path: '/run/redis.sock' } }],
  ['./redis.sock', { socket: { path: './redis.sock' } }],
])('%s is an address', (text, expected) => {
  expect(parseAddress(text, { user: '', password: '', tls: {}, forcesTls: false })).toMatchObject(expected);
});

test.each([
  [[], /Give one URL/],
  [['http://127.0.0.1:1'], /must look like redis:/],
  [['redis://:top/secret@127.0.0.1:1'], /%2F/],
  [['127.0.0.1:1', '--monitor', '600'], /up to 60/],
  [['127.0.0.1:1', '--memory', '512'], /with a unit/],
  [['127.0.0.1:1', 'absent.conf'], /absent.conf/],
  [['127.0.0.1:1', '--what'], /--what/],
])('%j is refused', async (args, message) => {
  const { code, stderr } = await runProgram(args);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect(stderr).not.toContain('secret');
});

test('it logs in with a password or as a user, over TCP, a Unix socket or TLS, and never shows the password', async () => {
  const tlsPort = await freePort();
  const server = await serverForTest([
    ...['--requirepass', 'sécret', '--user', 'ann', 'on', '>hush', '~*', '+@all'],
    ...['--unixsocket', 'socket', '--tls-port', tlsPort, ...TLS_ARGS],
  ]);
  const secure = `rediss://:sécret@127.0.0.1:${tlsPort}`;
  const identity = ['--cert', tlsFile('alice.crt'), '--key', tlsFile('alice.key')];
  const runs = await Promise.all([
    runProgram([urlOf(server, 'ann:hush@')]),
    runProgram([join(server.dir, 'socket')], 'sécret'),
    runProgram([secure, '--cacert', tlsFile('ca.crt'), ...identity]),
    runProgram([secure, '--cacert', tlsFile('other-ca.crt'), ...identity]),
    runProgram([urlOf(server)]),
    runProgram([urlOf(server, 'ann:sécret@')]),
  ]);
  expect(runs.map(({ code, stderr }) => [code, stderr])).toEqual([
    [0, ''],
    [0, ''],
    [0, ''],
    [2, expect.stringMatching(/certificate.*--cacert/)],
    [2, expect.stringContaining('REDISCLI_AUTH')],
    [2, expect.stringContaining('WRONGPASS')],
  ]);
  expect(JSON.stringify(runs)).not.toMatch(/cret|hush/);
});

test.each([
  ['is silent', () => {}, /no answer for 0.2 seconds/],
  ['speaks HTTP', (socket) => socket.write('HTTP/1.1 400 Bad Request'), /does not speak Redis's protocol/],
  ['hangs up', (socket) => socket.resume().end(), /closed the connection/],
])('a server that %s could not be checked', async (kind, serve, message) => {
  const report = await check(urlOf(await listen(serve)), '--timeout', kind === 'is silent' ? '0.2' : '30');
  expect(report).toMatchObject({ code: 2, ok: false, error: expect.stringMatching(message) });
});

test('the program prints its report, takes REDISCLI_AUTH, and exits with the verdict', async () => {
  const server = await serverForTest(['--requirepass', 'word']);
  const env = { ...process.env, REDISCLI_AUTH: 'word' };
  const program = launch([process.execPath, 'dist/check-cli.js', urlOf(server), writeFiles({ 'redis.conf': 'what' })], {
    env,
  });
  expect([await program.exited, program.output]).toEqual([1, expect.stringMatching(/line 1.*Found 1 obstacle.\n$/s)]);
});
