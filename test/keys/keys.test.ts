import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { useServer } from '../support/server.ts';

const server = useServer();
const { call } = server;
const LATER_SECONDS = 9_000_000_000;

/** Runs commands that are written as lines, and gives the replies, with errors as their text. */
async function run(...lines) {
  const replies = await server.client.pipeline(lines.map((line) => line.split(' ')));
  return replies.map((reply) => (reply instanceof Error ? reply.message : reply));
}

describe('expiry', () => {
  test('TTL tells a missing key from one that stays, and PERSIST makes a key stay', async () => {
    const replies = await run(
      'TTL k',
      'SET k v',
      'TTL k',
      'EXPIRE k 1000',
      'PERSIST k',
      'PERSIST k',
      'PTTL k',
      'GET k',
    );
    expect(replies).toEqual([-2, 'OK', -1, 1, 1, 0, -1, 'v']);
  });

  test('time stands still in a transaction', async () => {
    const replies = await run('MULTI', 'SET k v PX 1', 'DEBUG SLEEP 0.005', 'PTTL k', 'EXEC');
    expect(replies.at(-1)).toEqual(['OK', 'OK', 1]);
  });

  test.each([
    ['NX', [1, 0, 0]],
    ['XX', [0, 1, 1]],
    ['GT', [0, 0, 1]],
    ['LT', [1, 1, 0]],
  ])('%s decides for a key that stays, and for an earlier and a later time', async (option, expected) => {
    await run('SET a v', 'SET b v EX 2000', 'SET c v EX 500');
    expect(await run(...['a', 'b', 'c'].map((key) => `EXPIRE ${key} 1000 ${option}`))).toEqual(expected);
  });

  test.each([
    ['EXPIRE k 1 NX GT', 'ERR NX and XX, GT or LT options at the same time are not compatible'],
    ['EXPIRE k 1 GT LT', 'ERR GT and LT options at the same time are not compatible'],
    ['EXPIRE k x SOON', 'ERR Unsupported option SOON'],
    ['EXPIRE k 1 a\nb\r\n', 'ERR Unsupported option a b'],
    ['EXPIRE k 9223372036854776', "ERR invalid expire time in 'expire' command"],
    ['PEXPIRE k 9223372036854775807', "ERR invalid expire time in 'pexpire' command"],
  ])('%j is refused', async (line, message) => {
    expect(await run(line)).toEqual([message]);
  });

  test('a time past 2^53 is kept exactly, and one in the past deletes the key', async () => {
    const replies = await run('SET k v', 'PEXPIREAT k 9223372036854775001', 'PEXPIRETIME k', 'EXPIRE k -1', 'DBSIZE');
    expect(replies).toEqual(['OK', 1, 9223372036854775001n, 1, 0]);
  });

  test('SCAN expires the keys that it meets, also those of another type than it asks for', async () => {
    await run('DEBUG SET-ACTIVE-EXPIRE 0', 'SET due v PX 1');
    await waitFor(async () => (await call('KEYS', '*')).length === 0);
    expect(await run('SCAN 0 TYPE list', 'DBSIZE', 'DEBUG SET-ACTIVE-EXPIRE 1')).toEqual([['0', []], 0, 'OK']);
  });

  test('keys expire untouched, unless that is turned off', async () => {
    await run('DEBUG SET-ACTIVE-EXPIRE 0', 'CONFIG RESETSTAT', 'SET due v PX 1', 'SET later v EX 1000');
    await waitFor(async () => (await call('KEYS', '*')).length === 1);
    expect(await run('DBSIZE', 'DEBUG SET-ACTIVE-EXPIRE 1')).toEqual([2, 'OK']);
    await waitFor(async () => (await call('DBSIZE')) === 1);
    const info = await server.client.info();
    expect(info).toMatchObject({ expired_keys: '1', expired_keys_active: '1' });
    expect(info.db0).toMatch(/^keys=1,expires=1,avg_ttl=9\d{5},subexpiry=0$/);
  });
});

describe('moving keys', () => {
  test('RENAME takes the value and the expiry along, in place of those of the new name', async () => {
    await run(`SET a 1 EXAT ${LATER_SECONDS}`, 'RPUSH b x', 'SET c 3');
    expect(await run('RENAME a b', 'EXISTS a', 'GET b', 'EXPIRETIME b')).toEqual(['OK', 0, '1', LATER_SECONDS]);
    expect(await run('RENAMENX b c', 'RENAME c b', 'TTL b', 'RENAME b b')).toEqual([0, 'OK', -1, 'OK']);
    expect(await run('RENAME a a')).toEqual(['ERR no such key']);
  });

  test('a copy is independent of its source', async () => {
    await call('HSET', 'a', 'f', 'x'.repeat(100));
    const replies = await run('COPY a b', 'HSET b g 1', 'COPY a b', 'HLEN a', 'COPY a b REPLACE', 'DEL a', 'HLEN b');
    expect(replies).toEqual([1, 1, 0, 1, 1, 1, 1]);
  });

  test('MOVE, COPY and SWAPDB reach other databases', async () => {
    expect(await run('SET a 1', 'COPY a b DB 1', 'MOVE a 1', 'DBSIZE', 'SWAPDB 0 1', 'MGET a b')).toEqual([
      'OK',
      1,
      1,
      0,
      'OK',
      ['1', '1'],
    ]);
    expect(await run('MOVE a 0', 'MOVE a 99', 'SWAPDB 99 x')).toEqual([
      'ERR source and destination objects are the same',
      'ERR DB index is out of range',
      'ERR invalid second DB index',
    ]);
  });

  test('a list that is renamed into place serves a blocked client', async () => {
    const other = await server.connect();
    const popped = other.call('BLPOP', 'b', 0);
    await run('RPUSH a x', 'RENAME a b');
    expect(await popped).toEqual(['b', 'x']);
  });
});

describe('looking at keys', () => {
  test('KEYS, RANDOMKEY and TOUCH see the keys that exist', async () => {
    const replies = await run('RANDOMKEY', 'SET ab 1', 'RANDOMKEY', 'SET b 1', 'KEYS a?', 'TOUCH ab b c');
    expect(replies).toEqual([null, 'OK', 'ab', 'OK', ['ab'], 2]);
  });

  test('OBJECT gives the idle time or the frequency, as the policy has it', async () => {
    await call('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lfu', 'lfu-decay-time', 0);
    const replies = await run(
      'SET k 1',
      'OBJECT FREQ k',
      'OBJECT IDLETIME k',
      'CONFIG SET maxmemory-policy noeviction',
    );
    expect(replies).toEqual(['OK', 5, expect.stringContaining('idle time not tracked'), 'OK']);
    expect(await run('OBJECT ENCODING k', 'OBJECT FREQ k', 'OBJECT REFCOUNT none')).toEqual([
      'int',
      expect.stringContaining('frequency not tracked'),
      null,
    ]);
  });

  test('MEMORY USAGE and MEMORY STATS agree on what the data takes', async () => {
    await call('SET', 'k', 'x'.repeat(5000));
    const [usage, none, stats] = await run('MEMORY USAGE k SAMPLES 0', 'MEMORY USAGE none', 'MEMORY STATS');
    expect(usage).toBeGreaterThan(5000);
    expect([stats[stats.indexOf('dataset.bytes') + 1], none]).toEqual([usage, null]);
  });
});
