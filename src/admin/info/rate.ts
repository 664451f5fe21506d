import type { Clock } from '../../core/common/clock.ts';

export const RATE_SAMPLE_MS = 100;
const KEPT_SAMPLES = 16;

/** How fast a counter has grown over its last few samples: INFO's `instantaneous_` figures. */
export class Rate {
  perSecond = 0;
  private samples: { atMs: number; value: number }[] = [];

  constructor(
    private readonly clock: Clock,
    private readonly read: () => number,
  ) {}

  /** A counter that has been reset starts the samples afresh. */
  readonly sample = (): void => {
    const value = this.read();
    const earlier = value < (this.samples.at(-1)?.value ?? 0) ? [] : this.samples.slice(-KEPT_SAMPLES);
    this.samples = [...earlier, { atMs: this.clock.elapsedMs, value }];
    const [first] = this.samples;
    const spanMs = this.clock.elapsedMs - first.atMs;
    this.perSecond = spanMs > 0 ? ((value - first.value) * 1000) / spanMs : 0;
  };
}
