import { describe, expect, test } from 'vitest';
import { Slice } from '../../../src/bytes/slice.ts';
import { Crc64 } from '../../../src/core/rdb/crc64.ts';
import { dumpCommands } from '../../../src/persistence/transfer/dump-commands.ts';
import { Payloads } from '../../../src/persistence/transfer/payloads.ts';
import { ReplyError } from '../../support/client.ts';
import { ON_WORKERS, useServer } from '../../support/server.ts';
import { createRig } from '../rdb/rig.ts';
import { SAMPLES, SMALL_LIMIT_ARGS } from '../rdb/samples.ts';

function sealed(body, version = 11) {
  const text = `${body}${String.fromCharCode(version)}\0`;
  return text + new Crc64().update(Slice.of(text)).toBytes();
}

const VALUE = sealed('\x00\x01v');
const error = (message) => new ReplyError(message);

describe('over a socket', () => {
  const t = useServer([...ON_WORKERS, ...SMALL_LIMIT_ARGS]);

  test('RESTORE brings back what DUMP gave, for every encoding', async () => {
    await t.client.pipeline(SAMPLES);
    const digest = await t.call('DEBUG', 'DIGEST');
    for (const key of await t.call('KEYS', '*')) {
      const [payload, expiry] = await t.client.pipeline([
        ['DUMP', key],
        ['PEXPIRETIME', key],
        ['DEL', key],
      ]);
      expect(await t.call('RESTORE', key, Math.max(expiry, 0), payload, 'ABSTTL')).toBe('OK');
    }
    expect(await t.call('DEBUG', 'DIGEST')).toBe(digest);
    expect(await t.call('HPEXPIRETIME', 'large expiring hash', 'FIELDS', 2, 'f1', 'f3')).toEqual([
      4_102_444_800_000, -1,
    ]);
    expect(await t.call('DUMP', 'missing')).toBeNull();
  });

  test('a payload has version 12 only while a field expires', async () => {
    const version = async () => (await t.call('DUMP', 'h')).at(-10).charCodeAt(0);
    await t.client.pipeline([
      ['HSET', 'h', 'f', 'v'],
      ['HEXPIRE', 'h', 1000, 'FIELDS', 1, 'f'],
    ]);
    expect(await version()).toBe(12);
    await t.call('HPERSIST', 'h', 'FIELDS', 1, 'f');
    expect(await version()).toBe(11);
  });

  test.each([
    [[0, VALUE], 'BUSYKEY Target key name already exists.'],
    [[-1, VALUE, 'REPLACE'], 'ERR Invalid TTL value, must be >= 0'],
    [['9223372036854775807', VALUE, 'REPLACE'], "ERR invalid expire time in 'restore' command"],
    [[0, VALUE, 'FREQ', 256], 'ERR Invalid FREQ value, must be >= 0 and <= 255'],
    [[0, VALUE, 'FREQ', 1, 'IDLETIME', 1], 'ERR syntax error'],
    [[0, VALUE.replace('v', 'w'), 'REPLACE'], 'ERR DUMP payload version or checksum are wrong'],
    [[0, sealed('\x00\x01v', 15), 'REPLACE'], 'ERR DUMP payload version or checksum are wrong'],
    [[0, sealed('\x02\x00'), 'REPLACE'], 'ERR Bad data format'],
    [[0, sealed('\x1c', 14), 'REPLACE'], 'ERR Bad data format'],
  ])('a refused RESTORE leaves the key as it was (%#)', async (args, message) => {
    await t.call('SET', 'k', 'old');
    expect(
      await t.client.pipeline([
        ['RESTORE', 'k', ...args],
        ['GET', 'k'],
      ]),
    ).toEqual([error(message), 'old']);
  });

  test('RESTORE sets the idle time, and wakes a blocked client', async () => {
    await t.call('RESTORE', 'k', 0, VALUE, 'IDLETIME', 5000);
    expect(await t.call('OBJECT', 'IDLETIME', 'k')).toBeGreaterThanOrEqual(5000);
    const popped = (await t.connect()).call('BLPOP', 'list', 0);
    await t.call('RESTORE', 'list', 0, sealed('\x01\x01\x01a'));
    expect(await popped).toEqual(['list', 'a']);
  });

  test('FUNCTION RESTORE brings back what FUNCTION DUMP gave', async () => {
    await t.call('FUNCTION', 'LOAD', "#!lua name=lib\nredis.register_function('f', function() return 7 end)");
    const [payload] = await t.client.pipeline([
      ['FUNCTION', 'DUMP'],
      ['FUNCTION', 'FLUSH'],
    ]);
    const restores = [VALUE, sealed('\xf5\x20short'), payload].map((bytes) => ['FUNCTION', 'RESTORE', bytes]);
    expect(await t.client.pipeline([...restores, ['FCALL', 'f', 0]])).toEqual([
      error('ERR given type is not a function'),
      error('ERR Failed loading library payload'),
      'OK',
      7,
    ]);
  });

  test("a value's digest is the one that Redis gives", async () => {
    await t.call('SET', 'k', 'v');
    expect(await t.call('DEBUG', 'DIGEST-VALUE', 'k', 'missing')).toEqual([
      'd79ee9fe5d5ad902d7f6620efc3b07b75ddd742f',
      '0'.repeat(40),
    ]);
  });
});

test('a value is refused once its payload passes the limit', () => {
  const { core, records } = createRig([['SADD', 'k', ...Array.from({ length: 100 }, (_, index) => `member ${index}`)]]);
  const payloads = new Payloads(core.config.setting('rdbcompression'));
  const [record] = records();
  expect(payloads.dump(record, 1000).length).toBe(payloads.measure(record) + 11);
  expect(() => payloads.dump(record, 900)).toThrow('would exceed the limit');
});

test('RESTORE is propagated with an absolute expiry and a payload that Redis 7.2 reads, or as a deletion', () => {
  const { core, run } = createRig();
  core.commands.add(...dumpCommands(new Payloads(core.config.setting('rdbcompression'))));
  expect(run(['RESTORE', 'k', '500', sealed('\x00\x01v', 14)])).toEqual({
    writes: [['RESTORE', 'k', '1500', VALUE, 'ABSTTL']],
    events: ['new', 'restore'],
    changeCount: 1,
  });
  const expired = ['RESTORE', 'k', '1', VALUE, 'REPLACE', 'ABSTTL'];
  expect(run(expired)).toEqual({ writes: [['DEL', 'k']], events: ['del'], changeCount: 1 });
  expect(run(expired)).toEqual({ writes: [], events: [], changeCount: 0 });
  expect(core.store.arena.usedBytes).toBe(0);
});
