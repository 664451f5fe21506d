import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { encode } from '../support/client.ts';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, serverForTest, useServer } from '../support/server.ts';

const MEGABYTE = 1024 * 1024;

/** Reads without parsing, for replies too many for the test client. */
async function readBytes(socket, length) {
  const chunks = [];
  let total = 0;
  socket.removeAllListeners('data').on('data', (chunk) => {
    chunks.push(chunk);
    total += chunk.length;
  });
  socket.resume();
  await waitFor(() => total >= length);
  return chunks.join('');
}

describeInBothModes('requests', (mode) => {
  const redis = useServer(mode);

  test('may be split at any byte', async () => {
    for (const character of `${encode(['SET', 'k', 'a\r\nb'])}GET "k"\r\n`) {
      redis.client.write(character);
      await nextTurn();
    }
    expect([await redis.client.read(), await redis.client.read()]).toEqual(['OK', 'a\r\nb']);
  });

  test('change protocol in reply order', async () => {
    const commands = [
      ['GET', 'k'],
      ['HELLO', 3],
      ['GET', 'k'],
      ['HELLO', 2],
      ['GET', 'k'],
    ];
    const replies = await Promise.all(commands.map((command) => redis.raw(...command)));
    expect(replies.map((reply) => reply.slice(0, 3))).toEqual(['$-1', '%7\r', '_\r\n', '*14', '$-1']);
  });

  test('carry a 100 MB value, in order with their neighbours', async () => {
    const value = '0123456789abcdefg'.repeat((100 * MEGABYTE) / 17);
    const replies = await redis.client.pipeline([
      ['STRLEN', 'k'],
      ['SET', 'k', value],
      ['STRLEN', 'k'],
      ['GET', 'k'],
      ['PING'],
    ]);
    expect(replies.with(3, replies[3] === value)).toEqual([0, 'OK', value.length, true, 'PONG']);
  });

  test('carry long values in a pipeline, with and without options after them', async () => {
    const values = Array.from({ length: 60 }, (_, index) => `${index},`.repeat(((index * 7919) % 90_000) + 1));
    const sets = values.map((value, index) => ['SET', index, value, ...(index % 2 ? ['EX', 900] : [])]);
    const replies = await redis.client.pipeline([...sets, ...sets, ['MGET', ...values.keys()]]);
    expect(replies.pop().map((value, index) => value === values[index])).not.toContain(false);
    expect(replies).toEqual(Array(2 * values.length).fill('OK'));
  });

  test('carry a million arguments', async () => {
    await redis.call('SET', 'k', 'v');
    redis.client.write(`*1000001\r\n$6\r\nEXISTS\r\n${'$1\r\nk\r\n'.repeat(1_000_000)}`);
    expect(await redis.client.read()).toBe(1_000_000);
  });

  test('are all answered when a million are written before any reply is read', async () => {
    const { socket } = redis.client;
    await redis.call('SET', 'k', 'sixteen bytes...');
    socket.pause();
    await new Promise((resolve) => socket.write(encode(['GET', 'k']).repeat(1_000_000), resolve));
    const expected = '$16\r\nsixteen bytes...\r\n'.repeat(1_000_000);
    expect((await readBytes(socket, expected.length)) === expected).toBe(true);
  });

  test('of a half-closed client are answered in full', async () => {
    const value = 'v'.repeat(3 * MEGABYTE);
    redis.client.socket.end(encode(['SET', 'k', value]) + encode(['GET', 'k']).repeat(3));
    expect((await redis.client.closed) === `+OK\r\n${`$${value.length}\r\n${value}\r\n`.repeat(3)}`).toBe(true);
  });

  test('after QUIT are not run', async () => {
    redis.client.write('SET a 1\r\nQUIT\r\nSET b 1\r\n');
    expect(await redis.client.closed).toBe('+OK\r\n+OK\r\n');
    expect(await (await redis.connect()).call('MGET', 'a', 'b')).toEqual(['1', null]);
  });

  test.each([
    ['invalid multibulk length', '*x\r\n'],
    ['invalid bulk length', '*1\r\n$536870913\r\n'],
    ["expected '$', got ' '", '*1\r\n\nx\r\n'],
    ['unbalanced quotes in request', 'GET "k\r\n'],
    ['too big inline request', 'a'.repeat(65_537)],
    ['too big mbulk count string', `*${'1'.repeat(65_536)}`],
    ['too big bulk count string', `*1\r\n$${'1'.repeat(65_536)}`],
  ])('end with a protocol error that harms no one else: %s', async (error, text) => {
    const offender = await redis.connect();
    offender.write(`PING\r\n${text}`);
    expect(await offender.closed).toBe(`+PONG\r\n-ERR Protocol error: ${error}\r\n`);
    expect(await redis.call('PING')).toBe('PONG');
  });

  test('take memory for the bytes received, not for the length announced', async () => {
    const before = Number((await redis.client.info('memory')).used_memory_rss);
    const clients = await Promise.all(Array.from({ length: 100 }, redis.connect));
    await Promise.all(
      clients.map((client) => {
        client.write('PING\r\n*16000000\r\n$500000000\r\nabc');
        return client.read();
      }),
    );
    expect(Number((await redis.client.info('memory')).used_memory_rss) - before).toBeLessThan(50 * MEGABYTE);
  });

  test('past client-query-buffer-limit close the connection', async () => {
    const server = await serverForTest([...mode, '--client-query-buffer-limit', '1mb']);
    const client = await server.connect();
    client.write(`*2\r\n$4\r\nECHO\r\n$5000000\r\n${'x'.repeat(2 * MEGABYTE)}`);
    expect(await client.closed).toBe('');
    await waitFor(() => server.output.includes('max query buffer length'));
  });

  test('of a client that never reads are put off, and at last refused', async () => {
    const server = await serverForTest([...mode, '--client-query-buffer-limit', '1mb']);
    const [deaf, other] = [await server.connect(), await server.connect()];
    await other.call('SET', 'k', 'v'.repeat(MEGABYTE));
    deaf.socket.pause().write('GET k\r\n'.repeat(10_000));
    const hits = async () => Number((await other.info('stats')).keyspace_hits);
    await waitFor(async () => (await hits()) >= 64);
    while (!deaf.socket.destroyed) {
      if (!deaf.socket.write('GET k\r\n'.repeat(10_000)))
        await Promise.race([once(deaf.socket, 'drain'), deaf.closed]).catch(() => {});
      await nextTurn();
    }
    expect(await hits()).toBeLessThan(150);
  });

  test('that were put off go on once the client reads', async () => {
    const value = 'v'.repeat(MEGABYTE);
    const other = await redis.connect();
    await other.pipeline([
      ['SET', 'k', value],
      ['CONFIG', 'RESETSTAT'],
    ]);
    redis.client.socket.pause().write(`${'GET k\r\n'.repeat(100)}SET done 1\r\n`);
    await waitFor(async () => Number((await other.info('stats')).keyspace_hits) >= 64);
    const replies = await readBytes(redis.client.socket, 100 * `$${MEGABYTE}\r\n${value}\r\n`.length + 5);
    expect(replies.slice(-8)).toBe('v\r\n+OK\r\n');
  });
});
