import { describe, expect, test } from 'vitest';
import { MAX_SPLIT_BYTES } from '../../src/bytes/quoting.ts';
import { MAX_TEXT_BYTES } from '../../src/bytes/slice.ts';
import { encode, parseReply } from '../support/client.ts';
import { FIXTURES, listCommands, oddCall } from '../support/odd-commands.ts';
import { ON_CORE, useServer } from '../support/server.ts';

function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

describe('odd arguments', () => {
  const context = useServer([
    ...ON_CORE,
    '--client-output-buffer-limit',
    'normal 1mb 0 0',
    '--proto-max-bulk-len',
    '1mb',
  ]);

  test('stop no command from giving one whole reply, whatever its keys hold', async () => {
    const random = seeded(1);
    for (const command of await listCommands(context.client)) {
      // In a transaction, nothing blocks.
      const calls = Array.from({ length: 8 }, () => [['MULTI'], oddCall(command, random), ['EXEC'], ['RESET']]);
      const requests = [['FLUSHALL'], ...FIXTURES, ...calls.flat(), ['QUIT']];
      const client = await context.connect();
      client.write(requests.map(encode).join(''));
      const output = await client.closed;
      // A subscription is confirmed for each name, and a reply with no bound ends with the connection.
      if (/subscribe|rand|^command/.test(command.name)) continue;
      let replyCount = 0;
      for (let at = 0; at < output.length; replyCount++) at = parseReply(output, at).end;
      expect(replyCount, command.name).toBe(requests.length);
    }
    expect(await context.call('PING')).toBe('PONG');
  });
});

describe('an argument too long to become a string', () => {
  const context = useServer([...ON_CORE, '--notify-keyspace-events', 'K$']);
  const { call } = context;
  const long = '1'.repeat(MAX_TEXT_BYTES + 1);

  test('is refused as a name before anything changes', async () => {
    const refusal = `ERR a name or setting cannot be longer than ${MAX_TEXT_BYTES} bytes`;
    await expect(call('SUBSCRIBE', 'short', long)).rejects.toThrow(refusal);
    await expect(call('BLPOP', long, 0)).rejects.toThrow(refusal);
    await expect(call('XGROUP', 'CREATE', 'stream', long, '$', 'MKSTREAM')).rejects.toThrow(refusal);
    expect(await call('DBSIZE')).toBe(0);
  });

  test('is no command and no number', async () => {
    await expect(call(long)).rejects.toThrow('unknown command');
    await expect(call('ZCOUNT', 'zset', long, 1)).rejects.toThrow('not a float');
  });

  test('is shorter for rules and settings, which are split into words', async () => {
    const quoted = (length) => `"${'a'.repeat(length)}"`;
    await expect(call('ACL', 'SETUSER', 'user', `(${quoted(MAX_SPLIT_BYTES)})`)).rejects.toThrow('longer than');
    await expect(call('CONFIG', 'SET', 'save', quoted(MAX_SPLIT_BYTES))).rejects.toThrow('longer than');
    await expect(call('ACL', 'SETUSER', 'user', `(${quoted(MAX_SPLIT_BYTES - 5)})`)).rejects.toThrow('Syntax error');
  });

  test('is a key like any other, whose change invalidates whole caches', async () => {
    const listener = await context.connect();
    await listener.pipeline([
      ['HELLO', 3],
      ['CLIENT', 'TRACKING', 'ON', 'BCAST'],
      ['PSUBSCRIBE', '__keyspace@0__:2*'],
    ]);
    expect(await call('SET', long, 'value')).toBe('OK');
    expect(await listener.read()).toEqual(['invalidate', null]);
    expect(await call('STRLEN', long)).toBe(5);
  });
});
