// Each bundle is made with the bundler's defaults for a server, and runs after the package has been removed.
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { TOOLS } from '../../scripts/platform-tools.js';
import { waitFor } from '../support/process.ts';
import { PATIENCE_MS, Sandbox } from './sandbox.ts';

const EXPECTED = 'ok :3 opened';
const node = process.execPath;

let sandbox;

function write(name, text) {
  mkdirSync(dirname(join(sandbox.root, name)), { recursive: true });
  writeFileSync(join(sandbox.root, name), text);
}

const uninstall = () => rmSync(join(sandbox.root, 'node_modules'), { recursive: true });

beforeEach(() => {
  // Below the tools, so that they are found as a project's own would be.
  sandbox = new Sandbox(dirname(TOOLS));
  for (const name of ['package.json', 'dist']) {
    cpSync(name, join(sandbox.root, 'node_modules/redthread', name), { recursive: true });
  }
  cpSync('test/platforms/programs/application.mjs', join(sandbox.root, 'application.mjs'));
  write('package.json', '{ "private": true }');
  write('main.mjs', "import { exercise } from './application.mjs'; exercise().then(console.log);");
});
afterEach(() => sandbox.close());

test.each([
  ['esm', 'out.mjs'],
  ['cjs', 'out.cjs'],
])('esbuild, to %s', async (format, outfile) => {
  const options = { absWorkingDir: sandbox.root, entryPoints: ['main.mjs'], bundle: true, minify: true };
  const { warnings } = await build({ ...options, platform: 'node', format, outfile });
  uninstall();
  expect([warnings, await sandbox.run([node, outfile])]).toEqual([[], `${EXPECTED}\n`]);
});

test('webpack', async () => {
  const options = JSON.stringify({ mode: 'production', target: 'node', entry: './main.mjs' });
  write(
    'build.cjs',
    `require('webpack')(${options}, (error, stats) => console.log(error ?? stats.toString('errors-warnings')));`,
  );
  expect((await sandbox.run([node, 'build.cjs'])).trim()).toBe('webpack compiled successfully');
  uninstall();
  expect(await sandbox.run([node, 'dist/main.js'])).toBe(`${EXPECTED}\n`);
});

test('Next.js', async () => {
  const next = join(TOOLS, 'next/dist/bin/next');
  write(
    'app/route.js',
    "import { exercise } from '../application.mjs'; export const GET = async () => new Response(await exercise());",
  );
  expect(await sandbox.run([node, next, 'build'])).not.toMatch(/warning|error/i);
  uninstall();
  const server = sandbox.launch([node, next, 'start', '--hostname', '127.0.0.1', '--port', 0]);
  await waitFor(() => server.hasExited || server.output.includes('Ready'), PATIENCE_MS);
  const response = await fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(server.output)?.[0] ?? server.output);
  expect(await response.text(), server.output).toBe(EXPECTED);
});
