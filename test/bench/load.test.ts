import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { gaps, parseSizes, sizes, zipf } from '../../bench/load/distributions.js';
import { Generator } from '../../bench/load/generator.js';
import { createRequests, PRESETS } from '../../bench/load/mix.js';
import { ReplyCounter } from '../../bench/load/reply-counter.js';
import { localTarget } from '../../bench/load/target.js';
import { Random } from '../../src/numbers/random.ts';
import { listen } from '../check/rig.ts';
import { parseReply } from '../support/client.ts';
import { launch } from '../support/process.ts';
import { serverForTest, useServer } from '../support/server.ts';

const redis = useServer([]);
const generator = new Generator(2);
afterAll(() => generator.close());

function seeded() {
  const random = new Random(1);
  return () => (random.int32() >>> 0) / 2 ** 32;
}
const draws = (count, draw) => Array.from({ length: count }, draw);
const mixOf = (...commands) => ({ commands, keyCount: 100, valueBytes: '10' });

test('replies are counted however they are nested and cut', () => {
  const { reply } = fc.letrec((tie) => ({
    reply: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        '+OK 12\r\n',
        ':-5\r\n',
        '$-1\r\n',
        '*-1\r\n',
        '_\r\n',
        '-ERR no-no\r\n',
        '$0\r\n\r\n',
        '$5\r\n-\r\n*2\r\n',
      ),
      fc.array(tie('reply'), { maxLength: 3 }).map((all) => `*${all.length}\r\n${all.join('')}`),
      fc.tuple(tie('reply'), tie('reply')).map((pair) => `%1\r\n${pair.join('')}`),
    ),
  }));
  const property = fc.property(fc.array(reply), fc.integer({ min: 1, max: 12 }), (replies, pieceBytes) => {
    const text = replies.join('');
    const ends = replies.map((_, at) => replies.slice(0, at + 1).join('').length);
    const counter = new ReplyCounter();
    for (let at = 0, count = 0; at < text.length; at += pieceBytes) {
      count += counter.feed(Buffer.from(text.slice(at, at + pieceBytes)));
      expect(count).toBe(ends.filter((end) => end <= at + pieceBytes).length);
    }
    const errorCount = text.split('-ERR').length - 1;
    expect(counter).toMatchObject({ errorCount, firstError: errorCount > 0 ? 'ERR no-no' : '' });
  });
  fc.assert(property, { seed: 1 });
});

test.each([0.5, 0.99, 1, 2])('Zipf with the exponent %d gives each rank its share', (exponent) => {
  const weights = draws(20, (_, rank) => (rank + 1) ** -exponent);
  const total = weights.reduce((sum, weight) => sum + weight);
  const counts = weights.map(() => 0);
  for (const rank of draws(50_000, zipf(20, exponent, seeded()))) counts[rank]++;
  expect(counts).toHaveLength(20);
  for (const [rank, count] of counts.entries())
    expect(Math.abs(count / 50_000 - weights[rank] / total)).toBeLessThan(0.007);
});

test('sizes and arrivals follow what was asked for', () => {
  expect(new Set(draws(1000, sizes(parseSizes('0-3:5,70'), seeded())))).toEqual(new Set([0, 1, 2, 3, 70]));
  expect(() => parseSizes('9-3')).toThrow('--value-bytes');
  const times = draws(20_000, gaps('poisson', 500, seeded()));
  expect(times.reduce((sum, time) => sum + time) / times.length).toBeCloseTo(2, 1);
  expect(times.filter((time) => time > 2).length / times.length).toBeCloseTo(1 / Math.E, 1);
});

test('a mix fills in its placeholders, keeps other text, and follows its weights', () => {
  const next = createRequests(mixOf('3 EVAL "return {1}" {é}{key} {same} {value} {7-7}', 'PING'), seeded());
  const requests = draws(2000, () => parseReply(next()).value);
  const scripts = requests.filter(([name]) => name === 'EVAL');
  expect(scripts.length / requests.length).toBeCloseTo(0.75, 1);
  const [, source, key, same, value, number] = scripts[0];
  expect([source, key, value.length, number]).toEqual(['return {1}', `{\xc3\xa9}${same}`, 10, '7']);
  expect(() => createRequests(mixOf('subscribe news'))).toThrow('one reply');
});

test.each(Object.keys(PRESETS))('the preset %s fills each key, and gets no error', async (name) => {
  const target = localTarget(redis.server);
  const mix = { ...PRESETS[name], keyCount: 301 };
  await generator.fill(target, mix);
  const result = await generator.run({ target, mix, mode: 'closed', seconds: 0.02, depth: 50, connectionCount: 3 });
  expect([await redis.call('DBSIZE'), result.errors, result.unanswered]).toEqual([301, 0, 0]);
});

test.each(['closed', 'replay', 'open'])('the %s mode counts exactly what the server ran and refused', async (mode) => {
  await redis.call('CONFIG', 'RESETSTAT');
  const mix = mixOf('INCR count', 'INCRBY count x');
  const plan = { target: localTarget(redis.server), mix, mode, seconds: 0.1, depth: 4, connectionCount: 3 };
  const { requests, errors, firstError, histogram } = await generator.run({ ...plan, rate: 8000, arrivals: 'even' });
  expect(requests - errors).toBe(Number(await redis.call('GET', 'count')));
  expect(await redis.client.info('errorstats')).toEqual({ errorstat_ERR: `count=${errors}` });
  expect(firstError).toContain('not an integer');
  expect(histogram.reduce((sum, [, count]) => sum + count, 0)).toBe(requests);
  if (mode === 'open') expect(requests).toBe(800);
});

test('an open loop goes on sending to a stalled server, and counts the wait', async () => {
  const request = '*1\r\n$4\r\nPING\r\n';
  // It answers the greeting, and the 200 requests only when it has them all.
  const server = await listen((socket) => {
    socket.on('data', () => {
      const count = socket.bytesRead / request.length;
      if (count === 1 || count === 201) socket.write('+PONG\r\n'.repeat(Math.max(count - 1, 1)));
    });
  });
  const plan = {
    mix: mixOf('PING'),
    mode: 'open',
    rate: 1000,
    arrivals: 'even',
    seconds: 0.2,
    depth: 1,
    connectionCount: 1,
  };
  const { requests, latencyMs } = await generator.run({ ...plan, target: localTarget(server) });
  expect(requests).toBe(200);
  expect(latencyMs.p50).toBeGreaterThan(95);
});

test('the command logs in, selects the database, and writes its figures without the password', async () => {
  const server = await serverForTest(['--requirepass', 'hush']);
  const path = join(server.dir, 'load.json');
  const run = (password) =>
    launch([
      process.execPath,
      'bench/load/run.js',
      '--url',
      `redis://:${password}@127.0.0.1:${server.port}/2`,
      '--rate',
      100,
      '--seconds',
      0.1,
      '--keys',
      10,
      '--json',
      path,
    ]);
  const [right, wrong] = [run('hush'), run('other')];
  expect([await right.exited, await wrong.exited, wrong.output]).toEqual([0, 1, expect.stringContaining('WRONGPASS')]);
  const text = readFileSync(path, 'utf8');
  expect(text).not.toContain('hush');
  const { latencyMs, rate, server: about } = JSON.parse(text);
  expect([Object.keys(latencyMs), rate > 0]).toEqual([['p50', 'p90', 'p99', 'p999', 'max'], true]);
  expect(about).toMatchObject({ settings: { port: `${server.port}` }, threads: { io_thread_0: expect.any(String) } });
  const [, keyspace] = await (await server.connect()).pipeline([
    ['AUTH', 'hush'],
    ['INFO', 'keyspace'],
  ]);
  expect(keyspace).toContain('db2:keys=10,');
});
