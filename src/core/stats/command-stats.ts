/** What INFO commandstats shows of one command. */
export class CommandStats {
  calls = 0;
  totalMicroseconds = 0;
  /** Refused before it ran. */
  rejectedCalls = 0;
  /** Ran, and replied with an error. */
  failedCalls = 0;

  record(microseconds: number, hasFailed: boolean): void {
    this.calls++;
    this.totalMicroseconds += microseconds;
    if (hasFailed) this.failedCalls++;
  }

  reset(): void {
    this.calls = this.totalMicroseconds = this.rejectedCalls = this.failedCalls = 0;
  }
}
