import type { Core } from './core.ts';

const SLICE_MS = 1;

/**
 * Work that may be too long for one go. It is done in slices of a millisecond, between batches, so it stalls no one.
 * An idle server gives it all its time, and a busy one no more than its share.
 */
export class BackgroundJob {
  /** The share of a busy server's time that it may take. */
  share = 0.25;
  isRunning = false;
  workedMs = 0;
  /** How many slices have ended with work left. */
  cutShortCount = 0;
  private commandCount = 0;

  /** `step` does a small part of the work, and returns whether there is more. */
  constructor(
    private readonly core: Pick<Core, 'clock' | 'executor' | 'loop'>,
    private readonly step: () => boolean,
  ) {}

  /** Has the work begin after the current batch, unless it is going on. */
  readonly start = (): void => {
    if (this.isRunning) return;
    this.isRunning = true;
    setImmediate(this.runSlice);
  };

  private readonly runSlice = (): void => {
    const { clock, executor, loop } = this.core;
    clock.sync();
    const startedMs = clock.elapsedMs;
    do {
      this.isRunning = this.step();
      clock.tick();
    } while (this.isRunning && clock.elapsedMs - startedMs < SLICE_MS);
    executor.endBackgroundUnit();
    loop.requestTurn();
    this.workedMs += clock.elapsedMs - startedMs;
    if (!this.isRunning) return;

    this.cutShortCount++;
    const wasBusy = executor.commandCount !== this.commandCount;
    this.commandCount = executor.commandCount;
    if (wasBusy) setTimeout(this.runSlice, SLICE_MS / this.share - SLICE_MS);
    else setImmediate(this.runSlice);
  };
}
