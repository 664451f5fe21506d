import { expect, test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { describeInBothModes, useServer } from '../../support/server.ts';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const textOf = (reply) => (reply instanceof Error ? reply.message : reply);

describeInBothModes('the repeats of a command in a pipeline', (args) => {
  const redis = useServer(args);
  const pipeline = async (commands) => (await redis.client.pipeline(commands)).map(textOf);

  test('get the replies and statistics that they get one at a time', async () => {
    const commands = [
      ...times(40, (index) => ['SET', `key:${index}`, index % 7 === 3 ? 'text' : index]),
      ...times(40, (index) => (index % 11 === 5 ? ['INCR', `key:${index}`, 'more'] : ['INCR', `key:${index}`])),
      ...times(40, (index) => ['SADD', 'set', ...times(1 + (index >> 3), (at) => index + at)]),
      ...times(40, (index) => ['EXPIRE', `key:${index}`, index % 2 ? -1 : 100]),
      ...times(40, (index) => ['GET', index === 20 ? 'set' : `key:${index}`]),
    ];
    const outcomes = [];
    for (const groups of [[commands], commands.map((command) => [command])]) {
      await pipeline([['FLUSHALL'], ['CONFIG', 'RESETSTAT']]);
      const replies = [];
      for (const group of groups) replies.push(...(await pipeline(group)));
      const counts = (await redis.call('INFO', 'commandstats')).replace(/usec\w*=[\d.]+/g, '');
      outcomes.push([replies, counts, await redis.call('DEBUG', 'DIGEST-VALUE', 'set', 'key:2')]);
    }
    expect(outcomes[0]).toEqual(outcomes[1]);
  });

  test.each([[['GET']], [['NOSUCH']], [['CONFIG', 'NOSUCH']], [['SET', 'key']]])(
    'may end in a refusal that repeats of %j follow',
    async (refused) => {
      const replies = await pipeline([['GET', 'key'], ['GET'], refused, refused, refused, ['GET', 'key']]);
      expect(replies).toEqual([null, ...times(4, () => expect.stringMatching(/^ERR /)), null]);
    },
  );

  test('serve a blocked client before the next of them runs', async () => {
    const waiter = await redis.connect();
    const popped = waiter.call('BLPOP', 'list', 0);
    await waitFor(async () => (await redis.client.info('clients')).blocked_clients === '1');
    const replies = await pipeline(times(30, (index) => ['RPUSH', index < 6 ? 'other' : 'list', index]));
    expect(await popped).toEqual(['list', '6']);
    expect(replies.slice(5, 9)).toEqual([6, 1, 1, 2]);
  });

  test('are refused from the one on that finds the memory full', async () => {
    const usedBytes = Number((await redis.client.info('memory')).used_memory);
    await redis.call('CONFIG', 'SET', 'maxmemory', usedBytes + 2 ** 20);
    const replies = await pipeline(times(200, (index) => ['SETRANGE', index, 10_000, 'x']));
    await redis.call('CONFIG', 'SET', 'maxmemory', 0);
    const storedCount = replies.findIndex((reply) => reply !== 10_001);
    expect(storedCount).toBeGreaterThan(50);
    expect(storedCount).toBeLessThan(120);
    expect(replies.at(-1)).toContain('OOM');
  });

  test('abort the transactions that watch their keys', async () => {
    const watcher = await redis.connect();
    await watcher.call('WATCH', 7);
    await pipeline(times(30, (index) => ['INCR', index]));
    expect((await watcher.pipeline([['MULTI'], ['PING'], ['EXEC']])).at(-1)).toBe(null);
  });
});
