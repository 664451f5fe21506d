// Bundles the micro-benchmarks the way that the server is bundled, since that changes their speed, and runs them.
import { build } from 'esbuild';
import { FAST_BUNDLE } from '../../scripts/bundling.js';
import { parseCommandLine } from '../lib/options.js';

const USAGE = `Usage: npm run bench:micro -- [REGEXP]

Times, without sockets, the cases whose titles match: a command on the core and on a worker (GET, ZADD), single parts
(parse, ring, find, encode), and a round trip between threads over the rings, postMessage and piscina (round trip).`;
parseCommandLine(USAGE, { allowPositionals: true });

const bundle = 'node_modules/.cache/redthread/micro.mjs';
await build({
  ...FAST_BUNDLE,
  entryPoints: ['bench/micro/main.ts'],
  outfile: bundle,
  packages: 'bundle',
  external: ['msgpackr', 'piscina'],
});
await import(new URL(`../../${bundle}`, import.meta.url));
