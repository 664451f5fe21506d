// Every expected text here is the answer of Redis 8.8.
export const CASES = {
  'the language': [
    [
      'gives each turn of a loop its own locals',
      'local fs = {} for i = 1, 3 do fs[i] = function() i = i + 10 return i end end return fs[1](), fs[1](), fs[3]()',
      '11, 21, 13',
    ],
    [
      'adjusts multiple results',
      'local function f() return 1, 2, 3 end local a, b, c, d = f() return #{f(), f()}, (f()), d, f()',
      '4, 1, nil, 1, 2, 3',
    ],
    [
      'counts nils among varargs',
      "local function f(...) return select('#', ...), ... end return f(nil, 2, nil)",
      '3, nil, 2, nil',
    ],
    [
      'gives old-style functions an arg table',
      "local function f(...) return arg.n, arg[2] end return f('a', 'b')",
      '2, b',
    ],
    [
      'evaluates all values before it assigns any',
      "local t, i = {}, 1 i, t[i] = 2, 'x' local a, b = 1, 2 a, b = b, a return t[1], a, b",
      'x, 2, 1',
    ],
    [
      "reads a target's local key at the store, unless a later target is that local",
      'local t, u, i, j = {}, {}, 1, 1 local function f() i, j = 5, 5 return 0 end ' +
        "i, t[i], u[j], j = 9, 'x', 'y', f() return t[1], t[5], u[1], u[5]",
      'nil, x, y, nil',
    ],
    [
      'keeps an argument that a later one changes',
      'local a = 1 local function bump() a = 9 return 0 end return math.max(a, bump())',
      '1',
    ],
    [
      'lets until see the locals of its loop',
      'local n = 0 repeat n = n + 1 local done = n == 3 until done return n',
      '3',
    ],
    [
      'breaks out of a loop from inside a branch',
      'local n for i = 10, 1, -2 do if i > 8 then elseif i < 6 then break end n = i end return n',
      '6',
    ],
    [
      'treats only nil and false as false',
      "return 0 and 'a', '' and 'b', nil or 'c', false and 1, not nil",
      'a, b, c, false, true',
    ],
    [
      'coerces between strings and numbers',
      "return '10' + 5, '0x10' * 1, 1 .. 2, -'2', '1' == 1",
      '15, 16, 12, -2, false',
    ],
    [
      'takes the sign of a remainder from the divisor',
      'return -7 % 3, 7 % -3, 5.5 % 2, 2 ^ -1, -2 ^ 2, 10 ^ -5 == 1e-5',
      '2, -2, 1.5, 0.5, -4, true',
    ],
    [
      'prints numbers with 14 digits and ties to even',
      'return 0.1 + 0.2, 1e14, 2 ^ 53, 123456789012345, 1e-5, -1 / 0',
      '0.3, 1e+14, 9.007199254741e+15, 1.2345678901234e+14, 1e-05, -inf',
    ],
    [
      'reads escapes and long strings',
      "return '\\65\\t\\\\\\q', [==[a]]b]==], #'\\0\\255' --[[ a comment ]]",
      'A\t\\q, a]]b, 2',
    ],
    [
      'runs a million tail calls',
      "local function f(n) if n == 0 then return 'done' end return f(n - 1) end return f(1e6)",
      'done',
    ],
    [
      'follows chains of __index and __newindex',
      "local base = {x = 1} local t = setmetatable({}, {__index = setmetatable({}, {__index = base}), __newindex = base}) t.y = 2 return t.x, base.y, rawget(t, 'y')",
      '1, 2, nil',
    ],
    [
      'calls the metamethods of operators',
      "local m = {} for _, e in ipairs{'add', 'concat', 'unm', 'call', 'lt', 'eq'} do m['__' .. e] = function() return e end end local a, b = setmetatable({}, m), setmetatable({}, m) return 1 + a, a .. 'x', -a, a(), a < b, a <= b, a == b",
      'add, concat, unm, call, true, false, true',
    ],
    [
      'orders pairs as Lua does',
      "local keys = '' for k in pairs{10, 20, name = 1, id = 2, data = 3, opts = 4, [0.5] = 5, [true] = 6} do keys = keys .. tostring(k) .. ' ' end return keys",
      '1 2 0.5 true name id data opts ',
    ],
    ['finds the same end in a list with holes', 'return #{1, 2, nil, 4}, #{1, nil, 3, nil}, #{nil, nil, 3}', '4, 1, 3'],
    [
      'lets a traversal clear fields',
      'local t = {1, 2, a = 1, b = 2} for k in pairs(t) do t[k] = nil end return next(t)',
      'nil',
    ],
    [
      'passes values into and out of coroutines',
      'local co = coroutine.wrap(function(a) local function inner(x) return coroutine.yield(x * 2) end return inner(inner(a)) + 1 end) return co(1), co(5), co(7)',
      '2, 10, 8',
    ],
    [
      'tells the status of coroutines',
      'local co co = coroutine.create(function() coroutine.yield(coroutine.status(co)) end) return select(2, coroutine.resume(co)), coroutine.status(co), coroutine.resume(co), coroutine.resume(co)',
      'running, suspended, true, false, cannot resume dead coroutine',
    ],
    [
      'cannot yield across pcall',
      'return coroutine.wrap(function() return pcall(coroutine.yield) end)()',
      'false, attempt to yield across metamethod/C-call boundary',
    ],
    [
      'yields from a loaded chunk',
      "return _G['corou' .. 'tine'].wrap(loadstring('local y = ... y(5)'))(_G['corou' .. 'tine'].yield)",
      '5',
    ],
    [
      'throws any value',
      "local t = {} return select(2, pcall(error, t)) == t, xpcall(function() error('x', 0) end, string.upper)",
      'true, false, X',
    ],
  ],
  'an error': [
    ['names a local', 'local t return t.x', "error: test:1: attempt to index local 't' (a nil value)"],
    [
      'names an upvalue',
      'local t return (function() return #t end)()',
      "error: test:1: attempt to get length of upvalue 't' (a nil value)",
    ],
    [
      'names a field',
      "local t = {} return t.a .. 'x'",
      "error: test:1: attempt to concatenate field 'a' (a nil value)",
    ],
    ['names a method', "return ('x'):nosuch()", "error: test:1: attempt to call method 'nosuch' (a nil value)"],
    [
      'names the operand that is no number',
      'local a, b = 1, {} return a + b',
      "error: test:1: attempt to perform arithmetic on local 'b' (a table value)",
    ],
    [
      'names the types that cannot be compared',
      "return 1 < 'x'",
      'error: test:1: attempt to compare number with string',
    ],
    [
      'names the function with a bad argument',
      "local repeated = string.rep return repeated('x', {})",
      "error: test:1: bad argument #2 to 'repeated' (number expected, got table)",
    ],
    [
      'does not count self as an argument',
      "return ('x'):rep()",
      "error: test:1: bad argument #1 to 'rep' (number expected, got no value)",
    ],
    ['has the line of the failing call', "local function f()\nerror('x')\nend\nf()", 'error: test:2: x'],
    ["has the caller's line at level 2", "local function f() error('x', 2) end\n\nf()", 'error: test:3: x'],
    [
      'has no line when a library function made the call',
      'return select(2, pcall(string.rep))',
      "bad argument #1 to '?' (string expected, got no value)",
    ],
    ['refuses nil as a key', 'local t = {} t[nil] = 1', 'error: test:1: table index is nil'],
    ['ends endless recursion', 'local function f() return 1 + f() end return f()', 'error: test:1: stack overflow'],
    [
      'ends endless recursion in a coroutine',
      'local function f() return 1 + f() end return coroutine.resume(coroutine.create(f))',
      'false, test:1: stack overflow',
    ],
    [
      'ends endless recursion through a metamethod',
      'return setmetatable({}, {__index = function(t, k) return t[k] end}).x',
      'error: test:1: C stack overflow',
    ],
    [
      'says which block is not closed',
      "return loadstring('if x then\\n\\n')",
      "nil, [string \"if x then...\"]:3: 'end' expected (to close 'if' at line 1) near '<eof>'",
    ],
    [
      'quotes a malformed number',
      "return loadstring('x = 1e')",
      'nil, [string "x = 1e"]:1: malformed number near \'1e\'',
    ],
    [
      'quotes an unfinished string',
      "return loadstring('x = \"ab\\n\"', '=name')",
      "nil, name:1: unfinished string near '\"ab'",
    ],
    [
      'refuses a call that opens a line',
      "return loadstring('f\\n(1)')",
      'nil, [string "f..."]:2: ambiguous syntax (function call x new statement) near \'(\'',
    ],
    [
      'refuses break outside a loop',
      "return loadstring('break')",
      'nil, [string "break"]:1: no loop to break near \'<eof>\'',
    ],
    [
      'refuses source that nests too deeply',
      "return loadstring(('('):rep(1e5), '=deep')",
      'nil, deep:1: chunk has too many syntax levels',
    ],
  ],
  'the libraries': [
    [
      'find and match give captures and positions',
      "return ('key:12'):find('(%a+):()'), ('f(a(b))'):match('%b()'), ('a.b'):find('.', 1, true)",
      '1, (a(b)), 2, 2',
    ],
    [
      'gsub takes a template, a table or a function',
      "return (('ab'):gsub('(a)(b)', '%2%1%%')), (('a b'):gsub('%a', {a = 1})), ('abc'):gsub('', function() return '-' end)",
      'ba%, 1 b, -a-b-c-, 4',
    ],
    [
      'gmatch goes through frontiers and back references',
      "local s = '' for w in ('aa ab bb'):gmatch('%f[%w](%w)%1') do s = s .. w end return s",
      'ab',
    ],
    [
      'a malformed pattern fails only when it is reached',
      "return ('a'):match('b['), pcall(string.match, 'b', 'b[')",
      "nil, false, malformed pattern (missing ']')",
    ],
    [
      'format follows printf',
      "return ('%d %5.1f %-4s| %05d %#x %.3e %g %.0f %q'):format(1700000000123, 0.25, 'a', -42, 255, 1234.5, 1e20, 2.5, 'a\"\\0')",
      '1700000000123   0.2 a   | -0042 0xff 1.234e+03 1e+20 2 "a\\"\\000"',
    ],
    ['case changes leave other bytes alone', "return ('a\\233\\255'):upper():byte(1, -1)", '65, 233, 255'],
    [
      'tonumber reads what strtod does',
      "return tonumber(' 0x1p4 '), tonumber('1e1'), tonumber('zz', 36), tonumber(''), tonumber('1x')",
      '16, 10, 1295, nil, nil',
    ],
    [
      "sort leaves equal items in Lua's order",
      "local t = {'bb', 'a', 'cc', 'd', 'aa', 'b', 'dd'} table.sort(t, function(a, b) return #a < #b end) return table.concat(t, ' ')",
      'd a b aa bb cc dd',
    ],
    [
      'sort notices an order that is none',
      'table.sort({3, 2, 1, 4, 5}, function() return true end)',
      'error: test:1: invalid order function for sorting',
    ],
    [
      'insert and remove shift the items',
      'local t = {1, 2} table.insert(t, 1, 0) return table.remove(t, 2), unpack(t)',
      '1, 0, 2',
    ],
    [
      'random follows its seed',
      'math.randomseed(42) return math.random(1000), math.random(5, 9), math.random()',
      '745, 6, 0.11108528222474',
    ],
    [
      'bit works on 32 signed bits',
      'return bit.bor(2 ^ 31, 1), bit.rshift(-1, 28), bit.tohex(255, -4), bit.rol(1, 33), bit.bswap(1), bit.tobit(2.5)',
      '-2147483647, 15, 00FF, 2, 16777216, 2',
    ],
    [
      'struct packs and unpacks',
      "return struct.size('!4bi'), struct.unpack('>hBc0sd', struct.pack('>hBc0sd', -2, 2, 'ab', 'c', 0.5))",
      '8, -2, ab, c, 0.5, 16',
    ],
    [
      'struct checks the offset before the format',
      "return struct.unpack('z', '', 5)",
      "error: test:1: bad argument #2 to 'unpack' (data string too short)",
    ],
    ['cmsgpack reads 64 unsigned bits as signed', "return cmsgpack.unpack('\\207' .. ('\\255'):rep(8))", '-1'],
    [
      'cmsgpack picks the smallest form',
      "return cmsgpack.pack({1, -33, 300, 1.5, 'a', {k = true}}):byte(1, -1)",
      '150, 1, 208, 223, 205, 1, 44, 202, 63, 192, 0, 0, 161, 97, 129, 161, 107, 195',
    ],
    ['cmsgpack unpacks a value at a time', 'return cmsgpack.unpack_one(cmsgpack.pack(2 ^ 40, 2))', '9, 1099511627776'],
    [
      'cmsgpack refuses what is cut short',
      "return cmsgpack.unpack('\\221\\255\\255\\255\\255')",
      'error: test:1: Missing bytes in input.',
    ],
    [
      'cmsgpack refuses endless nesting',
      "return cmsgpack.unpack(('\\145'):rep(1e5))",
      'error: test:1: stack overflow (in function mp_decode_to_lua_array)',
    ],
    [
      'cjson encodes as in Redis',
      "return cjson.encode({list = {1, nil, 'a/b'}, empty = {}, null = cjson.null, big = 2 ^ 53})",
      '{"big":9.007199254741e+15,"empty":{},"null":null,"list":[1,null,"a\\/b"]}',
    ],
    [
      'cjson decodes escapes to UTF-8',
      'return cjson.decode(\'"\\\\u00e9\\\\ud83d\\\\ude00"\'):byte(1, -1)',
      '195, 169, 240, 159, 152, 128',
    ],
    [
      'cjson reads numbers of any form',
      "return table.concat(cjson.decode('[0,007,1.,0.25,12.5e1,123456789012345,1234567890.1234567,3 ]'), ' ')",
      '0 7 1 0.25 125 1.2345678901234e+14 1234567890.1235 3',
    ],
    [
      'cjson says where the text is wrong',
      "return cjson.decode('[1, }')",
      'error: test:1: Expected value but found T_OBJ_END at character 5',
    ],
    [
      'cjson refuses a sparse array',
      'return cjson.encode({[100] = 1})',
      'error: test:1: Cannot serialise table: excessively sparse array',
    ],
    [
      'cjson refuses endless nesting',
      "local t = {} t[1] = t return select(2, pcall(cjson.encode, t)), pcall(cjson.decode, ('['):rep(1e5))",
      'Cannot serialise, excessive nesting (1001), false, Found too many nested data structures (1001) at character 1001',
    ],
  ],
};
