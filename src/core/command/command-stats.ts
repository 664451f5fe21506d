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

  record(microseconds: number, hasFailed: boolean, keepsHistogram: boolean): void {
    this.calls++;
    this.totalMicroseconds += microseconds;
    if (hasFailed) this.failedCalls++;
    if (!keepsHistogram) return;
    this.histogram ??= new LatencyHistogram();
    this.histogram.record(microseconds);
  }

  reset(): void {
    this.calls = this.totalMicroseconds = this.rejectedCalls = this.failedCalls = 0;
    this.histogram = undefined;
  }
}
