import { createHistogram, pack, record } from './histogram.js';

/** What one thread of the load generator has seen. */
export class Tally {
  sentCount = 0;
  answeredCount = 0;
  unansweredCount = 0;
  lastAnswerMs = 0;
  /** From when a request was due until its reply. */
  latency = createHistogram();
  /** From when it was due until it was sent, which is the generator's own fault. */
  lateness = createHistogram();

  /** `progress` is a Float64Array of one element, in shared memory. */
  constructor(progress) {
    this.progress = progress;
    this.failed = new Promise((_, reject) => {
      this.fail = reject;
    });
    this.failed.catch(() => {});
  }

  get inFlightCount() {
    return this.sentCount - this.answeredCount;
  }

  answered(dueMs, nowMs, count) {
    record(this.latency, nowMs - dueMs, count);
    this.answeredCount += count;
    this.lastAnswerMs = nowMs;
    this.progress[0] = this.answeredCount;
  }

  /** A request that never got its reply took at least until now. Leaving it out would flatter the server. */
  abandon = (dueMs, count) => {
    record(this.latency, performance.now() - dueMs, count);
    this.unansweredCount += count;
  };

  toResult(startMs) {
    const { answeredCount, unansweredCount } = this;
    const lastAnswerMs = this.lastAnswerMs - startMs;
    return { answeredCount, unansweredCount, lastAnswerMs, latency: pack(this.latency), lateness: pack(this.lateness) };
  }
}
