// The common Node clients, unmodified, as an application would use them.
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { createClient, WatchError } from 'redis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, useServer } from '../support/server.ts';

describeInBothModes('client libraries', (args) => {
  const t = useServer(args);
  const address = () => ({ host: '127.0.0.1', port: t.server.port });

  function ioredis(options) {
    const client = new Redis({ ...address(), ...options });
    onTestFinished(() => client.disconnect());
    return client.on('error', () => {});
  }

  function nodeRedis(options) {
    const client = createClient({ socket: address(), ...options });
    onTestFinished(() => client.destroy());
    return client.on('error', () => {}).connect();
  }

  describe.each([2, 3])('in RESP%i', (protocol) => {
    test('ioredis runs transactions and gets messages', async () => {
      const client = ioredis({ protocol, connectionName: 'app', db: 2 });
      expect(await client.client('INFO')).toMatch(new RegExp(`name=app .* db=2 .* resp=${protocol} lib-name=ioredis`));
      expect(await client.multi().set('k', 1).incr('k').exec()).toEqual([
        [null, 'OK'],
        [null, 2],
      ]);
      await client.watch('k');
      await client.del('k');
      expect(await client.multi().get('k').exec()).toBe(null);

      const subscriber = ioredis({ protocol });
      await subscriber.psubscribe('news.*');
      const message = once(subscriber, 'pmessage');
      expect(await client.publish('news.today', 'héllo')).toBe(1);
      expect(await message).toEqual(['news.*', 'news.today', 'héllo']);
      await subscriber.punsubscribe();
    });

    test('node-redis runs transactions and gets messages', async () => {
      const client = await nodeRedis({ RESP: protocol, name: 'app' });
      expect(await client.clientInfo()).toMatchObject({ name: 'app', resp: protocol, libName: 'node-redis' });
      expect(await client.multi().set('k', '1').incr('k').exec()).toEqual(['OK', 2]);
      await client.watch('k');
      await t.call('DEL', 'k');
      await expect(client.multi().get('k').exec()).rejects.toThrow(WatchError);

      const subscriber = await nodeRedis({ RESP: protocol });
      const messages = [];
      await subscriber.subscribe('news', (message) => messages.push(message));
      await subscriber.sSubscribe('news', (message) => messages.push(message));
      await client.publish('news', 'one');
      await client.sPublish('news', 'two');
      await waitFor(() => messages.length === 2);
      expect(messages).toEqual(['one', 'two']);
    });
  });

  test("node-redis's cache serves a key until it changes or is flushed", async () => {
    const client = await nodeRedis({ RESP: 3, clientSideCache: { maxEntries: 10 } });
    await t.client.pipeline([
      ['SET', 'k', 'old'],
      ['CONFIG', 'RESETSTAT'],
    ]);
    expect([await client.get('k'), await client.get('k')]).toEqual(['old', 'old']);
    expect((await t.client.info('stats')).keyspace_hits).toBe('1');
    await t.call('SET', 'k', 'new');
    await waitFor(async () => (await client.get('k')) === 'new');
    await t.call('FLUSHALL');
    await waitFor(async () => (await client.get('k')) === null);
  });
});
