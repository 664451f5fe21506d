/** The commands that read one series. */

import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import { wrongArgumentCount } from '../../../core/command/errors.ts';
import type { Reply, ReplyValue } from '../../../core/command/reply.ts';
import type { Database } from '../../../core/keyspace/database.ts';
import type { Chunk } from '../chunk.ts';
import { decode } from '../chunk.ts';
import { openBucketOf } from '../compaction.ts';
import type { Rule } from '../links.ts';
import { rulesOf, sourceOf } from '../links.ts';
import type { RangeSource } from '../ranges.ts';
import { readRange } from '../ranges.ts';
import type { Series } from '../series.ts';
import { Keywords, readSeries, replyWithLabels, replyWithRows, replyWithValue, seriesError } from './access.ts';
import { readRangeQuery } from './range-options.ts';

export function sourceFor(db: Database, key: Slice, series: Series, isLatest: boolean): RangeSource {
  return { series, latest: isLatest ? openBucketOf(db, key, series) : undefined };
}

export function replyWithLast(reply: Reply, { series, latest }: RangeSource): void {
  if (!latest && series.isEmpty) return void reply.array(0);
  reply.array(2);
  reply.integer(latest?.timeMs ?? series.lastTime);
  replyWithValue(reply, latest?.value ?? series.lastValue);
}

export function seriesGet({ db, args, reply }: Call): void {
  if (args.count > 3) throw wrongArgumentCount('ts.get');
  const series = readSeries(db, args.bytes(1));
  if (args.count === 3 && !args.is(2, 'latest')) throw seriesError('wrong 3rd argument');
  replyWithLast(reply, sourceFor(db, args.bytes(1), series, args.count === 3));
}

export function seriesRange({ db, args, reply }: Call, isReverse: boolean): void {
  const series = readSeries(db, args.bytes(1));
  // Redis takes a key of this name for the keyword. Where it would then answer with too few samples, this does not.
  if (args.is(1, 'count') && args.is(2, '-')) throw seriesError("Couldn't parse COUNT");
  const query = readRangeQuery(new Keywords(args, 4), isReverse);
  replyWithRows(reply, readRange(sourceFor(db, args.bytes(1), series, query.isLatest), query));
}

const status = (text: string) => (reply: Reply) => reply.status(text);

/** A map whose names are simple strings. */
function fields(entries: Record<string, ReplyValue>): ReplyValue {
  return (reply) => {
    reply.map(Object.keys(entries).length);
    for (const [name, value] of Object.entries(entries)) {
      reply.status(name);
      reply.value(value);
    }
  };
}

function describeRules(rules: readonly Rule[], protocol: number): ReplyValue {
  const rows = rules.map(
    ({ key, bucketMs, aggregator, alignmentMs }) =>
      [key.toString(), [bucketMs, status(aggregator.toUpperCase()), alignmentMs]] as const,
  );
  return protocol === 3 ? new Map(rows) : rows.map(([key, rest]) => [key, ...rest]);
}

function describeChunk({ firstTime, lastTime, count, sizeBytes }: Chunk): ReplyValue {
  const bytesPerSample = (reply: Reply) => reply.double(count === 0 ? 0 : sizeBytes / count);
  return fields({ startTimestamp: firstTime, endTimestamp: lastTime, samples: count, size: sizeBytes, bytesPerSample });
}

export function seriesInfo({ db, args, reply }: Call): void {
  if (args.count > 3) throw wrongArgumentCount('ts.info');
  const key = args.bytes(1);
  const series = readSeries(db, key);
  const chunks = Array.from({ length: series.chunkCount }, (_, index) => series.chunk(index));
  const { keptFromMs } = series;
  const [oldest, ...others] = chunks.filter(({ lastTime }) => lastTime >= keptFromMs);
  const keptTimes = decode(oldest).times.filter((timeMs) => timeMs >= keptFromMs);
  reply.value(
    fields({
      totalSamples: others.reduce((total, { count }) => total + count, keptTimes.length),
      memoryUsage: series.record.sizeBytes,
      firstTimestamp: keptTimes[0] ?? 0,
      lastTimestamp: series.lastTime,
      retentionTime: series.retentionMs,
      chunkCount: chunks.length,
      chunkSize: series.chunkBytes,
      chunkType: status(series.isUncompressed ? 'uncompressed' : 'compressed'),
      duplicatePolicy: status(series.policy),
      labels: () => replyWithLabels(reply, series.labels),
      sourceKey: sourceOf(db, key, series)?.key.toString() ?? null,
      rules: describeRules(rulesOf(db, key, series), reply.protocol),
      ignoreMaxTimeDiff: series.ignoredMs,
      ignoreMaxValDiff: () => reply.double(series.ignoredDifference),
      ...(args.is(2, 'debug') ? { keySelfName: () => reply.bulk(key), Chunks: chunks.map(describeChunk) } : {}),
    }),
  );
}
