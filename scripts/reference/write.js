// Writes docs/commands.md and docs/configuration.md or, with --check, fails if they are out of date.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { FAST_BUNDLE } from '../bundling.js';

const root = new URL('../..', import.meta.url);
const bundle = 'dist/reference.tmp.js';
await build({ ...FAST_BUNDLE, entryPoints: ['scripts/reference/render.ts'], outfile: bundle, format: 'esm' });
const { renderCommands, renderConfiguration } = await import(new URL(bundle, root));
rmSync(new URL(bundle, root));

let isCurrent = true;
for (const [name, text] of [
  ['docs/commands.md', renderCommands()],
  ['docs/configuration.md', renderConfiguration()],
]) {
  const path = new URL(name, root);
  if (!process.argv.includes('--check')) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${name} is out of date. Run: npm run docs`);
    isCurrent = false;
  }
}
// The cores that were built to read their tables have timers running.
process.exit(isCurrent ? 0 : 1);
