import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { connect, encode } from '../support/client.ts';
import { waitFor } from '../support/process.ts';
import { SHUFFLED, useServer } from '../support/server.ts';

describe('connections that keep moving between threads', () => {
  const redis = useServer([...SHUFFLED, '--unixsocket', 's.sock', '--busy-reply-threshold', '1']);

  async function moveCount() {
    const lines = Object.values(await redis.client.info('threads'));
    return lines.reduce((sum, line) => sum + Number(/moves_in=(\d+)/.exec(line)[1]), 0);
  }

  /** Resolves once a client has been seen on every thread. */
  async function untilItHasToured(id) {
    const threads = new Set();
    await waitFor(
      async () => threads.add(/io-thread=(\d)/.exec(await redis.call('CLIENT', 'LIST', 'ID', id))[1]).size === 3,
    );
  }

  test('lose, repeat and reorder no byte, however requests are cut', async () => {
    async function converse(client, seed) {
      const sizeOf = (index) => (index % 97 === seed ? 300_000 : (index * 7919 + seed) % 900);
      const texts = Array.from({ length: 600 }, (_, index) => `${index}`.padEnd(sizeOf(index), `-${index}`));
      const input = texts.map((text) => encode(['ECHO', text])).join('');
      const replies = Promise.all(texts.map(() => client.read()));
      for (let at = 0, step = 0; at < input.length; step++) {
        const length = 1 + ((step * 104_729 + seed) % 20_000);
        client.write(input.slice(at, at + length));
        at += length;
        await new Promise((resolve) => setTimeout(resolve, 1));
      }
      expect((await replies).findIndex((reply, index) => reply !== texts[index])).toBe(-1);
      const outputBytes = texts.reduce((sum, text) => sum + `$${text.length}\r\n${text}\r\n`.length, 0);
      const info = encode(['CLIENT', 'INFO']);
      expect(await client.call('CLIENT', 'INFO')).toContain(
        `tot-net-in=${input.length + info.length} tot-net-out=${outputBytes}`,
      );
    }
    const before = await moveCount();
    const overUnixSocket = await connect({ path: join(redis.server.dir, 's.sock') });
    await Promise.all([await redis.connect(), await redis.connect(), overUnixSocket].map(converse));
    overUnixSocket.close();
    expect(await moveCount()).toBeGreaterThan(before + 10);
  });

  test('keep a transaction, a watch, a blocked command and what is queued behind it', async () => {
    const client = await redis.connect();
    const id = await client.call('CLIENT', 'ID');
    await client.pipeline([['WATCH', 'w'], ['MULTI'], ['INCR', 'n']]);
    await untilItHasToured(id);
    expect(await client.call('EXEC')).toEqual([1]);
    const replies = client.pipeline([['BLPOP', 'list', 0], ['PING']]);
    await untilItHasToured(id);
    await redis.call('RPUSH', 'list', 'x');
    expect(await replies).toEqual([['list', 'x'], 'PONG']);
  });

  test('keep RESP3, tracking and authentication', async () => {
    const client = await redis.connect();
    const [, id] = await client.pipeline([
      ['HELLO', 3],
      ['CLIENT', 'ID'],
      ['CLIENT', 'TRACKING', 'on'],
      ['GET', 'k'],
    ]);
    await untilItHasToured(id);
    await redis.call('SET', 'k', 1);
    expect((await client.readFull()).raw).toBe('>2\r\n$10\r\ninvalidate\r\n*1\r\n$1\r\nk\r\n');
    expect(await client.raw('GET', 'x'.repeat(20_000))).toBe('_\r\n');

    await client.call('RESET');
    await redis.call('CONFIG', 'SET', 'requirepass', 'secret');
    await client.call('RESET');
    await untilItHasToured(id);
    await redis.call('CONFIG', 'SET', 'requirepass', '');
    await redis.call('CONFIG', 'SET', 'requirepass', 'other');
    client.write('*11\r\n');
    const refusal = await client.closed;
    await redis.call('CONFIG', 'SET', 'requirepass', '');
    expect(refusal).toBe('-ERR Protocol error: unauthenticated multibulk length\r\n');
  });

  test('get every message, in order', async () => {
    const subscribers = await Promise.all(Array.from({ length: 20 }, redis.connect));
    for (const subscriber of subscribers) await subscriber.call('SUBSCRIBE', 'news');
    const messages = Array.from({ length: 2000 }, (_, index) => `${index}`);
    for (let at = 0; at < messages.length; at += 20) {
      await redis.client.pipeline(messages.slice(at, at + 20).map((message) => ['PUBLISH', 'news', message]));
    }
    for (const subscriber of subscribers) {
      expect(await Promise.all(messages.map(async () => (await subscriber.read())[2]))).toEqual(messages);
    }
  });

  test('are read while their output waits, and get all of it before QUIT closes them', async () => {
    const client = await redis.connect();
    const value = 'v'.repeat(1_000_000);
    await client.call('SET', 'k', value);
    client.socket.pause();
    for (let count = 1; count <= 20; count++) {
      client.write(encode(['GET', 'k']) + encode(['INCR', 'n']));
      await waitFor(async () => (await redis.call('GET', 'n')) === `${count}`);
    }
    client.send('QUIT');
    client.socket.resume();
    const expected = Array.from({ length: 20 }, (_, index) => `$1000000\r\n${value}\r\n:${index + 1}\r\n`).join('');
    expect((await client.closed) === `${expected}+OK\r\n`).toBe(true);
  });

  test('end when either side ends them, and leave no socket behind', async () => {
    const visit = async (_, index) => {
      const client = await redis.connect();
      const id = await client.call('CLIENT', 'ID');
      await new Promise((resolve) => setTimeout(resolve, index % 10));
      const ends = [
        () => client.socket.resetAndDestroy(),
        () => client.socket.end('PING\r\n'),
        () => client.write('*x\r\nPING\r\n'),
        () => redis.call('CLIENT', 'KILL', 'ID', id),
      ];
      await ends[index % 4]();
      expect(await client.closed).toBe(
        ['', '+PONG\r\n', '-ERR Protocol error: invalid multibulk length\r\n', ''][index % 4],
      );
    };
    for (let round = 0; round < 10; round++) await Promise.all(Array.from({ length: 24 }, visit));
    await waitFor(async () => {
      const lines = Object.values(await redis.client.info('threads'));
      return lines.reduce((sum, line) => sum + Number(/clients=(\d+)/.exec(line)[1]), 0) === 1;
    });
  });

  test('are answered from inside a runaway script', async () => {
    const others = await Promise.all(Array.from({ length: 8 }, redis.connect));
    await Promise.all(others.map((other) => other.call('PING')));
    for (let round = 0; round < 10; round++) {
      const outcome = redis.client.raw('EVAL', 'while true do end', 0);
      for (const other of others) await waitFor(async () => (await other.raw('PING')).startsWith('-BUSY'));
      await others[round % others.length].call('SCRIPT', 'KILL');
      expect(await outcome).toContain('killed');
    }
  });
});
