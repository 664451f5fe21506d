// Compares redthread with Redis and Valkey. See docs/benchmarks.md for the method.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeMachine } from './lib/machine.js';
import { fail, loadSettings, outputFolder, readCommandLine, refuse, serverArgs, text } from './lib/options.js';
import { locate, redthreadCommand, started } from './lib/servers.js';
import { hasTarget, summarizeTargets } from './lib/targets.js';
import { installPlotter } from './lib/tools.js';
import { MIX_OPTIONS, readMix } from './load/options.js';
import { writeReport } from './report/write.js';
import * as builtIn from './suites/built-in.js';
import { commands } from './suites/commands.js';
import * as connections from './suites/connections.js';
import { embedded } from './suites/embedded.js';
import { footprint } from './suites/footprint.js';
import * as growth from './suites/growth.js';
import { latency, trace } from './suites/latency.js';
import { loading } from './suites/loading.js';
import * as memory from './suites/memory.js';
import { names } from './suites/names.js';
import * as persistence from './suites/persistence.js';
import * as queues from './suites/queues.js';
import * as replication from './suites/replication.js';
import { search } from './suites/search.js';
import { stages } from './suites/stages.js';
import { sweep } from './suites/sweep.js';
import { techniques } from './suites/techniques.js';
import * as threads from './suites/threads.js';
import * as throughput from './suites/throughput.js';
import { vectors } from './suites/vectors.js';

const SUITES = {
  sweep,
  techniques,
  latency,
  trace,
  stages,
  commands,
  loading,
  ...throughput,
  ...threads,
  ...queues,
  vectors,
  search,
  names,
  embedded,
  ...builtIn,
  ...growth,
  ...persistence,
  ...memory,
  footprint,
  ...connections,
  ...replication,
};
const DEFAULT_SUITES = ['sweep', 'targets'];
/** A run of the others alone is a quick look, which is not worth installing the plotter for. */
const PLOTTED_SUITES = ['sweep', 'targets', 'techniques', 'latency', 'trace', 'stages'];
const USUAL_LENGTH = { rounds: 5, seconds: 0.7 };
const SWEEP_LENGTH = { rounds: 3, seconds: 0.4 };
const LENGTHS = {
  sweep: SWEEP_LENGTH,
  latency: { rounds: 3, seconds: 1 },
  trace: { rounds: 1 },
  stages: { rounds: 3, seconds: 1 },
};

const USAGE = `Usage: npm run bench -- [options] [suite ...]

Suites (by default ${DEFAULT_SUITES.join(' and ')}): ${Object.keys(SUITES).join(', ')}

  --rounds N           interleaved rounds for each workload (${USUAL_LENGTH.rounds}; ${SWEEP_LENGTH.rounds} in the sweep)
  --seconds S          the length of one measurement (${USUAL_LENGTH.seconds}; ${SWEEP_LENGTH.seconds} in the sweep)
  --keys N             keys in the server, and the range of random keys and members (1000000)
  --value-bytes N      the size of a value, where the workload names none (16)
  --match REGEXP       only the workloads whose titles match
  --cold               no warm-up
  --server-args=ARGS   more arguments for redthread, such as "--io-threads 1"
  --out FOLDER         where results.json and the report go (a new folder in bench/results)
  --json FILE          where the JSON goes instead
  --redraw FILE        measure nothing, and draw the report from this JSON; may be repeated
  --redis PATH         redis-server, valkey-server and redis-benchmark; by default from PATH,
  --valkey PATH        or else where scripts/peers.js installed them
  --benchmark PATH

For footprint:
  --megabytes N        how much data each shape fills, which is also its maxmemory (200)

For techniques:
  --vary NAME=A,B,C    compare these values of any directive with its default; may be repeated

For latency and stages (3 rounds of 1 s), and trace (one round):
  --preset, --command, --fill, --zipf
                       the load, as for npm run load
  --rates A,B,C        requests a second (for latency nine, up to what the fastest server can do; for stages 20000)
  --trace FILE         a trace from npm run trace
  --speeds A,B,C       how many times as fast to replay it (1, 2, 4 and so on, until no server keeps up)
  --threads N          of the load generator (1)`;

function versionOf({ command: [program, ...args] }) {
  const line = execFileSync(program, [...args.slice(0, 1), '--version'], { encoding: 'utf8' });
  return (/redthread=(\S+)/.exec(line) ?? /v=(\S+)/.exec(line))?.[1];
}

function startRun(kinds) {
  const { date, machine } = describeMachine();
  const versions = Object.fromEntries(kinds.map((kind) => [kind.name, versionOf(kind)]));
  console.log(`${machine.cpu}, ${machine.cores} cores, Node ${machine.node}`);
  for (const { name, command } of kinds) console.log(`${name} ${versions[name]}: ${command.join(' ')}`);
  const commandLine = [
    'npm run bench --',
    ...process.argv.slice(2).map((word) => (/[^\w,./=:-]/.test(word) ? `'${word}'` : word)),
  ].join(' ');
  return { date, machine, versions, commandLine, results: [] };
}

function readRun(path) {
  try {
    const run = JSON.parse(readFileSync(path, 'utf8'));
    return run.versions && run.results ? run : refuse(`${path} is not the JSON of a run of the benchmarks`);
  } catch (error) {
    return refuse(`${path}: ${error.message}`);
  }
}

function readNumbers(values, name) {
  const numbers = values[name]?.split(',').map(Number);
  if (numbers?.some((number) => !(number > 0 && Number.isFinite(number))))
    refuse(`--${name} takes numbers above 0, with commas`);
  return numbers;
}

const suiteSettings = (values) => ({
  ...loadSettings(values),
  variations: values.vary,
  mix: readMix(values),
  rates: readNumbers(values, 'rates'),
  speeds: readNumbers(values, 'speeds'),
  limitBytes: Number(values.megabytes) * 1024 ** 2,
  tracePath: values.trace,
  threadCount: Number(values.threads),
});

async function measure(suites, values, match) {
  const kinds = [
    { name: 'redthread', command: redthreadCommand(serverArgs(values)) },
    { name: 'Redis', command: [locate(values.redis, 'redis-server', 'redis8')] },
    { name: 'Valkey', command: [locate(values.valkey, 'valkey-server', 'valkey9')] },
  ].map((kind) => ({ ...kind, cold: values.cold }));
  const settings = suiteSettings(values);
  const isPlotted = suites.some((name) => PLOTTED_SUITES.includes(name));
  if (isPlotted) installPlotter();
  const folder = isPlotted || !values.json ? outputFolder(values) : undefined;
  const jsonPath = values.json ?? join(folder, 'results.json');
  const run = startRun(kinds);
  for (const suite of suites) {
    const usual = LENGTHS[suite] ?? USUAL_LENGTH;
    const length = { rounds: Number(values.rounds ?? usual.rounds), seconds: Number(values.seconds ?? usual.seconds) };
    const report = (result, text) => {
      console.log(text);
      run.results.push({ suite, ...result, text });
      writeFileSync(jsonPath, `${JSON.stringify({ ...run, servers: [...started.values()] }, null, 2)}\n`);
    };
    const save = (name, text) => writeFileSync(join(folder, name), text);
    console.log(`\n${suite}`);
    await SUITES[suite]({ ...settings, ...length, kinds, match, report, save });
  }
  if (run.results.length === 0) refuse(`No workload's title matches ${match.source}`);
  if (run.results.some(hasTarget)) console.log(`\n${summarizeTargets(run.results.filter(hasTarget))}`);
  console.log(`\nWrote ${jsonPath}`);
  if (isPlotted) await writeReport(folder, [run]);
}

const { values, positionals, match } = readCommandLine(USAGE, {
  allowPositionals: true,
  options: {
    rounds: text(),
    megabytes: text('200'),
    json: text(),
    redraw: { type: 'string', multiple: true },
    redis: text(),
    valkey: text(),
    ...MIX_OPTIONS,
    vary: { type: 'string', multiple: true },
    rates: text(),
    trace: text(),
    speeds: text(),
    threads: text('1'),
  },
});
const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) refuse(`There is no suite named ${unknown}`);

const suites = positionals.length > 0 ? positionals : DEFAULT_SUITES;
if (values.vary && !suites.includes('techniques')) refuse('--vary is for the suite techniques');

if (values.redraw) {
  const runs = values.redraw.map(readRun);
  await writeReport(outputFolder({ out: values.out ?? dirname(values.redraw[0]) }), runs);
} else {
  await measure(suites, values, match).catch(fail);
}
