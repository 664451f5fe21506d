import { performance } from 'node:perf_hooks';
import { CommandError } from '../../core/command/errors.ts';

export const TIMED_OUT = new CommandError('Timeout limit was reached');

/** A unit of work is about what one posting takes, so this is a fraction of a millisecond. */
const WORK_BETWEEN_CHECKS = 8192;

/** Ends a query that has run for too long. Every loop that grows with the data spends from it. */
export class Deadline {
  private endMs: number;
  private workLeft = WORK_BETWEEN_CHECKS;

  /** 0 is no limit. */
  constructor(timeoutMs: number) {
    this.endMs = timeoutMs === 0 ? Number.POSITIVE_INFINITY : performance.now() + timeoutMs;
  }

  /** Throws TIMED_OUT. */
  spend(work: number): void {
    this.workLeft -= work;
    if (this.workLeft < 0) this.check();
  }

  /** For work that can no longer end in an error. */
  lift(): void {
    this.endMs = Number.POSITIVE_INFINITY;
  }

  check(): void {
    this.workLeft = WORK_BETWEEN_CHECKS;
    if (performance.now() > this.endMs) throw TIMED_OUT;
  }
}
