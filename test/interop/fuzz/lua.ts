// What the families of Lua scripts share.

/** Shows all the results of a call, or its error. Tables are shown in the order of `pairs`. */
export const SHOW = `
local function show(value, depth)
  if type(value) == 'string' then return '<' .. value .. '>' end
  if type(value) ~= 'table' then return type(value) == 'function' and 'function' or tostring(value) end
  if depth > 3 then return 'table' end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = show(key, depth + 2) .. '=' .. show(item, depth + 1) end
  return '{' .. table.concat(parts, ',') .. '}#' .. #value
end
local function all(...)
  local shown = {}
  for index = 1, select('#', ...) do shown[index] = show(select(index, ...), 0) end
  return table.concat(shown, ' ')
end`;

/** A command that shows what an expression gives. It sees further arguments as `a`, `b` and `c`. */
export function evaluate(expression, ...args) {
  const body = `local a, b, c = unpack(ARGV) return all(pcall(function() return ${expression} end))`;
  return ['EVAL', `${SHOW}\n${body}`, 0, ...args];
}

export function number(d) {
  return d.pick(
    () => d.int(-3, 12),
    () => d.int(-1000, 1000) / d.pick(2, 8, 10, 1000, 1024),
    () => `${d.int(1, 999)}e${d.int(-20, 20)}`,
    () => `(${d.pick('', '-')}2^${d.pick(5, 7, 8, 15, 16, 31, 32, 52, 53, 63, 64)} + ${d.int(-1, 1)})`,
    () => `${d.int(0, 99999999)}${d.int(1000000, 9999999)}${d.pick('', '5', '.5')}`,
    () => d.pick('1/0', '-1/0', '1/3', '0.1', '1e308', '5e-324', '0.5', '2.5', '999999.5', '0x7f'),
  )();
}

/** The sign of NaN and the addresses of objects, which decide their order as keys, are not Redis's. */
function withoutAccidents(reply) {
  const text = JSON.stringify(reply, (_, part) => (typeof part === 'bigint' ? String(part) : part));
  const plain = text.replace(/-nan/g, 'nan').replace(/: 0x[\da-f]+/g, '');
  const hasTableAsKey = /(?:#\d+|table)=/.test(plain);
  return hasTableAsKey ? [...plain].sort().join('') : plain;
}

export const normalize = { EVAL: withoutAccidents };
