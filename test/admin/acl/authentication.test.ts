import { describe, expect, test } from 'vitest';
import { encode } from '../../support/client.ts';
import { describeInBothModes, useServer } from '../../support/server.ts';

/** Gives a `test` whose body gets a new client of a server that has a password, and then the suite's context. */
function useLockedServer(args) {
  const context = useServer(args);
  return (name, body) =>
    test(name, async () => {
      await context.call('CONFIG', 'SET', 'requirepass', 'sesame');
      try {
        await body(await context.connect(), context);
      } finally {
        await context.call('CONFIG', 'SET', 'requirepass', '');
      }
    });
}

describeInBothModes('the limits before AUTH', (mode) => {
  const locked = useLockedServer(mode);
  const large = 'x'.repeat(300_000);
  const keys = Array.from({ length: 50 }, (_, index) => `key${index}`);

  locked('refuse more than 10 arguments', async (client) => {
    client.write('*11\r\n');
    expect(await client.closed).toBe('-ERR Protocol error: unauthenticated multibulk length\r\n');
  });

  locked('refuse an argument of more than 16 KiB, even behind a wrong AUTH', async (client) => {
    client.write(`${encode(['AUTH', 'wrong'])}*1\r\n$16385\r\n`);
    expect(await client.closed).toMatch(/^-WRONGPASS .*\r\n-ERR Protocol error: unauthenticated bulk length\r\n$/);
  });

  locked('let large commands follow a good AUTH in one write', async (client) => {
    const commands = [
      ['AUTH', 'sesame'],
      ['SET', 'k', large],
      ['EXISTS', ...keys],
      ['STRLEN', 'k'],
    ];
    expect(await client.pipeline(commands)).toEqual(['OK', 'OK', 0, large.length]);
  });

  locked('let them follow HELLO, from a client that then stops sending', async (client) => {
    const commands = [['HELLO', 2, 'AUTH', 'default', 'sesame'], ['EXISTS', ...keys], ['SET', 'k', large], ['PING']];
    client.socket.end(commands.map(encode).join(''));
    expect(await client.closed).toMatch(/:0\r\n\+OK\r\n\+PONG\r\n$/);
  });

  locked('come back after RESET', async (client) => {
    expect(await client.pipeline([['AUTH', 'sesame'], ['RESET']])).toEqual(['OK', 'RESET']);
    await expect(client.call('PING')).rejects.toThrow('NOAUTH');
    client.write('*11\r\n');
    expect(await client.closed).toMatch('unauthenticated multibulk length');
  });

  locked('go when the password does', async (client, { call }) => {
    await expect(client.call('PING')).rejects.toThrow('NOAUTH');
    await call('CONFIG', 'SET', 'requirepass', '');
    expect(await client.call('SET', 'k', large)).toBe('OK');
  });
});

describe('a password', () => {
  const locked = useLockedServer(undefined);

  locked('is asked of new clients alone', async (client, { call }) => {
    await expect(client.call('GET', 'k')).rejects.toThrow('NOAUTH Authentication required.');
    await expect(client.call('HELLO', 3)).rejects.toThrow('NOAUTH HELLO must be called');
    expect(await call('PING')).toBe('PONG');
  });

  locked('is refused in the same words as an unknown or disabled user', async (client, { call }) => {
    await call('ACL', 'SETUSER', 'idle', 'off', '>pw');
    const replies = await client.pipeline([
      ['AUTH', 'x'],
      ['AUTH', 'idle', 'pw'],
      ['AUTH', 'nobody', ''],
    ]);
    expect(replies.map(String)).toEqual(
      Array(3).fill('Error: WRONGPASS invalid username-password pair or user is disabled.'),
    );
  });

  locked('from an ACL rule survives a CONFIG SET of requirepass that fails', async (client, { call }) => {
    await call('CONFIG', 'SET', 'requirepass', '');
    await call('ACL', 'SETUSER', 'default', '>from-rule');
    await expect(call('CONFIG', 'SET', 'requirepass', 'new', 'tls-cluster', 'yes')).rejects.toThrow('TLS');
    await expect(client.call('AUTH', 'new')).rejects.toThrow('WRONGPASS');
    expect(await client.call('AUTH', 'from-rule')).toBe('OK');
  });

  locked('shows in no log, MONITOR or slow log', async (client, { call, connect, server }) => {
    const monitor = await connect();
    await monitor.pipeline([['AUTH', 'sesame'], ['MONITOR']]);
    await call('CONFIG', 'SET', 'slowlog-log-slower-than', 0);
    await client.pipeline([
      ['AUTH', 'sesame-typo'],
      ['AUTH', 'default', 'sesame'],
      ['HELLO', 2, 'AUTH', 'default', 'sesame'],
      ['ACL', 'SETUSER', 'u', '>sesame'],
      ['ACL', 'DRYRUN', 'u', 'AUTH', 'sesame'],
      ['CONFIG', 'SET', 'requirepass', 'sesame', 'tls-key-file-pass', 'sesame'],
      ['QUIT'],
    ]);
    monitor.send('QUIT');
    const shown = [await monitor.closed, await call('SLOWLOG', 'GET', -1), await call('ACL', 'LOG'), server.output];
    expect(shown[0]).toMatch('"AUTH" "(redacted)"');
    expect(shown[1].flat(2)).toContain('(redacted)');
    expect(JSON.stringify(shown)).not.toMatch('sesame');
  });
});
