// Bundles the micro-benchmarks the way that the server is bundled, since that changes their speed, and runs them.
import { build } from 'esbuild';
import { FAST_BUNDLE } from '../../scripts/bundling.js';

const bundle = 'node_modules/.cache/redthread/micro.mjs';
await build({
  ...FAST_BUNDLE,
  entryPoints: ['bench/micro/main.ts'],
  outfile: bundle,
  packages: 'bundle',
});
await import(new URL(`../../${bundle}`, import.meta.url));
