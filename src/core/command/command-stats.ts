import { LatencyHistogram } from './latency-histogram.ts';

/** What INFO commandstats shows of one command. */
export class CommandStats {
  calls = 0;
  totalMicroseconds = 0;
  /** Refused before it ran. */
  rejectedCalls = 0;
  /** Ran, and replied with an error. */
  failedCalls = 0;
  histogram: LatencyHistogram | undefined = undefined;

  /** So many calls, each of which took this long. */
  record(microseconds: number, count: number, keepsHistogram: boolean): void {
    this.calls += count;
    this.totalMicroseconds += microseconds * count;
    if (!keepsHistogram) return;
    this.histogram ??= new LatencyHistogram();
    this.histogram.record(microseconds, count);
  }

  reset(): void {
    this.calls = this.totalMicroseconds = this.rejectedCalls = this.failedCalls = 0;
    this.histogram = undefined;
  }
}
