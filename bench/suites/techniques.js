// What each technique is worth: redthread with one setting changed, as a ratio to its defaults.
import { refuse } from '../lib/options.js';
import { describeFigures, medianRatio } from '../lib/rounds.js';
import { withServers } from '../lib/servers.js';
import { compareWorkload } from '../lib/workload.js';
import { stock } from '../lib/workloads.js';

const BASE = 'defaults';
const VARIANTS = {
  'no batched look-ups': '--prefetch-batch-max-size 0',
  'look-ups in batches of 8': '--prefetch-batch-max-size 8',
  'look-ups in batches of 128': '--prefetch-batch-max-size 128',
  'no sockets on the core': '--io-core-clients 0',
  'no I/O workers': '--io-threads 1',
};
const WORKLOADS = [
  stock('get', { clients: 1 }),
  stock('get'),
  stock('get', { pipeline: 16 }),
  stock('set', { pipeline: 16 }),
  stock('get', { pipeline: 64 }),
  stock('get', { clients: 1000, pipeline: 16 }),
];

function describe({ title, ratios, servers }) {
  const line = ([name, figures]) =>
    `    ${name.padEnd(28)} ${(ratios[name] ?? 1).toFixed(2)}× ${describeFigures(figures)}`;
  return [title, ...Object.entries(servers).map(line)].join('\n');
}

/** Each value of each `--vary name=a,b,c` is one variant, with all else at its default. */
function variantsOf(variations) {
  if (!variations) return Object.entries(VARIANTS).map(([name, args]) => [name, args.split(' ')]);
  return variations.flatMap((variation) => {
    const [, name, values] = /^([\w-]+)=(.+)$/.exec(variation) ?? refuse('--vary must look like name=a,b,c');
    return [...new Set(values.split(','))].map((value) => [`${name} ${value}`, [`--${name}`, value]]);
  });
}

export async function techniques(context) {
  const chosen = WORKLOADS.filter(({ title }) => context.match.test(title));
  if (chosen.length === 0) return;
  const [ours] = context.kinds;
  const variants = variantsOf(context.variations).map(([name, args]) => ({
    ...ours,
    name,
    command: [...ours.command, ...args],
  }));
  await withServers([{ ...ours, name: BASE }, ...variants], [], async (running) => {
    for (const workload of chosen) {
      const { requests, servers, samples, threads } = await compareWorkload(context, running, workload);
      const ratios = Object.fromEntries(variants.map(({ name }) => [name, medianRatio(samples[name], samples[BASE])]));
      const result = { title: workload.title, requests, ratios, servers, samples, threads };
      context.report(result, describe(result));
    }
  });
}
