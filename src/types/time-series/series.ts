import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import type { Region } from '../../bytes/region.ts';
import { copyBytes, EMPTY_REGION } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { DuplicatePolicy } from '../../config/directives/time-series.ts';
import { DUPLICATE_POLICIES } from '../../config/directives/time-series.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { copyIntoArena } from '../../core/structures/packed-view.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { INT64_MAX, readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { Samples } from './chunk.ts';
import { CHUNK_HEADER_BYTES, CHUNK_SLACK_BYTES, Chunk, decode, encode } from './chunk.ts';
import { History } from './history.ts';
import { encodedLabelsOf, headOf, LABELS_AT, LABELS_LENGTH_AT, LENGTH_BYTES, LINKS_LENGTH_AT } from './series-value.ts';
import { later, minus, plus } from './times.ts';

export interface Settings {
  /** How far behind the newest sample the oldest may be, or 0. */
  readonly retentionMs: Int64;
  readonly chunkBytes: number;
  /** It decides how the series is saved, and how many samples a chunk takes. */
  readonly isUncompressed: boolean;
  readonly policy: DuplicatePolicy;
  readonly ignoredMs: Int64;
  readonly ignoredDifference: number;
}

export type Label = readonly [name: Slice, value: Slice];

export interface Sample {
  readonly timeMs: Int64;
  readonly value: number;
}

const RETENTION_AT = 0;
const CHUNK_BYTES_AT = 8;
const UNCOMPRESSED_AT = 12;
const POLICY_AT = 13;
const IGNORED_TIME_AT = 16;
const IGNORED_DIFFERENCE_AT = 24;
export const PLAIN_SAMPLE_BYTES = 16;
/** A chunk that late samples have made so much too large is halved. */
const SPLIT_FACTOR = 1.25;
const HEAD_GROWTH = 1.25;

export function appendWithLength(out: ByteBuffer, bytes: Slice): void {
  const at = out.extend(LENGTH_BYTES);
  out.region.view.setInt32(at, bytes.length, true);
  out.append(bytes);
}

export function readWithLength(region: Region, at: number): Slice {
  return new Slice().set(region, at + LENGTH_BYTES, region.view.getInt32(at, true));
}

export function encodeLabels(labels: readonly Label[]): Slice {
  const out = new ByteBuffer();
  for (const part of labels.flat()) appendWithLength(out, part);
  return out.toSlice();
}

/** The place of the first time that is not before this one. */
function placeOf({ times }: Samples, timeMs: Int64): number {
  const place = times.findIndex((time) => time >= timeMs);
  return place < 0 ? times.length : place;
}

/** A key's series. Its samples are in chunks, of which the last is open, and is empty only if the series is. */
export class Series implements Settings {
  private region = EMPTY_REGION;
  private start = 0;
  private open!: Chunk;

  constructor(readonly record: KeyRecord) {
    this.locate();
  }

  /** Gives a new record an empty series. */
  static create(record: KeyRecord, settings: Settings, labels: readonly Label[]): Series {
    record.holdBlock(copyIntoArena(record.store.arena, Slice.allocate(LABELS_AT + CHUNK_HEADER_BYTES)));
    const series = new Series(record);
    series.open.clear();
    series.configure(settings);
    series.setLabels(labels);
    return series;
  }

  get retentionMs(): Int64 {
    return readInt64(this.region.view, this.start + RETENTION_AT);
  }

  get chunkBytes(): number {
    return this.region.view.getInt32(this.start + CHUNK_BYTES_AT, true);
  }

  get isUncompressed(): boolean {
    return this.region.bytes[this.start + UNCOMPRESSED_AT] === 1;
  }

  get policy(): DuplicatePolicy {
    return DUPLICATE_POLICIES[this.region.bytes[this.start + POLICY_AT]];
  }

  get ignoredMs(): Int64 {
    return readInt64(this.region.view, this.start + IGNORED_TIME_AT);
  }

  get ignoredDifference(): number {
    return this.region.view.getFloat64(this.start + IGNORED_DIFFERENCE_AT, true);
  }

  /** Valid until the series changes. */
  get labels(): Label[] {
    return encodedLabelsOf(this.record).map(({ region, start }) => {
      const name = readWithLength(region, start);
      return [name, readWithLength(region, name.end)];
    });
  }

  /** See `links.ts`. They may be changed in place. */
  get linkBytes(): Slice {
    return new Slice().set(
      this.region,
      this.start + LABELS_AT + this.lengthAt(LABELS_LENGTH_AT),
      this.lengthAt(LINKS_LENGTH_AT),
    );
  }

  get hasLinks(): boolean {
    return this.lengthAt(LINKS_LENGTH_AT) > 0;
  }

  get isEmpty(): boolean {
    return this.open.count === 0;
  }

  /** 0 if it is empty. */
  get lastTime(): Int64 {
    return this.open.lastTime;
  }

  get lastValue(): number {
    return this.open.lastValue;
  }

  /** Samples before this have expired, though their chunk may still be there. */
  get keptFromMs(): Int64 {
    const { retentionMs } = this;
    return retentionMs === 0 ? 0 : later(minus(this.lastTime, retentionMs), 0);
  }

  get chunkCount(): number {
    return 1 + (this.history?.count ?? 0);
  }

  /** With any that have expired but are still there. */
  get sampleCount(): number {
    return this.open.count + (this.history?.sampleCount ?? 0);
  }

  chunk(index: number): Chunk {
    const { history } = this;
    return history && index < history.count ? history.chunk(index) : this.open;
  }

  configure({ retentionMs, chunkBytes, isUncompressed, policy, ignoredMs, ignoredDifference }: Settings): void {
    const { start } = this;
    const { view } = this.region;
    writeInt64(view, start + RETENTION_AT, retentionMs);
    view.setInt32(start + CHUNK_BYTES_AT, chunkBytes, true);
    view.setUint8(start + UNCOMPRESSED_AT, Number(isUncompressed));
    view.setUint8(start + POLICY_AT, DUPLICATE_POLICIES.indexOf(policy));
    writeInt64(view, start + IGNORED_TIME_AT, ignoredMs);
    view.setFloat64(start + IGNORED_DIFFERENCE_AT, ignoredDifference, true);
  }

  /** The label index is the caller's to tell. */
  setLabels(labels: readonly Label[]): void {
    this.replacePart(LABELS_LENGTH_AT, LABELS_AT, encodeLabels(labels));
  }

  setLinkBytes(bytes: Slice): void {
    this.replacePart(LINKS_LENGTH_AT, this.linkBytes.start - this.start, bytes);
  }

  /** The time must be later than the last. */
  append(timeMs: Int64, value: number): void {
    if (this.fullness(this.open) >= 1) {
      this.seal();
      this.dropExpired();
    }
    this.appendToChunk(timeMs, value);
  }

  /** Likewise, however full the open chunk is. */
  appendToChunk(timeMs: Int64, value: number): void {
    this.makeRoom();
    this.open.append(timeMs, value);
  }

  /** Opens a new chunk, to which a sample must be appended. */
  seal(): void {
    const { record } = this;
    if (!record.isLarge) record.holdHandle(new History(record.store.arena, record.takeBlock()));
    const history = this.history as History;
    history.splice(history.count, 0, this.open);
    this.open.clear();
  }

  /** Sets a sample at any time. If there is one, `resolve` gives the value to keep, or else undefined to refuse. */
  put(timeMs: Int64, value: number, resolve: (old: number, value: number) => number | undefined): boolean {
    if (this.isEmpty || timeMs > this.lastTime) {
      this.append(timeMs, value);
      return true;
    }
    if (timeMs === this.lastTime) {
      const kept = resolve(this.lastValue, value);
      if (kept === undefined) return false;
      this.makeRoom();
      this.open.replaceLast(kept);
      return true;
    }
    const index = this.chunkReaching(timeMs);
    const samples = decode(this.chunk(index));
    const place = placeOf(samples, timeMs);
    const exists = samples.times[place] === timeMs;
    const kept = exists ? resolve(samples.values[place], value) : value;
    if (kept === undefined) return false;
    samples.times.splice(place, Number(exists), timeMs);
    samples.values.splice(place, Number(exists), kept);
    this.rewrite(index, samples);
    return true;
  }

  /** Removes the samples of a range, both ends included, and counts them. */
  remove(fromMs: Int64, toMs: Int64): number {
    let removedCount = 0;
    for (let index = this.chunkReaching(toMs); index >= 0 && !this.isEmpty && fromMs <= toMs; index--) {
      const chunk = this.chunk(index);
      if (chunk.lastTime < fromMs) break;
      const isCovered = chunk.firstTime >= fromMs && chunk.lastTime <= toMs;
      const samples = isCovered ? { times: [], values: [] } : decode(chunk);
      const from = placeOf(samples, fromMs);
      const count = isCovered ? chunk.count : placeOf(samples, plus(toMs, 1)) - from;
      samples.times.splice(from, count);
      samples.values.splice(from, count);
      removedCount += count;
      if (count > 0) this.rewrite(index, samples);
    }
    return removedCount;
  }

  /** Visits the samples of a range that have not expired, until `visit` returns true. */
  scan(fromMs: Int64, toMs: Int64, isReverse: boolean, visit: (timeMs: Int64, value: number) => unknown): void {
    const leastMs = later(fromMs, this.keptFromMs);
    const step = isReverse ? -1 : 1;
    for (
      let index = this.chunkReaching(isReverse ? toMs : leastMs);
      index >= 0 && index < this.chunkCount;
      index += step
    ) {
      const chunk = this.chunk(index);
      if (isReverse ? chunk.lastTime < leastMs : chunk.firstTime > toMs) return;
      const { times, values } = decode(chunk);
      for (let at = isReverse ? times.length - 1 : 0; at >= 0 && at < times.length; at += step) {
        if (times[at] >= leastMs && times[at] <= toMs && visit(times[at], values[at]) === true) return;
      }
    }
  }

  /** The nearest sample that is not NaN, at or beyond a time in one direction. */
  nearest(timeMs: Int64, isReverse: boolean): Sample | undefined {
    let found: Sample | undefined;
    this.scan(isReverse ? 0 : timeMs, isReverse ? timeMs : INT64_MAX, isReverse, (time, value) => {
      if (!Number.isNaN(value)) found = { timeMs: time, value };
      return found !== undefined;
    });
    return found;
  }

  get history(): History | undefined {
    return this.record.isLarge ? (this.record.handle as History) : undefined;
  }

  private lengthAt(offset: number): number {
    return this.region.view.getInt32(this.start + offset, true);
  }

  private locate(): void {
    const { arena } = this.record.store;
    const head = headOf(this.record);
    this.region = arena.regionOf(head);
    this.start = arena.offsetOf(head);
    this.open = new Chunk(
      this.region,
      this.start + LABELS_AT + this.lengthAt(LABELS_LENGTH_AT) + this.lengthAt(LINKS_LENGTH_AT),
    );
  }

  private get headBytes(): number {
    return this.open.start - this.start + this.open.sizeBytes;
  }

  private fullness({ count, bitCount }: Chunk): number {
    return (this.isUncompressed ? count * PLAIN_SAMPLE_BYTES : bitCount / 8) / this.chunkBytes;
  }

  private resizeHead(sizeBytes: number, keptBytes: number): void {
    const { record, history } = this;
    const head = record.store.arena.resize(headOf(record), sizeBytes, keptBytes);
    if (history) history.head = head;
    else record.block = head;
    this.locate();
  }

  private makeRoom(): void {
    const { headBytes, record } = this;
    if (headBytes + CHUNK_SLACK_BYTES <= record.store.arena.capacityOf(headOf(record))) return;
    this.resizeHead(Math.ceil(headBytes * HEAD_GROWTH) + CHUNK_SLACK_BYTES, headBytes);
  }

  private replacePart(lengthAt: number, offset: number, bytes: Slice): void {
    const tailAt = offset + this.lengthAt(lengthAt);
    const tail = new Slice().set(this.region, this.start + tailAt, this.headBytes - tailAt).copy();
    this.resizeHead(offset + bytes.length + tail.length + CHUNK_SLACK_BYTES, offset);
    this.region.view.setInt32(this.start + lengthAt, bytes.length, true);
    bytes.copyTo(this.region, this.start + offset);
    tail.copyTo(this.region, this.start + offset + bytes.length);
    this.locate();
  }

  /** The first chunk that ends at or after a time, or else the open one. */
  private chunkReaching(timeMs: Int64): number {
    let [low, high] = [0, this.chunkCount - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.chunk(middle).lastTime < timeMs) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Just after `seal`. */
  private dropExpired(): void {
    const history = this.history as History;
    if (this.retentionMs > 0)
      history.splice(0, this.chunkReaching(minus(history.chunk(history.count - 1).lastTime, this.retentionMs)));
  }

  private rewrite(index: number, samples: Samples): void {
    const { length } = samples.times;
    const whole = encode(samples, 0, length);
    const half = length >> 1;
    const isSplit = half > 0 && this.fullness(whole) > SPLIT_FACTOR;
    const chunks = isSplit ? [encode(samples, 0, half), encode(samples, half, length)] : [whole];
    const { history } = this;
    if (history && index < history.count) {
      history.splice(index, 1, ...(length > 0 ? chunks : []));
    } else if (history && index > 0 && length === 0) {
      this.reopen(history.chunk(index - 1));
      history.splice(index - 1, 1);
    } else {
      this.reopen(chunks[0]);
      if (!isSplit) return;
      this.seal();
      this.reopen(chunks[1]);
    }
  }

  /** Makes a copy of a chunk the open one. */
  private reopen({ region, start, sizeBytes }: Chunk): void {
    const offset = this.open.start - this.start;
    this.resizeHead(offset + sizeBytes + CHUNK_SLACK_BYTES, offset);
    copyBytes(region, start, this.region, this.open.start, sizeBytes);
  }
}
