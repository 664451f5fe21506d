import { performance } from 'node:perf_hooks';
import type { Garbage } from '../structures/large-value.ts';

const IMMEDIATE_EFFORT = 64;
const STEP_EFFORT = 256;
const SLICE_MS = 1;

/** What a snapshot still reads, and so must stay whole even if it is deleted. */
interface Pin {
  /** Gives its size, a part at a time. */
  weigh(): Iterator<number>;
  isDeleted: boolean;
  weighedBytes: number;
}

/** Frees large values and flushed databases a little at a time, so that deleting them stalls no one. */
export class Reclaimer {
  /** How many things have been freed in the background. */
  freedCount = 0;
  /** What has been deleted but is pinned, as far as it has been weighed. */
  pinnedBytes = 0;
  private readonly pins = new Map<Garbage, Pin>();
  private readonly pending: Garbage[] = [];
  private isScheduled = false;

  get pendingCount(): number {
    return this.pending.length;
  }

  /** What is small is freed at once. What is pinned is only weighed. */
  add(garbage: Garbage): void {
    const pin = this.pins.size > 0 ? this.pins.get(garbage) : undefined;
    const work = pin ? this.weighing(garbage, pin) : garbage;
    if (work.release(IMMEDIATE_EFFORT)) return;
    this.pending.push(work);
    this.schedule();
  }

  pin(garbage: Garbage, weigh: Pin['weigh']): void {
    this.pins.set(garbage, { weigh, isDeleted: false, weighedBytes: 0 });
  }

  unpin(garbage: Garbage): void {
    const { isDeleted, weighedBytes } = this.pins.get(garbage) as Pin;
    this.pins.delete(garbage);
    this.pinnedBytes -= weighedBytes;
    if (isDeleted) this.add(garbage);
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

  /** Weighing takes the place of freeing, so eviction does it first and takes no live key for a deleted one's room. */
  private weighing(garbage: Garbage, pin: Pin): Garbage {
    const parts = pin.weigh();
    pin.isDeleted = true;
    const release = (): boolean => {
      const part = this.pins.has(garbage) ? parts.next() : undefined;
      if (part === undefined || part.done) return true;
      pin.weighedBytes += part.value;
      this.pinnedBytes += part.value;
      return false;
    };
    return { release };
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
