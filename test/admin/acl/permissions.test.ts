import { describe, expect, test } from 'vitest';
import { waitFor } from '../../support/process.ts';
import { useServer } from '../../support/server.ts';

describe('an ACL user', () => {
  const { call, connect } = useServer();
  const define = (rules) => call('ACL', 'SETUSER', 'u', 'reset', 'on', 'nopass', ...rules.split(' '));

  async function logIn(rules) {
    await define(rules);
    await call('ACL', 'LOG', 'RESET');
    const client = await connect();
    await client.call('AUTH', 'u', '');
    return client;
  }

  test.each([
    ['+@read ~*', 'GET k', undefined],
    ['+@read -get ~*', 'GET k', "run the 'get' command"],
    ['-get +@read ~*', 'GET k', undefined],
    ['+config -config|set', 'CONFIG GET x', undefined],
    ['+config -config|set', 'CONFIG SET x y', "run the 'config|set' command"],
    ['+config|set -config', 'CONFIG SET x y', "run the 'config|set' command"],
    ['+select|0', 'SELECT 0', undefined],
    ['+select|0', 'SELECT 1', "run the 'select' command"],
    ['+select|0 -@connection', 'SELECT 0', "run the 'select' command"],
    ['-@all', 'HELLO', undefined],
    ['+@all ~a*', 'MSET a1 v b1 v', "access the 'b1' key"],
    ['+@all %W~k', 'SET k v', undefined],
    ['+@all %W~k', 'SET k v GET', "access the 'k' key"],
    ['+@all %R~k %W~k', 'SET k v GET', undefined],
    ['+@all %R~a %W~b', 'COPY a b', undefined],
    ['+@all ~a', 'SORT a STORE b', "access the 'b' key"],
    ['+@all &news.*', 'PUBLISH news.1 m', undefined],
    ['+@all &news.*', 'SPUBLISH news.1 m', undefined],
    ['+@all &news.*', 'PSUBSCRIBE news.1*', "access the 'news.1*' channel"],
    ['(+mget ~a) (+mget ~b)', 'MGET b', undefined],
    ['(+mget ~a) (+mget ~b)', 'MGET a b', "access the 'b' key"],
  ])('with %s is judged on %s', async (rules, command, denial) => {
    await define(rules);
    const verdict = await call('ACL', 'DRYRUN', 'u', ...command.split(' '));
    expect(verdict).toBe(denial ? `User u has no permissions to ${denial}` : 'OK');
  });

  test('is left as it was by rules of which one is wrong', async () => {
    await define('+get ~a');
    const before = await call('ACL', 'GETUSER', 'u');
    await expect(call('ACL', 'SETUSER', 'u', '>pw', '+set', '~b', '(+del)', '+nope')).rejects.toThrow(
      "'+nope': Unknown",
    );
    expect(await call('ACL', 'GETUSER', 'u')).toEqual(before);
  });

  test.each(['~a\nuser', '&a b', '+select|0\nuser', '(~a) +@all (~b)', '("~a\\"b")'])(
    'cannot have the rule %j, which would be saved as something else',
    async (rule) => {
      await expect(call('ACL', 'SETUSER', 'u', 'reset', rule)).rejects.toThrow('Syntax error');
    },
  );

  test('has its denials logged, merged and counted', async () => {
    const client = await logIn('+get ~a');
    await call('CONFIG', 'RESETSTAT');
    const replies = await client.pipeline([
      ['GET', 'b'],
      ['DEL', 'a'],
      ['GET', 'b'],
    ]);
    expect(replies[0].message).toBe('NOPERM No permissions to access a key');
    expect((await call('ACL', 'LOG')).map((entry) => entry.slice(0, 10).join(' '))).toEqual([
      'count 2 reason key context toplevel object b username u',
      'count 1 reason command context toplevel object del username u',
    ]);
    expect(await call('INFO', 'stats')).toMatch('acl_access_denied_cmd:1\r\nacl_access_denied_key:2');
  });

  test('is held to its rules in scripts and SORT patterns', async () => {
    const client = await logIn('+@all ~a');
    await expect(client.call('EVAL', "return redis.call('GET', 'b')", 0)).rejects.toThrow('ACL failure in script');
    expect(await client.call('EVAL', "return redis.acl_check_cmd('GET', 'b')", 0)).toBe(null);
    await expect(client.call('SORT', 'a', 'GET', '*')).rejects.toThrow('GET option of SORT denied');
    expect((await call('ACL', 'LOG')).map((entry) => entry[5])).toEqual(['lua']);
  });

  test('loses a right for commands that are queued or blocked', async () => {
    const [queuing, blocked] = [await logIn('+@all ~*'), await logIn('+@all ~*')];
    await queuing.pipeline([['MULTI'], ['SET', 'k', 'v']]);
    blocked.send('BLPOP', 'list', 0);
    await waitFor(async () => (await call('INFO', 'clients')).includes('blocked_clients:1'));
    await call('ACL', 'SETUSER', 'u', 'resetkeys');
    await call('RPUSH', 'list', 'x');
    await expect(blocked.read()).rejects.toThrow('NOPERM');
    expect((await queuing.call('EXEC'))[0].message).toMatch('no permission to touch the specified keys');
    expect(await call('KEYS', '*')).toEqual(['list']);
  });

  test('loses the connections that subscribe to a channel that it has lost', async () => {
    const [kept, lost] = [await logIn('+@all &a &b'), await logIn('+@all &a &b')];
    await kept.call('SUBSCRIBE', 'a');
    await lost.call('SUBSCRIBE', 'b');
    await call('ACL', 'SETUSER', 'u', 'resetchannels', '&a');
    expect(await lost.closed).toBe('');
    expect(await call('PUBLISH', 'a', 'm')).toBe(1);
  });

  test('can do nothing more once it has deleted itself', async () => {
    const client = await logIn('+@all ~*');
    const replies = await client.pipeline([['MULTI'], ['ACL', 'DELUSER', 'u'], ['SET', 'k', 'v'], ['EXEC']]);
    expect(replies[3][0]).toBe(1);
    await client.closed;
    expect(await call('EXISTS', 'k')).toBe(0);
  });
});
