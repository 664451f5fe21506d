import type { Setting } from '../../config/config.ts';
import type { Clock } from '../common/clock.ts';

interface Job {
  readonly periodMs: number;
  readonly task: () => void;
  dueMs: number;
}

/** Runs the background jobs between batches, `hz` times a second. */
export class Cron {
  /** Set by DEBUG PAUSE-CRON. */
  isPaused = false;
  private readonly jobs: Job[] = [];

  /** `afterTick` ends the unit and the batch that the jobs of one tick make. */
  constructor(
    private readonly hz: Setting<number>,
    private readonly clock: Clock,
    private readonly afterTick: () => void,
  ) {}

  get tickMs(): number {
    return 1000 / this.hz.value;
  }

  eachTick(task: () => void): void {
    this.every(0, task);
  }

  /** At the first tick after each period. */
  every(periodMs: number, task: () => void): void {
    this.jobs.push({ periodMs, task, dueMs: 0 });
  }

  start(): void {
    setTimeout(this.tick, this.tickMs);
  }

  private readonly tick = (): void => {
    this.clock.sync();
    const { elapsedMs } = this.clock;
    for (const job of this.jobs) {
      if (this.isPaused || job.dueMs > elapsedMs) continue;
      job.dueMs = elapsedMs + job.periodMs - this.tickMs / 2;
      job.task();
    }
    this.afterTick();
    this.start();
  };
}
