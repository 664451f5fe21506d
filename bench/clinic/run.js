// Clinic's view of the core thread under load. See docs/benchmarks.md.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fail, loadSettings, outputFolder, parseCommandLine, refuse, serverArgs, text } from '../lib/options.js';
import { describeFigures } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { installProfilers } from '../lib/tools.js';
import { countForTime, prepareWorkload } from '../lib/workload.js';
import { LOAD_OPTIONS, LOAD_USAGE, readPlan } from '../load/options.js';
import { runAndPrint } from '../load/session.js';
import { localTarget } from '../load/target.js';
import { findWorkload } from '../profile/find-workload.js';
import { planReplay } from '../trace/plan.js';
import { bundleEntryPoint } from './bundle.js';

const TOOLS = ['doctor', 'flame', 'heapprofiler'];
const USAGE = `Usage: npm run clinic -- ${TOOLS.join('|')} [options]

Starts redthread with its core on the main thread, puts load on it, and writes Clinic's page about that thread:
its event loop, CPU and memory (doctor), where its time goes (flame), or what it allocates (heapprofiler).

  --server-args=ARGS   more arguments for redthread
  --out FOLDER         where the page goes (a new folder in bench/results)
  --match REGEXP       the load is the first workload of npm run bench whose title matches,
  --benchmark PATH     run by this redis-benchmark
  --trace FILE         the load is this trace,
  --speed N            so many times as fast (1)

Otherwise the load comes from the generator.

${LOAD_USAGE}`;

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Returns a function that puts the load on a server. */
function chooseLoad(values, match) {
  if (values.match === undefined) {
    const plan = values.trace ? planReplay(values.trace, Number(values.speed)) : readPlan(values);
    return (server) => runAndPrint({ ...plan, target: localTarget(server) }, values);
  }
  const settings = loadSettings(values);
  const workload = findWorkload(settings, match);
  return async (server) => {
    const measure = await prepareWorkload(settings, [server], workload);
    const figures = await measure(server, await countForTime([server], measure, workload, Number(values.seconds)));
    console.log(`${workload.title}: ${describeFigures({ ...figures, cpuMicroseconds: undefined }).trim()}`);
  };
}

async function run(tool, values, match) {
  const applyLoad = chooseLoad(values, match);
  installProfilers();
  const folder = resolve(outputFolder(values));
  const clinic = [process.execPath, pathOf('../node_modules/clinic/bin.js'), tool, '--open=false', '--dest', folder];
  const command = [...clinic, '--', process.execPath, await bundleEntryPoint(), ...serverArgs(values)];
  // Clinic would otherwise report its use, and ask the registry for a newer version.
  Object.assign(process.env, { NO_INSIGHT: '1', NO_UPDATE_NOTIFIER: '1' });
  // Clinic records from the start, so a warm-up would be in the picture.
  await withServers([{ name: 'redthread', command, cold: true }], [], async ([server]) => {
    await applyLoad(server);
    const pid = Number(await server.info('server', 'process_id'));
    server.client.disconnect();
    process.kill(pid, 'SIGINT');
    await once(server.child, 'exit');
    if (!existsSync(join(folder, `${pid}.clinic-${tool}.html`))) throw new Error('Clinic wrote no page');
  });
}

const { values, positionals, match } = parseCommandLine(USAGE, {
  allowPositionals: true,
  options: {
    ...LOAD_OPTIONS.options,
    'server-args': text(''),
    out: text(),
    match: text(),
    benchmark: text(),
    trace: text(),
    speed: text('1'),
  },
  counts: LOAD_OPTIONS.counts,
  amounts: [...LOAD_OPTIONS.amounts, 'speed'],
});
if (positionals.length !== 1 || !TOOLS.includes(positionals[0])) refuse(`Name one of: ${TOOLS.join(', ')}`);
await run(positionals[0], values, match).catch(fail);
