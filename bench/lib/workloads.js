// The workloads of the throughput suites, each with its target. See `Workload` in workload.js.
import { createHash } from 'node:crypto';
import { fill } from './load.js';
import { withSubscribers } from './subscribers.js';

const TTL_SECONDS = 86_400;
const ELEMENTS_PER_COMMAND = 500;
/** As in redis-benchmark's default run. */
const LRANGE_LIST_LENGTH = 100_000;
const GET_AND_SET = ['get', 'set'];

export const describeSize = (bytes) => {
  if (bytes >= 2 ** 20) return `${bytes / 2 ** 20} MB`;
  return bytes >= 2 ** 10 ? `${bytes / 2 ** 10} KB` : `${bytes} B`;
};

/** One of redis-benchmark's own tests, with a title made from whatever is not the default. */
export function stock(test, { clients, pipeline = 1, valueBytes, ttlSeconds, ...rest } = {}) {
  const title = [
    test.replace(/^\S+/, (name) => name.toUpperCase()),
    valueBytes && `values of ${describeSize(valueBytes)}`,
    ttlSeconds && 'keys with TTLs',
    clients && (clients === 1 ? 'one client' : `${clients.toLocaleString('en')} clients`),
    pipeline === 1 ? 'no pipeline' : `pipeline ${pipeline}`,
  ];
  return {
    title: title.filter(Boolean).join(', '),
    args: ['-t', test],
    clients,
    pipeline,
    valueBytes,
    ttlSeconds,
    ...rest,
  };
}

export const strings = () => [
  stock('get', { clients: 1, target: 0.85 }),
  ...GET_AND_SET.map((test) => stock(test, { target: 0.9 })),
  ...GET_AND_SET.map((test) => stock(test, { pipeline: 16, target: 1.2, p99Target: 1 })),
  ...GET_AND_SET.map((test) => stock(test, { pipeline: 64, target: 1.7 })),
];

/** Sends `words` followed by `count` elements in all, many to a command. */
function addElements(server, words, count, elementFor) {
  const commandFor = (index) => {
    const first = index * ELEMENTS_PER_COMMAND;
    const length = Math.min(ELEMENTS_PER_COMMAND, count - first);
    return [...words, ...Array.from({ length }, (_, offset) => elementFor(first + offset)).flat()];
  };
  return fill(server, 0, Math.ceil(count / ELEMENTS_PER_COMMAND), commandFor, 10);
}

/** The rest of redis-benchmark's default run. Each test starts without the collections of the one before. */
export function types({ valueBytes }) {
  const value = 'x'.repeat(valueBytes);
  const member = (number) => `element:${String(number).padStart(12, '0')}`;
  const clear = (servers) =>
    Promise.all(servers.map(({ client }) => client.del('mylist', 'myset', 'myhash', 'myzset', 'mystream')));
  const test = (name, rest) => stock(name, { pipeline: 16, target: 1, prepare: clear, ...rest });
  // Every pop finds an element: the collection gets as many as will be popped, outside the measurement.
  const pop = (name, words, elementFor) =>
    test(name, { around: (server, count, run) => addElements(server, words, count, elementFor).then(run) });
  // With -t, redis-benchmark would run LPUSH first, whose CPU time cannot be told apart.
  const range = (length) =>
    test(`lrange_${length}`, {
      args: ['LRANGE', 'mylist', 0, length - 1],
      async prepare(servers) {
        await clear(servers);
        for (const server of servers) await addElements(server, ['LPUSH', 'mylist'], LRANGE_LIST_LENGTH, () => value);
      },
    });
  return [
    ...['ping_inline', 'ping_mbulk', 'mset', 'lpush', 'rpush'].map((name) => test(name)),
    ...['lpop', 'rpop'].map((name) => pop(name, ['RPUSH', 'mylist'], () => value)),
    ...['sadd', 'hset', 'zadd', 'xadd'].map((name) => test(name)),
    pop('spop', ['SADD', 'myset'], member),
    pop('zpopmin', ['ZADD', 'myzset'], (number) => [number, member(number)]),
    ...[100, 300, 500, 600].map(range),
    // Last, since it adds keys.
    test('incr'),
  ];
}

export const clients = () => [
  ...GET_AND_SET.map((test) => stock(test, { clients: 1000, target: 0.9 })),
  stock('get', { clients: 1000, pipeline: 16, target: 0.9 }),
];

export function pubsub({ valueBytes }) {
  const audience = { subscriberCount: 100, channel: 'news', message: 'x'.repeat(valueBytes) };
  return [1, 16].map((pipeline) =>
    stock('publish to 100 subscribers', {
      pipeline,
      target: 0.9,
      args: ['PUBLISH', audience.channel, audience.message],
      around: (server, count, run) => withSubscribers(server, audience, count, run),
    }),
  );
}

export function ttls({ valueBytes }) {
  const shared = { pipeline: 16, ttlSeconds: TTL_SECONDS, target: 0.9 };
  const setArgs = ['SET', 'key:__rand_int__', 'x'.repeat(valueBytes), 'EX', TTL_SECONDS];
  return [stock('get', shared), stock('set', { ...shared, args: setArgs })];
}

export const values = () =>
  [
    { valueBytes: 2 ** 10 },
    { valueBytes: 2 ** 10, pipeline: 16 },
    { valueBytes: 2 ** 14 },
    { valueBytes: 2 ** 20 },
  ].flatMap((shape) => GET_AND_SET.map((test) => stock(test, { ...shape, target: 0.9 })));

export const LIMITER = `local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count <= tonumber(ARGV[2]) and 1 or 0`;

const RECURSION = `local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end
return fibonacci(18)`;

const SIEVE = `local sieve, count = {}, 0
for n = 2, 5000 do
  if not sieve[n] then
    count = count + 1
    for multiple = n * n, 5000, n do sieve[multiple] = true end
  end
end
return count`;

const script = (title, target, source, words, pipeline = 1) => ({
  title,
  target,
  pipeline,
  args: ['EVALSHA', createHash('sha1').update(source).digest('hex'), ...words],
  prepare: (servers) => Promise.all(servers.map(({ client }) => client.script('LOAD', source))),
});

export const scripts = () => [
  script('a rate limiter script, pipeline 16', 1.3, LIMITER, [1, 'limit:__rand_int__', 600_000, 100], 16),
  script('a script that recurses', 2, RECURSION, [0]),
  script('a script that fills a sparse table', 2, SIEVE, [0]),
];

export const reconnecting = () => [{ title: 'GET, a new connection for each', args: ['-t', 'get', '-k', 0] }];

/** The lists whose workloads have targets, in an order that reloads the keys least. */
export const TARGET_LISTS = [strings, clients, pubsub, types, ttls, values];
