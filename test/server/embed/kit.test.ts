import { existsSync } from 'node:fs';
import { Redis } from 'ioredis';
import { useRedis } from 'redthread/vitest';
import { describe, expect, test, vi } from 'vitest';

const DAY_MS = 86_400_000;
const redis = useRedis();
const client = redis.use(new Redis(redis.url));
let closedByKit;

test('a move runs timers and timeouts in the order of their times, and waits for what they send', async () => {
  await redis.clock.freeze(0);
  closedByKit = redis.use(new Redis(redis.url));
  const note = (event) => client.rpush('events', `${event} at ${Date.now()}`);
  setTimeout(() => note('first').then(() => setTimeout(note, 3000, 'last')), 1000);
  clearTimeout(setTimeout(note, 1500, 'cleared'));
  void closedByKit.blpop('none', 2).then(() => note('timeout'));
  await redis.clock.advance(4000);
  expect(await client.lrange('events', 0, -1)).toEqual(['first at 1000', 'timeout at 2000', 'last at 4000']);
});

test('the next test has real timers, no data, and none of what the last one used', async () => {
  expect([vi.isFakeTimers(), await client.dbsize()]).toEqual([false, 0]);
  await expect(closedByKit.ping()).rejects.toThrow('closed');
});

test("in a long move, the server's answer comes before the watchdog that waits for it", async () => {
  await redis.clock.freeze();
  const [counts, poller] = [{ ticks: 0, barks: 0 }, redis.use(new Redis(redis.url))];
  setInterval(() => counts.ticks++, DAY_MS / 1000);
  async function poll() {
    const watchdog = setTimeout(() => counts.barks++, 6000);
    await poller.blpop('none', 5);
    clearTimeout(watchdog);
    return poll();
  }
  poll().catch(() => {});
  await redis.clock.advance(DAY_MS);
  expect([counts, await redis.clock.now()]).toEqual([{ ticks: 1000, barks: 0 }, Date.now()]);
});

test('its folder comes into being when it is needed', async () => {
  const [, dir] = await client.config('GET', 'dir');
  expect(existsSync(dir)).toBe(false);
  await client.save();
  expect([redis.dir, existsSync(`${dir}/dump.rdb`)]).toEqual([dir, true]);
});

describe('a mistaken call', async () => {
  const refusal = await (async () => useRedis({ maxmemroy: 1 }))().catch(({ message }) => message);

  test('with a bad option throws', () => {
    expect(refusal).toContain('"maxmemroy": Bad directive');
  });

  test('is refused once the tests have begun, when its hooks would never run', () => {
    expect(() => useRedis()).toThrow('not in a hook or a test');
  });
});
