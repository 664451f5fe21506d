import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { FAST_BUNDLE } from '../../scripts/bundling.js';

/**
 * Returns the path of what takes the place of dist/cli.js. The core is bundled anew, as a .js file with its lines kept:
 * Clinic hides the frames of a .cjs file.
 */
export async function bundleEntryPoint() {
  const outdir = fileURLToPath(new URL('../.cache/redthread', import.meta.url));
  const banner = {
    js: `'use strict'; const bundleUrl = ${JSON.stringify(new URL('../../dist/cli.js', import.meta.url))};`,
  };
  const entryPoints = { 'core-on-main': 'bench/clinic/core-on-main.ts', core: 'src/server/core-thread.ts' };
  await build({ ...FAST_BUNDLE, banner, entryPoints, outdir });
  writeFileSync(join(outdir, 'package.json'), '{ "name": "redthread", "type": "commonjs" }');
  return join(outdir, 'core-on-main.js');
}
