// A flame graph of the core and of each worker under load. See docs/benchmarks.md.
//
// Clinic samples only the main thread. To see all threads, Node's --cpu-prof takes the samples, and 0x draws them.
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { loadSettings, outputFolder, readCommandLine, serverArgs } from '../lib/options.js';
import { describeFigures } from '../lib/rounds.js';
import { redthreadCommand, withServers } from '../lib/servers.js';
import { installProfilers } from '../lib/tools.js';
import { countForTime, prepareWorkload } from '../lib/workload.js';
import { cut, forReading, forZeroX, inSource, summarize } from './cpu-profile.js';
import { findWorkload } from './find-workload.js';

const USUAL = { title: 'GET, pipeline 16', seconds: 5 };
/** Under most loads the default would leave the workers without a client. */
const SHARE_THE_LOAD = ['--io-core-clients', 4];
const HOTTEST_COUNT = 15;
const HOTTEST_COLOR = 5.5;

const USAGE = `Usage: npm run profile -- [options]

  --match REGEXP       the first workload of the benchmarks whose title matches (${USUAL.title})
  --seconds S          how long the load lasts (${USUAL.seconds})
  --keys N             keys in the server (1000000)
  --value-bytes N      the size of a value, where the workload names none (16)
  --cold               no warm-up
  --server-args=ARGS   more arguments for redthread, after ${SHARE_THE_LOAD.join(' ')}
  --out FOLDER         where the graphs go (a new folder in bench/results)
  --benchmark PATH     redis-benchmark; by default from PATH, or else where scripts/peers.js installed it`;

const nowMicroseconds = () => Number(process.hrtime.bigint() / 1000n);

/** Runs the workload, and resolves to the times between which redis-benchmark's last run took place. */
async function applyLoad(settings, server, workload, seconds) {
  const { around = (_, __, run) => run() } = workload;
  let span;
  const timed = (run) => async () => {
    const from = nowMicroseconds();
    const figures = await run();
    span = [from, nowMicroseconds()];
    return figures;
  };
  const watched = { ...workload, around: (target, count, run) => around(target, count, timed(run)) };
  const measure = await prepareWorkload(settings, [server], watched);
  const figures = await measure(server, await countForTime([server], measure, workload, seconds));
  console.log(`${workload.title}, under the profiler: ${describeFigures(figures).trim()}`);
  return span;
}

/** Each thread writes CPU.date.time.pid.thread.number.cpuprofile as it ends. Its bundle tells what it was. */
async function stopAndCollect({ client, child, dir }) {
  await Promise.all([once(child, 'exit'), client.shutdown('NOSAVE').catch(() => {})]);
  const threadOf = (name) => Number(name.split('.').at(-3));
  const profiles = readdirSync(dir)
    .filter((name) => name.endsWith('.cpuprofile'))
    .toSorted((a, b) => threadOf(a) - threadOf(b))
    .map((name) => JSON.parse(readFileSync(join(dir, name), 'utf8')));
  const running = (bundle) =>
    profiles.filter(({ nodes }) => nodes.some(({ callFrame }) => callFrame.url.includes(`/dist/${bundle}.`)));
  if (running('core-thread').length === 0) throw new Error('The core thread left no profile');
  return [
    ...running('core-thread').map((profile) => ['core', profile]),
    ...running('io-worker').map((profile, index) => [`worker-${index + 1}`, profile]),
  ];
}

/** 0x's colours overflow into white for a frame with more than about a tenth of the samples. These stop at red. */
function capHeat(path) {
  const heat = '((top / allSamples) * 100) + 1';
  writeFileSync(path, readFileSync(path, 'utf8').replace(heat, `Math.min(${heat}, ${HOTTEST_COLOR})`));
}

async function draw(folder, name, title, profile) {
  const { default: zeroX } = await import('0x');
  const readable = forReading(profile);
  const input = resolve(folder, `${name}.json`);
  writeFileSync(join(folder, `${name}.cpuprofile`), JSON.stringify(profile));
  writeFileSync(input, JSON.stringify(forZeroX(readable)));
  await zeroX({ visualizeCpuProfile: input, name, title: `${name}: ${title}`, workingDir: resolve(folder) });
  rmSync(input);
  capHeat(join(folder, `${name}.html`));
  const { busyShare, hottest } = summarize(readable, HOTTEST_COUNT);
  console.log(`\n${name}, ${Math.round(busyShare * 100)}% busy: ${join(folder, `${name}.html`)}`);
  for (const { name, share } of hottest) console.log(`${(share * 100).toFixed(1).padStart(8)}%  ${name}`);
}

const { values, match } = readCommandLine(USAGE, {});
const settings = loadSettings(values);
const workload = findWorkload(settings, values.match ? match : new RegExp(`^${USUAL.title}$`));
installProfilers();

const [node, ...args] = redthreadCommand([...SHARE_THE_LOAD, ...serverArgs(values)]);
const kind = { name: 'redthread', command: [node, '--cpu-prof', ...args], cold: values.cold };
console.log(kind.command.join(' '));
const [span, profiles] = await withServers([kind], [], async ([server]) => [
  await applyLoad(settings, server, workload, Number(values.seconds ?? USUAL.seconds)),
  await stopAndCollect(server),
]);
const folder = outputFolder(values);
for (const [name, profile] of profiles) await draw(folder, name, workload.title, inSource(cut(profile, ...span)));
