// Runs the cluster's simulation at length.
//   node scripts/simulate-cluster.js [--runs 1000] [--from 1]     random faults; names the seeds that fail
//   node scripts/simulate-cluster.js --seed 17                    one seed, with its faults and the nodes' logs
//   node scripts/simulate-cluster.js --nodes 100 [--runs 5]       failover time and bus traffic
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { FAST_BUNDLE } from './bundling.js';

const text = { type: 'string' };
const { values } = parseArgs({ options: { runs: text, from: text, seed: text, nodes: text } });
if (!Object.values(values).every((value) => /^[1-9]\d*$/.test(value))) throw new Error('Options take whole numbers');
const { nodes, seed, from = 1, runs = nodes ? 5 : 1000 } = values;
if (nodes && (nodes % 2 !== 0 || nodes < 6)) throw new Error('--nodes takes an even number from 6 up');
const seeds = Array.from({ length: Number(runs) }, (_, index) => Number(from) + index);

async function load(name) {
  const outfile = `node_modules/.cache/redthread/cluster-${name}.mjs`;
  const entryPoints = [`test/cluster/simulation/${name}.ts`];
  await build({ ...FAST_BUNDLE, entryPoints, outfile, format: 'esm' });
  return import(new URL(`../${outfile}`, import.meta.url));
}

if (nodes) {
  const { measure } = await load('scale');
  const results = seeds.map((each) => measure(Number(nodes), each));
  for (const figure of Object.keys(results[0])) {
    const sorted = results.map((result) => Math.round(result[figure])).sort((a, b) => a - b);
    console.log(`${figure}: median ${sorted[sorted.length >> 1]}, from ${sorted[0]} to ${sorted.at(-1)}`);
  }
} else {
  const { runChaos } = await load('chaos');
  const outcomes = (seed ? [Number(seed)] : seeds).flatMap((each) => {
    try {
      return runChaos(each, seed && { push: console.log });
    } catch (error) {
      console.log(`Seed ${each}: ${seed ? error.stack : error.message.split('\n')[0]}`);
      process.exitCode = 1;
      return [];
    }
  });
  const voteCount = outcomes.reduce((total, outcome) => total + outcome.voteCount, 0);
  const longestMs = outcomes.reduce((longest, { healMs }) => Math.max(longest, healMs), 0);
  console.log(`${outcomes.length} runs passed, with ${voteCount} votes. Agreement took at most ${longestMs} ms.`);
}
