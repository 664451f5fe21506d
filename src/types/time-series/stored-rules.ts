/** A rule as RedisTimeSeries stores it: its target, its grid, and what its aggregator keeps of the open bucket. */

import type { Aggregator } from '../../config/directives/time-series.ts';
import { AGGREGATORS } from '../../config/directives/time-series.ts';
import type { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { INT64_MAX, narrow } from '../../numbers/int64.ts';
import type { BUCKET_FIELDS, Bucket } from './bucket.ts';
import type { Rule } from './links.ts';
import { NOT_STARTED, newRule } from './links.ts';
import { bucketStartOf, earlier, later, plus } from './times.ts';

const VERSION_WITHOUT_RESET_FLAG = 7;
const VERSION_WITH_NAN = 9;

type Field = (typeof BUCKET_FIELDS)[number];

/** The doubles that an aggregator's state begins with. */
function doublesOf(aggregator: Aggregator): Field[] {
  if (aggregator === 'min' || aggregator === 'max' || aggregator === 'range') return ['max', 'min'];
  if (aggregator === 'avg') return ['sum', 'count'];
  if (aggregator === 'twa') return ['area'];
  if (aggregator === 'countnan') return ['nanCount'];
  if (aggregator === 'countall') return ['count'];
  return aggregator === 'sum' || aggregator === 'count' || aggregator === 'first' || aggregator === 'last'
    ? [aggregator]
    : ['sum', 'squares'];
}

const storedTime = (timeMs: number): Int64 =>
  timeMs >= 0 ? earlier(narrow(BigInt(Math.floor(timeMs))), INT64_MAX) : 0;

function saveWeighted(items: ModuleWriter, rule: Rule): void {
  const { count, last, lastMs, spanStartMs } = rule.bucket;
  const startMs = later(rule.startMs, 0);
  const hasSampleBefore =
    !Number.isNaN(lastMs) && spanStartMs === Number(startMs) && (count === 0 || lastMs > spanStartMs);
  items.integer(storedTime(lastMs));
  items.double(last);
  const endMs = earlier(plus(bucketStartOf(startMs, rule), rule.bucketMs), INT64_MAX);
  for (const timeMs of [startMs, endMs, storedTime(spanStartMs), storedTime(lastMs)]) items.integer(timeMs);
  for (const number of [Number(!hasSampleBefore), count + Number(hasSampleBefore), 0]) items.integer(number);
}

function loadWeighted(items: ModuleReader, bucket: Bucket): void {
  const lastMs = Number(items.integer());
  bucket.last = items.double();
  const [startMs, , spanStartMs, , isFirst, seenCount] = Array.from({ length: 7 }, () => Number(items.integer()));
  bucket.count = Math.max(seenCount - Number(isFirst === 0), 0);
  bucket.lastMs = seenCount > 0 ? lastMs : Number.NaN;
  bucket.spanStartMs = bucket.count > 0 ? spanStartMs : startMs;
}

export function saveRule(items: ModuleWriter, rule: Rule): void {
  const { aggregator, bucket } = rule;
  const doubles = doublesOf(aggregator);
  items.string(rule.key);
  for (const number of [
    rule.bucketMs,
    rule.alignmentMs,
    AGGREGATORS.indexOf(aggregator) + 1,
    rule.startMs,
    Number(rule.hasSamples),
  ])
    items.integer(number);
  for (const field of doubles) items.double(aggregator === 'countall' ? bucket.result(aggregator) : bucket[field]);
  if (aggregator === 'twa') saveWeighted(items, rule);
  else if (aggregator === 'first') items.integer(Number(bucket.count === 0));
  else if (aggregator === 'avg') items.integer(0);
  else if (doubles.includes('squares')) items.integer(storedTime(bucket.count));
}

export function loadRule(items: ModuleReader, version: number): Rule {
  const key = items.string().copy();
  const grid = { bucketMs: items.integer(), alignmentMs: items.integer() };
  const aggregator = AGGREGATORS[Number(items.integer()) - 1];
  const startMs = items.integer();
  if (!aggregator || grid.bucketMs <= 0 || grid.alignmentMs < 0 || startMs < NOT_STARTED)
    items.reader.fail('a compaction rule is damaged');
  const hasSamples = (version < VERSION_WITH_NAN || items.integer() !== 0) && startMs !== NOT_STARTED;
  const rule = { ...newRule(key, aggregator, grid), startMs, hasSamples };
  const { bucket } = rule;
  const doubles = doublesOf(aggregator);
  bucket.count = Number(hasSamples && aggregator !== 'countnan');
  for (const field of doubles) bucket[field] = items.double();
  if (aggregator === 'twa') loadWeighted(items, bucket);
  else if (aggregator === 'first') bucket.count = Number(items.integer() === 0);
  // After an overflow, Redis keeps the mean in place of the sum.
  else if (aggregator === 'avg') bucket.sum *= items.integer() === 0 ? 1 : bucket.count;
  else if (doubles.includes('squares')) bucket.count = Number(items.integer());
  else if (doubles.length === 1 && version < VERSION_WITHOUT_RESET_FLAG) items.integer();
  return rule;
}
