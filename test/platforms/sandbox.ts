// A folder in which programs run, with their output in files, since Node under Wine cannot write to a pipe.
import { spawn } from 'node:child_process';
import {
  closeSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitFor } from '../support/process.ts';

export const PATIENCE_MS = 90_000;

/** None of the tools may call home, and none gets the test runner's settings. */
const QUIET = { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1', NEXT_TELEMETRY_DISABLED: '1', NO_COLOR: '1' };

export class Sandbox {
  #launched = [];

  constructor(parent = tmpdir()) {
    this.root = realpathSync(mkdtempSync(join(parent, 'redthread-test-')));
    this.env = {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      DENO_DIR: this.newFolder('deno-'),
      BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0',
      TMPDIR: this.newFolder('tmp-'),
      LANG: 'C.UTF-8',
      ...QUIET,
    };
  }

  newFolder(prefix = 'data-') {
    return mkdtempSync(join(this.root, prefix));
  }

  /** `exited` resolves to the exit code or signal. */
  launch([program, ...args], cwd = this.root) {
    const path = join(this.root, `output-${this.#launched.length}`);
    const output = openSync(path, 'a');
    const child = spawn(program, args.map(String), { cwd, env: this.env, stdio: ['ignore', output, output] });
    closeSync(output);
    const launched = {
      child,
      hasExited: false,
      get output() {
        return readFileSync(path, 'utf8');
      },
      exited: new Promise((resolve) => {
        child.on('error', ({ message }) => resolve(message)).on('exit', (code, signal) => resolve(code ?? signal));
      }).finally(() => {
        launched.hasExited = true;
      }),
    };
    this.#launched.push(launched);
    return launched;
  }

  /** Runs a program that must end by itself, and well. Resolves to its output. */
  async run(command, cwd) {
    const launched = this.launch(command, cwd);
    const timer = setTimeout(() => launched.child.kill('SIGKILL'), PATIENCE_MS);
    const outcome = await launched.exited.finally(() => clearTimeout(timer));
    if (outcome !== 0) throw new Error(`${command.join(' ')} ended with ${outcome}:\n${launched.output}`);
    return launched.output;
  }

  /** Kills what has been launched. Resolves to the output of those that were running. */
  async killAll() {
    const running = this.#launched.filter(({ hasExited }) => !hasExited);
    for (const { child } of running) child.kill('SIGKILL');
    await Promise.all(running.map(({ exited }) => exited));
    return running.map(({ output }) => output);
  }

  /** Throws if a process, such as a server's writer, has outlived the one that started it. */
  async close() {
    await this.killAll();
    await waitFor(() => this.#processesInside().length === 0).catch(() => {});
    const left = this.#processesInside();
    for (const pid of left) process.kill(pid, 'SIGKILL');
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
    if (left.length > 0) throw new Error(`Processes were left behind: ${left}`);
  }

  #processesInside() {
    const worksInside = (pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`).startsWith(this.root);
      } catch {
        return false;
      }
    };
    return readdirSync('/proc').map(Number).filter(worksInside);
  }
}
