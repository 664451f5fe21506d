/** Reads a range of a series as rows: its samples, or else its buckets. */

import type { Aggregator } from '../../config/directives/time-series.ts';
import { CommandError } from '../../core/common/command-error.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { INT64_MAX } from '../../numbers/int64.ts';
import { Bucket } from './bucket.ts';
import type { Sample, Series } from './series.ts';
import type { Grid } from './times.ts';
import { bucketStartOf, earlier, later, minus, plus } from './times.ts';

export const MAX_ROWS = 10_000_000;
export const TOO_MANY_ROWS = new CommandError(
  'ERR TSDB: the reply would have more than 10 million values; use COUNT or a shorter range',
);

export interface Aggregation extends Grid {
  readonly aggregators: readonly Aggregator[];
  readonly showsEmpty: boolean;
  /** From a bucket's start to the timestamp that it is shown with. */
  readonly shiftMs: Int64;
}

export interface RangeQuery {
  readonly fromMs: Int64;
  readonly toMs: Int64;
  readonly isReverse: boolean;
  readonly isLatest: boolean;
  readonly count: number;
  readonly times: ReadonlySet<Int64> | undefined;
  readonly bounds: readonly [min: number, max: number] | undefined;
  readonly aggregation: Aggregation | undefined;
}

/** `values` has `width` numbers for each time. */
export class Rows {
  readonly times: Int64[] = [];
  readonly values: number[] = [];

  constructor(readonly width = 1) {}

  /** Its values follow. Returns how many rows there are. */
  begin(timeMs: Int64): number {
    if (this.values.length >= MAX_ROWS) throw TOO_MANY_ROWS;
    return this.times.push(timeMs);
  }
}

/** A series, with the open bucket of its source if that was asked for. */
export interface RangeSource {
  readonly series: Series;
  readonly latest: Sample | undefined;
}

function scanFiltered(
  { series, latest }: RangeSource,
  query: RangeQuery,
  isReverse: boolean,
  visit: (timeMs: Int64, value: number) => boolean,
): void {
  const { fromMs, toMs, times, bounds } = query;
  let isDone = false;
  const offer = (timeMs: Int64, value: number): boolean => {
    if ((times?.has(timeMs) ?? true) && (!bounds || (value >= bounds[0] && value <= bounds[1])))
      isDone = visit(timeMs, value);
    return isDone;
  };
  const offerLatest = () =>
    latest && latest.timeMs >= fromMs && latest.timeMs <= toMs && offer(latest.timeMs, latest.value);
  if (isReverse) offerLatest();
  if (!isDone) series.scan(fromMs, toMs, isReverse, offer);
  if (!isReverse && !isDone) offerLatest();
}

/** A bucket that has samples, with the nearest numbers on each side, for the empty buckets beside it. */
interface Filled {
  readonly startMs: Int64;
  readonly results: readonly number[] | undefined;
  readonly last: Sample | undefined;
  readonly after: Sample | undefined;
}

/** In the order of time. As in Redis, `first` and `last` follow the direction of the query. */
function fillBuckets(source: RangeSource, query: RangeQuery, aggregation: Aggregation): Filled[] {
  const { series } = source;
  const { fromMs, toMs, isReverse, count } = query;
  const swap = (name: Aggregator) => (name === 'first' ? 'last' : name === 'last' ? 'first' : name);
  const aggregators = isReverse ? aggregation.aggregators.map(swap) : aggregation.aggregators;
  const isWeighted = aggregators.includes('twa');
  const bucket = new Bucket().restart(0, isWeighted ? series.nearest(minus(fromMs, 1), true) : undefined);
  const filled: Filled[] = [];
  let startMs: Int64 = 0;
  let endMs: Int64 | undefined;
  const close = (closedAtMs: Int64, after: Sample | undefined): void => {
    const hasAny = aggregators.some((name) => bucket.hasAnyFor(name));
    if (!hasAny && !aggregation.showsEmpty) return;
    if (filled.length === MAX_ROWS) throw TOO_MANY_ROWS;
    const results = hasAny
      ? aggregators.map((name) => bucket.result(name, earlier(closedAtMs, toMs), after))
      : undefined;
    filled.push({
      startMs,
      results,
      after,
      last: isWeighted && !Number.isNaN(bucket.lastMs) ? { timeMs: bucket.lastMs, value: bucket.last } : undefined,
    });
  };
  scanFiltered(source, query, false, (timeMs, value) => {
    if (endMs === undefined || timeMs >= endMs) {
      if (endMs !== undefined) close(endMs, Number.isNaN(value) ? undefined : { timeMs, value });
      startMs = bucketStartOf(timeMs, aggregation);
      endMs = plus(startMs, aggregation.bucketMs);
      bucket.restart(later(startMs, fromMs));
    }
    bucket.add(timeMs, value);
    return !isReverse && filled.length >= count;
  });
  if (endMs !== undefined) close(endMs, isWeighted ? series.nearest(earlier(endMs, plus(toMs, 1)), false) : undefined);
  return filled;
}

function aggregate(source: RangeSource, query: RangeQuery, aggregation: Aggregation): Rows {
  const { aggregators, bucketMs, showsEmpty, shiftMs } = aggregation;
  const { isReverse, count } = query;
  const rows = new Rows(aggregators.length);
  const filled = fillBuckets(source, query, aggregation);
  const advance = isReverse ? minus : plus;
  const empty = new Bucket();
  let carried = Number.NaN;
  /** `earlierOne` is the last bucket with samples that is not after this one. */
  const addRow = (startMs: Int64, results: readonly number[] | undefined, earlierOne: Filled): void => {
    rows.begin(earlier(plus(later(startMs, 0), shiftMs), INT64_MAX));
    if (!results) empty.restart(startMs, earlierOne.last ?? { timeMs: Number.NaN, value: 0 });
    for (const [index, name] of aggregators.entries()) {
      const result = results?.[index] ?? empty.result(name, plus(startMs, bucketMs), earlierOne.after);
      if (name === 'last' && !Number.isNaN(result)) carried = result;
      rows.values.push(name === 'last' ? carried : result);
    }
  };
  if (isReverse) filled.reverse();
  for (let at = 0; at < filled.length && rows.times.length < count; at++) {
    const [current, next] = [filled[at], filled[at + 1]];
    addRow(current.startMs, current.results, current);
    if (!showsEmpty || !next) continue;
    for (
      let startMs = advance(current.startMs, bucketMs);
      startMs !== next.startMs && rows.times.length < count;
      startMs = advance(startMs, bucketMs)
    ) {
      addRow(startMs, undefined, isReverse ? next : current);
    }
  }
  return rows;
}

export function readRange(source: RangeSource, query: RangeQuery): Rows {
  if (query.aggregation) return aggregate(source, query, query.aggregation);
  const rows = new Rows();
  scanFiltered(source, query, query.isReverse, (timeMs, value) => {
    rows.begin(timeMs);
    return rows.values.push(value) >= query.count;
  });
  return rows;
}

/** Combines the rows of several series that have the same time. */
export function reduceRows(all: readonly Rows[], reducer: Aggregator, { isReverse, count }: RangeQuery): Rows {
  const samples = all.flatMap(({ times, values }) => times.map((timeMs, at) => ({ timeMs, value: values[at] })));
  samples.sort((a, b) => (a.timeMs === b.timeMs ? 0 : a.timeMs < b.timeMs === isReverse ? 1 : -1));
  const rows = new Rows();
  const bucket = new Bucket();
  for (let at = 0; at < samples.length && rows.times.length < count; ) {
    const { timeMs } = samples[at];
    for (bucket.restart(0); samples[at]?.timeMs === timeMs; at++) bucket.add(0, samples[at].value);
    rows.begin(timeMs);
    rows.values.push(bucket.count === 0 && reducer === 'sum' ? Number.NaN : bucket.result(reducer));
  }
  return rows;
}
