import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { withGenerator } from '../../bench/load/generator.js';
import { localTarget } from '../../bench/load/target.js';
import { createDisguise } from '../../bench/trace/disguise.js';
import { readTrace, toText } from '../../bench/trace/file.js';
import { Grammar } from '../../bench/trace/grammar.js';
import { planReplay } from '../../bench/trace/plan.js';
import { readLog, watch, writeTrace } from '../../bench/trace/recording.js';
import { quote } from '../../src/bytes/quoting.ts';
import { ReplyError } from '../support/client.ts';
import { launch, waitFor } from '../support/process.ts';
import { useServer } from '../support/server.ts';

const redis = useServer([]);
const fileNamed = (name) => join(redis.server.dir, name);
let disguise;
beforeAll(async () => {
  disguise = createDisguise(await Grammar.load());
});

// What is marked with ! is users' data.
test.each([
  'SET !user:1 !123456 EX 60 NX',
  'set !nx !EX px 100',
  'INCRBY !4711 !250000',
  'HSET !the-h !count !31337 !FIELDS !secret',
  'HEXPIRE !the-h 30 FIELDS 2 !name !mail',
  'ZADD !the-z GT CH !1234567.25 !alice !-7654321 !bob',
  'ZRANGE !the-z 0 -1 WITHSCORES',
  'ZRANGE !the-z !(1700000000000 +inf BYSCORE LIMIT 0 10',
  'ZRANGEBYLEX !the-z ![alice +',
  'ZUNIONSTORE !out 2 !the-za !the-zb WEIGHTS 1 2 AGGREGATE MAX',
  'SETBIT !bits !912345 1',
  'BITFIELD !bits INCRBY u8 !#123456 !100200 GET i16 !654321',
  'GEOADD !places !13.361389 !38.115556 !Palermo',
  'XADD !the-s MAXLEN ~ 1000 * !LIMIT !424242',
  'XREAD COUNT 5 STREAMS !the-s1 !the-s2 0-0 $',
  'XGROUP CREATE !the-s !billing $ MKSTREAM',
  'SCAN 0 COUNT 100 MATCH !user:* TYPE hash',
  'LMPOP 2 !the-la !the-lb LEFT COUNT 3',
  'PUBLISH !news !hello',
])('%s keeps its shape and loses its data', async (line) => {
  const marked = line.split(' ');
  const words = marked.map((word) => word.replace(/^!/, ''));
  const disguised = disguise(words, 0).map(toText);
  expect(disguised.map((word, at) => (word === words[at] ? word : `!${words[at]}`))).toEqual(marked);
  if (words[0] !== 'GEOADD') expect(disguised.map(({ length }) => length)).toEqual(words.map(({ length }) => length));
  expect((await redis.client.pipeline([disguised]))[0]).not.toBeInstanceOf(ReplyError);
});

test('equal words stay equal, times move to the replay, and all of an unknown command is hidden', () => {
  const [, first, second, again] = disguise(['MGET', 'first', 'second', 'first'], 0).map(toText);
  expect([first === again, first === second]).toEqual([true, false]);
  expect(disguise(['EXPIREAT', 'k', '1060'], 1_000_000)[2]).toEqual({ inMs: 60_000, unitMs: 1000 });
  expect(disguise(['GRAPH.QUERY', 'people', 'MATCH'], 0).slice(1).every(Array.isArray)).toBe(true);
  expect(disguise(['RPUSH', 'k', ...Array(20_000).fill('x')], 0)).toHaveLength(20_002);
});

test("a live server is recorded, with a script's commands in place of its call", async () => {
  const watching = watch(localTarget(redis.server), { seconds: 30, maxCommands: 1000, stop: new Promise(() => {}) });
  let lines;
  void watching.then((all) => {
    lines = all;
  });
  await waitFor(async () => {
    await redis.client.pipeline(Array(100).fill(['EVAL', "redis.call('SET', KEYS[1], 'private')", 1, 'customer']));
    return lines;
  });
  const counts = await writeTrace(fileNamed('live'), lines, { isRaw: false });
  expect(counts).toEqual({ commands: 500, leftOut: 500, unreadable: 0 });
  expect(readFileSync(fileNamed('live'), 'latin1')).not.toMatch(/private|customer|127\.0/);
});

test('a saved log is replayed with each connection in order and in its database, but not over data', async () => {
  const odd = 'a" "b\\\r\n\xff\0';
  const line = (at, db, client, ...words) =>
    `1700000000.${String(at).padStart(6, '0')} [${db} ${client}] ${words.map(quote).join(' ')}`;
  const pushes = Array.from({ length: 300 }, (_, at) =>
    line(at * 100, at % 3, `[::1]:${at % 3}`, 'RPUSH', 'list', `${at}`),
  );
  const lines = [
    '\xef\xbb\xbfOK',
    ...pushes,
    '',
    line(40_000, 1, 'unix:/s', 'SHUTDOWN'),
    line(50_000, 5, 'unix:/s', 'SET', 'k', odd),
    line(60_000, 0, 'x', 'GET', 'cut').slice(0, -2),
  ];
  writeFileSync(fileNamed('log'), lines.join('\r\n'), 'latin1');
  const path = fileNamed('saved');
  expect(await writeTrace(path, readLog(fileNamed('log')), { isRaw: true })).toEqual({
    commands: 301,
    leftOut: 1,
    unreadable: 1,
  });

  const plan = { ...planReplay(path, 5), target: localTarget(redis.server) };
  expect(plan).toMatchObject({ seconds: 0.01, connectionCount: 4 });
  expect(await withGenerator(2, (generator) => generator.run(plan))).toMatchObject({ errors: 0, unanswered: 0 });
  const [, list, , value] = await redis.client.pipeline([
    ['SELECT', 2],
    ['LRANGE', 'list', 0, -1],
    ['SELECT', 5],
    ['GET', 'k'],
  ]);
  expect([list, value]).toEqual([Array.from({ length: 100 }, (_, at) => `${3 * at + 2}`), odd]);

  const again = launch([
    process.execPath,
    'bench/trace/run.js',
    'replay',
    path,
    '--url',
    `redis://127.0.0.1:${redis.server.port}`,
  ]);
  expect([await again.exited, again.output]).toEqual([1, expect.stringContaining('--force')]);
  expect(() => readTrace(fileNamed('log'), () => {})).toThrow('import it');
});
