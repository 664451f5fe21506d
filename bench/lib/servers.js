// Finding and running the servers that are compared.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, linkSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { findPeerProgram } from '../../scripts/peers.js';
import { describeServer, fieldsOf } from '../load/target.js';
import { cpuSecondsOf } from './cpu-time.js';
import { warmUp } from './warm-up.js';

/** The path given, or the program on PATH, or the one that `scripts/peers.js` installed. */
export function locate(given, program, peer) {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
  const path = given ?? onPath.find(existsSync) ?? findPeerProgram(peer, program);
  if (!path) throw new Error(`${program} was not found. Give its path, or run: node scripts/peers.js ${peer}`);
  return path;
}

export function redthreadCommand(extraArgs = []) {
  return [process.execPath, fileURLToPath(new URL('../../dist/cli.js', import.meta.url)), ...extraArgs];
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** The versions and settings of the servers so far, by command line. */
export const started = new Map();

const running = new Set();
process.on('exit', () => {
  for (const server of running) server.kill();
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

export class Server {
  /** Starts `{ name, command }` on loopback in a scratch folder, with persistence off unless `args` turn it on. */
  static async start(
    { name, command, storesNothing },
    args = [],
    dir = mkdtempSync(join(tmpdir(), 'redthread-bench-')),
  ) {
    const server = Object.assign(new Server(), { name, dir, storesNothing, port: await freePort() });
    const fixed = ['--port', server.port, '--bind', '127.0.0.1', '--dir', dir, '--save', '', '--logfile', 'log'];
    server.child = spawn(command[0], [...command.slice(1), ...fixed, ...args].map(String), {
      stdio: 'inherit',
      cwd: dir,
    });
    running.add(server);
    const log = join(dir, 'log');
    while (!existsSync(log) || !readFileSync(log, 'latin1').includes('Ready to accept')) {
      if (server.child.exitCode !== null) throw new Error(`${name} did not start: ${command.join(' ')}`);
      await sleep(5);
    }
    if (storesNothing) return server;
    server.client = server.connect();
    const { versions, settings } = await describeServer(server.client);
    const commandLine = [...command, ...args].join(' ');
    started.set(commandLine, { name, commandLine, versions, settings });
    return server;
  }

  connect(options = {}) {
    return new Redis({ host: '127.0.0.1', port: this.port, retryStrategy: null, ...options });
  }

  /** One field of INFO. */
  async info(section, field) {
    return new RegExp(`^${field}:(.*)$`, 'm').exec(await this.client.info(section))?.[1];
  }

  /** The fields of `INFO threads`. */
  async threads() {
    return this.client && fieldsOf(await this.client.info('threads'));
  }

  get cpuSeconds() {
    return cpuSecondsOf(this.child.pid);
  }

  /** Of the thread that runs the commands. */
  async coreCpuSeconds() {
    const times = ((await this.client?.info('cpu')) ?? '').matchAll(/_main_thread:([\d.]+)/g);
    return [...times].reduce((total, [, seconds]) => total + Number(seconds), 0);
  }

  get rssBytes() {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'latin1'))[1]) * 1024;
  }

  kill() {
    running.delete(this);
    this.client?.disconnect();
    this.child.kill('SIGKILL');
    try {
      rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      // Other servers may be waiting to be stopped.
      console.error(`${this.dir} is left behind: ${error.message}`);
    }
  }
}

/** From starting the program until it is ready, on a dump that another server has saved. */
export async function timeStart(kind, author) {
  const dir = mkdtempSync(join(tmpdir(), 'redthread-bench-'));
  linkSync(join(author.dir, 'dump.rdb'), join(dir, 'dump.rdb'));
  const startedMs = performance.now();
  const server = await Server.start(kind, [], dir);
  const seconds = (performance.now() - startedMs) / 1000;
  const cpuSeconds = cpuSecondsOf(server.child.pid);
  server.kill();
  return { seconds, cpuSeconds };
}

/** Runs `use` with a new server of each kind, warmed up unless the kind is `cold`, and stops them afterwards. */
export async function withServers(kinds, args, use) {
  const servers = [];
  try {
    for (const kind of kinds) servers.push(await Server.start(kind, args));
    await Promise.all(servers.filter((_, index) => !kinds[index].cold).map(({ port }) => warmUp(port)));
    return await use(servers);
  } finally {
    for (const server of servers) server.kill();
  }
}
