import type { Setting } from '../../config/config.ts';
import type { Clock } from '../common/clock.ts';

const KEPT_SAMPLES = 160;

export interface LatencySample {
  readonly second: number;
  milliseconds: number;
}

export interface LatencySeries {
  /** The longest pause of each second that had one, oldest first. */
  readonly samples: LatencySample[];
  maxMilliseconds: number;
}

/** The pauses that reached `latency-monitor-threshold`, by what caused them. */
export class LatencyMonitor {
  readonly byEvent = new Map<string, LatencySeries>();

  constructor(
    readonly thresholdMs: Setting<number>,
    private readonly clock: Clock,
  ) {}

  report(event: string, durationMs: number): void {
    if (this.thresholdMs.value === 0 || durationMs < this.thresholdMs.value) return;
    const milliseconds = Math.floor(durationMs);
    const second = Math.floor(this.clock.readMicroseconds() / 1e6);
    const series = this.byEvent.get(event) ?? { samples: [], maxMilliseconds: 0 };
    this.byEvent.set(event, series);
    series.maxMilliseconds = Math.max(series.maxMilliseconds, milliseconds);
    const latest = series.samples.at(-1);
    if (latest?.second === second) latest.milliseconds = Math.max(latest.milliseconds, milliseconds);
    else if (series.samples.push({ second, milliseconds }) > KEPT_SAMPLES) series.samples.shift();
  }
}
