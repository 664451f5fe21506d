import type { Aggregator } from '../../config/directives/time-series.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { Sample } from './series.ts';

/** Its numbers, in the order in which a rule keeps them. */
export const BUCKET_FIELDS = [
  'count',
  'nanCount',
  'sum',
  'squares',
  'min',
  'max',
  'first',
  'last',
  'lastMs',
  'spanStartMs',
  'area',
] as const;

/**
 * All that any aggregator needs to know of the samples in one bucket. A NaN is only counted.
 *
 * The time-weighted average is the area under the line through the samples, divided by the time that it spans. The line
 * goes on to the bucket's edges where there is a sample beyond them.
 */
export class Bucket {
  count = 0;
  nanCount = 0;
  sum = 0;
  squares = 0;
  min = Number.MAX_VALUE;
  max = -Number.MAX_VALUE;
  first = 0;
  /** With `lastMs`, it outlasts `restart`. */
  last = Number.NaN;
  lastMs = Number.NaN;
  spanStartMs = 0;
  area = 0;

  /** `before` is the last sample before this bucket, if that was not the last one added. */
  restart(startMs: Int64, before?: Sample): this {
    this.count = this.nanCount = this.sum = this.squares = this.area = 0;
    this.min = Number.MAX_VALUE;
    this.max = -Number.MAX_VALUE;
    this.spanStartMs = Number(startMs);
    if (before) [this.lastMs, this.last] = [Number(before.timeMs), before.value];
    return this;
  }

  add(time: Int64, value: number): void {
    if (Number.isNaN(value)) {
      this.nanCount++;
      return;
    }
    const timeMs = Number(time);
    if (this.count++ > 0) {
      this.area += ((this.last + value) * (timeMs - this.lastMs)) / 2;
    } else {
      this.first = value;
      if (Number.isNaN(this.lastMs)) this.spanStartMs = timeMs;
      else this.area = ((this.lineAt(this.spanStartMs, timeMs, value) + value) * (timeMs - this.spanStartMs)) / 2;
    }
    this.sum += value;
    this.squares += value * value;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    this.last = value;
    this.lastMs = timeMs;
  }

  /** Whether it has any sample that the aggregator is about. */
  hasAnyFor(aggregator: Aggregator): boolean {
    return (
      (aggregator === 'countnan' ? 0 : this.count) +
        (aggregator === 'countnan' || aggregator === 'countall' ? this.nanCount : 0) >
      0
    );
  }

  /** Only `twa` needs the end of the bucket, and the first sample after that. */
  result(aggregator: Aggregator, endMs: Int64 = 0, after?: Sample): number {
    const { count } = this;
    if (aggregator === 'count') return count;
    if (aggregator === 'countnan') return this.nanCount;
    if (aggregator === 'countall') return count + this.nanCount;
    if (aggregator === 'sum') return this.sum;
    if (aggregator === 'twa') return this.weightedAverage(Number(endMs), after);
    if (count === 0) return Number.NaN;
    if (aggregator === 'avg') return this.sum / count;
    if (aggregator === 'range') return this.max - this.min;
    if (aggregator === 'min' || aggregator === 'max' || aggregator === 'first' || aggregator === 'last')
      return this[aggregator];
    const variance = aggregator.endsWith('p') || count === 1 ? this.variance : (this.variance * count) / (count - 1);
    return aggregator.startsWith('std') ? Math.sqrt(variance) : variance;
  }

  /** A stored rule has only the two sums. Rounding could take their difference below zero. */
  private get variance(): number {
    const { count, sum, squares } = this;
    return Math.max((squares - (2 * sum * sum) / count + (sum / count) ** 2 * count) / count, 0);
  }

  /** On the line from the last sample to another. */
  private lineAt(timeMs: number, toMs: number, to: number): number {
    return this.last + ((timeMs - this.lastMs) * (to - this.last)) / (toMs - this.lastMs);
  }

  private weightedAverage(endMs: number, after: Sample | undefined): number {
    const { spanStartMs, lastMs, last } = this;
    const toward = (timeMs: number) => (after ? this.lineAt(timeMs, Number(after.timeMs), after.value) : Number.NaN);
    if (this.count === 0) return (toward(spanStartMs) + toward(endMs)) / 2;
    const area = after ? this.area + ((last + toward(endMs)) * (endMs - lastMs)) / 2 : this.area;
    const spanMs = (after ? endMs : lastMs) - spanStartMs;
    return spanMs === 0 ? last : area / spanMs;
  }
}
