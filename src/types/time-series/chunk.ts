/**
 * A run of samples, compressed as RedisTimeSeries does it, after the paper on Facebook's Gorilla. The first sample is in
 * the header. Each other is a time and a value, in bits that fill each byte from its lowest.
 *
 *     time:   the change in the distance between samples: as many ones as its place in CHANGE_BITS, a zero unless
 *             that is the last place, and then the change in so many bits
 *     value:  its XOR with the one before:  0                       if that is zero
 *                                           1 0 bits                if they fit the last window
 *                                           1 1 window bits         with its leading zeros in 5, and its width - 1 in 6
 *
 * So a sample at the usual distance with the same value takes two bits.
 */

import type { Region } from '../../bytes/region.ts';
import { copyBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { narrow, readInt64, writeInt64 } from '../../numbers/int64.ts';
import { minus, plus } from './times.ts';

const CHANGE_BITS = [0, 5, 8, 11, 15, 32, 64];
const CHANGE_LIMITS = CHANGE_BITS.map((width) => 2 ** (width - 1));
const LAST_PLACE = CHANGE_BITS.length - 1;
const LEADING_BITS = 5;
const WIDTH_BITS = 6;
/** Leading and trailing zeros that no XOR has, for a chunk with no window yet. */
const NO_WINDOW = 32;

const COUNT_AT = 0;
const BIT_COUNT_AT = 4;
const FIRST_TIME_AT = 8;
const FIRST_VALUE_AT = 16;
const LAST_TIME_AT = 24;
const DISTANCE_AT = 32;
/** Each state is a value, and its window's leading and trailing zeros. The prior one lets the last value be replaced. */
const STATE_AT = 40;
const PRIOR_STATE_AT = 50;
const LEADING_IN_STATE = 8;
const TRAILING_IN_STATE = 9;
const LAST_VALUE_BIT_AT = 60;
export const CHUNK_HEADER_BYTES = 64;
/** A chunk needs this much after its bits: for one more sample, and for the words that overlap its end. */
export const CHUNK_SLACK_BYTES = 32;

export interface Samples {
  readonly times: Int64[];
  readonly values: number[];
}

/** What a decoder needs. The bits must have CHUNK_SLACK_BYTES after them. */
export interface Encoded {
  readonly count: number;
  readonly bitCount: number;
  readonly firstTime: Int64;
  readonly firstValue: number;
  readonly bits: Slice;
}

const word = new DataView(new ArrayBuffer(8));
const trailingZeros = (bits: number) => 31 - Math.clz32(bits & -bits);

export class Chunk implements Encoded {
  private readonly view: DataView;

  constructor(
    readonly region: Region,
    readonly start: number,
  ) {
    this.view = region.view;
  }

  get count(): number {
    return this.view.getInt32(this.start + COUNT_AT, true);
  }

  get bitCount(): number {
    return this.view.getInt32(this.start + BIT_COUNT_AT, true);
  }

  get sizeBytes(): number {
    return CHUNK_HEADER_BYTES + ((this.bitCount + 7) >> 3);
  }

  get bits(): Slice {
    return new Slice().set(this.region, this.start + CHUNK_HEADER_BYTES, this.sizeBytes - CHUNK_HEADER_BYTES);
  }

  get firstTime(): Int64 {
    return readInt64(this.view, this.start + FIRST_TIME_AT);
  }

  get firstValue(): number {
    return this.view.getFloat64(this.start + FIRST_VALUE_AT, true);
  }

  get lastTime(): Int64 {
    return readInt64(this.view, this.start + LAST_TIME_AT);
  }

  get lastValue(): number {
    return this.view.getFloat64(this.start + STATE_AT, true);
  }

  /** Between the last two samples. */
  get distance(): Int64 {
    return readInt64(this.view, this.start + DISTANCE_AT);
  }

  get leadingZeros(): number {
    return this.view.getUint8(this.start + STATE_AT + LEADING_IN_STATE);
  }

  get trailingZeros(): number {
    return this.view.getUint8(this.start + STATE_AT + TRAILING_IN_STATE);
  }

  /** In memory of its own. */
  copy(): Chunk {
    const { region, start } = Slice.allocate(this.sizeBytes + CHUNK_SLACK_BYTES);
    copyBytes(this.region, this.start, region, start, this.sizeBytes);
    return new Chunk(region, start);
  }

  clear(): this {
    this.region.bytes.fill(0, this.start, this.start + CHUNK_HEADER_BYTES);
    this.setWindow(NO_WINDOW, NO_WINDOW);
    return this;
  }

  /** The time must be later than the last. */
  append(timeMs: Int64, value: number): void {
    const { view, start, count } = this;
    view.setInt32(start + COUNT_AT, count + 1, true);
    if (count === 0) {
      writeInt64(view, start + FIRST_TIME_AT, timeMs);
      this.replaceLast(value);
    } else {
      const distance = minus(timeMs, this.lastTime);
      this.writeChange(minus(distance, this.distance));
      writeInt64(view, start + DISTANCE_AT, distance);
      view.setInt32(start + LAST_VALUE_BIT_AT, this.bitCount, true);
      this.copyState(STATE_AT, PRIOR_STATE_AT);
      this.writeValue(value);
    }
    writeInt64(view, start + LAST_TIME_AT, timeMs);
  }

  replaceLast(value: number): void {
    const { view, start } = this;
    if (this.count === 1) {
      view.setFloat64(start + FIRST_VALUE_AT, value, true);
      view.setFloat64(start + STATE_AT, value, true);
    } else {
      view.setInt32(start + BIT_COUNT_AT, view.getInt32(start + LAST_VALUE_BIT_AT, true), true);
      this.copyState(PRIOR_STATE_AT, STATE_AT);
      this.writeValue(value);
    }
  }

  private copyState(from: number, to: number): void {
    const { view, start } = this;
    view.setInt32(start + to, view.getInt32(start + from, true), true);
    view.setInt32(start + to + 4, view.getInt32(start + from + 4, true), true);
    view.setUint16(start + to + LEADING_IN_STATE, view.getUint16(start + from + LEADING_IN_STATE, true), true);
  }

  private setWindow(leading: number, trailing: number): void {
    this.view.setUint8(this.start + STATE_AT + LEADING_IN_STATE, leading);
    this.view.setUint8(this.start + STATE_AT + TRAILING_IN_STATE, trailing);
  }

  /** The lowest bits of a word, up to 32. */
  private write(bits: number, width: number): void {
    if (width > 24) {
      this.write(bits, 16);
      this.write(bits >>> 16, width - 16);
      return;
    }
    const { view, bitCount } = this;
    const at = this.start + CHUNK_HEADER_BYTES + (bitCount >> 3);
    const shift = bitCount & 7;
    view.setInt32(at, (view.getUint8(at) & ((1 << shift) - 1)) | ((bits & ((1 << width) - 1)) << shift), true);
    view.setInt32(this.start + BIT_COUNT_AT, bitCount + width, true);
  }

  private writeChange(change: Int64): void {
    let place = change === 0 ? 0 : 1;
    const magnitude = change < 0 ? -1 - Number(change) : Number(change);
    while (place > 0 && place < LAST_PLACE && magnitude >= CHANGE_LIMITS[place]) place++;
    this.write((1 << place) - 1, Math.min(place + 1, LAST_PLACE));
    if (place === LAST_PLACE) {
      word.setBigInt64(0, BigInt(change), true);
      this.write(word.getInt32(0, true), 32);
      this.write(word.getInt32(4, true), 32);
    } else if (place > 0) {
      this.write(Number(change), CHANGE_BITS[place]);
    }
  }

  private writeValue(value: number): void {
    const { view } = this;
    const at = this.start + STATE_AT;
    let low = view.getInt32(at, true);
    let high = view.getInt32(at + 4, true);
    view.setFloat64(at, value, true);
    low ^= view.getInt32(at, true);
    high ^= view.getInt32(at + 4, true);
    if ((low | high) === 0) return void this.write(0, 1);
    const leading = Math.min(Math.clz32(high), (1 << LEADING_BITS) - 1);
    const trailing = low === 0 ? 32 + trailingZeros(high) : trailingZeros(low);
    const waste = leading - this.leadingZeros + trailing - this.trailingZeros;
    if (leading >= this.leadingZeros && trailing >= this.trailingZeros && waste <= LEADING_BITS + WIDTH_BITS) {
      this.write(0b01, 2);
    } else {
      this.write(
        0b11 | (leading << 2) | ((63 - leading - trailing) << (2 + LEADING_BITS)),
        2 + LEADING_BITS + WIDTH_BITS,
      );
      this.setWindow(leading, trailing);
    }
    const from = this.trailingZeros;
    const to = 64 - this.leadingZeros;
    if (from < 32) this.write(low >>> from, 32 - from);
    this.write(high >>> Math.max(from - 32, 0), to - Math.max(from, 32));
  }
}

class BitReader {
  position = 0;

  constructor(
    private readonly view: DataView,
    private readonly start: number,
  ) {}

  /** Up to 32 bits. */
  read(width: number): number {
    if (width > 24) return this.read(16) | (this.read(width - 16) << 16);
    const { position } = this;
    this.position = position + width;
    return (this.view.getInt32(this.start + (position >> 3), true) >>> (position & 7)) & ((1 << width) - 1);
  }

  change(): Int64 {
    let place = 0;
    while (place < LAST_PLACE && this.read(1) === 1) place++;
    if (place === 0) return 0;
    const width = CHANGE_BITS[place];
    if (place < LAST_PLACE) return (this.read(width) << (32 - width)) >> (32 - width);
    const low = this.read(32) >>> 0;
    return narrow((BigInt(this.read(32)) << 32n) + BigInt(low));
  }
}

/** Gives fewer samples than `count` if the bits are damaged. */
export function decode({ count, bitCount, firstTime, firstValue, bits }: Encoded): Samples {
  const samples: Samples = { times: [], values: [] };
  const reader = new BitReader(bits.region.view, bits.start);
  let time = firstTime;
  let distance: Int64 = 0;
  let from = NO_WINDOW;
  let to = NO_WINDOW;
  word.setFloat64(0, firstValue, true);
  while (samples.times.length < count && reader.position <= bitCount && from >= 0) {
    samples.values.push(word.getFloat64(0, true));
    if (samples.times.push(time) === count) break;
    distance = plus(distance, reader.change());
    time = plus(time, distance);
    if (reader.read(1) === 0) continue;
    if (reader.read(1) === 1) {
      to = 64 - reader.read(LEADING_BITS);
      from = to - 1 - reader.read(WIDTH_BITS);
    }
    const lowChange = from >= 0 && from < 32 ? reader.read(32 - from) << from : 0;
    const highChange = reader.read(to - Math.max(from, 32)) << Math.max(from - 32, 0);
    word.setInt32(0, word.getInt32(0, true) ^ lowChange, true);
    word.setInt32(4, word.getInt32(4, true) ^ highChange, true);
  }
  return samples;
}

/** A chunk in memory of its own, with the samples from `from` up to but excluding `to`. */
export function encode({ times, values }: Samples, from: number, to: number): Chunk {
  const { region, start } = Slice.allocate(CHUNK_HEADER_BYTES + (to - from + 1) * CHUNK_SLACK_BYTES);
  const chunk = new Chunk(region, start).clear();
  for (let at = from; at < to; at++) chunk.append(times[at], values[at]);
  return chunk;
}
