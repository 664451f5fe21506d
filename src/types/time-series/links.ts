/**
 * The compaction rules of a series, or the source whose rule fills it.
 *
 *     links:  nothing │ SOURCE, length: 4 bytes, key │ rule …
 *     rule:   aggregator, from 1 │ has samples │ bucket │ alignment │ open bucket's start │ its numbers │ length, key
 *
 * A link counts only while the series at its other end names this one in turn. So nothing need be done when a key is
 * deleted, copied or restored under another name.
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Aggregator } from '../../config/directives/time-series.ts';
import { AGGREGATORS } from '../../config/directives/time-series.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import { BUCKET_FIELDS, Bucket } from './bucket.ts';
import { appendWithLength, readWithLength, Series } from './series.ts';
import { SeriesValue } from './series-value.ts';
import type { Grid } from './times.ts';

const SOURCE = 0;
const HAS_SAMPLES_AT = 1;
const BUCKET_AT = 2;
const ALIGNMENT_AT = 10;
const START_AT = 18;
const NUMBERS_AT = 26;
const NUMBER_BYTES = 8;
const KEY_AT = NUMBERS_AT + BUCKET_FIELDS.length * NUMBER_BYTES;
export const NOT_STARTED = -1;

export interface Rule extends Grid {
  readonly key: Slice;
  readonly aggregator: Aggregator;
  /** The timestamp of the open bucket, or NOT_STARTED. */
  startMs: Int64;
  /** Whether that is to be written when it ends. */
  hasSamples: boolean;
  readonly bucket: Bucket;
}

export function newRule(key: Slice, aggregator: Aggregator, { bucketMs, alignmentMs }: Grid): Rule {
  return { key, aggregator, bucketMs, alignmentMs, startMs: NOT_STARTED, hasSamples: false, bucket: new Bucket() };
}

/** Whether or not it counts. */
export function statedSourceOf(series: Series): Slice | undefined {
  const bytes = series.linkBytes;
  return bytes.length > 0 && bytes.at(0) === SOURCE ? readWithLength(bytes.region, bytes.start + 1).copy() : undefined;
}

/** Likewise. */
export function statedRulesOf(series: Series): Rule[] {
  const { region, start, end } = series.linkBytes;
  const { view, bytes } = region;
  const rules: Rule[] = [];
  for (let at = start; at < end && bytes[at] !== SOURCE; ) {
    const key = readWithLength(region, at + KEY_AT);
    const grid = { bucketMs: readInt64(view, at + BUCKET_AT), alignmentMs: readInt64(view, at + ALIGNMENT_AT) };
    const rule = newRule(key.copy(), AGGREGATORS[bytes[at] - 1], grid);
    rule.startMs = readInt64(view, at + START_AT);
    rule.hasSamples = bytes[at + HAS_SAMPLES_AT] === 1;
    for (const [index, field] of BUCKET_FIELDS.entries())
      rule.bucket[field] = view.getFloat64(at + NUMBERS_AT + index * NUMBER_BYTES, true);
    rules.push(rule);
    at = key.end;
  }
  return rules;
}

export function setSource(series: Series, key: Slice | undefined): void {
  const out = new ByteBuffer();
  if (key) {
    out.appendByte(SOURCE);
    appendWithLength(out, key);
  }
  series.setLinkBytes(out.toSlice());
}

const encoded = new ByteBuffer();

export function setRules(series: Series, rules: readonly Rule[]): void {
  encoded.clear();
  for (const rule of rules) {
    const at = encoded.extend(KEY_AT);
    const { view } = encoded.region;
    view.setUint8(at, AGGREGATORS.indexOf(rule.aggregator) + 1);
    view.setUint8(at + HAS_SAMPLES_AT, Number(rule.hasSamples));
    writeInt64(view, at + BUCKET_AT, rule.bucketMs);
    writeInt64(view, at + ALIGNMENT_AT, rule.alignmentMs);
    writeInt64(view, at + START_AT, rule.startMs);
    for (const [index, field] of BUCKET_FIELDS.entries())
      view.setFloat64(at + NUMBERS_AT + index * NUMBER_BYTES, rule.bucket[field], true);
    appendWithLength(encoded, rule.key);
  }
  const { region, start, length } = series.linkBytes;
  if (length === encoded.length) encoded.toSlice().copyTo(region, start);
  else series.setLinkBytes(encoded.toSlice());
}

/** For a key at the other end of a link. It counts as no hit or miss. */
export function peekSeries(db: Database, key: Slice): Series | undefined {
  const record = db.lookUp(key, false);
  return record?.type === SeriesValue.type ? new Series(record.copyView()) : undefined;
}

export function isLive(db: Database, key: Slice, rule: Rule): boolean {
  const target = peekSeries(db, rule.key);
  return target !== undefined && statedSourceOf(target)?.equals(key) === true;
}

export function rulesOf(db: Database, key: Slice, series: Series): Rule[] {
  return statedRulesOf(series).filter((rule) => isLive(db, key, rule));
}

/** The source's key, and its rule for this series. */
export function sourceOf(db: Database, key: Slice, series: Series): { key: Slice; rule: Rule } | undefined {
  const sourceKey = statedSourceOf(series);
  const source = sourceKey && peekSeries(db, sourceKey);
  const rule = source && statedRulesOf(source).find((candidate) => candidate.key.equals(key));
  return sourceKey && rule && { key: sourceKey, rule };
}

/** For a key that holds a series. */
export function editLinked(db: Database, key: Slice): Series {
  return new Series((db.edit(key, SeriesValue) as SeriesValue).record);
}

/** Has the series that are linked to a key follow it to its new name. */
export function followRename(db: Database, formerKey: Slice, key: Slice): void {
  const series = peekSeries(db, key);
  if (!series?.hasLinks) return;
  const source = sourceOf(db, formerKey, series);
  for (const rule of rulesOf(db, formerKey, series)) setSource(editLinked(db, rule.key), key);
  if (!source) return;
  const edited = editLinked(db, source.key);
  const others = statedRulesOf(edited).filter((rule) => !rule.key.equals(key));
  setRules(
    edited,
    others.map((rule) => (rule.key.equals(formerKey) ? { ...rule, key } : rule)),
  );
}
