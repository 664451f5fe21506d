// The names that clients track, watch, wait for and subscribe to are kept in the arena.
import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { ON_CORE, useServer } from '../support/server.ts';

const COUNT = 10_000;
const NAME_BYTES = 100;
const names = Array.from({ length: COUNT }, (_, index) => String(index).padStart(NAME_BYTES, 'n'));

const WAYS = {
  tracking_total_keys: [
    ['HELLO', 3],
    ['CLIENT', 'TRACKING', 'ON'],
    ['MGET', ...names],
  ],
  total_watched_keys: [['WATCH', ...names]],
  total_blocking_keys: [['BLPOP', ...names, 0]],
  pubsub_channels: [['SUBSCRIBE', ...names]],
  pubsub_patterns: [['PSUBSCRIBE', ...names]],
  pubsubshard_channels: [['SSUBSCRIBE', ...names]],
};

describe('followed names', () => {
  const context = useServer(ON_CORE);
  const figure = async (field) => Number((await context.client.info())[field]);

  test.each(Object.keys(WAYS))('count in used_memory until their client goes: %s', async (field) => {
    const [usedBefore, allocatedBefore] = [await figure('used_memory'), await figure('allocator_allocated')];
    const follower = await context.connect();
    for (const command of WAYS[field]) follower.send(...command);
    await waitFor(async () => (await figure(field)) === COUNT);
    expect((await figure('allocator_allocated')) - allocatedBefore).toBeGreaterThan(COUNT * NAME_BYTES);
    await waitFor(async () => (await figure('used_memory')) - usedBefore < COUNT * NAME_BYTES * 5);
    follower.close();
    await waitFor(async () => (await figure('allocator_allocated')) === allocatedBefore);
    expect(await figure(field)).toBe(0);
  });

  test('are still followed after compaction has moved them', async () => {
    const [follower, subscriber] = [await context.connect(), await context.connect()];
    const isKept = (_, index) => index % 50 === 0;
    const kept = names.filter(isKept);
    await follower.pipeline([
      ['HELLO', 3],
      ['CLIENT', 'TRACKING', 'ON'],
      ['MGET', ...kept],
      ['WATCH', ...kept],
    ]);
    await subscriber.pipeline(names.map((name) => ['SUBSCRIBE', name]));
    await subscriber.pipeline(names.filter((name, index) => !isKept(name, index)).map((name) => ['UNSUBSCRIBE', name]));
    await context.call('MEMORY', 'PURGE');
    await waitFor(
      async () => (await figure('active_defrag_hits')) > 0 && (await figure('active_defrag_running')) === 0,
    );
    expect(await context.client.pipeline(kept.map((name) => ['PUBLISH', name, 1]))).toEqual(kept.map(() => 1));
    await context.call('SET', kept[3], 1);
    expect(await follower.read()).toEqual(['invalidate', [kept[3]]]);
    expect(await follower.pipeline([['MULTI'], ['EXEC']])).toEqual(['OK', null]);
    expect(await figure('total_watched_keys')).toBe(0);
  });
});
