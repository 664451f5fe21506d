/**
 * The moments in the life of one sampled read, in memory that the socket's thread and the core share.
 *
 * Each thread that owns sockets has one such record, and so one sample under way. The sample travels with its request:
 * as a call of `RequestSink.sampled` on the way in, and as Op.Sampled on the way out. Whoever holds it writes the marks,
 * and the rings' own atomics order those writes. Only the last step, back to the core, needs a flag.
 *
 *     0: is finished │ 8: a time for each Mark …
 */
import { performance } from 'node:perf_hooks';

export enum Mark {
  /** The thread's event loop learned that sockets are readable. */
  Polled,
  Read,
  Parsed,
  /** The worker showed its batch of requests to the core. */
  Published,
  /** The core began the turn, if it had been asleep. */
  Woken,
  Began,
  Ran,
  /** The core ran the last request whose replies leave together with this one's. */
  BatchEnded,
  /** The AOF and the replicas have been given the batch's writes. */
  Logged,
  /** The socket's thread took the replies. */
  Taken,
  Encoded,
  Written,
}

/** Each stage lies between the mark of its index and the next. */
export const STAGES = [
  'read',
  'parse',
  'request-ring',
  'wake-up',
  'core-wait',
  'execution',
  'batch-wait',
  'aof',
  'reply-ring',
  'encoding',
  'write',
] as const;

export const MARK_COUNT = STAGES.length + 1;
const TIMES_OFFSET = 8;

/** Unlike `performance.now()`, it counts from the same moment on every thread. */
export function nowMicroseconds(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e6 + nanoseconds / 1000;
}

/** How long this thread's event loop has waited for work, in all. Only Node measures that. */
export function idleMicroseconds(): number {
  return (performance.nodeTiming?.idleTime ?? 0) * 1000;
}

export class StageMarks {
  /** In microseconds, by Mark. One that the sample has not passed is 0. */
  readonly times: Float64Array;
  private readonly flag: Int32Array;

  constructor(memory = StageMarks.allocate()) {
    this.flag = new Int32Array(memory, 0, 1);
    this.times = new Float64Array(memory, TIMES_OFFSET);
  }

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer(TIMES_OFFSET + MARK_COUNT * Float64Array.BYTES_PER_ELEMENT);
  }

  /** Set by the socket's thread, and cleared by the core once it has copied the times. */
  get isFinished(): boolean {
    return Atomics.load(this.flag, 0) === 1;
  }

  set isFinished(isFinished: boolean) {
    Atomics.store(this.flag, 0, Number(isFinished));
  }

  set(mark: Mark): void {
    this.times[mark] = nowMicroseconds();
  }
}
