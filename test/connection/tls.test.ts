import { once } from 'node:events';
import { copyFileSync, mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readCommandLine } from '../../src/config/command-line.ts';
import { Config } from '../../src/config/config.ts';
import { currentTls } from '../../src/config/tls-options.ts';
import { linkOptions, openLink } from '../../src/connection/outgoing-link.ts';
import { TlsAcceptor } from '../../src/connection/tls-acceptor.ts';
import { Client } from '../support/client.ts';
import { freePort, startServer, waitFor } from '../support/process.ts';
import { ON_CORE, ON_WORKERS, serverForTest } from '../support/server.ts';
import { connectTls, TLS_ARGS, tlsClientOptions, tlsFile } from '../support/tls.ts';

const ALICE = tlsClientOptions('alice');

function configOf(args) {
  return new Config(readCommandLine(args).lines);
}

describe('a TLS port', () => {
  let server;
  let admin;
  let port;
  let original;
  const set = (...pairs) => admin.call('CONFIG', 'SET', ...pairs);

  /** What the server chose, or undefined if it did not serve the client. */
  async function visit(options = ALICE) {
    const client = connectTls(port, options);
    const { socket } = client;
    const ticket = once(socket, 'session').catch(() => []);
    try {
      const user = await client.call('ACL', 'WHOAMI');
      const [name, cipher] = [socket.getPeerCertificate().subject?.CN, socket.getCipher().name];
      return { user, name, cipher, isResumed: socket.isSessionReused(), ticket };
    } catch {
      return undefined;
    } finally {
      client.close();
    }
  }

  beforeAll(async () => {
    server = await startServer([...ON_WORKERS, '--io-threads', '3', ...TLS_ARGS]);
    admin = await server.connect();
    await waitFor(async () => {
      port = await freePort();
      return (await admin.raw('CONFIG', 'SET', 'tls-port', port)) === '+OK\r\n';
    });
    original = await admin.call('CONFIG', 'GET', 'tls-*');
  });
  afterEach(() => set(...original));
  afterAll(() => server?.stop());

  test('carries large values both ways, and ends cleanly', async () => {
    const client = connectTls(port);
    const value = 'v'.repeat(3_000_000);
    const replies = await client.pipeline([['SET', 'k', value], ['GET', 'k'], ['QUIT']]);
    expect(replies.map((reply) => reply.length)).toEqual([2, value.length, 2]);
    await client.closed;
    expect(client.socket.errored).toBe(null);
  });

  test.each([2, 3])('serves ioredis and node-redis in RESP%i, with a password', async (protocol) => {
    await admin.call('ACL', 'SETUSER', 'app', 'on', '>pw', '~*', '+@all');
    const login = { username: 'app', password: 'pw' };
    const ioredis = new Redis({ host: '127.0.0.1', port, tls: ALICE, protocol, ...login });
    const socket = { host: '127.0.0.1', port, tls: true, ...ALICE };
    const nodeRedis = await createClient({ socket, RESP: protocol, ...login }).connect();
    await ioredis.set('greeting', `hello ${protocol}`);
    expect(await nodeRedis.get('greeting')).toBe(`hello ${protocol}`);
    expect([await ioredis.acl('WHOAMI'), await nodeRedis.aclWhoAmI()]).toEqual(['app', 'app']);
    await Promise.all([ioredis.quit(), nodeRedis.close()]);
  });

  test.each([
    ['yes', [true, false, false]],
    ['optional', [true, true, false]],
    ['no', [true, true, true]],
  ])('with tls-auth-clients %s, serves a trusted, no or a foreign certificate: %j', async (mode, served) => {
    await set('tls-auth-clients', mode);
    for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
      const visits = ['alice', undefined, 'stranger'].map((name) => visit({ ...tlsClientOptions(name), maxVersion }));
      expect((await Promise.all(visits)).map(Boolean)).toEqual(served);
    }
  });

  test('drops a client that speaks no TLS', async () => {
    const client = new Client(connect(port, '127.0.0.1'));
    client.send('PING');
    expect(await client.closed).not.toMatch('PONG');
  });

  test('logs a client in by the name in its certificate, if that is asked for and the user is on', async () => {
    await admin.call('ACL', 'SETUSER', 'alice', 'on', '+@all');
    expect((await visit()).user).toBe('default');
    await set('tls-auth-clients-user', 'CN', 'tls-auth-clients', 'optional');
    expect((await visit()).user).toBe('alice');
    expect(await visit(tlsClientOptions('stranger'))).toBe(undefined);
    await admin.call('ACL', 'SETUSER', 'alice', 'off');
    expect((await visit()).user).toBe('default');
    expect((await admin.info('stats')).acl_access_denied_tls_cert).toBe('1');
  });

  test('keeps to the versions and ciphers that are set', async () => {
    await set('tls-protocols', 'TLSv1.3', 'tls-ciphersuites', 'TLS_CHACHA20_POLY1305_SHA256');
    expect(await visit({ ...ALICE, maxVersion: 'TLSv1.2' })).toBe(undefined);
    expect((await visit()).cipher).toBe('TLS_CHACHA20_POLY1305_SHA256');
    const [first, second] = ['ECDHE-ECDSA-AES256-GCM-SHA384', 'ECDHE-ECDSA-AES128-GCM-SHA256'];
    const reversed = { ...ALICE, ciphers: `${second}:${first}` };
    await set('tls-protocols', 'TLSv1.2', 'tls-ciphers', `${first}:${second}`);
    expect((await visit(reversed)).cipher).toBe(second);
    await set('tls-prefer-server-ciphers', 'yes');
    expect((await visit(reversed)).cipher).toBe(first);
    await set('tls-ciphers', 'TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256:TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256');
    expect((await visit()).cipher).toBe('ECDHE-ECDSA-CHACHA20-POLY1305');
  });

  test('resumes a session until the settings change, and not at all without tls-session-caching', async () => {
    const remember = async () => ({ ...ALICE, session: (await (await visit()).ticket)[0] });
    const returning = await remember();
    expect((await visit(returning)).isResumed).toBe(true);
    await set('tls-ca-cert-file', tlsFile('other-ca.crt'));
    expect(await visit(returning)).toBe(undefined);
    await set('tls-ca-cert-file', tlsFile('ca.crt'), 'tls-session-caching', 'no');
    expect((await visit(await remember())).isResumed).toBe(false);
  });

  test('reads a certificate again when the same path is set, and keeps its clients', async () => {
    const client = connectTls(port);
    await client.call('PING');
    const [certificate, key] = [join(server.dir, 'live.crt'), join(server.dir, 'live.key')];
    await set('tls-key-file-pass', 'sesame');
    for (const name of ['server', 'second']) {
      copyFileSync(tlsFile(`${name}.crt`), certificate);
      copyFileSync(tlsFile(`${name}.key`), key);
      await set('tls-cert-file', certificate, 'tls-key-file', key);
      expect((await visit()).name).toBe(name);
    }
    expect(await client.call('QUIT')).toBe('OK');
  });

  test('trusts the hashed names in tls-ca-cert-dir, and no other file there', async () => {
    const folder = join(server.dir, 'authorities');
    mkdirSync(folder);
    copyFileSync(tlsFile('ca.crt'), join(folder, 'acefe56b.0'));
    copyFileSync(tlsFile('other-ca.crt'), join(folder, 'other-ca.crt'));
    await set('tls-ca-cert-file', '', 'tls-ca-cert-dir', folder);
    expect([await visit(), await visit(tlsClientOptions('stranger'))].map(Boolean)).toEqual([true, false]);
  });

  test.each([
    ['tls-cert-file', 'missing.crt', /tls-cert-file: ENOENT/],
    ['tls-cert-file', tlsFile('alice.crt'), /mismatch/],
    ['tls-cert-file', '', /both must be set/],
    ['tls-key-file', tlsFile('second.key'), /tls-key-file: .*(decrypt|password)/],
    ['tls-client-cert-file', tlsFile('alice.crt'), /tls-client-key-file: both must be set/],
    ['tls-ca-cert-file', tlsFile('alice.key'), /no PEM certificate/],
    ['tls-ca-cert-file', '', /need tls-ca-cert-file/],
    ['tls-dh-params-file', tlsFile('ca.crt'), /no PEM parameters/],
    ['tls-ciphers', 'NONSENSE', /no cipher match/],
    ['tls-ciphers', 'TLS_AES_128_GCM_SHA256', /no cipher match/],
    ['tls-ciphersuites', 'TLS_NONSENSE', /no cipher match/],
    ['tls-protocols', 'SSLv3', /must be among/],
    ['tls-protocols', 'TLSv1.1 TLSv1.3', /leave out/],
  ])('refuses a bad %s with the cause, and goes on as before', async (name, value, cause) => {
    await expect(set(name, value)).rejects.toThrow(cause);
    expect((await visit()).name).toBe('server');
  });

  test('is reached by an outgoing link only if each side trusts the other', async () => {
    const ping = (...args) => {
      const options = linkOptions(configOf([...TLS_ARGS, '--tls-replication', 'yes', ...args]), 'tls-replication');
      const client = new Client(openLink('127.0.0.1', port, options));
      return client.call('PING').finally(() => client.close());
    };
    expect(await ping('--bind-source-addr', '127.0.0.1')).toBe('PONG');
    await expect(ping('--tls-ca-cert-file', tlsFile('other-ca.crt'))).rejects.toThrow('closed');
    await expect(
      ping('--tls-client-cert-file', tlsFile('stranger.crt'), '--tls-client-key-file', tlsFile('stranger.key')),
    ).rejects.toThrow('closed');
  });
});

test('TLS can be the only listener, even with no I/O worker configured', async () => {
  const port = await freePort();
  await serverForTest([...ON_CORE, ...TLS_ARGS, '--port', 0, '--tls-port', port, '--requirepass', 'pw']);
  const commands = [
    ['AUTH', 'pw'],
    ['SET', 'k', 'v'.repeat(200_000)],
    ['STRLEN', 'k'],
  ];
  expect(await connectTls(port).pipeline(commands)).toEqual(['OK', 'OK', 200_000]);
});

test('a TLS port with no certificate stops the start', async () => {
  await expect(serverForTest(['--tls-port', await freePort()])).rejects.toThrow('tls-cert-file and tls-key-file');
});

test('a handshake has a time limit, even for a client that keeps sending', async () => {
  const acceptor = new TlsAcceptor(currentTls(configOf([...TLS_ARGS, '--tls-cluster', 'yes'])).server, 50);
  const listener = createServer({ pauseOnConnect: true }, (socket) => acceptor.accept(socket, () => {}));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const client = new Client(connect(listener.address().port, '127.0.0.1'));
  const headerOfLongRecord = '\x16\x03\x01\x3f\x00';
  client.write(headerOfLongRecord);
  const drip = setInterval(() => client.write('\x01'), 10);
  onTestFinished(() => {
    clearInterval(drip);
    listener.close();
  });
  expect(await client.closed).toBe('');
});
