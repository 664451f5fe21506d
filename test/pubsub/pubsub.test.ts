import { expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, useServer } from '../support/server.ts';

describeInBothModes('pub/sub', (args) => {
  const t = useServer(args);

  async function subscriber(protocol, ...command) {
    const client = await t.connect();
    await client.call('HELLO', protocol);
    await client.call(...command);
    return client;
  }

  test('each subscriber gets a message in its own protocol, whatever its size', async () => {
    const listeners = await Promise.all([2, 3, 2, 3].map((protocol) => subscriber(protocol, 'SUBSCRIBE', 'news')));
    for (const message of ['', '\xff\r\n', 'x'.repeat(200_000)]) {
      expect(await t.call('PUBLISH', 'news', message)).toBe(4);
      const body = `3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n$${message.length}\r\n${message}\r\n`;
      for (const [index, listener] of listeners.entries()) {
        expect((await listener.readFull()).raw).toBe('*>'[index % 2] + body);
      }
    }
  });

  test('a large audience with overlapping channels gets each message once and in order', async () => {
    const channelsOf = (index) => ['a', 'b', 'c'].filter((_, bit) => ((index % 7) + 1) & (1 << bit));
    const listeners = [];
    for (let index = 0; index < 28; index++) {
      const client = await subscriber(2 + (index % 2), 'SUBSCRIBE', channelsOf(index)[0]);
      for (const channel of channelsOf(index).slice(1)) await client.call('SUBSCRIBE', channel);
      listeners.push(client);
    }
    const messages = Array.from({ length: 120 }, (_, index) => [
      'aaabaacccb'[index % 10],
      `${index}`.padEnd([1, 40, 3000, 5, 70_000][index % 23] ?? 9, '.'),
    ]);
    await t.call('MULTI');
    for (const message of messages.slice(0, 100)) await t.call('PUBLISH', ...message);
    await t.call('EXEC');
    for (const message of messages.slice(100)) await t.call('PUBLISH', ...message);
    for (const [index, listener] of listeners.entries()) {
      for (const message of messages.filter(([channel]) => channelsOf(index).includes(channel))) {
        expect(await listener.read()).toEqual(['message', ...message]);
      }
      expect(await listener.call('QUIT')).toBe('OK');
    }
  });

  test('patterns match channels, and shard channels stand apart', async () => {
    const byPattern = await subscriber(2, 'PSUBSCRIBE', 'a.*');
    const byShard = await subscriber(2, 'SSUBSCRIBE', 'a.b');
    expect(await t.call('SPUBLISH', 'a.b', 'one')).toBe(1);
    expect(await t.call('PUBLISH', 'a.b', 'two')).toBe(1);
    expect(await byShard.read()).toEqual(['smessage', 'a.b', 'one']);
    expect(await byPattern.read()).toEqual(['pmessage', 'a.*', 'a.b', 'two']);
    expect(await t.call('PUBSUB', 'SHARDNUMSUB', 'a.b', 'c')).toEqual(['a.b', 1, 'c', 0]);
    expect(await t.call('PUBSUB', 'CHANNELS', 'a*')).toEqual([]);
    byPattern.close();
    await waitFor(async () => (await t.call('PUBSUB', 'NUMPAT')) === 0);
  });

  test('a RESP2 subscriber is restricted until it has left everything', async () => {
    await t.call('SUBSCRIBE', 'a');
    await expect(t.call('GET', 'k')).rejects.toThrow("Can't execute 'get'");
    expect(await t.call('PING')).toEqual(['pong', '']);
    expect(await t.call('UNSUBSCRIBE')).toEqual(['unsubscribe', 'a', 0]);
    expect(await t.call('PUNSUBSCRIBE')).toEqual(['punsubscribe', null, 0]);
    expect(await t.call('GET', 'k')).toBe(null);
  });

  test('a message to the publisher itself follows its whole reply', async () => {
    const self = await subscriber(3, 'SUBSCRIBE', 'self');
    const other = await subscriber(3, 'SUBSCRIBE', 'self');
    const replies = await self.pipeline([['MULTI'], ['PUBLISH', 'self', 1], ['PUBLISH', 'self', 2], ['EXEC']]);
    expect(replies.at(-1)).toEqual([2, 2]);
    for (const client of [self, other]) {
      expect(await client.read()).toEqual(['message', 'self', '1']);
      expect(await client.read()).toEqual(['message', 'self', '2']);
    }
  });

  test('keyspace events are published for the chosen classes alone', async () => {
    const listener = await subscriber(2, 'PSUBSCRIBE', '__key*');
    await t.call('CONFIG', 'SET', 'notify-keyspace-events', 'EKx');
    await t.call('SET', 'k', 'v', 'PX', 1);
    expect((await listener.read()).slice(2)).toEqual(['__keyspace@0__:k', 'expired']);
    expect((await listener.read()).slice(2)).toEqual(['__keyevent@0__:expired', 'k']);
    expect((await t.call('CONFIG', 'GET', 'notify-keyspace-events'))[1]).toBe('xKE');
    await t.call('CONFIG', 'SET', 'notify-keyspace-events', '');
  });

  test("the events of a client's own write come before those of the waiter that it wakes", async () => {
    const writer = await subscriber(3, 'SUBSCRIBE', '__keyspace@0__:l');
    await t.call('CONFIG', 'SET', 'notify-keyspace-events', 'Kl');
    const popped = t.call('BLPOP', 'l', 0);
    await waitFor(async () => (await writer.info('clients')).blocked_clients === '1');
    expect(await writer.call('RPUSH', 'l', 'a')).toBe(1);
    expect([(await writer.read())[2], (await writer.read())[2]]).toEqual(['rpush', 'lpop']);
    await popped;
    await t.call('CONFIG', 'SET', 'notify-keyspace-events', '');
  });

  test('a subscriber can be cut off in the middle of one large message', async () => {
    await t.call('CONFIG', 'SET', 'client-output-buffer-limit', 'pubsub 1mb 0 0');
    const listener = await subscriber(2, 'SUBSCRIBE', 'large');
    expect(await t.call('PUBLISH', 'large', 'x'.repeat(2_000_000))).toBe(1);
    expect(await listener.closed).toBe('');
    expect(await t.call('CONFIG', 'RESETSTAT')).toBe('OK');
  });

  test('every subscriber is cut off at its output limit, even within one transaction', async () => {
    await t.call('CONFIG', 'SET', 'client-output-buffer-limit', 'pubsub 1mb 0 0');
    await Promise.all([2, 2, 3].map((protocol) => subscriber(protocol, 'SUBSCRIBE', 'flood')));
    const flood = Array.from({ length: 8 }, () => ['PUBLISH', 'flood', 'x'.repeat(300_000)]);
    expect((await t.client.pipeline([['MULTI'], ...flood, ['EXEC']])).at(-1)).toEqual([3, 3, 3, 3, 0, 0, 0, 0]);
    expect((await t.client.info('stats')).client_output_buffer_limit_disconnections).toBe('3');
  });
});
