import { expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, ON_WORKERS, useServer } from '../support/server.ts';

const fieldsOf = (line) => Object.fromEntries([...line.matchAll(/(\S+?)=(\S*)/g)].map((match) => match.slice(1)));

describeInBothModes('clients', (args) => {
  const t = useServer(args);
  const untilBlocked = (count) => waitFor(async () => (await t.client.info('clients')).blocked_clients === `${count}`);

  test('CLIENT INFO shows the state of a connection, and RESET clears it', async () => {
    await t.client.pipeline([
      ['HELLO', 3, 'SETNAME', 'me'],
      ['CLIENT', 'SETINFO', 'LIB-NAME', 'lib'],
      ['CLIENT', 'NO-EVICT', 'ON'],
      ['CLIENT', 'TRACKING', 'ON', 'BCAST'],
      ['SELECT', 3],
      ['WATCH', 'k'],
      ['SUBSCRIBE', 'c'],
    ]);
    const info = async () => fieldsOf(await t.call('CLIENT', 'INFO'));
    const addr = `127.0.0.1:${t.client.socket.localPort}`;
    expect(await info()).toMatchObject({ addr, name: 'me', flags: 'PtBe', db: '3', watch: '1', sub: '1', resp: '3' });
    expect(await t.call('RESET')).toBe('RESET');
    expect(await info()).toMatchObject({ name: '', flags: 'N', db: '0', watch: '0', resp: '2', 'lib-name': 'lib' });
  });

  test('a name cannot forge a field of CLIENT LIST, or swamp it', async () => {
    await expect(t.call('CLIENT', 'SETNAME', 'x'.repeat(4097))).rejects.toThrow('longer than 4096');
    await expect(t.call('CLIENT', 'SETNAME', 'a flags=M')).rejects.toThrow('cannot contain spaces');
    await expect(t.call('CLIENT', 'SETINFO', 'lib-ver', '1\nid=1')).rejects.toThrow('cannot contain spaces');
  });

  test('CLIENT KILL closes those that pass every filter', async () => {
    const [plain, subscriber] = [await t.connect(), await t.connect()];
    const id = await plain.call('CLIENT', 'ID');
    await subscriber.call('SUBSCRIBE', 'c');
    expect(await t.call('CLIENT', 'KILL', 'TYPE', 'pubsub', 'ID', id)).toBe(0);
    expect(await t.call('CLIENT', 'KILL', 'MAXAGE', 100_000)).toBe(0);
    await t.call('CLIENT', 'KILL', 'TYPE', 'pubsub', 'USER', 'default');
    await subscriber.closed;
    expect(await t.call('CLIENT', 'KILL', `127.0.0.1:${plain.socket.localPort}`)).toBe('OK');
    await plain.closed;
  });

  test('CLIENT UNBLOCK ends a wait with a timeout or an error', async () => {
    const waiter = await t.connect();
    const id = await waiter.call('CLIENT', 'ID');
    const replies = waiter.pipeline([
      ['BLPOP', 'l', 0],
      ['BLPOP', 'l', 0],
    ]);
    for (const reason of ['TIMEOUT', 'ERROR']) {
      await untilBlocked(1);
      expect(await t.call('CLIENT', 'UNBLOCK', id, reason)).toBe(1);
    }
    expect(await replies).toEqual([null, expect.objectContaining({ message: expect.stringMatching(/^UNBLOCKED/) })]);
  });

  test('a pause of writes holds them and expiry back, and lets reads through', async () => {
    const writer = await t.connect();
    await writer.pipeline([['MULTI'], ['SET', 'k', 'new']]);
    await t.client.pipeline([['MULTI'], ['SET', 'due', 1, 'PX', 1], ['CLIENT', 'PAUSE', 600_000, 'WRITE'], ['EXEC']]);
    const replies = writer.pipeline([['EXEC'], ['GET', 'k']]);
    await untilBlocked(1);
    await waitFor(async () => (await t.call('GET', 'due')) === null);
    expect(await t.client.pipeline([['GET', 'k'], ['DBSIZE']])).toEqual([null, 1]);
    await t.call('CLIENT', 'UNPAUSE');
    expect(await replies).toEqual([['OK'], 'new']);
  });

  test('a pause ends by itself', async () => {
    expect(await t.client.pipeline([['CLIENT', 'PAUSE', 10], ['PING']])).toEqual(['OK', 'PONG']);
  });

  test('CLIENT REPLY silences replies, errors too, but not pushes', async () => {
    t.client.write(
      'CLIENT REPLY SKIP\r\nNOSUCH\r\nECHO a\r\nCLIENT REPLY OFF\r\nCLIENT REPLY SKIP\r\nECHO b\r\nECHO c\r\n',
    );
    t.client.write('CLIENT REPLY ON\r\nCLIENT REPLY OFF\r\nSUBSCRIBE c\r\nQUIT\r\n');
    expect(await t.client.closed).toBe('$1\r\na\r\n+OK\r\n*3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n');
  });

  test('MONITOR shows each command once, quoted, with no secrets and no administration', async () => {
    const monitor = await t.connect();
    await monitor.call('MONITOR');
    await t.client.pipeline([
      ['HELLO', 2, 'AUTH', 'default', 'secret'],
      ['CONFIG', 'GET', 'port'],
      ['BLPOP', 'l', 0.001],
      ['MULTI'],
      ['SET', 'k', 'a\r\n"\xff'],
      ['EXEC'],
    ]);
    for (const shown of [
      '"HELLO" "2" "AUTH" "(redacted)" "(redacted)"',
      '"BLPOP" "l" "0.001"',
      '"MULTI"',
      '"SET" "k" "a\\r\\n\\"\\xff"',
      '"EXEC"',
    ]) {
      expect((await monitor.read()).replace(/^\d+\.\d{6} \[0 127\.0\.0\.1:\d+\] /, '')).toBe(shown);
    }
  });

  test('MONITOR shows a script before its commands, also in a transaction', async () => {
    const monitor = await t.connect();
    await monitor.call('MONITOR');
    await t.client.pipeline([['MULTI'], ['EVAL', "redis.call('get', 'k')", 0], ['EXEC']]);
    for (const line of [/"MULTI"$/, /\d\] "EVAL"/, / \[0 lua\] "get" "k"$/, /"EXEC"$/]) {
      expect(await monitor.read()).toMatch(line);
    }
  });

  test('maxmemory-clients closes the largest client that is not exempt', async () => {
    const [large, exempt, small] = [await t.connect(), await t.connect(), await t.connect()];
    await exempt.call('CLIENT', 'NO-EVICT', 'ON');
    for (const [client, size] of [
      [large, 200_000],
      [exempt, 300_000],
      [small, 50_000],
    ]) {
      await client.pipeline([['MULTI'], ['ECHO', 'x'.repeat(size)]]);
    }
    await t.call('CONFIG', 'SET', 'maxmemory-clients', 500_000);
    await large.closed;
    await t.call('CONFIG', 'SET', 'maxmemory-clients', 0);
    expect((await t.client.info('stats')).evicted_clients).toBe('1');
    for (const client of [exempt, small]) expect(await client.call('DISCARD')).toBe('OK');
  });

  test.each(['POST / HTTP/1.1', 'PUT / HTTP/1.1\r\nHost: localhost'])('nothing runs after %j', async (head) => {
    const browser = await t.connect();
    browser.write(`${head}\r\n\r\nSET k v\r\n`);
    await browser.closed;
    expect(await t.call('EXISTS', 'k')).toBe(0);
  });

  // The sweep does not depend on the thread, and takes a second.
  test.runIf(args === ON_WORKERS)('timeout closes idle clients, but not waiting or listening ones', async () => {
    const [subscriber, waiter] = [await t.connect(), await t.connect()];
    await subscriber.call('SUBSCRIBE', 'c');
    waiter.send('BLPOP', 'l', 0);
    await untilBlocked(1);
    await t.call('CONFIG', 'SET', 'timeout', 1);
    await t.client.closed;
    expect(await subscriber.call('PING')).toEqual(['pong', '']);
    await subscriber.pipeline([['RESET'], ['CONFIG', 'SET', 'timeout', 0], ['RPUSH', 'l', 'a']]);
    expect(await waiter.read()).toEqual(['l', 'a']);
  });
});
