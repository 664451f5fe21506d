// Records traffic, and replays it. See docs/benchmarks.md.
import { once } from 'node:events';
import { resolve } from 'node:path';
import { fail, parseCommandLine, refuse, text } from '../lib/options.js';
import { runAndPrint } from '../load/session.js';
import { parseTarget, withClient } from '../load/target.js';
import { planReplay } from './plan.js';
import { readLog, watch, writeTrace } from './recording.js';

const USAGE = `Usage: npm run trace -- record TRACE --url URL [--seconds S] [--commands N] [--raw]
       npm run trace -- import TRACE --log FILE [--raw]
       npm run trace -- replay TRACE --url URL [--speed N] [--threads N] [--json FILE] [--force]

  --url URL       redis://user:password@host:port, rediss://... or the path of a Unix socket
  --seconds S     how long to watch with MONITOR, which slows a busy server (10); Ctrl-C ends it sooner
  --commands N    stop after so many (1000000)
  --log FILE      the saved output of redis-cli MONITOR; - is standard input
  --raw           keep keys and values as they are, instead of their hashes and sizes
  --speed N       so many times as fast as it was recorded (1)
  --threads N     of the load generator (1)
  --json FILE     also write the figures, the histogram and the server's settings there
  --force         replay even if the server has data, which the trace may overwrite`;

const { values, positionals } = parseCommandLine(USAGE, {
  allowPositionals: true,
  options: {
    url: text(),
    seconds: text('10'),
    commands: text('1000000'),
    log: text(),
    raw: { type: 'boolean' },
    speed: text('1'),
    threads: text('1'),
    json: text(),
    force: { type: 'boolean' },
  },
  counts: ['commands', 'threads'],
  amounts: ['seconds', 'speed'],
});
const [action, path] = positionals;
const required = (name) => values[name] ?? refuse(`${action} needs --${name}`);

async function save(lines) {
  const { commands, leftOut, unreadable } = await writeTrace(path, lines, { isRaw: values.raw });
  console.log(`Wrote ${path}: ${commands} commands, with ${values.raw ? 'their keys and values' : 'hashes and sizes'}`);
  if (leftOut > 0) console.log(`Left out ${leftOut} that call scripts, subscribe, or manage connections or the server`);
  if (unreadable > 0) console.log(`Skipped ${unreadable} lines that are not MONITOR's`);
}

const ACTIONS = {
  async record() {
    const target = parseTarget(required('url'));
    const limits = { seconds: Number(values.seconds), maxCommands: Number(values.commands) };
    process.removeAllListeners('SIGINT');
    console.error(`Watching ${target.label} for up to ${limits.seconds} s`);
    await save(await watch(target, { ...limits, stop: once(process, 'SIGINT') }));
  },
  async import() {
    if (resolve(required('log')) === resolve(path)) refuse('The trace would replace the log');
    await save(readLog(values.log));
  },
  async replay() {
    const target = parseTarget(required('url'));
    const plan = planReplay(path, Number(values.speed));
    if (!values.force && /^db\d+:/m.test(await withClient(target, (client) => client.info('keyspace')))) {
      throw new Error(`${target.label} has data, which the trace may overwrite. Empty it, or add --force`);
    }
    await runAndPrint({ ...plan, target }, values);
  },
};

if (!Object.hasOwn(ACTIONS, action) || positionals.length !== 2) refuse('Give record, import or replay, and a file');
await ACTIONS[action]().catch(fail);
