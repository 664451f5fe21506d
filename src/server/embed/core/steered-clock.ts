import { Clock, MAX_TIMEOUT_MS } from '../../../core/common/clock.ts';

/** How a clock differs from the real one. */
export type Steering = { readonly frozenAtMs: number } | { readonly aheadMs: number };

export const REAL_TIME: Steering = { aheadMs: 0 };

interface Alarm {
  deadlineMs: number;
  readonly task: () => void;
  timer?: NodeJS.Timeout;
}

/**
 * The clock of an embedded server, whose Unix time can be frozen and moved. Durations stay real, so background work
 * and the limit on scripts go on. It is a subclass so that the plain server's clock has nothing more to check.
 */
export class SteeredClock extends Clock {
  private readonly alarms = new Set<Alarm>();

  constructor(public steering: Steering) {
    super();
    this.sync();
  }

  get isFrozen(): boolean {
    return 'frozenAtMs' in this.steering;
  }

  /** When the next blocked command times out, or a pause ends. Infinite if none will. */
  get nextAlarmMs(): number {
    return [...this.alarms].reduce((least, { deadlineMs }) => Math.min(least, deadlineMs), Number.POSITIVE_INFINITY);
  }

  override catchUp(): void {
    super.catchUp();
    this.preciseMs = this.steered(this.preciseMs);
    this.nowMs = Math.floor(this.preciseMs);
  }

  override readMicroseconds(): number {
    return Math.floor(this.steered(super.readMicroseconds() / 1000) * 1000);
  }

  override at(deadlineMs: number, task: () => void): () => void {
    const alarm = { deadlineMs, task };
    this.alarms.add(alarm);
    this.arm(alarm);
    return () => this.cancel(alarm);
  }

  moveTo(timeMs: number, isFrozen: boolean): void {
    this.steer(isFrozen ? { frozenAtMs: timeMs } : { aheadMs: timeMs - Date.now() });
  }

  /** What is waiting keeps the time that it has left. By its old deadline, it might wait for years. */
  returnToRealTime(): void {
    const realMs = Date.now();
    for (const alarm of this.alarms) alarm.deadlineMs += realMs - this.steered(realMs);
    this.steer(REAL_TIME);
  }

  /** Runs the tasks that this makes due, earliest first. */
  private steer(steering: Steering): void {
    this.steering = steering;
    this.sync();
    for (const alarm of [...this.alarms].sort((a, b) => a.deadlineMs - b.deadlineMs)) this.check(alarm);
    this.jumped.emit();
  }

  private steered(realMs: number): number {
    const { steering } = this;
    return 'frozenAtMs' in steering ? steering.frozenAtMs : realMs + steering.aheadMs;
  }

  private arm(alarm: Alarm): void {
    clearTimeout(alarm.timer);
    const waitMs = alarm.deadlineMs - this.nowMs;
    if (this.isFrozen && waitMs > 0) return;
    const ring = (): void => {
      this.sync();
      this.check(alarm);
    };
    alarm.timer = setTimeout(ring, Math.min(Math.max(waitMs, 1), MAX_TIMEOUT_MS));
  }

  private check(alarm: Alarm): void {
    if (!this.alarms.has(alarm)) return;
    if (this.nowMs < alarm.deadlineMs) {
      this.arm(alarm);
    } else {
      this.cancel(alarm);
      alarm.task();
    }
  }

  private cancel(alarm: Alarm): void {
    clearTimeout(alarm.timer);
    this.alarms.delete(alarm);
  }
}
