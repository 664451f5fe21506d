const library = (d) => `lib${d.int(0, 2)}`;
const name = (d) => d.pick('f', 'g', 'F', 'h');
const flags = (d) => d.times(0, 2, () => d.pick('no-writes', 'allow-oom', 'allow-stale', 'no-cluster', 'odd'));

const COMMANDS = [
  ...["'SET', KEYS[1], ARGV[1]", "'get', KEYS[1]", "'Incr', KEYS[1]", "'MGET', KEYS[1], 'k9'", "'DEL', KEYS[1]"],
  ...["'HSET', KEYS[1], 'f', 1.5", "'HGETALL', KEYS[1]", "'ZADD', KEYS[1], 0.1, 'm'", "'ZSCORE', KEYS[1], 'm'"],
  ...["'ZRANGE', KEYS[1], 0, -1, 'WITHSCORES'", "'SADD', KEYS[1], 'm'", "'SMEMBERS', KEYS[1]", "'BLPOP', KEYS[1], 0"],
  ...["'MULTI'", "'GET'", "'NOSUCH'", "'CONFIG', 'NOSUCH'", '', "'ECHO', {}", "'PING'", "'SELECT', 1"],
];
const RESULTS = [
  ...['r', 'r', '{r, r}', 'cjson.encode(r)', 'type(r)', 'true', 'false', '{1, false, true, nil, 2}', '{ok = ARGV[1]}'],
  ...['{err = ARGV[1]}', 'redis.error_reply(ARGV[1])', 'redis.status_reply(ARGV[1])', 'redis.sha1hex(ARGV[1])'],
  ...['{map = {a = r, 1}}', '{set = {a = 1, b = 2}}', '{big_number = tostring(#KEYS)}', '{double = 1e300}', 'error(r)'],
  ...[
    "{verbatim_string = {format = 'markdown', string = ARGV[1]}}",
    'error({err = ARGV[1]})',
    'redis.set_repl(ARGV[1])',
  ],
];

function body(d) {
  const call = d.pick('redis.call(', 'redis.pcall(', 'select(2, pcall(function() return redis.call(');
  const result = `${call}${d.pick(...COMMANDS)})${call.startsWith('select') ? ' end))' : ''}`;
  return `${d.maybe('redis.setresp(3)')} local r = ${result}\nreturn ${d.pick(...RESULTS)}`;
}

function registration(d) {
  const callback = `function(KEYS, ARGV) ${body(d)} end`;
  if (d.chance(0.5)) return `redis.register_function('${name(d)}', ${callback})`;
  return `redis.register_function{function_name = '${name(d)}', callback = ${callback}, flags = {${flags(d).map((flag) => `'${flag}'`)}}}`;
}

const script = (d) => d.maybe(`#!lua flags=${flags(d)}\n`) + body(d);
// Redis sends a line break in a script's error as it is, which is not RESP.
const operands = (d) => [1, d.key(), d.word().replace('\r\n', '')];

export const family = {
  length: 80,
  setUp: () => [['FUNCTION', 'FLUSH']],
  commands: [
    (d) => [d.pick('EVAL', 'EVAL', 'EVAL_RO'), script(d), operands(d)],
    (d) => ['EVAL', script(d), operands(d)],
    (d) => ['SCRIPT', 'LOAD', script(d)],
    (d) => ['FUNCTION', 'LOAD', d.maybe('REPLACE'), `#!lua name=${library(d)}\n${registration(d)}`],
    (d) => [d.pick('FCALL', 'FCALL', 'FCALL_RO'), name(d), operands(d)],
    (d) => [
      'FUNCTION',
      d.pick(['DELETE', library(d)], ['LIST', 'LIBRARYNAME', library(d), d.maybe('WITHCODE')], 'STATS', 'KILL'),
    ],
  ],
  // Damage can drop the name from LIST, whose order is arbitrary.
  isSafe: (command) =>
    !command.some((word) => word.includes('\r')) &&
    (command[1] !== 'LIST' || (command[2] === 'LIBRARYNAME' && command[3] !== '*')),
};
