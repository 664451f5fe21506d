import type { Clock } from '../../core/common/clock.ts';

export const RATE_SAMPLE_MS = 100;
const KEPT_SAMPLES = 16;

/** How fast a counter has grown over its last few samples: INFO's `instantaneous_` figures. */
export class Rate {
  private samples: { atMs: number; value: number }[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly read: () => number,
  ) {}

  get perSecond(): number {
    const [first, last] = [this.samples[0], this.samples.at(-1)];
    return last && last.atMs > first.atMs ? ((last.value - first.value) * 1000) / (last.atMs - first.atMs) : 0;
  }

  /** A counter that has been reset starts the samples afresh. */
  readonly sample = (): void => {
    const value = this.read();
    const earlier = value < (this.samples.at(-1)?.value ?? 0) ? [] : this.samples.slice(-KEPT_SAMPLES);
    this.samples = [...earlier, { atMs: this.clock.elapsedMs, value }];
  };
}
