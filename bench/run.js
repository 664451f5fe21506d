// Compares redthread with Redis and Valkey. See docs/benchmarks.md for the method.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { locate, redthreadCommand } from './lib/servers.js';
import { hasTarget, summarizeTargets } from './lib/targets.js';
import * as connections from './suites/connections.js';
import * as growth from './suites/growth.js';
import * as memory from './suites/memory.js';
import * as persistence from './suites/persistence.js';
import * as queues from './suites/queues.js';
import * as replication from './suites/replication.js';
import * as throughput from './suites/throughput.js';

const SUITES = { ...throughput, ...queues, ...growth, ...persistence, ...memory, ...connections, ...replication };

const USAGE = `Usage: npm run bench -- [options] [suite ...]

Suites (by default targets): ${Object.keys(SUITES).join(', ')}

  --rounds N           interleaved rounds for each workload (5)
  --seconds S          the length of one measurement (0.7)
  --keys N             keys in the server, and the range of random keys and members (1000000)
  --value-bytes N      the size of a value, where the workload names none (16)
  --cold               no warm-up
  --match REGEXP       only the workloads whose titles match
  --server-args=ARGS   more arguments for redthread, such as "--io-threads 1"
  --json FILE          also write the results as JSON
  --redis PATH         redis-server, valkey-server and redis-benchmark; by default from PATH,
  --valkey PATH        or else where scripts/peers.js installed them
  --benchmark PATH`;

const text = (fallback) => ({ type: 'string', default: fallback });
const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: text('5'),
    seconds: text('0.7'),
    keys: text('1000000'),
    'value-bytes': text('16'),
    cold: { type: 'boolean' },
    match: text(''),
    'server-args': text(''),
    json: text(),
    redis: text(),
    valkey: text(),
    benchmark: text(),
    help: { type: 'boolean' },
  },
});
const areSizesValid =
  options.seconds > 0 && ['rounds', 'keys', 'value-bytes'].every((name) => /^[1-9]\d*$/.test(options[name]));
if (options.help || !areSizesValid || positionals.some((name) => !Object.hasOwn(SUITES, name))) {
  console.log(USAGE);
  process.exit(options.help ? 0 : 1);
}

const machine = { cpu: cpus()[0].model, cores: cpus().length, node: process.versions.node };
const results = [];
const context = {
  kinds: [
    { name: 'redthread', command: redthreadCommand(options['server-args'].split(' ').filter(Boolean)) },
    { name: 'Redis', command: [locate(options.redis, 'redis-server', 'redis8')] },
    { name: 'Valkey', command: [locate(options.valkey, 'valkey-server', 'valkey9')] },
  ].map((kind) => ({ ...kind, cold: options.cold })),
  benchmarkProgram: locate(options.benchmark, 'redis-benchmark', 'redis8'),
  rounds: Number(options.rounds),
  seconds: Number(options.seconds),
  keyCount: Number(options.keys),
  valueBytes: Number(options['value-bytes']),
  match: new RegExp(options.match, 'i'),
  report(result, description) {
    results.push(result);
    console.log(description);
    if (options.json) writeFileSync(options.json, `${JSON.stringify({ machine, results }, null, 2)}\n`);
  },
};

console.log(`${machine.cpu}, ${machine.cores} cores, Node ${machine.node}`);
for (const { name, command } of context.kinds) console.log(`${name}: ${command.join(' ')}`);
for (const name of positionals.length > 0 ? positionals : ['targets']) {
  console.log(`\n${name}`);
  await SUITES[name](context);
}
if (results.some(hasTarget)) console.log(`\n${summarizeTargets(results.filter(hasTarget))}`);
