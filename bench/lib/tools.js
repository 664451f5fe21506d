// The heavy tools of bench/package.json, which the root's install leaves out.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const folder = new URL('..', import.meta.url);

function installUnlessPresent(name, option) {
  if (existsSync(new URL(`node_modules/${name}`, folder))) return;
  console.log(`Installing ${name} in bench/node_modules`);
  execSync(`npm ci ${option} --ignore-scripts --no-audit --no-fund`, { cwd: folder, stdio: 'inherit' });
}

export const installPlotter = () => installUnlessPresent('@observablehq/plot', '--omit=dev');
export const installProfilers = () => installUnlessPresent('clinic', '--include=dev');
