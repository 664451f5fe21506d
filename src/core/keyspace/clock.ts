import { performance } from 'node:perf_hooks';

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** The core's sense of time. `nowMs` moves only between commands, so it stands still in a transaction or script. */
export class Clock {
  /** Unix time in whole milliseconds. */
  nowMs = Date.now();
  /** Monotonic time as of the latest `tick`, for measuring durations. */
  elapsedMs = performance.now();
  private wallOffsetMs = this.nowMs - this.elapsedMs;

  /** Reads the system's clocks. Called before each batch of commands, and before any work on a timer. */
  sync(): void {
    this.nowMs = Date.now();
    this.elapsedMs = performance.now();
    this.wallOffsetMs = this.nowMs - this.elapsedMs;
  }

  /** Reads the monotonic clock, and leaves `nowMs` alone. */
  tick(): void {
    this.elapsedMs = performance.now();
  }

  /** Moves `nowMs` on to the latest tick, which saves a second look at a system clock for each command. */
  catchUp(): void {
    this.nowMs = Math.floor(this.wallOffsetMs + this.elapsedMs);
  }

  /** Unix time in microseconds, at this very moment. */
  readMicroseconds(): number {
    const estimateMs = this.wallOffsetMs + performance.now();
    return Math.floor(Math.max(estimateMs, Date.now()) * 1000);
  }

  /** Calls `task` once `nowMs` has reached `deadlineMs`. Returns a function that cancels that. */
  at(deadlineMs: number, task: () => void): () => void {
    const arm = (): NodeJS.Timeout => setTimeout(check, Math.min(Math.max(deadlineMs - Date.now(), 1), MAX_TIMEOUT_MS));
    const check = (): void => {
      this.sync();
      if (this.nowMs >= deadlineMs) task();
      else timer = arm();
    };
    let timer = arm();
    return () => clearTimeout(timer);
  }
}
