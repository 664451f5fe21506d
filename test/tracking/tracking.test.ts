import { expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { describeInBothModes, serverForTest, useServer } from '../support/server.ts';

describeInBothModes('client tracking', (args) => {
  const t = useServer(args);

  async function tracker(...options) {
    const client = await t.connect();
    await client.call('HELLO', 3);
    await client.call('CLIENT', 'TRACKING', 'ON', ...options);
    return client;
  }

  /** What the client has been told so far. */
  async function invalidated(client) {
    const keys = [];
    for (let reply = await client.call('PING'); reply !== 'PONG'; reply = await client.read()) keys.push(reply[1]);
    return keys.flat();
  }

  test('a reader is told of the first change alone, and of a flush', async () => {
    const reader = await tracker();
    await reader.call('MGET', 'a', 'b');
    await t.client.pipeline([['SET', 'a', 1], ['SET', 'a', 2], ['SET', 'c', 1], ['FLUSHALL'], ['SET', 'b', 1]]);
    expect(await invalidated(reader)).toEqual(['a', null]);
  });

  test('its own change is told after the reply, or with NOLOOP not at all', async () => {
    for (const [options, expected] of [
      [[], ['a']],
      [['NOLOOP'], []],
    ]) {
      const reader = await tracker(...options);
      await t.call('DEL', 'a');
      expect((await reader.pipeline([['MULTI'], ['GET', 'a'], ['SET', 'a', 1], ['EXEC']])).at(-1)).toEqual([
        null,
        'OK',
      ]);
      expect(await invalidated(reader)).toEqual(expected);
    }
  });

  test.each([
    ['OPTIN', 'YES', ['a', 'b']],
    ['OPTOUT', 'NO', ['c']],
  ])('with %s, CACHING %s covers the next transaction', async (mode, answer, expected) => {
    const reader = await tracker(mode);
    await reader.pipeline([
      ['CLIENT', 'CACHING', answer],
      ['MULTI'],
      ['GET', 'a'],
      ['GET', 'b'],
      ['EXEC'],
      ['GET', 'c'],
    ]);
    await t.call('MSET', 'a', 1, 'b', 1, 'c', 1);
    expect(await invalidated(reader)).toEqual(expected);
  });

  test('of a script, the keys that it reads are tracked, and not those that it declares', async () => {
    const reader = await tracker();
    await reader.call('EVAL_RO', "return redis.call('GET', 'read')", 1, 'declared');
    await t.call('MSET', 'declared', 1, 'read', 1);
    expect(await invalidated(reader)).toEqual(['read']);
  });

  test('BCAST tells of every key under a prefix, and refuses overlapping ones', async () => {
    const follower = await tracker('BCAST', 'PREFIX', 'user:');
    await expect(follower.call('CLIENT', 'TRACKING', 'ON', 'BCAST', 'PREFIX', 'us')).rejects.toThrow('overlaps');
    await t.call('MSET', 'user:2', 1, 'post:1', 1, 'user:1', 1);
    expect(await invalidated(follower)).toEqual(['user:1', 'user:2']);
  });

  test('a RESP2 subscriber can be told instead, and its loss is reported', async () => {
    const sink = await t.connect();
    const id = await sink.call('CLIENT', 'ID');
    await sink.call('SUBSCRIBE', '__redis__:invalidate');
    const reader = await tracker('REDIRECT', id);
    await reader.call('MGET', 'a', 'b');
    await t.call('SET', 'a', 1);
    expect(await sink.read()).toEqual(['message', '__redis__:invalidate', ['a']]);
    await t.client.pipeline([
      ['CLIENT', 'KILL', 'ID', id],
      ['SET', 'b', 1],
    ]);
    expect(await reader.read()).toEqual(['tracking-redir-broken', id]);
  });

  test('keys past the table limit are invalidated, and the table goes with its last reader', async () => {
    const reader = await tracker();
    await t.call('CONFIG', 'SET', 'tracking-table-max-keys', 2);
    await reader.call('MGET', 'a', 'b', 'c', 'd');
    expect(new Set(await invalidated(reader)).size).toBe(2);
    expect((await t.client.info('stats')).tracking_total_keys).toBe('2');
    await t.call('CONFIG', 'SET', 'tracking-table-max-keys', 1000);
    reader.close();
    await waitFor(async () => (await t.client.info('stats')).tracking_total_keys === '0');
  });
});

test('the invalidations that eviction causes do not cause more of it', async () => {
  const server = await serverForTest(['--maxmemory-policy', 'allkeys-lru', '--maxmemory-eviction-tenacity', '100']);
  const client = await server.connect();
  const keys = Array.from({ length: 300 }, (_, index) => String(index).padEnd(1000, 'x'));
  await client.pipeline(keys.map((key) => ['SET', key, 'v']));
  for (let count = 0; count < 10; count++) {
    await (await server.connect()).pipeline([
      ['HELLO', 3],
      ['CLIENT', 'TRACKING', 'ON'],
      ['MGET', ...keys],
    ]);
  }
  const limitBytes = (await client.info('memory')).used_memory - 40_000;
  const replies = await client.pipeline([['CONFIG', 'SET', 'maxmemory', limitBytes], ['INFO'], ['DBSIZE']]);
  expect(replies[2]).toBeGreaterThan(200);
});
