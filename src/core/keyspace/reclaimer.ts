import { performance } from 'node:perf_hooks';
import type { Arena } from '../memory/arena.ts';
import type { Garbage } from '../structures/large-value.ts';

const IMMEDIATE_EFFORT = 64;
const STEP_EFFORT = 256;
/** About the least that a step frees. */
const STEP_BYTES = 8 * STEP_EFFORT;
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
  /** Apart from the rest, because freeing them touches nothing else, and so may be done within a command. */
  private readonly pendingValues: Garbage[] = [];
  /** What the arena held when values were last freed. */
  private levelBytes = 0;
  private isScheduled = false;

  constructor(private readonly arena: Arena) {}

  get pendingCount(): number {
    return this.pending.length + this.pendingValues.length;
  }

  /** What is small is freed at once. What is pinned is only weighed. */
  add(garbage: Garbage): void {
    this.begin(garbage, this.pending);
  }

  /**
   * Like `add`, for a key's value. Commands that replace large values again and again would outrun the background. So
   * this first frees as much of the earlier ones as the arena has grown, which takes less time than the growing did.
   */
  addValue(value: Garbage): void {
    const { arena, levelBytes } = this;
    let stepsLeft = (arena.usedBytes - levelBytes) / STEP_BYTES;
    while (stepsLeft > 0 && arena.usedBytes > levelBytes && this.stepAmong(this.pendingValues)) stepsLeft--;
    this.begin(value, this.pendingValues);
    this.levelBytes = arena.usedBytes;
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
    this.levelBytes = this.arena.usedBytes;
    return this.pendingCount === 0;
  }

  /** Frees a little, and returns whether there was anything to free. */
  step(): boolean {
    return this.stepAmong(this.pendingValues) || this.stepAmong(this.pending);
  }

  private begin(garbage: Garbage, stack: Garbage[]): void {
    const pin = this.pins.size > 0 ? this.pins.get(garbage) : undefined;
    const work = pin !== undefined ? this.weighing(garbage, pin) : garbage;
    if (work.release(IMMEDIATE_EFFORT)) return;
    stack.push(work);
    this.schedule();
  }

  private stepAmong(stack: Garbage[]): boolean {
    const garbage = stack.pop();
    if (garbage === undefined) return false;
    if (garbage.release(STEP_EFFORT)) this.freedCount++;
    else stack.push(garbage);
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
