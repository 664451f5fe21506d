// Reading the command lines of the tools in this folder.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { locate } from './servers.js';

export const text = (fallback) => ({ type: 'string', default: fallback });

const SHARED = {
  seconds: text(),
  keys: text('1000000'),
  'value-bytes': text(),
  cold: { type: 'boolean' },
  match: text(),
  'server-args': text(''),
  out: text(),
  benchmark: text(),
};
const COUNT = /^[1-9]\d*$/;
const AMOUNT = /^(?=.*[1-9])\d*\.?\d+$/;

export function refuse(reason) {
  console.error(`${reason}\nSee --help.`);
  process.exit(1);
}

/** Ends the program with the message of an error, where the fault lies with the input or the server. */
export function fail(error) {
  console.error(error instanceof TypeError || error instanceof ReferenceError ? error : error.message);
  process.exit(1);
}

/** Answers --help, and refuses what makes no sense. `counts` and `amounts` name the options that take numbers. */
export function parseCommandLine(usage, { options, allowPositionals, counts = [], amounts = [] }) {
  try {
    const parsed = parseArgs({ allowPositionals, options: { ...options, help: { type: 'boolean', short: 'h' } } });
    if (parsed.values.help) {
      console.log(usage);
      process.exit(0);
    }
    for (const name of [...counts, ...amounts]) {
      const [form, kind] = counts.includes(name) ? [COUNT, 'whole number'] : [AMOUNT, 'number'];
      if (!form.test(parsed.values[name] ?? 1)) refuse(`--${name} must be a ${kind} above 0`);
    }
    return { ...parsed, match: new RegExp(parsed.values.match ?? '', 'i') };
  } catch (error) {
    return refuse(error.message);
  }
}

/** The same, with the options of the commands that start servers and run `redis-benchmark`. */
export const readCommandLine = (usage, { options, allowPositionals }) =>
  parseCommandLine(usage, {
    allowPositionals,
    options: { ...SHARED, ...options },
    counts: ['rounds', 'keys', 'value-bytes', 'threads', 'megabytes'],
    amounts: ['seconds'],
  });

export const serverArgs = (values) => values['server-args'].split(' ').filter(Boolean);

/** What workloads need of the shared options. */
export const loadSettings = (values) => ({
  benchmarkProgram: locate(values.benchmark, 'redis-benchmark', 'redis8'),
  keyCount: Number(values.keys),
  valueBytes: Number(values['value-bytes'] ?? 16),
});

/** By default a new one for each run, so that a quick look never overwrites a long run. */
export function outputFolder({ out }) {
  const time = new Date().toISOString().slice(0, -5).replaceAll(':', '-');
  const folder = out ?? join(fileURLToPath(new URL('../results', import.meta.url)), time);
  mkdirSync(folder, { recursive: true });
  return folder;
}
