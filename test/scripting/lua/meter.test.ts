import { expect, test } from 'vitest';
import { deferred, ensureHeadroom, run } from '../../../src/scripting/lua/calls.ts';
import { compile, Role } from '../../../src/scripting/lua/compiler/compile.ts';
import { Unit } from '../../../src/scripting/lua/compiler/unit.ts';
import { settledEnvironment } from '../../../src/scripting/lua/environment.ts';
import { StandardLibraries } from '../../../src/scripting/lua/libraries/index.ts';
import { Table } from '../../../src/scripting/lua/table.ts';

const globals = new Table();
for (const [name, value] of Object.entries(new StandardLibraries().globalsFor(globals))) globals.set(name, value);

const compileChunk = (source) => compile(source, '=test', settledEnvironment(globals), Role.Script);

function countPolls(source, ...args) {
  let count = 0;
  const host = { memoryLimitBytes: 2 ** 32, collectGarbage() {}, poll: () => count++ };
  expect(run(host, compileChunk(source).main, args)).toBe(undefined);
  return count;
}

const LONG = ' '.repeat(300_000);
const emptied = new Table(20_000);
const list = Table.ofList(Array.from({ length: 5000 }, () => 1));

test.each([
  ['next', 'next(a)', emptied],
  ['table.maxn', 'table.maxn(a)', list],
  ['cmsgpack.pack', 'cmsgpack.pack(a)', emptied],
  ['==', 'local same = a == b', LONG, LONG],
  ['== with a constant', `local same = a == '${LONG}'`, LONG],
  ['rawequal', 'rawequal(a, b)', LONG, LONG],
  ['a long key', 'local found = a[b]', Table.ofFields({ x: 1 }), LONG],
  ['a long constant key', `local found = a['${LONG}']`, list],
  ['arithmetic on a string', 'local sum = a + 1', `${LONG}1`],
  ['a greedy pattern', "a:find(' *')", LONG],
  ['a long replacement', "string.gsub('x', 'x', a)", LONG],
])('a script is polled at every use of %s that takes long', (_, statement, ...args) => {
  expect(countPolls(`local a, b = ... for i = 1, 10 do ${statement} end`, ...args)).toBeGreaterThanOrEqual(10);
});

test('a script that has ended leaves none of its functions behind', () => {
  const { callee } = deferred;
  countPolls('local function f(n) if n > 0 then return f(n - 1) end end f(100)');
  expect(deferred.callee).toBe(callee);
});

test('a chunk that makes too much code is refused', () => {
  const unit = new Unit({ source: '=test', label: 'test' }, settledEnvironment(globals), false);
  const code = ';'.repeat(32 * 1024 ** 2 - 1);
  expect(() => unit.account(code, ';')).not.toThrow();
  expect(() => unit.account(code, ';;')).toThrow('chunk compiles to more than 33554432 bytes');
});

test('a stack that is nearly full is noticed even if no Lua function has filled it', () => {
  let refusalCount = 0;
  // Overflows the stack, and then tries from each frame on the way back until there is room.
  function fill() {
    try {
      fill();
    } catch {
      refusalCount++;
      ensureHeadroom();
    }
  }
  fill();
  expect(refusalCount).toBeGreaterThan(100);
});
