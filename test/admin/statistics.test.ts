import { describe, expect, test } from 'vitest';
import { LatencyHistogram } from '../../src/core/command/latency-histogram.ts';
import { parseSyntax } from '../../src/core/command/syntax.ts';
import { useServer } from '../support/server.ts';

const redis = useServer();

describe('INFO', () => {
  test('names as its executable the program that starts a server', async () => {
    expect((await redis.client.info('server')).executable).toMatch(/\/dist\/cli\.js$/);
  });

  test('counts calls, refusals, failures, errors and bytes from the latest reset', async () => {
    await redis.client.pipeline([
      ['CONFIG', 'RESETSTAT'],
      ['SET', 'k', 'v'],
      ['GET', 'k'],
      ['GET', 'x'],
      ['GET'],
      ['LPOP', 'k'],
    ]);
    const info = await redis.client.info('everything');
    expect(info.cmdstat_get).toMatch(/^calls=2,usec=\d+,usec_per_call=[\d.]+,rejected_calls=1,failed_calls=0$/);
    expect(info.cmdstat_lpop).toMatch(/^calls=1,.*failed_calls=1$/);
    expect(info.latency_percentiles_usec_set).toMatch(/^p50=[\d.]+,p99=[\d.]+,p99\.9=[\d.]+$/);
    expect(info).toMatchObject({
      keyspace_hits: '1',
      keyspace_misses: '1',
      errorstat_WRONGTYPE: 'count=1',
      total_error_replies: '2',
    });
    expect(Number(info.total_net_input_bytes)).toBeLessThan(200);
  });

  test('blames an error in a transaction on its command alone', async () => {
    await redis.client.pipeline([['CONFIG', 'RESETSTAT'], ['MULTI'], ['SELECT', 99], ['EXEC']]);
    const { cmdstat_select: select, cmdstat_exec: exec } = await redis.client.info('commandstats');
    expect([select.at(-1), exec.at(-1)]).toEqual(['1', '0']);
  });

  test('gives the sections that are asked for, and the versions that clients go by', async () => {
    const titles = async (...sections) => (await redis.call('INFO', ...sections)).match(/^# \w+/gm);
    expect(await titles('CPU', 'server')).toEqual(['# Server', '# CPU']);
    expect(await titles()).not.toContain('# Commandstats');
    expect(await redis.client.info('server')).toMatchObject({
      redis_version: '8.8.0',
      redthread_version: expect.any(String),
    });
  });

  test("cannot be given a line by a script's error code", async () => {
    await redis.raw('EVAL', 'return {err = ARGV[1]}', 0, 'X:1\r\nrole:forged rest');
    expect((await redis.client.info('errorstats')).role).toBeUndefined();
  });
});

test('the slow log keeps the latest commands, shortened and without secrets', async () => {
  await redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', 0, 'slowlog-max-len', 3);
  for (let count = 0; count < 10; count++) await redis.call('PING');
  await redis.call('RPUSH', 'l', 'x'.repeat(130), ...new Array(40).fill(1));
  await redis.raw('HELLO', 2, 'AUTH', 'nobody', 'secret');
  await redis.call('CONFIG', 'SET', 'slowlog-log-slower-than', -1);
  const [hello, push, ...rest] = (await redis.call('SLOWLOG', 'GET', -1)).map((entry) => entry[3]);
  expect(hello).toEqual(['HELLO', '2', 'AUTH', '(redacted)', '(redacted)']);
  expect([push.length, push[2].slice(126), push[31]]).toEqual([32, 'xx... (2 more bytes)', '... (12 more arguments)']);
  expect(rest).toEqual([['PING']]);
});

test('LATENCY records a pause that reaches the threshold', async () => {
  await redis.client.pipeline([
    ['CONFIG', 'SET', 'latency-monitor-threshold', 10],
    ['DEBUG', 'SLEEP', 0.02],
  ]);
  const [, , latestMs] = (await redis.call('LATENCY', 'LATEST')).find(([event]) => event === 'command');
  expect(latestMs).toBeGreaterThanOrEqual(19);
  expect(await redis.call('LATENCY', 'GRAPH', 'command')).toMatch(/^command - high \d+ ms/);
  expect(await redis.call('LATENCY', 'RESET', 'command', 'other')).toBe(1);
});

test('percentiles are right to 3%', () => {
  const histogram = new LatencyHistogram();
  for (let microseconds = 1; microseconds <= 10_000; microseconds++) histogram.record(microseconds);
  for (const percentile of [1, 50, 99, 100]) {
    expect(Math.abs(histogram.microsecondsAt(percentile) / (percentile * 100) - 1)).toBeLessThan(0.032);
  }
});

describe('COMMAND', () => {
  test('describes a command', async () => {
    const [mset, unknown] = await redis.call('COMMAND', 'INFO', 'MSET', 'nothing');
    expect(mset.slice(0, 7)).toEqual(['mset', -3, ['write', 'denyoom'], 1, -1, 2, ['@write', '@string', '@slow']]);
    expect(unknown).toBeNull();
  });

  test.each([
    ['MSET a 1 b 2', ['a', 'b']],
    ['ZUNIONSTORE d 2 a b WEIGHTS 1 2', ['d', 'a', 'b']],
    ['XREAD COUNT 1 STREAMS a b 0 0', ['a', 'b']],
    ['EVAL script 0', []],
  ])('finds the keys of %s', async (line, keys) => {
    expect(await redis.call('COMMAND', 'GETKEYS', ...line.split(' '))).toEqual(keys);
  });

  test('gives arguments as a tree', () => {
    expect(parseSyntax('key [NX | EX seconds] score member [score member ...]')).toMatchObject([
      { type: 'key' },
      {
        type: 'oneof',
        isOptional: true,
        children: [{ token: 'NX' }, { token: 'EX', children: [{ name: 'seconds' }] }],
      },
      { type: 'block', isMultiple: true, children: [{ name: 'score' }, { name: 'member' }] },
    ]);
  });
});
