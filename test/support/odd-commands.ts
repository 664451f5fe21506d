// Seeded calls of every command that a server lists, with odd, missing and surplus arguments.

/** These end the connection or the server, change how replies come, wait on purpose, or reach outside. */
const LEFT_OUT = new RegExp(
  '^(?:shutdown|quit|debug|monitor|migrate|replicaof|slaveof|failover|p?sync|replconf|wait|waitaof|save|bg|cluster|' +
    'sentinel|pfselftest|config\\|(?:set|rewrite)|client\\|(?:kill|pause|reply)|acl\\|(?:load|save))',
);

const FAR = 9_000_000_000_000;
const MEMBERS = ['a', 'b', '1', 'x'.repeat(100)];
/** A key of each type and encoding. */
export const FIXTURES = [
  ['SET', 'string', 'text'],
  ['SET', 'number', 7, 'PXAT', FAR],
  ['RPUSH', 'list', 'a', 'b', 1],
  ['RPUSH', 'long-list', ...MEMBERS, 'y'.repeat(9000), 'z'],
  ['SADD', 'integers', 1, 2, 3],
  ['SADD', 'set', 'a', 'b'],
  ['SADD', 'large-set', ...MEMBERS],
  ['HSET', 'hash', 'a', 1, 'b', 'text'],
  ['HSET', 'large-hash', ...MEMBERS.flatMap((member) => [member, 1])],
  ['HPEXPIREAT', 'hash', FAR, 'FIELDS', 1, 'a'],
  ['HPEXPIREAT', 'large-hash', FAR, 'FIELDS', 1, 'a'],
  ['ZADD', 'zset', 1, 'a', 'inf', 'b'],
  ['ZADD', 'large-zset', ...MEMBERS.flatMap((member, index) => [index - 1, member])],
  ['GEOADD', 'geo', 1, 1, 'a', 2, 2, 'b'],
  ['PFADD', 'hll', 'a', 'b'],
  ['BF.ADD', 'bloom', 'a'],
  ['XADD', 'stream', '1-1', 'a', 'b'],
  ['XADD', 'stream', '2-1', 'a', 'b'],
  ['XGROUP', 'CREATE', 'stream', 'a', 0],
  ['XREADGROUP', 'GROUP', 'a', 'a', 'COUNT', 1, 'STREAMS', 'stream', '>'],
];

const KEYS = [
  'missing',
  ...new Set(FIXTURES.filter(([name]) => !name.startsWith('X')).map(([, key]) => key)),
  'stream',
];
const SMALL = [0, 1, 1, 1, 2, 3, -1, -2, 100];
const EXTREME = [2 ** 31, -(2 ** 31), 2 ** 32, 2 ** 53, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 62n, 2n ** 64n - 1n];
const FRACTIONS = ['0.5', '-0', 'inf', '-inf', 'nan', '1e308', '-1e308', '1e-320', '0x10', '90', '180'];
const WORDS = [
  'a',
  'a',
  'a',
  'b',
  '',
  '*',
  '-',
  '+',
  '$',
  '>',
  '(1',
  '[a',
  '1-1',
  '0-*',
  '#',
  '*->a',
  'i64',
  'u8',
  '#1',
];
const STRANGE = [
  '\0',
  '\r\n',
  '\xff',
  '__proto__',
  'constructor',
  '[',
  '\\',
  'get',
  `${2n ** 64n - 1n}-${2n ** 64n - 1n}`,
];

function toObject(pairs) {
  return Object.fromEntries(pairs.flatMap((name, at) => (at % 2 === 0 ? [[name, pairs[at + 1]]] : [])));
}

/** The name and documented arguments of each command and subcommand. `client` must speak RESP2. */
export async function listCommands(client) {
  const flatten = (docs) =>
    Object.entries(toObject(docs)).flatMap(([name, fields]) => {
      const { arguments: parts = [], subcommands = [] } = toObject(fields);
      return [{ name, parts }, ...flatten(subcommands)];
    });
  return flatten(await client.call('COMMAND', 'DOCS')).filter(({ name }) => !LEFT_OUT.test(name));
}

/** Mostly follows the command's syntax, so that a call gets past the first check. `random` gives numbers below 1. */
export function oddCall({ name, parts }, random) {
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const anything = () => pick(pick([KEYS, SMALL, EXTREME, FRACTIONS, WORDS, STRANGE]));
  const pools = { key: [KEYS], integer: [SMALL, SMALL, EXTREME], double: [SMALL, FRACTIONS] };
  const fill = (part) => {
    const { type, token, flags = [], arguments: children } = toObject(part);
    if (flags.includes('optional') && random() < 0.6) return [];
    const once = () => {
      if (type === 'pure-token') return [];
      if (children) return type === 'oneof' ? fill(pick(children)) : children.flatMap(fill);
      return [random() < 0.1 ? anything() : pick(pick(pools[type] ?? [WORDS, SMALL, SMALL, EXTREME]))];
    };
    return [...(token ? [token] : []), ...once(), ...(flags.includes('multiple') && random() < 0.3 ? once() : [])];
  };
  const args = parts.flatMap(fill);
  if (random() < 0.2) args.length = Math.floor(random() * args.length);
  if (random() < 0.1) args.splice(Math.floor(random() * (args.length + 1)), 0, anything());
  return [...name.split('|'), ...args];
}
