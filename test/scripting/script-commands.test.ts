import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { useServer } from '../support/server.ts';

const redis = useServer();
const sha1 = (text) => createHash('sha1').update(text).digest('hex');
const run = (source, ...args) => redis.call('EVAL', source, 0, ...args);

describe('EVAL', () => {
  test('gives the script its keys and arguments, as bytes', async () => {
    expect(await redis.call('EVAL', 'return {KEYS, ARGV}', 1, 'k', '\0\xff', '')).toEqual([['k'], ['\0\xff', '']]);
    await expect(redis.call('EVAL', 'return 1', 2, 'k')).rejects.toThrow("can't be greater than number of args");
    await expect(redis.call('EVAL', 'return 1', -1)).rejects.toThrow("can't be negative");
  });

  test("an argument that spells the script's first key is that text, also in a later script", async () => {
    await redis.call('EVAL', "redis.call('MSET', KEYS[1], 'key' .. '1', 'key2', KEYS[1])", 1, 'key1');
    await expect(redis.call('EVAL_RO', '#!lua\nreturn 1', 1, 'key2')).rejects.toThrow('write flag');
    const source = "return {redis.call('GET', 'key1'), redis.call('GET', 'key2')}";
    expect(await run(source, 'other')).toEqual(['key1', 'key1']);
  });

  test.each([
    ['-3.9', ':-3\r\n', ':-3\r\n'],
    ['{true, false, nil, 1}', '*2\r\n:1\r\n$-1\r\n', '*2\r\n:1\r\n_\r\n'],
    ["{ok = 'a\\nb'}", '+a b\r\n', '+a b\r\n'],
    ["redis.error_reply('oops')", '-ERR oops\r\n', '-ERR oops\r\n'],
    ['{double = 1.5}', '$3\r\n1.5\r\n', ',1.5\r\n'],
    ["{big_number = '12'}", '$2\r\n12\r\n', '(12\r\n'],
    ['{map = {[7] = 8}}', '*2\r\n:7\r\n:8\r\n', '%1\r\n:7\r\n:8\r\n'],
    ['{set = {[7] = true}}', '*1\r\n:7\r\n', '~1\r\n:7\r\n'],
    ["{verbatim_string = {format = 'md', string = 'x'}}", '$1\r\nx\r\n', '=5\r\nmd :x\r\n'],
    ['redis.setresp(3) or false', ':0\r\n', '#f\r\n'],
  ])('replies to %s in each protocol', async (expression, resp2, resp3) => {
    expect(await redis.raw('EVAL', `return ${expression}`, 0)).toBe(resp2);
    await redis.call('HELLO', 3);
    expect(await redis.raw('EVAL', `return ${expression}`, 0)).toBe(resp3);
  });

  test('ends a reply that contains itself with an error', async () => {
    redis.client.write('EVAL "local t = {} t[1] = t return t" 0\r\nQUIT\r\n');
    expect((await redis.client.closed).replaceAll('*1\r\n', '')).toBe('-ERR reached lua stack limit\r\n+OK\r\n');
  });

  test('cuts an error at a megabyte, and refuses a status that long', async () => {
    const error = await run("error(('x'):rep(3e6))").catch(({ message }) => message);
    expect(error.indexOf(' script: ')).toBe(1024 ** 2);
    await expect(run("return {ok = ('x'):rep(3e6)}")).rejects.toThrow('reply is too long');
  });

  test('says where a script failed, and keeps what it did before', async () => {
    const source = "redis.call('SET', 'k', 'v')\nredis.call('INCR', 'k')";
    const message = `ERR value is not an integer or out of range script: ${sha1(source)}, on @user_script:2.`;
    await expect(run(source)).rejects.toThrow(message);
    expect(await redis.call('GET', 'k')).toBe('v');
    await expect(run('return +')).rejects.toThrow(
      "Error compiling script (new function): user_script:1: unexpected symbol near '+'",
    );
  });

  test("counts a command's error once, and blames the script only if it lets the error out", async () => {
    await redis.call('CONFIG', 'RESETSTAT');
    await run("redis.pcall('SELECT', 99)");
    await redis.raw('EVAL', "redis.call('SELECT', 99)", 0);
    const stats = await redis.client.info('all');
    expect(stats.errorstat_ERR).toBe('count=2');
    expect(stats.cmdstat_eval).toMatch(/^calls=2,.*failed_calls=1/);
  });
});

describe('redis.call', () => {
  test.each([
    ["'GET', 'none'", 'false', 'null'],
    ["'PING'", '{"ok":"PONG"}', '{"ok":"PONG"}'],
    ["'HGETALL', 'h'", '["f","v"]', '{"map":{"f":"v"}}'],
    ["'SMEMBERS', 's'", '["m"]', '{"set":{"m":true}}'],
    ["'ZRANGE', 'z', 0, -1, 'WITHSCORES'", '["m","1.5"]', '[["m",{"double":1.5}]]'],
  ])('gives the reply to %s as Lua values', async (command, resp2, resp3) => {
    await redis.client.pipeline([
      ['HSET', 'h', 'f', 'v'],
      ['SADD', 's', 'm'],
      ['ZADD', 'z', 1.5, 'm'],
    ]);
    expect(await run(`redis.setresp(3) return cjson.encode(redis.call(${command}))`)).toBe(resp3);
    expect(await run(`return cjson.encode(redis.call(${command}))`)).toBe(resp2);
  });

  test('passes numbers on exactly', async () => {
    const source = "redis.call('RPUSH', 'l', 2 ^ 53 - 1, 1e15, 0.1 + 0.2) return redis.call('LRANGE', 'l', 0, -1)";
    expect(await run(source)).toEqual(['9007199254740991', '1000000000000000', '0.30000000000000004']);
  });

  test.each([
    ['', 'at least one argument'],
    ["'ECHO', {}", 'must be strings or integers'],
    ["'NOSUCH'", 'Unknown Redis command'],
    ["'GET'", 'Wrong number of args'],
    ["'MULTI'", 'not allowed from script'],
  ])('refuses (%s)', async (command, complaint) => {
    await expect(run(`redis.call(${command})`)).rejects.toThrow(complaint);
    expect(await run(`return redis.pcall(${command}).err`)).toContain(complaint);
  });

  test("starts in the caller's database, leaves the caller there, and never blocks", async () => {
    await redis.client.pipeline([
      ['SELECT', 3],
      ['SET', 'k', 'three'],
    ]);
    const source = "return {redis.call('GET', 'k'), redis.call('SELECT', 4), redis.call('BLPOP', 'k', 0)}";
    expect(await run(source)).toEqual(['three', 'OK', null]);
    expect(await redis.call('GET', 'k')).toBe('three');
  });
});

describe('the flags of a script', () => {
  const WRITE = "return redis.call('SET', 'k', 1)";

  test('can forbid writes', async () => {
    await expect(redis.call('EVAL_RO', WRITE, 0)).rejects.toThrow('not allowed from read-only scripts');
    await expect(run(`#!lua flags=no-writes\n${WRITE}`)).rejects.toThrow('not allowed from read-only scripts');
    await expect(redis.call('EVAL_RO', '#!lua\nreturn 1', 0)).rejects.toThrow('with write flag using *_ro');
    await expect(run('#!lua flags=odd\nreturn 1')).rejects.toThrow('Unexpected flag in script shebang: odd');
  });

  test('decide what it may do when memory is full', async ({ onTestFinished }) => {
    onTestFinished(async () => void (await (await redis.connect()).call('CONFIG', 'SET', 'maxmemory', 0)));
    await redis.call('CONFIG', 'SET', 'maxmemory', 1);
    await expect(run(WRITE)).rejects.toThrow(/^OOM/);
    await expect(run('#!lua\nreturn 1')).rejects.toThrow(/^OOM/);
    expect(await run('return 1')).toBe(1);
    expect(await run(`redis.call('DEL', 'k') ${WRITE}`)).toBe('OK');
    expect(await run(`#!lua flags=allow-oom\n${WRITE}`)).toBe('OK');
  });
});

describe('the script cache', () => {
  test('holds scripts by their SHA-1 until it is flushed', async () => {
    const sha = await redis.call('SCRIPT', 'LOAD', 'return 7');
    expect(sha).toBe(sha1('return 7'));
    expect(await redis.call('EVALSHA', sha.toUpperCase(), 0)).toBe(7);
    await redis.call('SCRIPT', 'FLUSH');
    await expect(redis.call('EVALSHA', sha, 0)).rejects.toThrow('NOSCRIPT');
  });

  test('tells apart the sources of one length, and takes one again after a flush', async () => {
    for (const number of [1, 1, 2, 2, 1, 1]) expect(await redis.call('EVAL', `return ${number}`, 0)).toBe(number);
    await redis.call('SCRIPT', 'FLUSH');
    await redis.call('EVAL', 'return 1', 0);
    expect(await redis.call('EVALSHA', sha1('return 1'), 0)).toBe(1);
  });

  test('keeps the 500 most recently used scripts of EVAL, and all that were loaded', async () => {
    const others = (from, count) => Array.from({ length: count }, (_, index) => ['EVAL', `return ${from + index}`, 0]);
    await redis.client.pipeline([
      ['SCRIPT', 'FLUSH'],
      ...others(0, 1),
      ['SCRIPT', 'LOAD', 'return 0'],
      ...others(1, 500),
    ]);
    await redis.client.pipeline([['EVALSHA', sha1('return 1'), 0], ...others(501, 1)]);
    expect(await redis.call('SCRIPT', 'EXISTS', ...[0, 1, 2, 3].map((n) => sha1(`return ${n}`)))).toEqual([1, 1, 0, 1]);
    expect(await redis.client.info()).toMatchObject({ number_of_cached_scripts: '501', evicted_scripts: '1' });
  });
});

describe('functions', () => {
  const library = (name, ...functions) =>
    [
      `#!lua name=${name}`,
      ...functions.map((own) => `redis.register_function('${own}', function() return '${name}' end)`),
    ].join('\n');
  const load = (...args) => redis.call('FUNCTION', 'LOAD', ...args);
  const reset = () => redis.call('FUNCTION', 'FLUSH');

  test("get keys and arguments, and keep their library's locals between calls", async () => {
    await reset();
    await load('#!lua name=a\nlocal n = 0 redis.register_function("f", function(k, a) n = n + 1 return {n, k, a} end)');
    await redis.call('FCALL', 'f', 0);
    expect(await redis.call('FCALL', 'F', 1, 'key', 'arg')).toEqual([2, ['key'], ['arg']]);
  });

  test('are listed with their descriptions and flags', async () => {
    await reset();
    const source =
      "#!lua name=a\nredis.register_function{function_name='f', callback=function() end, description='d', flags={'no-writes'}}";
    await load(source);
    await load(library('b', 'g'));
    const functions = [['name', 'f', 'description', 'd', 'flags', ['no-writes']]];
    expect(await redis.call('FUNCTION', 'LIST', 'LIBRARYNAME', 'A*', 'WITHCODE')).toEqual([
      ['library_name', 'a', 'engine', 'LUA', 'functions', functions, 'library_code', source],
    ]);
    expect(await redis.call('FCALL_RO', 'f', 0)).toBe(null);
    await expect(redis.call('FCALL_RO', 'g', 0)).rejects.toThrow('with write flag');
  });

  test('are replaced a whole library at a time, or not at all', async () => {
    await reset();
    await load(library('a', 'f', 'g'));
    await load(library('b', 'h'));
    await expect(load(library('a', 'f'))).rejects.toThrow("Library 'a' already exists");
    await expect(load('REPLACE', library('a', 'f', 'h'))).rejects.toThrow('Function h already exists');
    expect(await redis.call('FCALL', 'g', 0)).toBe('a');
    await load('REPLACE', library('a', 'f'));
    await redis.call('FUNCTION', 'DELETE', 'b');
    for (const gone of ['g', 'h']) await expect(redis.call('FCALL', gone, 0)).rejects.toThrow('Function not found');
  });

  test.each([
    ['return 1', 'Missing library metadata'],
    ['#!js name=x\n', "Engine 'js' not found"],
    ['#!lua name=x\n', 'No functions registered'],
    ["#!lua name=x\nredis.call('PING')", "nonexistent global variable 'call'"],
    ['#!lua name=x\nwhile true do end', 'FUNCTION LOAD timeout'],
    [library('x', 'a-b'), 'can only contain letters'],
  ])('do not load from %j', async (source, complaint) => {
    await expect(load(source)).rejects.toThrow(complaint);
  });
});
