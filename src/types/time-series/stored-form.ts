/**
 * A series as RedisTimeSeries stores it, in a module's frame. Encodings 6 to 9 are read, and 9 is written.
 *
 *     series:        key │ retention │ chunk size │ encoding │ last time │ last value │ samples │ duplicate policy │
 *                    has source │ [source] │ IGNORE's two │ count, labels │ count, rules │ count, chunks
 *     compressed:    size │ samples │ bits in use │ first value │ first time │ last time │ last distance │ last value │
 *                    leading zeros │ trailing zeros │ bits
 *     uncompressed:  first time │ samples │ size │ (time: 8 bytes │ value: 8 bytes) …
 */

import { alignUp } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { DUPLICATE_POLICIES, MAX_CHUNK_BYTES } from '../../config/directives/time-series.ts';
import type { Digest } from '../../core/keyspace/digest.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Pieces, ValueSteps } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import { ModuleReader, ModuleWriter } from '../../core/rdb/module-values.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import { type Capture, captureOf } from '../../core/structures/capture.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { INT64_MAX, readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { Chunk, Samples } from './chunk.ts';
import { CHUNK_SLACK_BYTES, decode } from './chunk.ts';
import { isChunkSize } from './commands/creating.ts';
import { setRules, setSource, statedRulesOf, statedSourceOf } from './links.ts';
import type { Label } from './series.ts';
import { encodeLabels, PLAIN_SAMPLE_BYTES, Series } from './series.ts';
import { SERIES_TYPE_NAME, SeriesValue } from './series-value.ts';
import { loadRule, saveRule } from './stored-rules.ts';

const OLDEST_VERSION = 6;
const VERSION_WITH_IGNORE = 8;
const VERSION = 9;
const UNCOMPRESSED = 1;
const COMPRESSED = 2;
const WORD_BYTES = 8;
const SAMPLES_PER_DIGEST = 4096;

const word = new DataView(new ArrayBuffer(WORD_BYTES));

function bitsOf(value: number): bigint {
  word.setFloat64(0, value);
  return word.getBigInt64(0);
}

function doubleOf(bits: Int64): number {
  word.setBigInt64(0, BigInt(bits));
  return word.getFloat64(0);
}

/** Redis appends to a chunk until its size is used, and needs zeros there. */
function saveChunk(items: ModuleWriter, chunk: Chunk, isUncompressed: boolean, leastBytes: number): void {
  const { count, bits } = chunk;
  const usedBytes = isUncompressed ? count * PLAIN_SAMPLE_BYTES : alignUp(bits.length + 1, WORD_BYTES);
  const data = Slice.allocate(Math.max(usedBytes, leastBytes));
  if (isUncompressed) {
    const { times, values } = decode(chunk);
    for (let index = 0, at = data.start; index < count; index++, at += PLAIN_SAMPLE_BYTES) {
      writeInt64(data.region.view, at, times[index]);
      data.region.view.setFloat64(at + WORD_BYTES, values[index], true);
    }
    for (const number of [chunk.firstTime, count, data.length]) items.integer(number);
  } else {
    bits.copyTo(data.region, data.start);
    for (const number of [
      data.length,
      count,
      chunk.bitCount,
      bitsOf(chunk.firstValue),
      chunk.firstTime,
      chunk.lastTime,
    ])
      items.integer(number);
    for (const number of [chunk.distance, bitsOf(chunk.lastValue), chunk.leadingZeros, chunk.trailingZeros])
      items.integer(number);
  }
  items.string(data);
}

function saveHead(series: Series, out: RdbOutput): ModuleWriter {
  const { isUncompressed, labels } = series;
  const [source, rules] = [statedSourceOf(series), statedRulesOf(series)];
  const items = new ModuleWriter(out, { name: SERIES_TYPE_NAME, version: VERSION });
  items.string(series.record.key());
  for (const number of [
    series.retentionMs,
    series.chunkBytes,
    isUncompressed ? UNCOMPRESSED : COMPRESSED,
    series.lastTime,
  ])
    items.integer(number);
  items.double(series.lastValue);
  items.integer(series.sampleCount);
  items.integer(DUPLICATE_POLICIES.indexOf(series.policy) + 1);
  items.integer(Number(source !== undefined));
  if (source) items.string(source);
  items.integer(series.ignoredMs);
  items.double(series.ignoredDifference);
  items.integer(labels.length);
  for (const part of labels.flat()) items.string(part);
  items.integer(rules.length);
  for (const rule of rules) saveRule(items, rule);
  items.integer(series.chunkCount);
  return items;
}

export function saveSeries(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  const series = new Series(record);
  const { isUncompressed, chunkBytes, chunkCount, history } = series;
  const items = saveHead(series, out);
  function* saveChunks(full: Iterable<Chunk>, open: Chunk): Generator<void> {
    for (const chunk of full) yield saveChunk(items, chunk, isUncompressed, 0);
    saveChunk(items, open, isUncompressed, chunkBytes);
    items.end();
  }
  const open = series.chunk(chunkCount - 1);
  if (pieces && history) return captureOf(saveChunks(history.freeze(), open.copy()), () => history.thaw());
  const full = Array.from({ length: chunkCount - 1 }, (_, index) => series.chunk(index));
  for (const _ of saveChunks(full, open));
  return undefined;
}

function natural(items: ModuleReader): Int64 {
  const value = items.integer();
  return value < 0 ? items.reader.fail('a time series has a number that is out of range') : value;
}

function listOf<T>(items: ModuleReader, read: () => T): T[] {
  const list: T[] = [];
  for (let left = Number(natural(items)); left > 0; left--) list.push(read());
  return list;
}

/** Undefined if it is damaged. */
function loadChunk(items: ModuleReader, isUncompressed: boolean): Samples | undefined {
  items.integer();
  const count = Number(natural(items));
  const bitCount = Number(natural(items));
  const [firstValue, firstTime] = Array.from({ length: isUncompressed ? 0 : 7 }, () => items.integer());
  const data = items.string();
  const { region, start, length } = data;
  if (length > 4 * MAX_CHUNK_BYTES || (isUncompressed ? count * PLAIN_SAMPLE_BYTES : bitCount / 8) > length)
    return undefined;
  if (isUncompressed) {
    const offsets = Array.from({ length: count }, (_, index) => start + index * PLAIN_SAMPLE_BYTES);
    return {
      times: offsets.map((at) => readInt64(region.view, at)),
      values: offsets.map((at) => region.view.getFloat64(at + WORD_BYTES, true)),
    };
  }
  const bits = Slice.allocate(length + CHUNK_SLACK_BYTES);
  data.copyTo(bits.region, bits.start);
  const samples = decode({ count, bitCount, firstTime, firstValue: doubleOf(firstValue), bits });
  return samples.times.length === count ? samples : undefined;
}

/** Every sample is checked and encoded anew, in chunks with the same bounds. */
function* loadChunks(items: ModuleReader, series: Series): Generator<void> {
  for (let left = Number(natural(items)); left > 0; left--) {
    const { times, values } =
      loadChunk(items, series.isUncompressed) ?? items.reader.fail('a chunk of a time series is damaged');
    let lastMs = series.isEmpty ? -1 : series.lastTime;
    for (const timeMs of times) {
      if (timeMs <= lastMs || timeMs > INT64_MAX) items.reader.fail('the samples of a time series are out of order');
      lastMs = timeMs;
    }
    if (times.length > 0 && !series.isEmpty) series.seal();
    for (let at = 0; at < times.length; at++) series.appendToChunk(times[at], values[at]);
    yield;
  }
  items.end();
}

export function loadSeries(load: ValueLoad): ValueSteps {
  const { reader, moduleVersion: version } = load;
  if (version < OLDEST_VERSION || version > VERSION) {
    reader.lack(
      `it is a time series in encoding ${version}, and this server reads only ${OLDEST_VERSION} to ${VERSION}`,
    );
  }
  const items = new ModuleReader(reader);
  items.string();
  const [retentionMs, chunkBytes, options] = [natural(items), Number(natural(items)), Number(natural(items))];
  // The last sample and the number of samples follow from the chunks.
  items.integer();
  items.double();
  items.integer();
  const policy = DUPLICATE_POLICIES[Math.max(Number(natural(items)) - 1, 0)];
  const source = items.integer() === 0 ? undefined : items.string().copy();
  const [ignoredMs, ignoredDifference] = version < VERSION_WITH_IGNORE ? [0, 0] : [natural(items), items.double()];
  if (!policy || !isChunkSize(chunkBytes) || !(ignoredDifference >= 0))
    reader.fail('the settings of a time series are damaged');
  const labels = listOf(items, (): Label => [items.string(), items.string()]);
  const rules = listOf(items, () => loadRule(items, version));
  if (source && rules.length > 0) load.warn('a compaction that has rules of its own is cut from its source');
  const settings = {
    retentionMs,
    chunkBytes,
    policy,
    ignoredMs,
    ignoredDifference,
    isUncompressed: (options & UNCOMPRESSED) !== 0,
  };
  const series = Series.create(load.begin(SeriesValue).record, settings, labels);
  if (rules.length > 0) setRules(series, rules);
  else if (source) setSource(series, source);
  return loadChunks(items, series);
}

/** Links are left out, since a copy has none. */
export function digestSeries({ record }: SeriesValue, digest: Digest): void {
  const series = new Series(record);
  const { retentionMs, chunkBytes, isUncompressed, policy, ignoredMs, ignoredDifference } = series;
  digest
    .chain([retentionMs, chunkBytes, isUncompressed, policy, ignoredMs, ignoredDifference].join())
    .chain(encodeLabels(series.labels));
  let lines: string[] = [];
  series.scan(0, INT64_MAX, false, (timeMs, value) => {
    if (lines.push(`${timeMs} ${value}`) < SAMPLES_PER_DIGEST) return;
    digest.chain(lines.join());
    lines = [];
  });
  digest.chain(lines.join());
}
