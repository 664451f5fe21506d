// Requests a second under the stock redis-benchmark.
import { benchmarkKey, fill, runBenchmark } from '../lib/load.js';
import { compareInRounds, describeComparison } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';

const KEY_COUNT = 1_000_000;
const VALUE = 'x'.repeat(16);

const LIMITER = `local count = redis.call('INCR', KEYS[1])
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

const stock = (test, pipeline, requests) => ({
  title: `${test.toUpperCase()}, pipeline ${pipeline}`,
  requests,
  args: ['-t', test, '-P', pipeline],
});

/** Rows of one list share their servers and run in order, so a pop finds what the pushes before it left. */
const WORKLOADS = {
  strings: [
    { title: 'GET, one client, no pipeline', requests: 15_000, args: ['-t', 'get', '-c', 1] },
    stock('get', 1, 40_000),
    stock('set', 1, 40_000),
    stock('get', 16, 480_000),
    stock('set', 16, 480_000),
    stock('get', 64, 960_000),
    stock('set', 64, 960_000),
  ],
  types: [
    ...['incr', 'lpush', 'rpop', 'sadd', 'hset', 'spop'].map((test) => stock(test, 16, 320_000)),
    ...['zadd', 'zpopmin', 'xadd'].map((test) => stock(test, 16, 160_000)),
    stock('mset', 16, 48_000),
    stock('lrange_100', 16, 32_000),
  ],
  scripts: [
    {
      title: 'a rate limiter script, pipeline 16',
      requests: 96_000,
      script: LIMITER,
      args: (sha) => ['-P', 16, 'EVALSHA', sha, 1, 'limit:__rand_int__', 600_000, 100],
    },
    { title: 'a script that recurses', requests: 1500, script: RECURSION, args: (sha) => ['EVALSHA', sha, 0] },
    { title: 'a script that fills a sparse table', requests: 1500, script: SIEVE, args: (sha) => ['EVALSHA', sha, 0] },
  ],
};

async function compareWorkloads({ kinds, rounds, benchmarkProgram, report, match }, workloads, serverArgs = []) {
  await withServers(kinds, serverArgs, async (servers) => {
    for (const server of servers) await fill(server, 0, KEY_COUNT, (number) => ['SET', benchmarkKey(number), VALUE]);
    for (const { title, requests, script, args } of workloads.filter(({ title }) => match.test(title))) {
      const measure = async (server, count = requests) => {
        const own = script ? args(await server.client.script('LOAD', script)) : args;
        return runBenchmark(benchmarkProgram, server, count, ['-r', KEY_COUNT, '-d', VALUE.length, ...own]);
      };
      for (const server of servers) await measure(server, requests / 2);
      const comparison = await compareInRounds(servers, rounds, measure);
      report({ title, ...comparison }, describeComparison(title, comparison));
    }
  });
}

export const strings = (context) => compareWorkloads(context, WORKLOADS.strings);
export const types = (context) => compareWorkloads(context, WORKLOADS.types);
export const scripts = (context) => compareWorkloads(context, WORKLOADS.scripts);
