/** Keeps the targets of a series' rules in step with it. A bucket is written when a sample comes for a later one. */

import type { Slice } from '../../bytes/slice.ts';
import type { Aggregator } from '../../config/directives/time-series.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { Bucket } from './bucket.ts';
import type { Rule } from './links.ts';
import { editLinked, isLive, NOT_STARTED, setRules, sourceOf, statedRulesOf } from './links.ts';
import type { Sample, Series } from './series.ts';
import { bucketStartOf, earlier, later, minus, plus } from './times.ts';

const takeNew = (_old: number, value: number) => value;

function write(db: Database, rule: Rule, timeMs: Int64, value: number | undefined, event?: string): void {
  const target = editLinked(db, rule.key);
  if (value === undefined) target.remove(timeMs, timeMs);
  else target.put(timeMs, value, takeNew);
  target.record.edit?.touched(event, 1);
}

/** For a sample that has just been appended. */
export function compactNewSample(db: Database, key: Slice, series: Series, sample: Sample): void {
  const rules = statedRulesOf(series);
  for (const rule of rules) {
    const { aggregator, bucket } = rule;
    const startMs = later(bucketStartOf(sample.timeMs, rule), 0);
    if (startMs < rule.startMs) {
      // The series' newest samples have been removed, so this one is for a bucket that was closed.
      if (isLive(db, key, rule)) recompute(db, series, rule, bucketStartOf(sample.timeMs, rule));
      continue;
    }
    if (startMs > rule.startMs) {
      if (rule.hasSamples && isLive(db, key, rule)) {
        const endMs = plus(bucketStartOf(rule.startMs, rule), rule.bucketMs);
        write(
          db,
          rule,
          rule.startMs,
          bucket.result(aggregator, endMs, Number.isNaN(sample.value) ? undefined : sample),
          'ts.add:dest',
        );
      }
      rule.startMs = startMs;
      rule.hasSamples = false;
      bucket.restart(startMs);
    }
    bucket.add(sample.timeMs, sample.value);
    rule.hasSamples ||= counts(aggregator, sample.value);
  }
  if (rules.length > 0) setRules(series, rules);
}

function counts(aggregator: Aggregator, value: number): boolean {
  return aggregator === 'countall' || Number.isNaN(value) === (aggregator === 'countnan');
}

/** Works out one bucket anew, from the samples that the series has. */
function recompute(db: Database, series: Series, rule: Rule, bucketStartMs: Int64): void {
  const { aggregator } = rule;
  const startMs = later(bucketStartMs, 0);
  const endMs = plus(bucketStartMs, rule.bucketMs);
  const isWeighted = aggregator === 'twa';
  const bucket = new Bucket().restart(startMs, isWeighted ? series.nearest(minus(startMs, 1), true) : undefined);
  series.scan(startMs, minus(endMs, 1), false, (timeMs, value) => bucket.add(timeMs, value));
  if (rule.startMs === NOT_STARTED ? endMs > series.lastTime : startMs >= rule.startMs) {
    if (rule.startMs !== NOT_STARTED && startMs > rule.startMs) return;
    Object.assign(rule.bucket, bucket);
    rule.startMs = startMs;
    rule.hasSamples = bucket.hasAnyFor(aggregator);
    return;
  }
  // Redis counts the numbers here, and not the NaNs. A replica of either kind must come to the same.
  const used = aggregator === 'countnan' ? 'count' : aggregator;
  const after = isWeighted ? series.nearest(endMs, false) : undefined;
  write(db, rule, startMs, bucket.hasAnyFor(used) ? bucket.result(used, endMs, after) : undefined);
}

/** For a range whose samples have been removed, or a single time whose sample has been set. */
export function compactChange(db: Database, key: Slice, series: Series, fromMs: Int64, toMs: Int64): void {
  const rules = statedRulesOf(series);
  for (const rule of rules.filter((candidate) => isLive(db, key, candidate))) {
    const first = bucketStartOf(fromMs, rule);
    const last = bucketStartOf(rule.startMs === NOT_STARTED ? toMs : earlier(toMs, later(rule.startMs, fromMs)), rule);
    recompute(db, series, rule, first);
    if (last <= first) continue;
    const target = editLinked(db, rule.key);
    if (target.remove(plus(first, rule.bucketMs), minus(last, 1)) > 0) target.record.edit?.touched(undefined, 1);
    recompute(db, series, rule, last);
  }
  if (rules.length > 0) setRules(series, rules);
}

/** The bucket that a series' source has open for it, which LATEST shows. */
export function openBucketOf(db: Database, key: Slice, series: Series): Sample | undefined {
  const rule = sourceOf(db, key, series)?.rule;
  if (!rule || rule.startMs === NOT_STARTED || (!series.isEmpty && rule.startMs <= series.lastTime)) return undefined;
  return { timeMs: rule.startMs, value: rule.bucket.result(rule.aggregator) };
}
