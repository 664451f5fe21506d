import type { ChildProcess } from 'node:child_process';
import { performance } from 'node:perf_hooks';
import { Hook } from '../../core/common/hook.ts';
import { KeptProgram } from '../../system/kept-program.ts';
import { attempt } from '../disk.ts';
import { outcomeReader } from './codec.lazy.ts';
import type { FrameKind, Outcome } from './messages.ts';
import { FRAME_HEADER_BYTES, FRAME_LENGTH_AT } from './messages.ts';

/** How the core reaches a Writer. */
export interface WriterLink {
  readonly answered: Hook<Outcome>;
  /** The writer is gone, for this reason. The next frame goes to a new one. */
  readonly lost: Hook<string>;
  /** How long the latest start held the server up. */
  readonly latestStartMs: number;
  /** While the writer is a running process. */
  readonly pid?: number;
  /** Gets the writer ready ahead of its first frame. */
  start(): void;
  stop(): void;
  /** `onTaken` is called later, once `body` may be used again. */
  send(kind: FrameKind, body: Uint8Array, onTaken?: () => void): void;
}

/** The child process. It is kept between snapshots, because spawning stalls every thread in proportion to memory. */
export class WriterProcess implements WriterLink {
  readonly answered = new Hook<Outcome>();
  readonly lost = new Hook<string>();
  latestStartMs = 0;
  private readonly program = new KeptProgram('writer-process');
  private child: ChildProcess | undefined = undefined;

  get pid(): number | undefined {
    return this.child?.pid;
  }

  start(): void {
    if (this.child) return;
    const startedMs = performance.now();
    const error = attempt(() => this.spawn());
    if (error) setImmediate(() => this.lost.emit(`The writer could not be started: ${error.message}`));
    this.latestStartMs = performance.now() - startedMs;
  }

  stop(): void {
    this.child?.kill('SIGKILL');
  }

  send(kind: FrameKind, body: Uint8Array, onTaken = () => {}): void {
    this.start();
    const input = this.child?.stdin;
    if (!input) {
      setImmediate(onTaken);
      return;
    }
    const header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
    header[0] = kind;
    header.writeUint32LE(body.length, FRAME_LENGTH_AT);
    input.cork();
    input.write(header);
    input.write(body, onTaken);
    input.uncork();
  }

  private spawn(): void {
    // Options meant for the server, such as a debugger's port, must not reach the child.
    const env = { ...process.env, NODE_OPTIONS: '' };
    const child = this.program.startProcess(['--max-semi-space-size=2'], env);
    const lose = (reason: string): void => {
      if (this.child !== child) return;
      this.child = undefined;
      this.lost.emit(reason);
    };
    child.on('error', (error) => lose(`The writer could not be started: ${error.message}`));
    child.on('exit', (code, signal) => lose(`The writer ended with ${signal ?? `code ${code}`}`));
    // A broken pipe is reported by the exit that follows it.
    child.stdin?.on('error', () => {});
    child.stdout?.on(
      'data',
      outcomeReader((outcome) => this.answered.emit(outcome)),
    );
    this.child = child;
  }
}
