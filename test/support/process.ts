// Starts servers as child processes, on loopback and in a scratch folder. Nothing here depends on the test runner.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from './client.ts';

/** What runs the server: this Node, or a command such as `bun` or `deno run -A`. */
const RUNTIME = process.env.REDTHREAD_RUNTIME?.split(' ') ?? [process.execPath];

/** The command that starts redthread. Tests and scripts run from the project's root. */
export const REDTHREAD = [...RUNTIME, join(process.cwd(), 'dist/cli.js')];

const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

export function scratchFolder() {
  return mkdtempSync(join(tmpdir(), 'redthread-test-'));
}

export function freePort() {
  return new Promise((resolve) => {
    const probe = createServer().listen(0, '127.0.0.1', () => {
      const { port } = probe.address();
      probe.close(() => resolve(port));
    });
  });
}

/** Resolves to the first truthy result of `check`. */
export async function waitFor(check, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(5)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Timed out waiting for ${check}`);
}

/** Runs a program. `output` gathers what it prints, and `exited` resolves to its exit code or signal. */
export function launch([program, ...args], options = {}) {
  const child = spawn(program, args.map(String), { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  running.add(child);
  const launched = {
    child,
    output: '',
    hasExited: false,
    exited: new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code, signal) => {
        running.delete(child);
        launched.hasExited = true;
        resolve(code ?? signal);
      });
    }),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('latin1').on('data', (text) => {
      launched.output += text;
    });
  }
  return launched;
}

/**
 * Starts a server and waits until it is ready. `args` come after `--port`, `--bind` and `--dir`, and after
 * `defaults`, which turn persistence off. A `dir` that is given is kept when the server stops.
 */
export async function startServer(args = [], options = {}) {
  const {
    command = REDTHREAD,
    configFile,
    defaults = ['--save', ''],
    ready = /Ready to accept connections/,
    env,
  } = options;
  const dir = options.dir ?? scratchFolder();
  for (let attempt = 1; ; attempt++) {
    const port = options.port ?? (await freePort());
    const fixed = [...(configFile ? [configFile] : []), '--port', port, '--bind', '127.0.0.1', '--dir', dir];
    const server = launch([...command, ...fixed, ...defaults, ...args], { cwd: dir, env: { ...process.env, ...env } });
    await waitFor(() => server.hasExited || ready.test(server.output));
    if (server.hasExited) {
      if (attempt < 5 && !options.port && /already in use/.test(server.output)) continue;
      throw new Error(`The server did not start:\n${server.output}`);
    }
    const clients = [];
    return Object.assign(server, {
      port,
      dir,
      /** A client that is closed when the server stops. */
      async connect() {
        const client = await connect(port);
        clients.push(client);
        return client;
      },
      closeClients() {
        for (const client of clients.splice(0)) client.close();
      },
      async stop(signal = 'SIGKILL') {
        server.child.kill(signal);
        const outcome = await server.exited;
        server.closeClients();
        if (!options.dir) rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
        return outcome;
      },
    });
  }
}
