import type { Worker } from 'node:worker_threads';
import { Hook } from '../../../core/common/hook.ts';
import type { FrameKind, Outcome } from '../../../persistence/snapshot/messages.ts';
import type { WriterLink } from '../../../persistence/snapshot/writer-link.ts';
import { KeptProgram } from '../../../system/kept-program.ts';
import { sharedFlag } from '../../threads.ts';

/** How long a stop waits for a writer that has crashed, or whose disk hangs. */
const STOP_PATIENCE_MS = 5000;

export interface Frame {
  readonly kind: FrameKind;
  /** Not a typed array, through which Deno would look for ports, one element at a time. */
  readonly body: ArrayBuffer;
}

/** Every frame is acknowledged, in order. */
export type WriterMessage = Outcome | 'taken';

/**
 * An embedded server's writer is a thread, which ends with the core however that ends. A child process can be
 * collected only by the event loop that started it: after SHUTDOWN or a crash it would stay defunct in the host.
 */
export class ThreadedWriter implements WriterLink {
  private readonly program = new KeptProgram('writer-thread');
  readonly answered = new Hook<Outcome>();
  readonly lost = new Hook<string>();
  readonly latestStartMs = 0;
  private thread: Worker | undefined;
  private readonly hasStopped = sharedFlag();
  private readonly untaken: (() => void)[] = [];

  constructor(private readonly beforeStart = (): unknown => undefined) {}

  /** Starting a thread holds nothing up, so it can wait for the first frame. */
  start(): void {}

  /** Lets it work off its frames. One that is behind could otherwise make a file that the core has already removed. */
  stop(): void {
    if (!this.thread) return;
    this.thread.postMessage('stop');
    Atomics.wait(this.hasStopped, 0, 0, STOP_PATIENCE_MS);
  }

  send(kind: FrameKind, body: Uint8Array, onTaken = () => {}): void {
    this.thread ??= this.startWriter();
    // A message carries the whole buffer behind a view, so the view is copied out of it first.
    this.thread.postMessage({ kind, body: new Uint8Array(body).buffer } satisfies Frame);
    this.untaken.push(onTaken);
  }

  private startWriter(): Worker {
    let reason = 'The writer ended';
    this.beforeStart();
    return this.program
      .startThread({ workerData: this.hasStopped })
      .on('message', (message: WriterMessage) => {
        if (message === 'taken') this.untaken.shift()?.();
        else this.answered.emit(message);
      })
      .on('error', (error) => {
        reason = `The writer ended with ${error}`;
      })
      .on('exit', () => {
        const untaken = this.untaken.splice(0);
        this.thread = undefined;
        this.lost.emit(reason);
        for (const onTaken of untaken) onTaken();
      });
  }
}
