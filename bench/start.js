// How long `startServer` takes to be ready, and `stop` to end it. Run `npm run build` first.
import { startServer } from '../dist/index.js';
import { parseCommandLine } from './lib/options.js';

parseCommandLine('Usage: node bench/start.js\n\nTimes startServer and stop. It has no options.', {});

const ROUNDS = 21;
const samples = { start: [], stop: [] };

for (let round = 0; round < ROUNDS; round++) {
  const beganMs = performance.now();
  const redis = await startServer();
  const readyMs = performance.now();
  await redis.stop();
  samples.start.push(readyMs - beganMs);
  samples.stop.push(performance.now() - readyMs);
}

for (const [name, times] of Object.entries(samples)) {
  const median = times.toSorted((a, b) => a - b)[ROUNDS >> 1];
  console.log(`${name}: ${times[0].toFixed(0)} ms the first time, ${median.toFixed(0)} ms as the median of ${ROUNDS}`);
}
