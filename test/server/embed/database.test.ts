import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { attach, open } from 'redthread';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder, waitFor } from '../../support/process.ts';

const root = scratchFolder();
const dir = join(root, 'new/data');
const password = 'pä ss@/?';
let owner;

beforeAll(async () => {
  owner = await open(dir, { requirepass: password, 'enable-debug-command': true, 'proto-max-bulk-len': '8mb' });
});
afterAll(async () => {
  await owner.close();
  rmSync(root, { recursive: true });
});

const blockedCount = async () => Number(/blocked_clients:(\d+)/.exec(await owner.call('INFO', 'clients'))[1]);

describe.each(['open', 'attach'])('a database from %s', (way) => {
  let db;
  beforeAll(async () => {
    db = way === 'open' ? owner : await attach(pathToFileURL(dir));
    return () => db === owner || db.close();
  });
  beforeEach(() => db.call('FLUSHALL'));

  test('gives each reply as its JavaScript type', async () => {
    const replies = await db.batch([
      ['SET', 'né', 'süß 🧵'],
      ['GET', 'né'],
      ['GET', 'none'],
      ['INCRBY', 'n', -5],
      ['INCRBY', 'big', 2n ** 62n],
      ['ZADD', 'z', 1.5, 'a', Number.NEGATIVE_INFINITY, 'b'],
      ['ZRANGE', 'z', 0, -1, 'WITHSCORES'],
      ['HGETALL', 'none'],
      ['SMEMBERS', 'none'],
      ...['true', 'bignum', 'verbatim', 'attrib', 'push'].map((type) => ['DEBUG', 'PROTOCOL', type]),
    ]);
    const scores = [
      ['b', Number.NEGATIVE_INFINITY],
      ['a', 1.5],
    ];
    expect(replies.slice(0, 9)).toEqual(['OK', 'süß 🧵', null, -5, 2n ** 62n, 2, scores, {}, []]);
    expect(replies.slice(9).map((reply) => typeof reply)).toEqual(['boolean', 'bigint', 'string', 'string', 'string']);
  });

  test('keeps a field named __proto__ as a field', async () => {
    await db.call('HSET', 'h', '__proto__', 'x', 'a', 1);
    expect(Object.entries(await db.call('HGETALL', 'h'))).toEqual([
      ['__proto__', 'x'],
      ['a', '1'],
    ]);
  });

  test('takes and gives bytes, also more than a ring holds', async () => {
    const [field, large] = [Buffer.of(0xff, 13, 10), Buffer.alloc(5_000_001, '\xfe\r\n$-1', 'latin1')];
    await db.call('HSET', 'h', field, new Uint8Array([0x80]));
    expect(await db.callBuffer('HGETALL', 'h')).toEqual([[field, Buffer.of(0x80)]]);
    const [, read, length] = await Promise.all([
      db.call('SET', 'k', large),
      db.callBuffer('GET', 'k'),
      db.call('STRLEN', 'k'),
    ]);
    expect([read.equals(large), length]).toEqual([true, large.length]);
  });

  test('runs calls in the order in which they were made', async () => {
    const counts = await Promise.all(Array.from({ length: 5000 }, () => db.call('INCR', 'n')));
    expect(counts.every((count, index) => count === index + 1)).toBe(true);
  });

  test('runs a blocking command or a watch after the calls that were made before it', async () => {
    const setLate = (key) => {
      for (let count = 0; count < 2000; count++) void db.call('SET', 'filler', 'x'.repeat(500));
      void db.call('RPUSH', key, 'late');
    };
    await db.call('RPUSH', 'a', 'early');
    setLate('a');
    expect(await db.call('BRPOP', 'a', 0)).toEqual(['a', 'late']);
    setLate('b');
    expect(await db.watch('other', () => [['LPOP', 'b']])).toEqual(['late']);
  });

  test('rejects an error reply with its code, and a batch with all its replies', async () => {
    await db.call('SET', 'k', 'v');
    await expect(db.call('LPOP', 'k')).rejects.toMatchObject({ name: 'ReplyError', code: 'WRONGTYPE' });
    const error = await db
      .batch([
        ['INCR', 'k'],
        ['INCR', 'n'],
      ])
      .catch((thrown) => thrown);
    expect([error.code, error.replies]).toEqual(['ERR', [error, 1]]);
  });

  test('sends nothing of a batch or a transaction that has a bad value', async () => {
    const commands = [
      ['INCR', 'n'],
      ['SET', 'k', undefined],
    ];
    await expect(db.batch(commands)).rejects.toThrow('Argument 2 of SET must be a string');
    await expect(db.transaction(commands)).rejects.toThrow(TypeError);
    await expect(db.batch(['INCR', 'n'])).rejects.toThrow('A command is its name and then its arguments');
    await expect(db.transaction([['INCR', 'n'], ['GET']])).rejects.toThrow('wrong number of arguments');
    expect(
      await db.transaction([
        ['INCR', 'n'],
        ['BLPOP', 'none', 0],
      ]),
    ).toEqual([1, null]);
  });

  test('keeps commands that change a connection to connections of their own', async () => {
    await expect(db.call('multi')).rejects.toThrow('transaction()');
    await expect(db.batch([['SELECT', 1]])).rejects.toThrow('connect()');
    const connection = db.connect();
    await expect(connection.call('SUBSCRIBE', 'news')).rejects.toThrow('subscribe()');
    await connection.batch([
      ['SELECT', 1],
      ['SET', 'k', 'v'],
      ['WATCH', 'k'],
      ['DEL', 'k'],
    ]);
    expect(await connection.transaction([['SET', 'k', 'w']])).toBe(null);
    const popped = connection.call('BLPOP', 'list', 0).catch(({ code }) => code);
    await connection.close();
    expect(await popped).toBe('REDTHREAD_DISCONNECTED');
    await expect(connection.call('PING')).rejects.toMatchObject({ code: 'REDTHREAD_CLOSED' });
  });

  test('starts a watched transaction over until it wins', async () => {
    const add = () => db.watch('n', async () => [['SET', 'n', Number(await db.call('GET', 'n')) + 1]]);
    await Promise.all(Array.from({ length: 20 }, add));
    expect(await db.call('GET', 'n')).toBe('20');
  });

  test('serves other calls while some are blocked', async () => {
    const waits = [db.call('BLPOP', 'list', 0), db.call('XREAD', 'COUNT', 1, 'block', 0, 'STREAMS', 's', 0)];
    await waitFor(async () => (await blockedCount()) === 2);
    await db.batch([
      ['RPUSH', 'list', 'a'],
      ['XADD', 's', '1-1', 'f', 'v'],
    ]);
    expect(await Promise.all(waits)).toEqual([['list', 'a'], { s: [['1-1', ['f', 'v']]] }]);
  });

  test('delivers messages until each subscription ends, also after its connection is lost', async () => {
    const heard = [];
    const hear = (tag) => (message, channel) => heard.push([tag, message, channel]);
    const first = await db.subscribe(['news', 'süd'], hear(1));
    const second = await db.subscribe('süd', hear(2));
    const third = await db.psubscribe('s*', hear(3), { buffers: true });
    await first.unsubscribe();
    await db.call('CLIENT', 'KILL', 'TYPE', 'pubsub');
    await waitFor(async () => (await db.call('PUBSUB', 'NUMPAT')) === 1);
    expect(
      await db.batch([
        ['PUBLISH', 'news', 'a'],
        ['PUBLISH', 'süd', 'b'],
      ]),
    ).toEqual([0, 2]);
    await waitFor(() => heard.length === 2);
    expect(heard).toEqual([
      [2, 'b', 'süd'],
      [3, Buffer.from('b'), 'süd'],
    ]);
    await Promise.all([second.unsubscribe(), third.unsubscribe()]);
    expect(await db.call('PUBLISH', 'süd', 'c')).toBe(0);
  });

  test('goes on after a request that ends its connection', async () => {
    await expect(db.call('SET', 'k', Buffer.alloc(9 * 1024 ** 2))).rejects.toThrow(/invalid bulk length|has ended/);
    await waitFor(() => db.call('PING').catch(() => false));
    expect(await db.call('EXISTS', 'k')).toBe(0);
  });

  test('works under fake timers', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'setImmediate', 'Date', 'performance', 'queueMicrotask'] });
    expect(await db.call('BLPOP', 'none', 0.001).finally(() => vi.useRealTimers())).toBe(null);
  });
});

test('it has no TCP port, and its socket lies in a private folder', async () => {
  expect(await owner.call('CONFIG', 'GET', 'port', 'appendonly')).toEqual({ port: '0', appendonly: 'yes' });
  expect([dir, dirname(owner.path), owner.path].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o700, 0o600,
  ]);
});

test('its URL serves ioredis, which reads the password there, and node-redis', async () => {
  const [io, node] = [new Redis(owner.url), await createClient({ url: owner.url, password }).connect()];
  await io.set('k', 'v');
  expect(await node.get('k')).toBe('v');
  io.disconnect();
  node.destroy();
});

test('a watch whose function writes the watched key gives up, and says why', async () => {
  const mistaken = () => owner.call('INCR', 'own').then(() => []);
  await expect(owner.watch('own', mistaken)).rejects.toThrow('must return its writes');
  await expect(owner.watch('own')).rejects.toThrow('and then a function');
});

test('a file: URL names a folder also as a string, and no other URL does', async () => {
  await expect(open(pathToFileURL(dir).href)).rejects.toMatchObject({ code: 'REDTHREAD_LOCKED' });
  const refusal = await open('redis://:secret@localhost:6379').catch(({ message }) => message);
  expect(refusal).toContain('not by a redis: URL');
  expect(refusal).not.toContain('secret');
  await expect(attach(undefined)).rejects.toThrow('or the URL from share()');
  await expect(open(':memory:', { Dir: root })).rejects.toThrow('chooses Dir itself');
});

test('a second open is refused with a code, and leaves the first as it was', async () => {
  await expect(open(dir)).rejects.toMatchObject({ code: 'REDTHREAD_LOCKED' });
  expect(existsSync(owner.path)).toBe(true);
  await expect(attach(root)).rejects.toMatchObject({ code: 'REDTHREAD_NOT_OPEN' });
  await expect(open('')).rejects.toThrow('named by its folder');
});

test('closing answers the calls under way, rejects the blocked, and writes no file', async () => {
  const deep = join(root, 'long'.repeat(30));
  mkdirSync(deep);
  const db = await open(deep);
  const guest = await attach(deep);
  const survey = () => readdirSync(deep, { recursive: true }).filter((name) => /rdb$|aof$/.test(name));
  const files = survey();
  const calls = [db.call('BLPOP', 'list', 0), db.call('SET', 'k', 'v')].map((call) => call.catch(({ code }) => code));
  await Promise.all([db.close(), db.close()]);
  expect(await Promise.all(calls)).toEqual(['REDTHREAD_CLOSED', 'OK']);
  await expect(db.call('PING')).rejects.toMatchObject({ code: 'REDTHREAD_CLOSED' });
  await expect(guest.call('PING')).rejects.toMatchObject({ code: 'REDTHREAD_DISCONNECTED' });
  expect([survey(), existsSync(dirname(db.path))]).toEqual([files, false]);

  // An AOF that has outgrown its base is rewritten, however short each run was.
  const again = await open(deep, { 'auto-aof-rewrite-min-size': 1, 'auto-aof-rewrite-percentage': 1 });
  onTestFinished(again.close);
  expect(survey()).not.toEqual(files);
  expect(await guest.call('GET', 'k')).toBe('v');
  await expect(guest.call('SHUTDOWN')).rejects.toThrow('has ended');
  await waitFor(() =>
    again
      .call('PING')
      .catch(({ code }) => code === 'REDTHREAD_CLOSED')
      .then((end) => end === true),
  );
});
