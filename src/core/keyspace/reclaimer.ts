import { performance } from 'node:perf_hooks';

/** Something that frees its memory in steps. */
export interface Garbage {
  /** Frees about `effort` blocks, and returns whether that was all. */
  release(effort: number): boolean;
}

const IMMEDIATE_EFFORT = 64;
const STEP_EFFORT = 256;
const SLICE_MS = 1;

/** Frees large values and flushed databases a little at a time, so that deleting them stalls no one. */
export class Reclaimer {
  /** How many things have been freed in the background. */
  freedCount = 0;
  private readonly pending: Garbage[] = [];
  private isScheduled = false;

  get pendingCount(): number {
    return this.pending.length;
  }

  /** What is small is freed at once. */
  add(garbage: Garbage): void {
    if (garbage.release(IMMEDIATE_EFFORT)) return;
    this.pending.push(garbage);
    this.schedule();
  }

  /** Works for up to `budgetMs`, and returns whether everything has been freed. */
  work(budgetMs = Number.POSITIVE_INFINITY): boolean {
    const deadlineMs = performance.now() + budgetMs;
    while (this.step()) if (performance.now() >= deadlineMs) break;
    return this.pending.length === 0;
  }

  /** Frees a little, and returns whether there was anything to free. */
  step(): boolean {
    const garbage = this.pending.pop();
    if (garbage === undefined) return false;
    if (garbage.release(STEP_EFFORT)) this.freedCount++;
    else this.pending.push(garbage);
    return true;
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      if (!this.work(SLICE_MS)) this.schedule();
    });
  }
}
