// Runs the Sentinel simulation at length.
//   node scripts/simulate-sentinel.js [--runs 2000] [--from 1]     many seeds; names those that fail
//   node scripts/simulate-sentinel.js --seed 17                    one seed, with all its faults and events
import { parseArgs } from 'node:util';
import { buildSync } from 'esbuild';

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '2000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
  },
});
const isReplay = values.seed !== undefined;
const [firstSeed, runCount] = (isReplay ? [values.seed, 1] : [values.from, values.runs]).map(Number);
if (![firstSeed, runCount].every((number) => Number.isInteger(number) && number >= 0)) {
  throw new Error('--seed, --from and --runs take whole numbers');
}

const { outputFiles } = buildSync({
  stdin: { contents: "export * from '../test/sentinel/simulation/scenario.ts'", resolveDir: import.meta.dirname },
  bundle: true,
  platform: 'node',
  format: 'esm',
  write: false,
});
const { simulate, Violation } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

let electionCount = 0;
let failureCount = 0;
for (let seed = firstSeed; seed < firstSeed + runCount; seed++) {
  try {
    const outcome = simulate(seed);
    electionCount += outcome.electionCount;
    if (isReplay) console.log(outcome.trace.join('\n'));
  } catch (error) {
    failureCount++;
    if (isReplay && error instanceof Violation) console.log(error.trace.join('\n'));
    console.log(error instanceof Violation ? error.message : `Seed ${seed}: ${error.stack.replace(/data:\S+/g, '')}`);
  }
}
console.log(`${runCount} runs, ${electionCount} elections won, ${failureCount} failed`);
process.exitCode = failureCount > 0 ? 1 : 0;
