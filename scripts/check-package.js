// Installs the package as users do, in a scratch folder outside the checkout, and makes each copy serve, save and embed.
//   node scripts/check-package.js [node…]     also runs each copy on these other Node programs
// The tarball is made from the working tree, and the git installs from the last commit. It needs the npm registry.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const TIMEOUT_MS = 600_000;
const root = fileURLToPath(new URL('..', import.meta.url));
const { devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const nodes = [process.execPath, ...process.argv.slice(2).map((path) => resolve(path))];
const scratch = mkdtempSync(join(tmpdir(), 'redthread-package-'));

/** What `npm run` sets would make the inner npm work on the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(config_.*prefix|package_)/.test(name)),
);

function run(cwd, program, ...args) {
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe', timeout: TIMEOUT_MS });
}

function newFolder(name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  return folder;
}

function install(folder, ...args) {
  run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args);
}

/** Starts the program, sends it one request, and stops it. Resolves to the reply. */
async function serveOnce(node, program, dir, request) {
  const PATH = `${dirname(node)}${delimiter}${env.PATH}`;
  const args = ['--port', '0', '--unixsocket', 'socket'];
  const server = spawn(program, args, { cwd: dir, env: { ...env, PATH }, timeout: TIMEOUT_MS });
  const exited = once(server, 'exit');
  let output = '';
  await new Promise((ready, fail) => {
    exited.then(() => fail(new Error(`The server ended:\n${output}`)), fail);
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (text) => {
        output += text;
        if (output.includes('Ready to accept')) ready();
      });
    }
  });
  const replies = await createConnection(join(dir, 'socket')).end(`${request}\r\n`).toArray();
  server.kill();
  assert.deepEqual(await exited, [0, null], output);
  return replies.join('');
}

async function checkProgram(node, program) {
  const dir = mkdtempSync(join(scratch, 'data-'));
  assert.equal(await serveOnce(node, program, dir, 'SET k kept\r\nSAVE'), '+OK\r\n+OK\r\n');
  assert.ok(existsSync(join(dir, 'dump.rdb')));
  assert.equal(await serveOnce(node, program, dir, 'GET k'), '$4\r\nkept\r\n');
}

/** `project` is a folder from which the package can be imported, and `commands` are arguments for Node there. */
async function check(title, bin, project, commands) {
  cpSync(join(root, 'test/package'), project, { recursive: true });
  for (const node of nodes) {
    await checkProgram(node, join(bin, 'redthread-server'));
    assert.match(run(project, node, join(bin, 'redthread-check'), '--version'), /^redthread-check /);
    for (const command of commands) run(project, node, ...command.split(' '));
    console.log(`ok: ${title}, on Node ${run(project, node, '--version').trim()}`);
  }
}

const PLAIN = ['node-test.mjs', 'node-test.cjs'];
const WITH_TOOLS = [
  ...PLAIN,
  'kit.node-test.cjs',
  'node_modules/vitest/vitest.mjs run vitest.spec --pool forks',
  'node_modules/vitest/vitest.mjs run vitest.spec --pool threads',
  'node_modules/jest/bin/jest.js jest.spec',
  'node_modules/jest/bin/jest.js kit.jest.spec --config {"fakeTimers":{"enableGlobally":true}} -t own|BullMQ',
];

async function checkLocal(title, commands, ...args) {
  const project = newFolder(title.replaceAll(' ', '-'));
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  install(project, ...args);
  await check(title, join(project, 'node_modules/.bin'), project, commands);
  return project;
}

async function checkGlobal(title, ...args) {
  const prefix = newFolder(title.replaceAll(' ', '-'));
  install(prefix, '--global', '--prefix', prefix, ...args);
  await check(title, join(prefix, 'bin'), join(prefix, 'lib'), PLAIN);
}

try {
  const tarball = join(scratch, run(root, 'npm', 'pack', '--silent', '--pack-destination', scratch).trim());
  const { scripts } = JSON.parse(run(scratch, 'tar', '-xOf', tarball, 'package/package.json'));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => /^(?:prepare|(?:pre|post)?install)$/.test(name)),
    [],
  );
  const tools = [
    'jest@30',
    ...['vitest', 'typescript', 'ioredis', 'redis', 'bullmq'].map((name) => `${name}@${devDependencies[name]}`),
  ];
  const project = await checkLocal('local tarball', WITH_TOOLS, '--ignore-scripts', tarball, ...tools);
  const compilerOptions = '--noEmit --strict --module nodenext --target es2022'.split(' ');
  run(project, 'npx', 'tsc', ...compilerOptions, 'types.mts', 'types.cts');
  await checkGlobal('global tarball', '--ignore-scripts', tarball);

  const repository = newFolder('repository');
  run(repository, 'git', 'init', '--quiet', '--bare', '--initial-branch=main');
  run(repository, 'git', 'fetch', '--quiet', '--update-shallow', root, 'HEAD:main');
  const url = `git+${pathToFileURL(repository)}`;
  await checkLocal('local git', PLAIN, url);
  await checkGlobal('global git', url);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
