import { describe, expect, test } from 'vitest';
import { useServer } from '../../support/server.ts';
import { CASES } from './cases.ts';

const redis = useServer();

/** What a chunk returns, as text, or "error: " and what it throws. */
const SHOW_RESULTS = `
local function show(isOk, ...)
  local shown = {...}
  for index = 1, select('#', ...) do shown[index] = tostring(shown[index]) end
  return (isOk and '' or 'error: ') .. table.concat(shown, ', ')
end`;

const asLoaded = (source) =>
  redis.call('EVAL', `${SHOW_RESULTS} return show(pcall(assert(loadstring(ARGV[1], '=test'))))`, 0, source);

async function asScript(source) {
  const script = `${SHOW_RESULTS.replaceAll('\n', ' ')} return show(pcall(function(...) ${source}\nend))`;
  return (await redis.call('EVAL', script, 0)).replaceAll('user_script', 'test');
}

// A loaded chunk is compiled to generators, and a script that has no use for coroutines to plain functions.
describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s', async (_, source, expected) => {
    expect(await asScript(source)).toBe(expected);
    expect(await asLoaded(source)).toBe(expected);
  });
});

test.each([
  ['whole numbers and fractions', '(i * 37 % 101 - 50) / 2'],
  ['zeros of both signs', '(i % 3 - 1) * 0'],
  ['strings', 'tostring(i * 37 % 101)'],
])('a long list of %s is sorted the same with and without a function', async (_, item) => {
  const sorted = (order) =>
    asScript(`local t = {} for i = 1, 200 do t[i] = ${item} end table.sort(t, ${order}) return unpack(t)`);
  expect(await sorted('nil')).toBe(await sorted('function(a, b) return a < b end'));
});

describe('the compiler', () => {
  test('takes long chains of operators, branches and items', async () => {
    const count = 5000;
    const branches = Array.from({ length: count }, (_, index) => `n == ${index} then return ${index}`);
    expect(await asScript(`local n = 1 return n${' + n'.repeat(count)}`)).toBe(String(count + 1));
    expect(await asScript(`local n = 4321 if ${branches.join(' elseif ')} end`)).toBe('4321');
    expect(await asScript(`local n = 1 return #{${'-n, '.repeat(count)} k = 1}`)).toBe(String(count));
  });

  test('refuses a function with more locals in all its blocks than Lua takes', async () => {
    await expect(redis.call('EVAL', 'for i = 1, 0 do end '.repeat(8192), 0)).rejects.toThrow(
      /^ERR Error compiling script \(new function\): too many local variables$/,
    );
  });

  test('ends a list of arguments that grows without bound', async () => {
    const source = `local function f(...) return f(${'1, '.repeat(200)}...) end f()`;
    expect(await asScript(source)).toMatch(/stack overflow$/);
  });
});

describe('the sandbox', () => {
  const NAMES = [
    'constructor',
    '__proto__',
    'prototype',
    'process',
    'this',
    'eval',
    'arguments',
    'globals',
    'at',
    't0',
    'v0',
  ];
  const TEXTS = [...NAMES, '"', "'", '`', `\${1}`, '\\', '*/', '\n', '\xe2\x80\xa8', "'); process.exit(1); ('"];

  test.each(NAMES)('treats %s as any other name', async (name) => {
    expect(await asScript(`local ${name} = {${name} = 1} return ${name}.${name}, ({}).${name}, ('').${name}`)).toBe(
      '1, nil, nil',
    );
    expect(await asScript(`return ${name}`)).toContain(`nonexistent global variable '${name}'`);
    expect(await asScript(`return type.${name}`)).toContain('attempt to index global');
  });

  test.each(TEXTS)('treats %j as any other string or key', async (text) => {
    const literal = `[==[\n${text}]==]`;
    const copy = `cmsgpack.unpack(cmsgpack.pack(cjson.decode(cjson.encode({[ ${literal}] = ${literal}}))))`;
    expect(await asScript(`return ${copy}[ ${literal}]`)).toBe(text);
    expect(await asScript(`return ({})[ ${literal}].x`)).toContain(`attempt to index field '${text}'`);
    expect(await asScript(`return pcall(loadstring('error("x")', '=' .. ${literal}))`)).toBe(`false, ${text}:1: x`);
  });

  test.each([
    'x = 1',
    'string.rep = nil',
    'rawset(_G, "x", 1)',
    'setmetatable(math, {})',
    'table.insert(redis, 1)',
    'getmetatable("").__index = {}',
    'getmetatable(_G).__index = nil',
    'setmetatable({}, {__newindex = cjson}).x = 1',
  ])('refuses %s', async (source) => {
    expect(await asScript(source)).toContain('Attempt to modify a readonly table');
  });

  test('loads no precompiled code', async () => {
    expect(await asScript('return loadstring(string.dump(function() end))')).toMatch(/^nil, .*unexpected symbol/);
  });

  test("keeps a script's settings and seed from the next", async () => {
    const meddle = 'cjson.encode_number_precision(2) math.randomseed(1) KEYS.left = 1';
    const look = () => asScript(meddle).then(() => asScript('return cjson.encode(1.234), KEYS.left, math.random()'));
    const [first, second] = [await look(), await look()];
    expect(first).toMatch(/^1\.234, nil, /);
    expect(second).not.toBe(first);
  });
});

test('helpers at the top of a script see the values of their own run', async () => {
  const script = `
    local call, step = redis.call, 2
    local function double(n) if n == 0 then return 0 end return step + double(n - 1) end
    local seen, count, name = {}, 0, ARGV[1]
    local first = ARGV[1]
    local function greet() return (function() return first end)() end
    local function viaGreet() return greet() .. '!' end
    local function note() seen[#seen + 1] = name; count = count + 1; return #seen + count end
    local function swapped() return 'old' end
    local function viaSwapped() return swapped() end
    local before = viaSwapped()
    swapped = function() return 'new' end
    local step = 5
    local function counter() local n = 0; return function() n = n + step; return n end end
    local next = counter()
    next()
    return {call('ECHO', viaGreet()), double(3), note(), note(), before, viaSwapped(), next()}`;
  for (const name of ['a', 'b']) {
    expect(await redis.call('EVAL', script, 0, name)).toEqual([`${name}!`, 6, 2, 4, 'old', 'new', 10]);
  }
});

test('a loaded chunk makes its functions anew each time', async () => {
  const script = "local make = loadstring('local function f() end return f') return tostring(make() == make())";
  expect(await redis.call('EVAL', script, 0)).toBe('false');
});
