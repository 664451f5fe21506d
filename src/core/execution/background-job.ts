import type { Clock } from '../common/clock.ts';
import type { CoreLoop } from './core-loop.ts';
import type { Executor } from './executor.ts';
import type { LatencyMonitor } from './latency-monitor.ts';

const SLICE_MS = 1;
const MAX_SLICE_MS = 10;

export interface JobParts {
  readonly clock: Clock;
  readonly executor: Executor;
  readonly latency: LatencyMonitor;
  readonly loop: CoreLoop;
}

/**
 * Work that may be too long for one go. It is done in short slices between batches, so it stalls no one. An idle
 * server gives it all its time, and a busy one its share: a slice is a millisecond, or more after a long batch.
 */
export class BackgroundJob {
  /** The share of a busy server's time that it may take. */
  share = 0.25;
  isRunning = false;
  workedMs = 0;
  /** How many slices have ended with work left. */
  cutShortCount = 0;
  private commandCount = 0;
  private waitingSinceMs = 0;

  /** `step` does a small part of the work, and returns whether there is more. `event` is its name to LATENCY. */
  constructor(
    private readonly core: JobParts,
    private readonly step: () => boolean,
    private readonly event: string,
  ) {}

  /** Has the work begin after the current batch, unless it is going on. */
  readonly start = (): void => {
    if (this.isRunning) return;
    this.isRunning = true;
    this.waitingSinceMs = this.core.clock.elapsedMs;
    setImmediate(this.runSlice);
  };

  private readonly runSlice = (): void => {
    const { clock, executor, latency, loop } = this.core;
    clock.sync();
    executor.settleRecords();
    const startedMs = clock.elapsedMs;
    const earnedMs = ((startedMs - this.waitingSinceMs) * this.share) / (1 - this.share);
    const sliceMs = Math.min(Math.max(earnedMs, SLICE_MS), MAX_SLICE_MS);
    do {
      this.isRunning = this.step();
      clock.tick();
    } while (this.isRunning && clock.elapsedMs - startedMs < sliceMs);
    executor.endBackgroundUnit();
    loop.requestTurn();
    this.workedMs += clock.elapsedMs - startedMs;
    latency.report(this.event, clock.elapsedMs - startedMs);
    if (!this.isRunning) return;

    this.cutShortCount++;
    const wasBusy = executor.commandCount !== this.commandCount;
    const waitPerMs = 1 / this.share - 1;
    // A long step can take a slice far past its end, and that time is paid back before any more is earned.
    const owedMs = wasBusy ? Math.min(clock.elapsedMs - startedMs - sliceMs, MAX_SLICE_MS) * waitPerMs : 0;
    this.waitingSinceMs = clock.elapsedMs + owedMs;
    this.commandCount = executor.commandCount;
    if (wasBusy) setTimeout(this.runSlice, owedMs + SLICE_MS * waitPerMs);
    else setImmediate(this.runSlice);
  };
}
