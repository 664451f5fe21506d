/** The time of something that has not happened. It is longer ago than any period. */
export const NEVER = Number.NEGATIVE_INFINITY;

/** How often the log repeats a complaint whose cause lasts. */
export const COMPLAINT_PERIOD_MS = 60_000;

/** A clock that never runs backwards, so that setting the system's clock back does not put off every timeout. */
export class SteadyClock {
  private latestMs: number;
  private correctionMs = 0;
  private hasSteppedBack = false;
  private checkedMs: number | undefined = undefined;

  constructor(private readonly read: () => number) {
    this.latestMs = read();
  }

  get nowMs(): number {
    const readingMs = this.read() + this.correctionMs;
    if (readingMs < this.latestMs) {
      this.correctionMs += this.latestMs - readingMs;
      this.hasSteppedBack = true;
    } else {
      this.latestMs = readingMs;
    }
    return this.latestMs;
  }

  since(momentMs: number): number {
    return this.nowMs - momentMs;
  }

  /** Whether, since the last call, the clock has been set back or has moved on by more than `limitMs`. */
  hasJumped(limitMs: number): boolean {
    const hasJumped = this.since(this.checkedMs ?? this.nowMs) > limitMs || this.hasSteppedBack;
    this.checkedMs = this.latestMs;
    this.hasSteppedBack = false;
    return hasJumped;
  }
}

/** Paces something that is done again and again. It is due at first. */
export class Pacer {
  private lastMs = NEVER;

  constructor(private readonly clock: SteadyClock) {}

  /** Whether a period has passed since the last time that this said yes. */
  takeTurn(periodMs: number): boolean {
    if (this.clock.since(this.lastMs) < periodMs) return false;
    this.lastMs = this.clock.nowMs;
    return true;
  }

  hurry(): void {
    this.lastMs = NEVER;
  }
}
