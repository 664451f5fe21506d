import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Writable } from 'node:stream';
import { compileFunction } from 'node:vm';
import type { Worker, WorkerOptions } from 'node:worker_threads';
import { carriedText, distPath, startThread } from './programs.ts';

/** Linux keeps a running program's file under this name, even after it has been deleted. */
const OWN_EXECUTABLE = '/proc/self/exe';
const SOURCE_DESCRIPTOR = 3;
const RUN_SOURCE = `require('vm').runInThisContext(require('fs').readFileSync(${SOURCE_DESCRIPTOR}, 'utf8'))`;

/**
 * One of the bundles in `dist/`, for a thread, a process or a part that may be started long after the server. By then an
 * upgrade may have removed the file, or put another version's there. So its text is kept, and runs if the file differs.
 */
export class KeptProgram {
  private readonly path: string;
  private readonly source: Buffer | undefined;
  private readonly carried: string | undefined;

  constructor(private readonly name: string) {
    this.path = distPath(`${name}.cjs`);
    this.carried = carriedText(name);
    this.source = this.carried === undefined ? this.read() : undefined;
  }

  /** False only if the file was missing from the start. */
  get exists(): boolean {
    return (this.carried ?? this.source) !== undefined;
  }

  startThread(options: WorkerOptions): Worker {
    return startThread(this.name, options, this.sourceIfReplaced());
  }

  /** Runs it in this thread, and returns what it exports. */
  evaluate(): unknown {
    const load = createRequire(this.path);
    const source = this.sourceIfReplaced();
    // Only a file that Node loads itself gets its source map.
    if (source === undefined) return load(this.path);
    const loaded = { exports: undefined };
    compileFunction(source, ['module', 'require', '__filename'], { filename: this.path })(loaded, load, this.path);
    return loaded.exports;
  }

  /** The child's standard input and output are pipes. */
  startProcess(nodeFlags: readonly string[], env: SpawnOptions['env']): ChildProcess {
    const node = existsSync(process.execPath) ? process.execPath : OWN_EXECUTABLE;
    const source = this.sourceIfReplaced();
    const options = { env, windowsHide: true };
    if (source === undefined) {
      return spawn(node, [...nodeFlags, this.path], { ...options, stdio: ['pipe', 'pipe', 'inherit'] });
    }
    const script = `globalThis.__filename = ${JSON.stringify(this.path)}; ${RUN_SOURCE}`;
    const child = spawn(node, [...nodeFlags, '-e', script], { ...options, stdio: ['pipe', 'pipe', 'inherit', 'pipe'] });
    // A broken pipe is reported by the exit that follows it.
    (child.stdio?.[SOURCE_DESCRIPTOR] as Writable | undefined)?.on('error', () => {}).end(source);
    return child;
  }

  private read(): Buffer | undefined {
    try {
      return readFileSync(this.path);
    } catch {
      return undefined;
    }
  }

  private sourceIfReplaced(): string | undefined {
    if (this.carried !== undefined) return this.carried;
    return this.source && this.read()?.equals(this.source) ? undefined : this.source?.toString();
  }
}
