// The command line that the benchmark and the profiler share.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { locate } from './servers.js';

export const text = (fallback) => ({ type: 'string', default: fallback });

const SHARED = {
  seconds: text(),
  keys: text('1000000'),
  'value-bytes': text('16'),
  cold: { type: 'boolean' },
  match: text(),
  'server-args': text(''),
  out: text(),
  benchmark: text(),
  help: { type: 'boolean' },
};
const COUNT = /^[1-9]\d*$/;
const NUMBERS = { rounds: COUNT, keys: COUNT, 'value-bytes': COUNT, seconds: /^(?=.*[1-9])\d*\.?\d+$/ };

export function refuse(reason) {
  console.error(`${reason}\nSee --help.`);
  process.exit(1);
}

export function readCommandLine(usage, { options, allowPositionals }) {
  try {
    const parsed = parseArgs({ allowPositionals, options: { ...SHARED, ...options } });
    const { values } = parsed;
    if (values.help) {
      console.log(usage);
      process.exit(0);
    }
    for (const [name, form] of Object.entries(NUMBERS)) {
      if (!form.test(values[name] ?? 1)) refuse(`--${name} must be a ${form === COUNT ? 'whole ' : ''}number above 0`);
    }
    return { ...parsed, match: new RegExp(values.match ?? '', 'i') };
  } catch (error) {
    return refuse(error.message);
  }
}

export const serverArgs = (values) => values['server-args'].split(' ').filter(Boolean);

/** What workloads need of the shared options. */
export const loadSettings = (values) => ({
  benchmarkProgram: locate(values.benchmark, 'redis-benchmark', 'redis8'),
  keyCount: Number(values.keys),
  valueBytes: Number(values['value-bytes']),
});

/** By default a new one for each run, so that a quick look never overwrites a long run. */
export function outputFolder({ out }) {
  const time = new Date().toISOString().slice(0, -5).replaceAll(':', '-');
  const folder = out ?? join(fileURLToPath(new URL('../results', import.meta.url)), time);
  mkdirSync(folder, { recursive: true });
  return folder;
}
