import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { waitFor } from '../support/process.ts';
import { ON_CORE, ON_WORKERS, serverForTest, useServer } from '../support/server.ts';

const IMPATIENT = ['--busy-reply-threshold', '1'];
const MODES = {
  'on workers': ON_WORKERS,
  'on the core': ON_CORE,
  'on both': ['--io-threads', '2', '--io-core-clients', '2'],
};
const KILLED = /^ERR Script killed by user with SCRIPT KILL\.\.\. script: \w+, on @user_\w+:\d\.$/;

const untilBusy = (client) => waitFor(async () => (await client.raw('PING')).startsWith('-BUSY'));

describe.each(Object.entries(MODES))('a runaway script, with connections %s', (_, mode) => {
  const redis = useServer([...mode, ...IMPATIENT]);

  test('has old and new connections told BUSY, until it is killed', async () => {
    const old = await redis.connect();
    await old.call('PING');
    const replies = redis.client.pipeline([
      ['ECHO', 'before'],
      ['EVAL', 'while true do end', 0],
      ['ECHO', 'after'],
    ]);
    await untilBusy(old);
    const fresh = await redis.connect();
    await expect(fresh.call('GET', 'k')).rejects.toThrow('BUSY Redis is busy running a script');
    await expect(fresh.call('FUNCTION', 'KILL')).rejects.toThrow('You can only call SCRIPT KILL');
    expect(await fresh.call('SCRIPT', 'KILL')).toBe('OK');
    const [before, killed, after] = await replies;
    expect([before, killed.message, after]).toEqual(['before', expect.stringMatching(KILLED), 'after']);
    expect([await old.call('PING'), await fresh.call('PING')]).toEqual(['PONG', 'PONG']);
    await expect(old.call('SCRIPT', 'KILL')).rejects.toThrow('NOTBUSY');
  });

  test('can be killed after its own client has gone', async () => {
    const caller = await redis.connect();
    caller.send('EVAL', 'while true do end', 0);
    await untilBusy(redis.client);
    caller.close();
    await redis.call('SCRIPT', 'KILL');
    await waitFor(async () => (await redis.raw('PING')) === '+PONG\r\n');
  });

  test('cannot be killed once it has written, but gives way to SHUTDOWN NOSAVE', async () => {
    const server = await serverForTest([...mode, ...IMPATIENT]);
    (await server.connect()).send('EVAL', "redis.call('SET', 'k', 1) while true do end", 0);
    const other = await server.connect();
    await waitFor(async () => (await other.raw('SCRIPT', 'KILL')).startsWith('-UNKILLABLE'));
    await expect(other.call('SHUTDOWN')).rejects.toThrow('BUSY');
    other.send('SHUTDOWN', 'NOSAVE');
    expect(await server.exited).toBe(0);
  });
});

test('a slow script keeps its key while the requests of others are read', async () => {
  const server = await serverForTest([...ON_CORE, '--busy-reply-threshold', '50']);
  const [caller, other] = [await server.connect(), await server.connect()];
  const script = `
    local value, started = ('x'):rep(2e6), os.clock()
    repeat redis.call('SET', KEYS[1], value) until os.clock() - started > 0.1`;
  const sha = await caller.call('SCRIPT', 'LOAD', script);
  for (let round = 0; round < 3; round++) {
    const done = caller.call('EVALSHA', sha, 1, 'mine');
    await sleep(10);
    await Promise.all([done, other.raw('ECHO', 'z'.repeat(200))]);
  }
  expect(await caller.call('KEYS', '*')).toEqual(['mine']);
});

describe('a script', () => {
  const redis = useServer([...IMPATIENT, '--lua-memory-limit', '16mb']);

  test.each([
    ['a pcall loop', 'while true do pcall(function() while true do end end) end'],
    ['an error handler', 'xpcall(error, function() repeat until false end)'],
    ['tail calls', 'local function f() return f() end f()'],
    ['a coroutine', 'while true do coroutine.resume(coroutine.create(function() while true do end end)) end'],
    ['a pathological pattern', "string.find(('a'):rep(99), ('a*'):rep(99) .. 'b')"],
    ['a library function', 'table.insert({}, -2 ^ 31, 1)'],
    ['commands', "for i = 1, math.huge do redis.pcall('GET', 'k') end"],
    ['loadstring', "local s = ('for k in pairs{} do end '):rep(5e3) while true do loadstring(s) end"],
  ])('is killed in %s', async (_, source) => {
    const caller = await redis.connect();
    const outcome = caller.call('EVAL', source, 0).catch((error) => error.message);
    await untilBusy(redis.client);
    await redis.call('SCRIPT', 'KILL');
    expect(await outcome).toMatch(KILLED);
  });

  test('is shown by FUNCTION STATS and killed by FUNCTION KILL, if it is a function', async () => {
    await redis.call(
      'FUNCTION',
      'LOAD',
      "#!lua name=lib\nredis.register_function('spin', function() while 1 do end end)",
    );
    const outcome = (await redis.connect()).call('FCALL', 'spin', 0, 'x').catch((error) => error.message);
    await untilBusy(redis.client);
    const [, running] = await redis.call('FUNCTION', 'STATS');
    expect(running).toEqual([
      'name',
      'spin',
      'command',
      ['FCALL', 'spin', '0', 'x'],
      'duration_ms',
      expect.any(Number),
    ]);
    await redis.call('FUNCTION', 'KILL');
    expect(await outcome).toMatch(KILLED);
  });

  test.each([
    ['a string that doubles', "local s = 'x' while true do s = s .. s end"],
    ['one huge string', "return ('x'):rep(2 ^ 30)"],
    [
      'many joined strings in few turns',
      `local b, t = ('x'):rep(25e4), {} for i = 1, 300 do ${'t = {t, b .. i} t[2]:byte() '.repeat(10)} end`,
    ],
    ['escapes in source', String.raw`return #loadstring('return "' .. ('\\n'):rep(4e6) .. '"')()`],
    ['small tables', 'local list while true do list = {list} end'],
    [
      'closures, under pcall',
      'local f while true do pcall(function() local g = f f = function() return g end end) end',
    ],
    ['JSON', "local t = {('x'):rep(1e5)} for i = 1, 40 do t = {t, t} end return cjson.encode(t)"],
    ['a result that holds itself twice', 'local t = {} t[1], t[2] = t, t return t'],
    ['a map that holds itself twice', 'local t = {} t.map = {t, t} return t'],
    ['one string returned many times', "local s, t = ('x'):rep(1e6), {} for i = 1, 99 do t[i] = s end return t"],
    [
      'joined strings that are read long after',
      "local b, t = ('x'):rep(25e4), {} for i = 1, 900 do t[i] = b .. i end for i = 1, 900 do t[i]:byte() end",
    ],
    ['source that is large once compiled', `local a = ... ${`a = ${'- '.repeat(100)}a `.repeat(400)}`],
    ['an endless reply', "redis.call('SADD', 's', 'x') return redis.call('SRANDMEMBER', 's', -2 ^ 40)"],
    [
      'large values',
      "redis.call('SETRANGE', 'k', 4e6, 'x') local t = {} while true do t[#t + 1] = redis.call('GET', 'k') end",
    ],
  ])('runs out of memory with %s, and the server lives', async (_, source) => {
    await expect(redis.call('EVAL', source, 0)).rejects.toThrow('ERR not enough memory');
    expect(await redis.call('EVAL', 'return 1', 0)).toBe(1);
  });

  test('may load a long string that is full of the other quote', async () => {
    expect(await redis.call('EVAL', `return #loadstring("return '" .. ('"'):rep(2e6) .. "'")()`, 0)).toBe(2e6);
  });

  test('may make more garbage than its limit', async () => {
    expect(await redis.call('EVAL', "local n = 0 for i = 1, 40 do n = n + #('x'):rep(2e6) end return n", 0)).toBe(8e7);
  });

  test('that has filled the stack gets an error, not half a command', async () => {
    await redis.call('CONFIG', 'SET', 'lua-memory-limit', '1gb');
    const source = `local function f(...) redis.call('RPUSH', 'list', 1) redis.call('INCR', 'count') return 1 + f(...) end
      return select(2, pcall(f, unpack({}, 1, 7000)))`;
    expect(await redis.call('EVAL', source, 0)).toMatch(/stack overflow$/);
    expect((await redis.call('LLEN', 'list')) - (await redis.call('GET', 'count'))).toBeOneOf([0, 1]);
  });
});

describe('with all the memory that it could want', () => {
  const redis = useServer([...IMPATIENT, '--lua-memory-limit', '4gb']);
  const LONG_SOURCE = 'f(1) '.repeat(400_000);

  test.each([
    ['the result of a script', 'SCRIPT', ['EVAL', 'local t = {} t[1], t[2] = t, t return t', 0]],
    ['the compiling of a script', 'SCRIPT', ['EVAL', LONG_SOURCE, 0]],
    ['SCRIPT LOAD', 'SCRIPT', ['SCRIPT', 'LOAD', '\n'.repeat(2e7)]],
    ['FUNCTION LOAD', 'FUNCTION', ['FUNCTION', 'LOAD', `#!lua name=lib\n${LONG_SOURCE}`]],
  ])('%s can be killed', async (_, kind, command) => {
    const replies = (await redis.connect()).pipeline([command, ['PING']]);
    await waitFor(async () => (await redis.raw(kind, 'KILL')) === '+OK\r\n');
    const [killed, next] = await replies;
    expect([killed.message, next]).toEqual(['ERR Script killed by user with SCRIPT KILL...', 'PONG']);
  });
});

test('functions that keep too much between calls are refused until their library is deleted', async () => {
  const client = await (await serverForTest(['--lua-memory-limit', '16mb'])).connect();
  const library = `#!lua name=hoard
    local kept = {}
    redis.register_function('keep', function() kept[#kept + 1] = ('x'):rep(2e6) return #kept end)`;
  await client.call('FUNCTION', 'LOAD', library);
  const replies = await client.pipeline(Array.from({ length: 150 }, () => ['FCALL', 'keep', 0]));
  expect(replies.slice(0, 8)).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
  expect(replies.at(-1).message).toMatch(/^OOM Functions keep more than 'lua-memory-limit'/);
  expect(await client.call('EVAL', 'return 1', 0)).toBe(1);
  await client.call('FUNCTION', 'DELETE', 'hoard');
  await client.call('FUNCTION', 'LOAD', library);
  expect(await client.call('FCALL', 'keep', 0)).toBe(1);
});
