import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Dice } from '../../interop/fuzz/dice.ts';
import { DISPUTED_TEXT, SAMPLES, SMALL_LIMITS } from '../rdb/samples.ts';
import { afterRestart, boot, EFFORT, folderForTest, readFiles } from '../rig.ts';

const FAR_MS = 4_102_444_800_000;
const DUMPS_ONLY = { save: '', ...SMALL_LIMITS };
const TYPES = ['string', 'list', 'set', 'zset', 'hash', 'stream'];
const digestOf = (server) => server.digest();
const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A table of more than 2400 entries has several segments. */
function fill(server, dice, largest = 500) {
  for (const db of [0, 1, 2]) {
    server.call('SELECT', db);
    server.call('DEBUG', 'POPULATE', largest / 4, `filler${db}`);
    for (const [number, size] of [3, 40, db === 0 ? largest : 100].entries()) {
      const members = range(size, (index) => `m${index}`);
      server.call('SET', `string${number}`, 'x'.repeat(size), 'PXAT', FAR_MS);
      server.call('RPUSH', `list${number}`, ...members);
      server.call('SADD', `set${number}`, ...members);
      server.call('ZADD', `zset${number}`, ...members.flatMap((member) => [dice.int(0, 99), member]));
      server.call('HSET', `hash${number}`, ...members.flatMap((member) => [member, dice.word()]));
      server.call('HPEXPIREAT', `hash${number}`, FAR_MS, 'FIELDS', 1, 'm1');
      for (let id = 1; id <= Math.min(size, 200); id++) server.call('XADD', `stream${number}`, id, 'n', id);
      server.call('XGROUP', 'CREATE', `stream${number}`, 'group', 0);
      server.call('XREADGROUP', 'GROUP', 'group', 'ann', 'COUNT', size >> 1, 'STREAMS', `stream${number}`, '>');
    }
  }
}

function randomChange(dice) {
  const key = (type = dice.pick(...TYPES)) => `${type}${dice.pick(0, 1, 2, 2)}`;
  const filler = () => `filler${dice.int(0, 2)}:${dice.int(0, 1000)}`;
  const member = () => `m${dice.int(0, dice.pick(5, 3000))}`;
  const side = () => dice.pick('LEFT', 'RIGHT');
  const type = dice.pick(...TYPES);
  const drastic = [
    ['FLUSHDB', dice.pick('SYNC', 'ASYNC')],
    ['SWAPDB', dice.int(0, 3), dice.int(0, 3)],
    ['RENAME', key(type), key(type)],
    ['COPY', key(type), key(type), 'REPLACE'],
    ['MOVE', key(), 3],
    [dice.pick('DEL', 'UNLINK'), key()],
    ['LTRIM', key('list'), dice.int(0, 50), dice.pick(55, -50)],
    ['ZREMRANGEBYRANK', key('zset'), 5, dice.pick(100, -5)],
    ['SUNIONSTORE', key('set'), key('set'), key('set')],
    ['XGROUP', 'DELCONSUMER', key('stream'), 'group', 'ann'],
    ['XTRIM', key('stream'), 'MAXLEN', dice.int(0, 300)],
    ['PEXPIRE', key(), 1],
  ];
  const usual = [
    ['SELECT', dice.int(0, 3)],
    ['SET', filler(), dice.word()],
    ['RENAME', filler(), filler()],
    ['MOVE', filler(), dice.int(0, 3)],
    ['PEXPIRE', filler(), 1],
    ['DEL', filler(), filler()],
    ['APPEND', key('string'), 'y'],
    ['SETBIT', key('string'), dice.int(0, 99), 1],
    ['PERSIST', key()],
    ['LMOVE', key('list'), key('list'), side(), side()],
    ['LSET', key('list'), dice.int(0, 3000), dice.word()],
    ['LINSERT', key('list'), 'BEFORE', member(), dice.word()],
    ['LREM', key('list'), 1, member()],
    ['SMOVE', key('set'), key('set'), member()],
    ['SPOP', key('set'), 2],
    ['ZINCRBY', key('zset'), 1.5, member()],
    ['ZPOPMIN', key('zset')],
    ['HSET', key('hash'), member(), dice.word()],
    ['HDEL', key('hash'), member()],
    ['HPEXPIRE', key('hash'), dice.pick(1, 1e9), 'FIELDS', 1, member()],
    ['HGETALL', 'hash1'],
    ['XADD', key('stream'), '*', 'n', 0],
    ['XDEL', key('stream'), dice.int(1, 200)],
    ['XACK', key('stream'), 'group', dice.int(1, 200)],
    ['XCLAIM', key('stream'), 'group', 'bob', 0, dice.int(1, 200)],
    ['XREADGROUP', 'GROUP', 'group', 'bob', 'COUNT', 2, 'STREAMS', key('stream'), dice.pick('>', 0)],
  ];
  return dice.pick(...(dice.chance(0.03) ? drastic : usual));
}

/** The digest leaves out consumer groups, so they are compared apart. */
function groupsOf(server) {
  server.call('SELECT', 0);
  return server.call(
    'EVAL',
    "return cjson.encode(redis.call('XINFO', 'STREAM', 'stream2', 'FULL', 'COUNT', 0)[20])",
    0,
  );
}

describe('a snapshot', () => {
  test.each(range(2 * EFFORT, (seed) => seed))(
    'has the data of its start, whatever changes (seed %i)',
    async (seed) => {
      const [dir, dice] = [folderForTest(), new Dice(seed)];
      const server = await boot(dir, DUMPS_ONLY);
      fill(server, dice, 2600);
      const before = [server.digest(), groupsOf(server)];
      const asCommands = seed % 2 === 1;
      server.call('CONFIG', 'SET', 'aof-use-rdb-preamble', 'no');
      server.call(asCommands ? 'BGREWRITEAOF' : 'BGSAVE');
      if (seed % 3 === 0) {
        server.call('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-random');
        server.call('CONFIG', 'SET', 'maxmemory', Math.floor(server.info('used_memory') * 0.9));
      }
      // The walk is stepped by hand, so that a seed always gives the same interleaving.
      for (let isWalking = true; isWalking; isWalking = server.snapshots.step()) {
        for (let left = dice.int(0, 12); left > 0; left--) server.call(...randomChange(dice));
        server.writer.work();
      }
      await server.settle();
      expect(server.digest()).not.toBe(before[0]);
      const directives = { ...DUMPS_ONLY, appendonly: asCommands ? 'yes' : 'no' };
      expect(await afterRestart(dir, directives, (loaded) => [loaded.digest(), groupsOf(loaded)])).toEqual(before);
    },
  );

  test('that follows an aborted one is complete', async () => {
    const dir = folderForTest();
    const server = await boot(dir, DUMPS_ONLY);
    fill(server, new Dice(1));
    server.call('BGSAVE');
    for (let left = 10; left > 0; left--) server.snapshots.step();
    server.dumps.abort();
    expect(server.call('BGSAVE')).toBe('Background saving started');
    await server.settle();
    expect(readFiles(dir).map(([name]) => name)).toEqual(['dump.rdb']);
    expect(await afterRestart(dir, DUMPS_ONLY, digestOf)).toBe(server.digest());
  });

  test('is not disturbed by a SAVE of the values that it is in the middle of', async () => {
    const dir = folderForTest();
    const server = await boot(dir, DUMPS_ONLY);
    fill(server, new Dice(1));
    const before = server.digest();
    server.call('BGREWRITEAOF');
    server.call('SELECT', 0);
    server.call('RPOP', 'list2');
    server.call('HDEL', 'hash2', 'm7');
    expect(server.call('SAVE')).toBe('OK');
    await server.settle();
    expect(await afterRestart(dir, DUMPS_ONLY, digestOf)).toBe(server.digest());
    server.call('DEBUG', 'LOADAOF');
    expect(server.digest()).toBe(before);
  });

  test('frees a database that was flushed under it', async () => {
    const server = await boot(folderForTest(), DUMPS_ONLY);
    const { store, keyspace } = server.core;
    const emptyBytes = store.arena.usedBytes;
    server.call('DEBUG', 'POPULATE', 1000);
    server.call('BGSAVE');
    server.call('FLUSHDB', 'SYNC');
    await server.settle();
    keyspace.context.reclaimer.work();
    expect(store.arena.usedBytes).toBe(emptyBytes);
  });

  test.each(['noeviction', 'allkeys-lru'])('leaves all of maxmemory to new data after a flush (%s)', async (policy) => {
    const server = await boot(folderForTest(), { save: '', 'maxmemory-policy': policy });
    server.call('DEBUG', 'POPULATE', 3000, 'old', 1000);
    server.call('CONFIG', 'SET', 'maxmemory', server.info('used_memory'));
    server.writer.isStalled = true;
    server.call('BGREWRITEAOF');
    server.call('FLUSHALL');
    const replies = range(2000, (index) => server.call('SET', `new:${index}`, 'x'.repeat(1000)));
    expect(server.snapshots.isBusy).toBe(true);
    expect([new Set(replies), server.call('DBSIZE')]).toEqual([new Set(['OK']), 2000]);
  });

  test('takes only the changed piece of a long string ahead of its turn', async () => {
    const dir = folderForTest();
    const server = await boot(dir, { save: '' });
    const bitCount = 8 * 16 * 1024 ** 2;
    for (const bit of [0, bitCount / 2, bitCount - 1]) server.call('SETBIT', 'bitmap', bit, 1);
    const [before, usedBytes] = [server.digest(), server.core.store.arena.usedBytes];
    server.writer.isStalled = true;
    server.call('BGSAVE');
    server.call('SETBIT', 'bitmap', bitCount / 2, 0);
    expect(server.snapshots.bufferedBytes).toBeLessThan(256 * 1024);
    expect(server.core.store.arena.usedBytes - usedBytes).toBeLessThan(1024);
    server.writer.isStalled = false;
    server.writer.work();
    await server.settle();
    expect(await afterRestart(dir, { save: '' }, digestOf)).toBe(before);
  });

  test('waits for a slow writer, and keeps a list too large for memory in order', async () => {
    const dir = folderForTest();
    const server = await boot(dir, { save: '', rdbcompression: 'no' });
    server.call('RPUSH', 'list', ...range(1200, (index) => String(index).padEnd(8000, 'x')));
    const before = server.digest();
    server.writer.isStalled = true;
    server.call('BGSAVE');
    for (const index of [-1, 600, 0]) server.call('LSET', 'list', index, 'changed');
    while (server.snapshots.step());
    expect(server.snapshots.bufferedBytes).toBeLessThan(2 * 1024 ** 2);
    server.writer.isStalled = false;
    await nextTurn();
    await server.settle();
    expect(await afterRestart(dir, { save: '' }, digestOf)).toBe(before);
  });

  test.each(['yes', 'no'])('keeps every encoding, with aof-use-rdb-preamble %s', async (preamble) => {
    const server = await boot(folderForTest(), { ...DUMPS_ONLY, 'aof-use-rdb-preamble': preamble });
    for (const command of [...SAMPLES, ['RPUSH', 'disputed', DISPUTED_TEXT]]) server.call(...command);
    server.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('one', function() return 1 end)");
    const before = server.digest();
    server.call('BGREWRITEAOF');
    await server.settle();
    expect(server.call('DEBUG', 'LOADAOF')).toBe('OK');
    expect([server.digest(), server.call('FCALL', 'one', 0)]).toEqual([before, 1]);
  });
});
