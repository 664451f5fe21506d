/** What the kit needs of a test runner. */
export interface Runner {
  beforeEach(hook: () => Promise<void>): void;
  afterEach(hook: () => Promise<void>): void;
  afterAll(hook: () => Promise<void>): void;
  readonly timers: FakeTimers;
}

export interface FakeTimers {
  /** Whether they are on, by the kit's doing or by the test's. */
  areOn(): boolean;
  /** Fakes `Date`, timeouts and intervals. Sockets need `nextTick` and immediates to stay real. */
  install(): void;
  uninstall(): void;
  /** Changes the date. Each timer keeps the time that it has left. */
  setTime(timeMs: number): void;
  /** Runs the timers that become due, before it returns. */
  tick(durationMs: number): void;
}
