/**
 * A layer over the runner's fake timers, which gives two things that no runner does: the time of the next timer, and a
 * way to move the date now and run the timers that became due a little later.
 *
 * The second matters in a long step. A library that sends a blocking command also sets a watchdog, to go off a little
 * after the server's timeout. If the step passes both, the server's answer must come first and call the watchdog off.
 */
import { realClearTimeout, realSetTimeout } from '../host/real-timers.ts';

type Task = (...args: unknown[]) => void;
type Start = (task: Task, delayMs?: number, ...args: unknown[]) => unknown;
type Globals = Record<'setTimeout' | 'setInterval', Start> &
  Record<'clearTimeout' | 'clearInterval', (handle: unknown) => void>;

interface Timer {
  dueMs: number;
  isCleared: boolean;
}

const globals = globalThis as unknown as Globals;

const sample = realSetTimeout(() => {});
realClearTimeout(sample);
const RealTimeout = sample.constructor;

export class TimerGate {
  /** By their handles. Those that have gone off stay until they have run, since they can be cleared until then. */
  private readonly timers = new Map<unknown, Timer>();
  private held: (() => void)[] | undefined;
  private readonly originals: Partial<Globals> = {};
  private readonly layers: Partial<Globals> = {};

  /** Timers that were set before this, or through `node:timers`, run within the tick as usual. */
  attach(): void {
    if (globals.setTimeout === this.layers.setTimeout) return;
    this.timers.clear();
    this.cover('setTimeout', (start) => this.starting(start, false));
    this.cover('setInterval', (start) => this.starting(start, true));
    for (const name of ['clearTimeout', 'clearInterval'] as const) {
      this.cover(name, (clear) => (handle) => {
        const timer = this.timers.get(handle);
        if (timer) timer.isCleared = true;
        this.timers.delete(handle);
        // One from before the fakes would run on.
        if (handle instanceof RealTimeout) realClearTimeout(handle as NodeJS.Timeout);
        else clear(handle);
      });
    }
  }

  detach(): void {
    for (const name of Object.keys(this.layers) as (keyof Globals)[]) {
      if (globals[name] === this.layers[name]) Object.assign(globals, { [name]: this.originals[name] });
    }
    this.timers.clear();
  }

  /** Infinite if there is none. */
  nextDueMs(nowMs: number): number {
    let leastMs = Number.POSITIVE_INFINITY;
    // One that is overdue was moved or cleared by way of its handle, or of the runner.
    for (const { dueMs } of this.timers.values()) if (dueMs >= nowMs && dueMs < leastMs) leastMs = dueMs;
    return leastMs;
  }

  /** The date has changed by so much, and no time has passed. */
  shift(changeMs: number): void {
    for (const timer of this.timers.values()) timer.dueMs += changeMs;
  }

  /** Returns the tasks of the timers that `tick` sets off, in order, in place of running them. */
  hold(tick: () => void): (() => void)[] {
    const held: (() => void)[] = [];
    this.held = held;
    try {
      tick();
    } finally {
      this.held = undefined;
    }
    return held;
  }

  /** Runners recognise their fakes by properties, so the layer has those too. */
  private cover<Name extends keyof Globals>(name: Name, layerOver: (original: Globals[Name]) => Globals[Name]): void {
    const original = globals[name];
    this.originals[name] = original;
    this.layers[name] = globals[name] = Object.assign(layerOver(original), original);
  }

  private starting(start: Start, repeats: boolean): Start {
    return (task, delayMs, ...args) => {
      if (typeof task !== 'function') return start(task, delayMs, ...args);
      const periodMs = Math.max(Math.floor(Number(delayMs)) || 0, repeats ? 1 : 0);
      const timer = { dueMs: Date.now() + periodMs, isCleared: false };
      const run = (): void => {
        if (!repeats) this.timers.delete(handle);
        if (!timer.isCleared) task.apply(handle, args);
      };
      const goOff = (): void => {
        if (repeats) timer.dueMs += periodMs;
        if (this.held) this.held.push(run);
        else run();
      };
      const handle = start(goOff, periodMs);
      this.timers.set(handle, timer);
      return handle;
    };
  }
}
