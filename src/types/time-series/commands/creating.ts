/** The commands that make and alter series and their rules. */

import { slotOf } from '../../../bytes/hash-slot.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Config } from '../../../config/config.ts';
import type { Aggregator, DuplicatePolicy } from '../../../config/directives/time-series.ts';
import {
  AGGREGATORS,
  DUPLICATE_POLICIES,
  MAX_CHUNK_BYTES,
  MIN_CHUNK_BYTES,
  parseCompactionPolicy,
} from '../../../config/directives/time-series.ts';
import type { Args } from '../../../core/command/args.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import { CommandError } from '../../../core/common/command-error.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import { formatDouble } from '../../../numbers/double.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import { narrow } from '../../../numbers/int64.ts';
import { LabelIndex } from '../label-index.ts';
import type { Rule } from '../links.ts';
import { editLinked, newRule, rulesOf, setRules, setSource, sourceOf } from '../links.ts';
import type { Label, Settings } from '../series.ts';
import { Series } from '../series.ts';
import { SeriesValue } from '../series-value.ts';
import type { SeriesParts } from './access.ts';
import { editSeries, Keywords, required, seriesError } from './access.ts';

const MAX_LABEL_BYTES = 1024 * 1024;
const MAX_RULES = 1000;
const BAD_LABELS = seriesError("Couldn't parse LABELS");

export function findAggregator(word: string | undefined): Aggregator {
  return required(
    AGGREGATORS.find((name) => name === word),
    'Unknown aggregation type',
  );
}

export function readPolicy(words: Keywords, keyword: string): DuplicatePolicy | undefined {
  const at = words.after(keyword);
  if (at === undefined) return undefined;
  const word = required(words.word(at), "Couldn't parse DUPLICATE_POLICY");
  return required(
    DUPLICATE_POLICIES.find((policy) => policy === word),
    'Unknown DUPLICATE_POLICY',
  );
}

/** The arguments from `from` on that come before the labels. */
export function optionsFrom(args: Args, from: number): Keywords {
  return new Keywords(args, from, (new Keywords(args, from).after('labels') ?? args.count + 1) - 1);
}

function readRetention(words: Keywords): Int64 | undefined {
  const at = words.after('retention');
  const retentionMs = at && required(words.integer(at), "Couldn't parse RETENTION");
  if ((retentionMs ?? 0) < 0) throw new CommandError("TSDB: Couldn't parse RETENTION");
  return retentionMs;
}

function readChunkBytes(words: Keywords): number | undefined {
  const at = words.after('chunk_size');
  if (at === undefined) return undefined;
  const sizeBytes = Number(required(words.integer(at), "Couldn't parse CHUNK_SIZE"));
  if (isChunkSize(sizeBytes)) return sizeBytes;
  throw seriesError(`CHUNK_SIZE value must be a multiple of 8 in the range [${MIN_CHUNK_BYTES} .. ${MAX_CHUNK_BYTES}]`);
}

export function isChunkSize(sizeBytes: number): boolean {
  return sizeBytes >= MIN_CHUNK_BYTES && sizeBytes <= MAX_CHUNK_BYTES && sizeBytes % 8 === 0;
}

function readIsUncompressed(words: Keywords): boolean | undefined {
  const at = words.after('encoding');
  if (at !== undefined && !/^(?:un)?compressed$/.test(words.word(at) ?? ''))
    throw seriesError('unknown ENCODING parameter');
  return words.after('uncompressed') ? true : words.after('compressed') ? false : undefined;
}

function readSettings(words: Keywords, otherwise: Settings): Settings {
  const at = words.after('ignore');
  const settings = {
    retentionMs: readRetention(words) ?? otherwise.retentionMs,
    chunkBytes: readChunkBytes(words) ?? otherwise.chunkBytes,
    isUncompressed: readIsUncompressed(words) ?? otherwise.isUncompressed,
    policy: readPolicy(words, 'duplicate_policy') ?? otherwise.policy,
    ignoredMs: at ? required(words.integer(at), "Couldn't parse IGNORE") : otherwise.ignoredMs,
    ignoredDifference: at ? required(words.double(at + 1), "Couldn't parse IGNORE") : otherwise.ignoredDifference,
  };
  if (settings.ignoredMs < 0 || settings.ignoredDifference < 0)
    throw seriesError('IGNORE arguments cannot be negative');
  return settings;
}

/** A name without a value, at the end, is passed over. */
function readLabels({ args, to }: Keywords): Label[] {
  const labels: Label[] = [];
  let sizeBytes = 0;
  for (let at = to + 1; at + 1 < args.count; at += 2) {
    const [name, value] = args.range(at, at + 2);
    sizeBytes += name.length + value.length;
    if (sizeBytes > MAX_LABEL_BYTES) throw seriesError("a series' labels cannot be longer than 1 MB in all");
    if (name.length === 0 || value.length === 0 || /[(),]/.test(value.toString())) throw BAD_LABELS;
    labels.push([name, value]);
  }
  return labels;
}

function defaultsOf(config: Config): Settings {
  const milliseconds = (name: 'ts-retention-policy' | 'ts-ignore-max-time-diff') =>
    narrow(BigInt(config.setting(name).text));
  return {
    retentionMs: milliseconds('ts-retention-policy'),
    chunkBytes: config.get('ts-chunk-size-bytes'),
    isUncompressed: config.get('ts-encoding') === 'uncompressed',
    policy: config.get('ts-duplicate-policy'),
    ignoredMs: milliseconds('ts-ignore-max-time-diff'),
    ignoredDifference: Number(config.get('ts-ignore-max-val-diff')),
  };
}

/** It is propagated with every setting spelt out, so that the directives of whoever replays it do not matter. */
function create(call: Call, key: Slice, settings: Settings, labels: readonly Label[], event: string): void {
  const draft = call.db.draft(key, SeriesValue);
  Series.create(draft.record, settings, labels);
  call.db.install(draft, event);
  const { retentionMs, isUncompressed, chunkBytes, policy, ignoredMs, ignoredDifference } = settings;
  call.propagate([
    ...['TS.CREATE', key, 'RETENTION', retentionMs, 'ENCODING', isUncompressed ? 'UNCOMPRESSED' : 'COMPRESSED'],
    ...['CHUNK_SIZE', chunkBytes, 'DUPLICATE_POLICY', policy, 'IGNORE', ignoredMs, formatDouble(ignoredDifference)],
    ...(labels.length > 0 ? ['LABELS', ...labels.flat()] : []),
  ]);
}

function link(db: Database, key: Slice, rule: Rule): void {
  const source = editLinked(db, key);
  setRules(source, [...rulesOf(db, key, source), rule]);
  setSource(editLinked(db, rule.key), key);
}

/** Creates the missing series of a command that adds a sample, with the compactions of `ts-compaction-policy`. */
export function createForSample(call: Call, { config, identity }: SeriesParts, firstOption: number): void {
  const { db, args } = call;
  const key = args.bytes(1);
  const words = optionsFrom(args, firstOption);
  const [settings, labels] = [readSettings(words, defaultsOf(config)), readLabels(words)];
  create(call, key, settings, labels, call.command.name);
  for (const { retentionMs, ...rule } of parseCompactionPolicy(config.get('ts-compaction-policy'))) {
    const { aggregator, bucketMs, alignmentMs } = rule;
    const name = aggregator.toUpperCase();
    const target = Slice.of(`${args.text(1)}_${name}_${bucketMs}${alignmentMs > 0 ? `_${alignmentMs}` : ''}`);
    if (db.findForWrite(target) || (identity.mode === 'cluster' && slotOf(target) !== slotOf(key))) continue;
    const own = Object.entries({ aggregation: name, time_bucket: String(bucketMs) }).map(
      ([label, value]): Label => [Slice.of(label), Slice.of(value)],
    );
    create(call, target, { ...defaultsOf(config), retentionMs }, [...labels, ...own], 'ts.create');
    link(db, key, newRule(target, aggregator, rule));
    call.propagate(['TS.CREATERULE', key, target, 'AGGREGATION', name, bucketMs, alignmentMs]);
  }
}

export function seriesCreate(call: Call, { config }: SeriesParts): void {
  const { db, args, reply } = call;
  const words = optionsFrom(args, 2);
  const [settings, labels] = [readSettings(words, defaultsOf(config)), readLabels(words)];
  if (db.findForWrite(args.bytes(1))) throw seriesError('key already exists');
  create(call, args.bytes(1), settings, labels, 'ts.create');
  reply.ok();
}

export function seriesAlter({ db, args, reply }: Call): void {
  const key = args.bytes(1);
  const words = optionsFrom(args, 2);
  const labels = readLabels(words);
  const series = editSeries(db, key);
  series.configure({ ...readSettings(words, series), isUncompressed: series.isUncompressed });
  series.record.edit?.changed('ts.alter');
  if (words.to < args.count) {
    const index = db.data.index(LabelIndex);
    index.removed(key, series.record);
    series.setLabels(labels);
    index.added(key, series.record);
  }
  reply.ok();
}

/** Reads what follows the word AGGREGATION. */
export function readAggregators(words: Keywords, at: number): { aggregators: Aggregator[]; bucketMs: Int64 } {
  const bucketMs = required(words.integer(at + 1), "Couldn't parse AGGREGATION");
  const names = words.args.word(at).split(',');
  if (names.includes('')) throw seriesError('Empty aggregation type in list');
  const aggregators = names.map(findAggregator);
  if (bucketMs <= 0) throw seriesError('bucketDuration must be greater than zero');
  return { aggregators, bucketMs };
}

export function seriesCreateRule({ db, args, reply }: Call): void {
  if (args.count < 6 || args.count > 7 || !args.is(3, 'aggregation')) throw wrongArgumentCount('ts.createrule');
  const words = new Keywords(args, 3);
  const { aggregators, bucketMs } = readAggregators(words, 4);
  if (aggregators.length > 1) throw seriesError('CREATERULE requires exactly one aggregation type');
  const alignmentMs = args.count === 7 ? (words.integer(6) ?? -1) : 0;
  if (alignmentMs < 0) throw seriesError("Couldn't parse alignTimestamp");
  const [key, targetKey] = args.range(1, 3);
  if (key.equals(targetKey)) throw seriesError('the source key and destination key should be different');
  const source = editSeries(db, key);
  if (sourceOf(db, key, source)) throw seriesError('the source key already has a source rule');
  const target = editSeries(db, targetKey);
  if (rulesOf(db, targetKey, target).length > 0) throw seriesError('the destination key already has a dst rule');
  if (sourceOf(db, targetKey, target)) throw seriesError('the destination key already has a src rule');
  if (rulesOf(db, key, source).length >= MAX_RULES)
    throw seriesError(`a series cannot have more than ${MAX_RULES} rules`);
  link(db, key, newRule(targetKey, aggregators[0], { bucketMs, alignmentMs }));
  source.record.edit?.changed('ts.createrule:src');
  target.record.edit?.changed('ts.createrule:dest');
  reply.ok();
}

export function seriesDeleteRule({ db, args, reply }: Call): void {
  const [key, targetKey] = args.range(1, 3);
  const source = editSeries(db, key);
  const rules = rulesOf(db, key, source);
  const kept = rules.filter((rule) => !rule.key.equals(targetKey));
  if (kept.length === rules.length) throw seriesError('compaction rule does not exist');
  const target = editSeries(db, targetKey);
  setRules(source, kept);
  setSource(target, undefined);
  source.record.edit?.changed('ts.deleterule:src');
  target.record.edit?.changed('ts.deleterule:dest');
  reply.ok();
}
