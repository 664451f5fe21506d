/**
 * How one thread spends its time, for INFO threads. The thread writes the figures to shared memory, at most once a
 * batch, and the core reads them without asking. Batch sizes are differences of counters that are kept anyway.
 */
import { PerformanceObserver, performance } from 'node:perf_hooks';
import { type Gauges, Total } from '../connection/gauges.ts';

/** Each is a 64-bit float. */
export enum Figure {
  Batches,
  MostReadsInBatch,
  BusyMs,
  Collections,
  CollectionMs,
  LongestCollectionMs,
}
const FIGURE_COUNT = 6;

/** Reading the event loop's clock costs more than the rest together, so a busy thread does it only this often. */
const BUSY_TIME_LAG_MS = 20;

export class ThreadMeter {
  private readonly figures: Float64Array;
  private readCount = 0;
  private isNoteDue = false;

  constructor(
    memory: SharedArrayBuffer,
    private readonly gauges: Gauges,
  ) {
    this.figures = new Float64Array(memory);
  }

  static allocate(): SharedArrayBuffer {
    return new SharedArrayBuffer(FIGURE_COUNT * Float64Array.BYTES_PER_ELEMENT);
  }

  get(figure: Figure): number {
    return this.figures[figure];
  }

  /** The one write that another thread may make. If the two meet, what stands is still a true size of that moment. */
  forgetPeaks(): void {
    this.figures[Figure.MostReadsInBatch] = this.figures[Figure.LongestCollectionMs] = 0;
  }

  /** The reads since the last call, if there were any, make one batch. */
  endBatch(): void {
    const size = this.gauges.total(Total.Reads) - this.readCount;
    if (size === 0) return;
    this.readCount += size;
    this.figures[Figure.Batches]++;
    this.raise(Figure.MostReadsInBatch, size);
  }

  readonly noteBusyTime = (): void => {
    this.isNoteDue = false;
    this.figures[Figure.BusyMs] = performance.eventLoopUtilization().active;
  };

  /** Unlike an interval, this lets an idle thread sleep. */
  noteBusyTimeSoon(): void {
    if (this.isNoteDue) return;
    this.isNoteDue = true;
    setTimeout(this.noteBusyTime, BUSY_TIME_LAG_MS).unref();
  }

  /** Counts the calling thread's garbage collections from now on, until the result is disconnected. */
  watchCollector(): PerformanceObserver {
    const observer = new PerformanceObserver((list) => {
      for (const { duration } of list.getEntries()) {
        this.figures[Figure.Collections]++;
        this.figures[Figure.CollectionMs] += duration;
        this.raise(Figure.LongestCollectionMs, duration);
      }
    });
    observer.observe({ type: 'gc' });
    return observer;
  }

  private raise(peak: Figure, value: number): void {
    if (value > this.figures[peak]) this.figures[peak] = value;
  }
}
