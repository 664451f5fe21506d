import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { Worker, type WorkerOptions } from 'node:worker_threads';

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

  constructor(private readonly name: string) {
    this.path = fileURLToPath(new URL(`./${name}.cjs`, import.meta.url));
    this.source = this.read();
  }

  /** False only if the file was missing from the start. */
  get exists(): boolean {
    return this.source !== undefined;
  }

  startThread(options: WorkerOptions): Worker {
    const source = this.sourceIfReplaced();
    return new Worker(source ?? this.path, { ...options, name: this.name, eval: source !== undefined });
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
    if (source === undefined)
      return spawn(node, [...nodeFlags, this.path], { env, stdio: ['pipe', 'pipe', 'inherit'] });
    const script = `globalThis.__filename = ${JSON.stringify(this.path)}; ${RUN_SOURCE}`;
    const child = spawn(node, [...nodeFlags, '-e', script], { env, stdio: ['pipe', 'pipe', 'inherit', 'pipe'] });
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
    return this.source && this.read()?.equals(this.source) ? undefined : this.source?.toString();
  }
}
