/**
 * Counts durations in buckets that grow with them: each doubling of nanoseconds is cut into 32 equal steps, so a
 * percentile is right to 3%. Recording is a few integer operations, which is why every command can afford it.
 */
const STEP_BITS = 5;
const STEPS = 1 << STEP_BITS;
/** About two seconds. Anything longer counts as this. */
const MAX_NANOSECONDS = 0x7fff_ffff;
const BUCKET_COUNT = (32 - STEP_BITS) * STEPS;

function bucketOf(nanoseconds: number): number {
  const shift = Math.max(31 - STEP_BITS - Math.clz32(nanoseconds), 0);
  return (shift << STEP_BITS) + (nanoseconds >>> shift);
}

/** The longest duration in a bucket. */
function nanosecondsOf(bucket: number): number {
  const shift = Math.max((bucket >>> STEP_BITS) - 1, 0);
  return (bucket - (shift << STEP_BITS) + 1) * 2 ** shift - 1;
}

export class LatencyHistogram {
  private readonly counts = new Float64Array(BUCKET_COUNT);

  get count(): number {
    return this.countUpTo(Number.POSITIVE_INFINITY);
  }

  record(microseconds: number, count = 1): void {
    const nanoseconds = microseconds * 1000;
    this.counts[bucketOf(nanoseconds < MAX_NANOSECONDS ? nanoseconds | 0 : MAX_NANOSECONDS)] += count;
  }

  countUpTo(nanoseconds: number): number {
    const end = nanoseconds < MAX_NANOSECONDS ? bucketOf(nanoseconds + 1) : BUCKET_COUNT;
    let sum = 0;
    for (let bucket = 0; bucket < end; bucket++) sum += this.counts[bucket];
    return sum;
  }

  microsecondsAt(percentile: number): number {
    let left = Math.max(Math.round((this.count * percentile) / 100), 1);
    let bucket = 0;
    for (; bucket < BUCKET_COUNT - 1 && left > this.counts[bucket]; bucket++) left -= this.counts[bucket];
    return nanosecondsOf(bucket) / 1000;
  }
}
