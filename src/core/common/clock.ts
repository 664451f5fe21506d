import { Hook } from './hook.ts';

export const MAX_TIMEOUT_MS = 2 ** 31 - 1;
/** Keeps the rounding of doubles from putting a corrected time just before its millisecond. */
const ROUNDING_MARGIN_MS = 0.001;
/** The wall clock is the dearer to read, so a busy server goes by the monotonic one for this long. */
const WALL_CLOCK_PERIOD_MS = 0.1;
const { hrtime } = process;

/** Cheaper than `performance.now`, which checks its receiver on every call. */
function monotonicMs(): number {
  const time = hrtime();
  return time[0] * 1e3 + time[1] * 1e-6;
}

/** The core's sense of time. `nowMs` moves only between commands, so it stands still in a transaction or script. */
export class Clock {
  /** Unix time in whole milliseconds. */
  nowMs = Date.now();
  /** Monotonic time as of the latest `tick`, for measuring durations. */
  elapsedMs = monotonicMs();
  /** The program that embeds the server has moved the time, and waits for whatever that makes due. */
  readonly jumped = new Hook();
  protected preciseMs = this.nowMs + ROUNDING_MARGIN_MS;
  private wallOffsetMs = this.nowMs - this.elapsedMs;
  private wallDueMs = this.elapsedMs;

  /** The same moment as `nowMs`, more finely. */
  get nowMicroseconds(): number {
    return Math.floor(this.preciseMs * 1000);
  }

  /** Reads the system's clocks. Called before each batch of commands, and before any work on a timer. */
  sync(): void {
    this.tick();
    if (this.elapsedMs >= this.wallDueMs) this.followWallClock();
    this.catchUp();
  }

  /** Reads the monotonic clock, and leaves `nowMs` alone. */
  tick(): void {
    this.elapsedMs = monotonicMs();
  }

  /** Moves `nowMs` on to the latest tick, which saves a second look at a system clock for each command. */
  catchUp(): void {
    this.preciseMs = this.wallOffsetMs + this.elapsedMs;
    this.nowMs = Math.floor(this.preciseMs);
  }

  /** Unix time in microseconds, at this very moment. */
  readMicroseconds(): number {
    return Math.floor((this.wallOffsetMs + monotonicMs()) * 1000);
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

  /** The wall clock gives whole milliseconds, so the offset is corrected only when it has strayed out of this one. */
  private followWallClock(): void {
    const earliestMs = Date.now();
    this.tick();
    const estimateMs = this.wallOffsetMs + this.elapsedMs;
    if (estimateMs < earliestMs || (estimateMs >= earliestMs + 1 && estimateMs >= Date.now() + 1)) {
      this.wallOffsetMs = earliestMs + ROUNDING_MARGIN_MS - this.elapsedMs;
    }
    this.wallDueMs = this.elapsedMs + WALL_CLOCK_PERIOD_MS;
  }
}
