import { normalize, SHOW } from '../lua.ts';

const PRELUDE = `${SHOW}
local log, fuel = {}, 300
local function note(...) log[#log + 1] = all(...) return ... end
local function burn() fuel = fuel - 1 if fuel < 0 then error('out of fuel', 0) end end
local meta = {__index = function(_, key) return note(key) end, __call = function(_, ...) return note(...) end}
for _, event in ipairs{'add', 'mod', 'unm', 'concat', 'eq', 'lt', 'newindex'} do
  meta['__' .. event] = function(_, other) note(event, type(other)) return 7 end
end
local n, m, s, t, u, o, p = 3, 0.5, 'ab', {5, 3, 8}, {x = 1}, setmetatable({}, meta), setmetatable({}, meta)
local f, g = note, function(...) return select('#', ...), ... end`;

const VARIABLES = { number: ['n', 'm'], string: ['s'], table: ['t', 'u'], function: ['f', 'g'], object: ['o', 'p'] };
const TOKENS = [
  ...'()[]{}=,;.:#"\'\\~\n',
  '..',
  '...',
  '--',
  '[[',
  '[=',
  '--[[',
  '1e',
  '0x',
  'end',
  'do',
  'local',
  'return',
  'in',
];

/** Writes a program that mostly keeps to its types, so that it runs for a while before any error. */
class Writer {
  depth = 0;

  constructor(d) {
    this.d = d;
  }

  choose(plain, ...others) {
    this.depth++;
    const text = (this.depth > 5 || this.d.chance((this.depth - 1) * 0.22) ? plain : this.d.pick(...others))();
    this.depth--;
    return text;
  }

  any = () => this.d.pick(this.number, this.number, this.string, this.table, this.condition, this.call, this.odd)();
  odd = () => this.d.pick('nil', 'false', 'o', 'p', 'o.y', 'u.z', '"10"', '(...)', '...');
  list = (max = 3) => this.d.times(0, max, this.any).join(', ');
  key = () =>
    this.d.pick(
      () => this.d.int(-1, 9),
      () => this.d.int(1, 40),
      this.number,
      this.string,
    )();
  operand = (usual) => (this.d.chance(0.04) ? this.d.pick('o', 'u.z', 's', 't', '"10"', 'nil', 'f') : usual());

  number = () =>
    this.choose(
      () => this.d.pick('n', 'm', this.d.int(1, 9), '0.25'),
      () => `${this.operand(this.number)} ${this.d.pick(...'++--**/%')} ${this.operand(this.number)}`,
      () => `(${this.d.pick('- n', 'm', '2')} ^ ${this.d.int(1, 3)})`,
      () => `#${this.d.pick('t', 'u', 's', `(${this.table()})`)}`,
      () => `(note(${this.number()}))`,
      () => `(function() n = n + 1 return m end)()`,
    );

  string = () =>
    this.choose(
      () => this.d.pick('s', '"x"', "'y'", '[[z]]', `"k${this.d.int(0, 30)}"`, '"\\65\\t"'),
      () => `(${this.operand(this.string)} .. ${this.operand(this.number)} .. "."):sub(-9)`,
      () => `type((${this.any()}))`,
      () => `table.concat(t, ","):sub(1, 40)`,
    );

  condition = () =>
    this.choose(
      () => this.d.pick('true', 'n > m', 'u.x', 'o == p', 'o <= p'),
      () =>
        `${this.operand(this.number)} ${this.d.pick('<', '<=', '>', '>=', '==', '~=')} ${this.operand(this.number)}`,
      () => `${this.string()} ${this.d.pick('<', '>=', '==')} ${this.string()}`,
      () => `not (${this.any()})`,
      () => `(${this.any()}) ${this.d.pick('and', 'or')} (${this.any()})`,
    );

  table = () => {
    const field = () => this.d.pick('', '', `[ ${this.key()}] = `, `${this.d.pick(...'xyzw')} = `) + this.any();
    return this.choose(
      () => this.d.pick('t', 'u'),
      () => `{${this.d.times(0, 6, field).join(', ')}}`,
    );
  };

  function = () => `function(${this.d.pick('', 'n, ', 'm, n, ')}...) burn() ${this.block()} return ${this.list()} end`;

  call = () =>
    this.choose(
      () => `${this.d.pick('f', 'g', 'o')}(${this.d.pick('', 'n', 'n, nil', '...')})`,
      () => `${this.d.pick('f', 'g', 'o', 'note')}(${this.list()})`,
      () => `pcall(${this.function()}, ${this.number()}, ${this.number()})`,
      () => `select(${this.d.pick(1, 2, -1, '"#"')}, ${this.any()}, ${this.any()})`,
      () => `unpack(${this.table()})`,
      () => `${this.d.pick('next', 'table.maxn', 'table.remove', 'rawget', 'ipairs')}(${this.table()})`,
    );

  target = () =>
    this.d.pick(
      () => `${this.d.pick('t', 'u', 'u', 'o')}[ ${this.key()}]`,
      () => `u.${this.d.pick(...'xyzw')}`,
    )();
  block = () => this.d.times(1, 3, this.statement).join(this.d.pick(';', ';\n'));
  loopBody = () => `burn() ${this.block()} ${this.d.chance(0.2) ? `if ${this.condition()} then break end` : ''}`;

  statement = () => {
    const { d } = this;
    const type = d.pick('number', 'number', 'string', 'table', 'function');
    return this.choose(
      () => `note(${d.pick('n', 'm', 's', 't', 'u')})`,
      () => `note(${this.list()})`,
      () => `${d.pick('', 'local ')}${d.pick(...VARIABLES[type])} = ${this[type]()}`,
      () => `${this.target()} = ${d.pick(this.number, this.string, () => 'nil')()}`,
      () => `n, ${this.target()}, m = ${this.number()}, ${this.string()}, ${this.number()}`,
      () => `local a, b, c = ${this.any()}, ${this.call()}; note(a, b, c)`,
      () =>
        `if ${this.condition()} then ${this.block()} elseif ${this.condition()} then ${this.block()} else ${this.block()} end`,
      () =>
        `for n = ${this.operand(() => d.int(-1, 3))}, ${d.int(-2, 9)}, ${d.pick(1, 1, 2, -1, 0.7)} do ${this.loopBody()} end`,
      () => `for k, v in ${d.pick('pairs', 'ipairs')}({unpack(t)}) do note(k, v) ${this.loopBody()} end`,
      () => `for k in pairs(u) do if ${d.pick('type(k) == "number"', 'k == "x"', 'true')} then u[k] = nil end end`,
      () => `for i = 1, ${d.int(1, 20)} do ${d.pick('t', 'u')}[${d.pick('i', 'i * 3', '"k" .. i', '20 - i')}] = i end`,
      () => `for i = 1, 3 do local j = i * n; if i == 2 then f = function() j = j + 1 return i, j end end end`,
      () => `while ${this.condition()} do ${this.loopBody()} end`,
      () => `repeat local done = ${this.condition()}; ${this.loopBody()} until done`,
      () => `table.insert(t, ${d.pick('', `${d.int(0, 6)}, `)}${this.number()})`,
      () => `table.sort(t${d.pick('', ', function(a, b) note(a, b) return a % 3 < b % 3 end')})`,
      () => `if ${this.condition()} then error(${this.d.pick(this.string, this.number)()}, ${d.int(0, 2)}) end`,
      () =>
        `do local co = coroutine.wrap(function(...) note(coroutine.yield(${this.list()})) ${this.block()} end) note(co(1)) note(co(2, 3)) end`,
    );
  };
}

const program = (d) => d.times(3, 8, new Writer(d).statement).join(';\n');

function damaged(d) {
  const source = program(d);
  const at = d.int(0, source.length);
  return source.slice(0, at) + d.pick(...TOKENS, '') + source.slice(at + d.pick(0, 1, 4, source.length));
}

const logged = (d) =>
  `${PRELUDE}\nnote(pcall(function(...) ${program(d)} end, 1, nil))\nnote(n, m, s, t, u) return log`;

export const family = {
  length: 20,
  normalize,
  commands: [
    (d) => ['EVAL', logged(d), 0],
    (d) => ['EVAL', logged(d), 0],
    (d) => ['EVAL', `${PRELUDE}\n${program(d)}\nreturn log`, 0],
    (d) => ['SCRIPT', 'LOAD', damaged(d)],
  ],
};
