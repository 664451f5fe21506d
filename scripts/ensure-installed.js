// Installs the development dependencies in a fresh clone, so that `npm start`, `npm test` and an install from git need
// nothing run first.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const root = new URL('..', import.meta.url);

if (!existsSync(new URL('node_modules/esbuild', root))) {
  // Under `npm install -g`, the environment would make this install global too.
  const local = '--global=false --location=project';
  execSync(`npm ci ${local} --include=dev --ignore-scripts --prefer-offline --no-audit --no-fund`, {
    cwd: root,
    stdio: 'inherit',
  });
}
