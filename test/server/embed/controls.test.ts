import { attach } from 'redthread';
import { describe, expect, test } from 'vitest';
import { connect } from '../../support/client.ts';
import { waitFor } from '../../support/process.ts';
import { ask, useEmbedded } from './support.ts';

const NOON = Date.UTC(2030, 0, 1, 12);
const t = useEmbedded({ seed: 7, 'rename-command': ['flushall', ''] });

describe('the clock', () => {
  test('is real until it is steered, and again after a reset', async () => {
    await t.redis.clock.freeze(NOON);
    await t.redis.reset();
    const before = Date.now();
    const now = await t.redis.clock.now();
    expect(now).toBeGreaterThanOrEqual(before);
    expect(now).toBeLessThanOrEqual(Date.now() + 1);
  });

  test('drives TIME, stream ids and TTLs', async () => {
    await t.redis.clock.freeze(new Date(NOON));
    expect(await t.call('TIME')).toEqual([`${NOON / 1000}`, '0']);
    expect(await t.call('XADD', 's', '*', 'f', 'v')).toBe(`${NOON}-0`);
    await t.call('SET', 'k', 'v', 'EX', 10);
    await t.redis.clock.advance(9999);
    expect(await t.call('PTTL', 'k')).toBe(1);
    expect(await t.call('EVAL', "return redis.call('TIME')", 0)).toEqual([`${NOON / 1000 + 9}`, '999000']);
  });

  test('has removed the keys and fields that are due by the time a move resolves', async () => {
    await t.redis.clock.freeze(NOON);
    await t.client.pipeline(Array.from({ length: 500 }, (_, index) => ['SET', index, 'v', 'PX', 1000]));
    await t.call('HSETEX', 'h', 'PX', 1000, 'FIELDS', 1, 'f', 'v');
    await t.redis.clock.set(NOON + 1001);
    expect(await t.call('DBSIZE')).toBe(0);
  });

  test('times out a blocked command only when it reaches the deadline', async () => {
    await t.redis.clock.freeze();
    const popped = t.call('BLPOP', 'list', 0.002);
    await t.redis.clock.advance(1);
    expect(await ask(t.redis, 'INFO', 'clients')).toContain('blocked_clients:1');
    await t.redis.clock.advance(1);
    expect(await popped).toBe(null);
  });

  test('runs on from where it was resumed, timeouts included', async () => {
    await t.redis.clock.freeze(NOON);
    const popped = t.call('BLPOP', 'list', 3600);
    await t.redis.clock.advance(3_599_990);
    await t.redis.clock.resume();
    expect(await popped).toBe(null);
    expect(await t.redis.clock.now()).toBeGreaterThanOrEqual(NOON + 3_600_000);
  });

  test('can stand at 0, where fake timers begin', async () => {
    await t.redis.clock.freeze(0);
    await t.call('SET', 'k', 'v', 'PX', 5);
    expect(await t.client.pipeline([['TIME'], ['PTTL', 'k'], ['XADD', 's', '*', 'f', 'v']])).toEqual([
      ['0', '0'],
      5,
      '0-1',
    ]);
  });

  test('leaves a blocked command the rest of its timeout when it is reset', async () => {
    await t.redis.clock.freeze(Date.UTC(2200, 0));
    const popped = t.call('BLPOP', 'list', 3600);
    await t.redis.reset();
    expect(await ask(t.redis, 'INFO', 'clients')).toContain('blocked_clients:1');
    await t.redis.clock.advance(3_600_001);
    expect(await popped).toBe(null);
  });

  test('refuses what is no time', async () => {
    await expect(t.redis.clock.freeze('2030-01-01')).rejects.toThrow("a Date or Unix milliseconds, not '2030-01-01'");
    await expect(t.redis.clock.advance(-1)).rejects.toThrow('0 or more');
    await expect(t.redis.clock.set(new Date('soon'))).rejects.toThrow('cannot show Invalid Date');
  });
});

describe('faults', () => {
  test('fail the chosen commands on the chosen keys, so many times', async () => {
    await t.redis.fail(['GET', 'mget'], { key: 'user:*', times: 2, error: 'LOADING später' });
    expect(await t.call('GET', 'other')).toBe(null);
    expect(await t.client.raw('MGET', 'other', 'user:1')).toBe('-LOADING sp\xc3\xa4ter\r\n');
    await expect(t.call('GET', 'user:2')).rejects.toThrow('LOADING');
    expect(await t.call('GET', 'user:2')).toBe(null);
  });

  test('doom a transaction, and last until healed', async () => {
    await t.redis.fail(['incr', 'config get']);
    const replies = await t.client.pipeline([['MULTI'], ['INCR', 'n'], ['EXEC'], ['CONFIG', 'GET', 'hz']]);
    expect(replies.join()).toMatch(/^OK,.*injected failure,.*EXECABORT.*injected failure$/);
    await t.redis.heal();
    expect(await t.call('INCR', 'n')).toBe(1);
  });

  test('delay a command and those behind it, while others are served', async () => {
    await t.redis.delay('incr', 3_600_000);
    const replies = t.client.pipeline([
      ['INCR', 'n'],
      ['GET', 'n'],
    ]);
    await t.redis.clock.now();
    expect(await ask(t.redis, 'SET', 'n', 10)).toBe('OK');
    await t.redis.heal();
    expect(await replies).toEqual([11, '11']);
  });

  test('end a delay by real time, once for each command', async () => {
    await t.redis.clock.freeze();
    await t.redis.delay('incr', 2);
    expect(await t.client.pipeline(Array(3).fill(['INCR', 'n']))).toEqual([1, 2, 3]);
  });

  test('take every command, or an ACL category', async () => {
    await t.redis.fail('@write', { error: 'READONLY' });
    await t.redis.fail('*', { key: 'gone' });
    const replies = await t.client.pipeline([['SET', 'k', 'v'], ['GET', 'k'], ['TTL', 'gone'], ['PING']]);
    expect(replies.join()).toMatch(/READONLY,,.*injected failure,PONG$/);
  });

  test.each([
    ['a command', [['INCR', 'n']]],
    ['a transaction', [['MULTI'], ['INCR', 'n'], ['EXEC']]],
  ])('lose the reply to %s that has run, once', async (_, commands) => {
    await t.redis.loseReply('incr');
    for (const command of commands.slice(0, -1)) await t.call(...command);
    await expect(t.call(...commands.at(-1))).rejects.toThrow('closed');
    expect(await ask(t.redis, 'INCR', 'n')).toBe(2);
  });

  test('lose the element that a blocked command has taken', async () => {
    await t.redis.loseReply('@blocking');
    const popped = t.call('BLPOP', 'list', 0).catch(String);
    await t.redis.waitForBlocked();
    await ask(t.redis, 'RPUSH', 'list', 'a', 'b');
    expect([await popped, await ask(t.redis, 'LLEN', 'list')]).toEqual([expect.stringContaining('closed'), 1]);
  });

  test('refuse what makes no sense', async () => {
    await expect(t.redis.fail('@wirte')).rejects.toThrow("no ACL category '@wirte'");
    await expect(t.redis.fail('gte')).rejects.toThrow("no command 'gte'");
    await expect(t.redis.fail('get', { times: 0 })).rejects.toThrow('times');
    for (const options of ['ERR down', { count: 1 }, { key: /^user/ }, { error: new Error('down') }]) {
      await expect(t.redis.fail('get', options)).rejects.toThrow('{ error?: string, key?: string, times?: number }');
    }
    await expect(t.redis.delay('get', Number.NaN)).rejects.toThrow('A delay');
  });

  test('drop every connection, and keep the data', async () => {
    await t.call('SET', 'k', 'v');
    const subscriber = await connect(t.redis.port);
    await subscriber.call('SUBSCRIBE', 'news');
    await waitFor(async () => (await t.client.info('clients')).connected_clients === '2');
    expect(await t.redis.dropConnections()).toBe(2);
    await Promise.all([t.client.closed, subscriber.closed]);
    expect(await ask(t.redis, 'GET', 'k')).toBe('v');
  });
});

test('a record has each command that was received once, whether it ran, waited or was refused', async () => {
  await expect(t.redis.recorded()).rejects.toThrow('record() first');
  await t.redis.record();
  await t.redis.delay('get', 1);
  await t.redis.fail('del');
  const commands = [
    ['GET', 'k'],
    ['DEL', 'k'],
    ['NOPE'],
    ['GET'],
    ['MULTI'],
    ['EVAL', "redis.call('ping')", '0'],
    ['EXEC'],
  ];
  await t.client.pipeline(commands);
  expect(await t.redis.recorded()).toEqual(commands);
  await t.redis.record('@write', { key: 'a*' });
  await t.client.pipeline([['set', 'a', 1], ['set', 'b', 1], ['get', 'a'], ['set']]);
  expect(await t.redis.recorded()).toEqual([['SET', 'a', '1']]);
});

test('a shared server is steered by whoever has the secret, and by no one else', async () => {
  const url = await t.redis.share();
  const forged = url.replace(/.@/, (end) => (end === '0@' ? '1@' : '0@'));
  for (const wrong of [forged, url.replace(/\w+@/, ''), t.redis.url]) {
    await expect(attach(wrong)).rejects.toMatchObject({ code: 'REDTHREAD_DENIED' });
  }
  const guest = await attach(url);
  await guest.clock.freeze(new Date(NOON));
  await guest.fail('get', { times: 1 });
  await expect(guest.fail('gte')).rejects.toThrow("no command 'gte'");
  await guest.close();
  await expect(guest.heal()).rejects.toMatchObject({ code: 'REDTHREAD_CLOSED' });
  await expect(t.call('GET', 'k')).rejects.toThrow('injected');
  expect([guest.url, await t.redis.clock.now()]).toEqual([t.redis.url, NOON]);
});

test('a reset empties every database and the functions, and keeps connections and their scripts', async () => {
  await t.call('SELECT', 3);
  await t.call('SET', 'k', 'v');
  await t.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('f', function() return 1 end)");
  const sha = await t.call('SCRIPT', 'LOAD', 'return 1');
  await t.call('CLIENT', 'PAUSE', 3_600_000);
  await t.redis.fail('dbsize');
  await t.redis.reset();
  expect(await t.client.pipeline([['DBSIZE'], ['FUNCTION', 'LIST'], ['EVALSHA', sha, 0]])).toEqual([0, [], 1]);
});

test('a reset clears the ACL log', async () => {
  await expect(t.call('AUTH', 'nobody', 'guess')).rejects.toThrow('WRONGPASS');
  await t.redis.reset();
  expect(await t.call('ACL', 'LOG')).toEqual([]);
});

test('a seed repeats the random choices after a reset and after a restart', async () => {
  async function draw() {
    await ask(t.redis, 'SADD', 's', ...Array.from({ length: 300 }, (_, index) => `m${index}`));
    return [await ask(t.redis, 'SMEMBERS', 's'), await ask(t.redis, 'SPOP', 's', 10)];
  }
  const first = await draw();
  await t.redis.reset();
  expect(await draw()).toEqual(first);
  await t.redis.restart();
  expect(await draw()).toEqual(first);
});
