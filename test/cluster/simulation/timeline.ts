/** Simulated time, in whole milliseconds. Events of the same millisecond run in the order in which they were set. */
export class Timeline {
  nowMs = 1_700_000_000_000;
  #eventsByTime = new Map();

  after(delayMs, event) {
    const dueMs = this.nowMs + delayMs;
    if (this.#eventsByTime.has(dueMs)) this.#eventsByTime.get(dueMs).push(event);
    else this.#eventsByTime.set(dueMs, [event]);
  }

  run(durationMs) {
    for (const endMs = this.nowMs + durationMs; this.nowMs < endMs; this.nowMs++) {
      for (const event of this.#eventsByTime.get(this.nowMs) ?? []) event();
      this.#eventsByTime.delete(this.nowMs);
    }
  }

  /** Returns how long it took, or undefined if `limitMs` was not enough. */
  runUntil(isDone, limitMs, stepMs = 100) {
    for (let passedMs = 0; passedMs <= limitMs; passedMs += stepMs) {
      if (isDone()) return passedMs;
      this.run(stepMs);
    }
    return undefined;
  }
}
