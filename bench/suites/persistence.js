// What keeping the data costs: time, memory and pauses for a dump of 5M keys, and the rate of writes with the AOF on.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { benchmarkKey, fill, runBenchmark } from '../lib/load.js';
import { compareInRounds, describeComparison, median } from '../lib/rounds.js';
import { timeStart, withServers } from '../lib/servers.js';

const KEY_COUNT = 5_000_000;
const OVERWRITE_BATCH = 100;
/** A prime, so that overwrites are spread over all keys. */
const STRIDE = 1_000_003;
const MEBIBYTE = 1024 ** 2;
const setKey = (number) => ['SET', benchmarkKey(number % KEY_COUNT), `value:${String(number).padStart(10, '0')}`];

function readOrEmpty(path) {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    // The process has just ended.
    return '';
  }
}

/** Of a server and its children, with the pages that they share counted once. Linux only. */
function memoryOf({ child: { pid } }) {
  const isChild = (name) => readOrEmpty(`/proc/${name}/stat`).split(') ')[1]?.split(' ')[1] === String(pid);
  const family = [pid, ...readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isChild(name))];
  const sizeOf = (member) =>
    Number(/^Pss:\s*(\d+)/m.exec(readOrEmpty(`/proc/${member}/smaps_rollup`))?.[1] ?? 0) * 1024;
  return family.reduce((sum, member) => sum + sizeOf(member), 0);
}

async function secondsOf(task) {
  const startedMs = performance.now();
  await task();
  return (performance.now() - startedMs) / 1000;
}

async function saveInBackground(server, meanwhile) {
  await server.client.bgsave();
  do await meanwhile();
  while ((await server.info('persistence', 'rdb_bgsave_in_progress')) === '1');
}

/** The longest round trip of a small batch bounds the longest stall from above. */
async function saveUnderOverwrites(server) {
  const before = memoryOf(server);
  let [peakBytes, longestMs, sent] = [before, 0, 0];
  await saveInBackground(server, async () => {
    const overwrite = (number) => setKey((number * STRIDE) % KEY_COUNT);
    longestMs = Math.max(longestMs, await fill(server, sent, sent + 50_000, overwrite, OVERWRITE_BATCH));
    sent += 50_000;
    peakBytes = Math.max(peakBytes, memoryOf(server));
  });
  return { addedBytes: peakBytes - before, addedShare: peakBytes / before - 1, longestMs };
}

export async function dumps({ kinds, rounds, report }) {
  await withServers(kinds.slice(0, 2), [], async (servers) => {
    for (const server of servers) await fill(server, 0, KEY_COUNT, setKey);
    const timers = {
      SAVE: (server) => secondsOf(() => server.client.save()),
      BGSAVE: (server) => secondsOf(() => saveInBackground(server, () => sleep(50))),
      'start with a dump': async (server) => (await timeStart(kinds[servers.indexOf(server)], server)).seconds,
    };
    for (const [name, time] of Object.entries(timers)) {
      const samples = [];
      for (let round = 0; round < rounds; round++) samples.push([await time(servers[0]), await time(servers[1])]);
      const [ours, theirs] = [0, 1].map((index) => median(samples.map((pair) => pair[index])));
      const ratio = median(samples.map(([first, second]) => first / second));
      const title = `${name} of 5M keys`;
      const figures = `${ours.toFixed(2)} s against ${theirs.toFixed(2)} s`;
      report({ title, ratio, ours, theirs }, `${title}: ${ratio.toFixed(2)}× Redis's time, ${figures}`);
    }
    // redthread's writer is running by now, so its runtime is in the figure from before.
    for (const server of servers) {
      const result = await saveUnderOverwrites(server);
      const title = `BGSAVE of 5M keys under overwrites, ${server.name}`;
      const added = `${(result.addedBytes / MEBIBYTE).toFixed(0)} MiB (${(result.addedShare * 100).toFixed(1)}%)`;
      report({ title, ...result }, `${title}: adds ${added}, longest round trip ${result.longestMs.toFixed(1)} ms`);
    }
  });
}

export async function aof({ kinds, rounds, benchmarkProgram, report }) {
  await withServers(kinds, ['--appendonly', 'yes', '--appendfsync', 'everysec'], async (servers) => {
    const args = ['-t', 'set', '-c', 50, '-P', 16, '-r', 1_000_000, '-d', 16];
    const measure = (server) => runBenchmark(benchmarkProgram, server, 2_000_000, args);
    for (const server of servers) await measure(server);
    const result = await compareInRounds(servers, rounds, measure);
    const title = 'SET, 50 clients, pipeline 16, AOF with everysec';
    report({ title, ...result }, describeComparison(title, result));
  });
}
