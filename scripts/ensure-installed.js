// Installs the dependencies if any is missing, as in a fresh clone, so that `npm start`, `npm test` and an install from
// git need nothing run first.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const root = new URL('..', import.meta.url);
const { env } = process;

/**
 * To build a package from git, npm runs a second `npm install` in a temporary clone. Under `-g` that one is global
 * too: it sets aside the folder that the first is filling, and links the clone in its place. The link would dangle once
 * the clone is deleted, so the folder is put back.
 */
function undoLinkToClone() {
  const modules = join(env.npm_config_global_prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules');
  const installed = join(modules, env.npm_package_name);
  if (!existsSync(installed) || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  const setAside = readdirSync(modules).find((name) => name.startsWith(`.${env.npm_package_name}-`));
  if (setAside) renameSync(join(modules, setAside), installed);
  else mkdirSync(installed);
}

// npm sets this only for that second install, so `npm link` keeps its link.
if (env._PACOTE_NO_PREPARE_ && env.npm_package_name && env.npm_config_global_prefix) undoLinkToClone();

const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
const isMissing = (name) => !existsSync(new URL(`node_modules/${name}/package.json`, root));

if (Object.keys({ ...dependencies, ...devDependencies }).some(isMissing)) {
  // Under `-g`, the environment would make this install global as well.
  const options = '--global=false --location=project --include=dev --ignore-scripts --prefer-offline';
  execSync(`npm ci ${options} --no-audit --no-fund`, { cwd: root, stdio: 'inherit' });
}
