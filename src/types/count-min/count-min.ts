/**
 * A count-min sketch, with RedisBloom's hashes and stored form.
 *
 *     block:   fields │ `depth` rows of `width` counters, each of 4 bytes
 *     stored:  width │ depth │ total │ counters
 *
 * An item has one counter in each row, chosen by a hash with the row's number for a seed. Other items can only add to
 * it, so the least of them is the best estimate and is never too low.
 */

import { murmur32 } from '../../bytes/murmur32.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { addInt64, INT64_MAX, type Int64, narrow, readInt64, writeInt64 } from '../../numbers/int64.ts';
import { Sketch, type Table } from '../probabilistic/sketch.ts';
import { SketchReader, SketchWriter } from '../probabilistic/storing.ts';
import { COUNT_MIN_TYPE_NAME, CountMinValue } from './count-min-value.ts';

enum Field {
  Width = 8,
  Depth = 16,
  /** An integer of 64 bits. */
  Total = 24,
  End = 32,
}

const ID = { name: COUNT_MIN_TYPE_NAME, version: 0 };
const COUNTER_BYTES = 4;
/** A counter stays here once it has come so far. */
export const MAX_COUNTER = 2 ** 32 - 1;

export const sizeOfCountMin = (width: number, depth: number) => Field.End + width * depth * COUNTER_BYTES;

export class CountMin extends Sketch {
  static create(record: KeyRecord, width: number, depth: number): CountMin {
    const sketch = new CountMin(record, sizeOfCountMin(width, depth));
    sketch.set(Field.Width, width);
    sketch.set(Field.Depth, depth);
    return sketch;
  }

  get width(): number {
    return this.get(Field.Width);
  }

  get depth(): number {
    return this.get(Field.Depth);
  }

  get total(): Int64 {
    return readInt64(this.region.view, this.start + Field.Total);
  }

  set total(total: Int64) {
    writeInt64(this.region.view, this.start + Field.Total, total);
  }

  get table(): Table {
    return { at: Field.End, length: this.length - Field.End };
  }

  estimate(item: Slice): number {
    let least = MAX_COUNTER;
    for (let row = 0; row < this.depth; row++) least = Math.min(least, this.counter(this.counterAt(item, row)));
    return least;
  }

  /** Returns the new estimate. */
  increase(item: Slice, amount: number): number {
    let least = MAX_COUNTER;
    for (let row = 0; row < this.depth; row++) {
      const at = this.counterAt(item, row);
      const count = Math.min(this.counter(at) + amount, MAX_COUNTER);
      this.willChange(at, COUNTER_BYTES);
      this.region.view.setUint32(this.start + at, count, true);
      least = Math.min(least, count);
    }
    this.total = addInt64(this.total, Number.isSafeInteger(amount) ? amount : BigInt(amount)) ?? INT64_MAX;
    this.changed();
    return least;
  }

  /** Becomes the weighted sum of sketches of its own size, itself perhaps among them, unless a count would not fit. */
  merge(sources: readonly CountMin[], weights: readonly number[]): boolean {
    const { length } = this;
    const sumAt = (at: number) => {
      let sum = 0;
      for (let index = 0; index < sources.length; index++) {
        sum += sources[index].counter(at) * weights[index];
        if (!Number.isSafeInteger(sum)) return -1;
      }
      return sum;
    };
    const total = sources.reduce((sum, source, index) => sum + BigInt(source.total) * BigInt(weights[index]), 0n);
    if (total < 0n || total > INT64_MAX) return false;
    for (let at: number = Field.End; at < length; at += COUNTER_BYTES) {
      const sum = sumAt(at);
      if (sum < 0 || sum > MAX_COUNTER) return false;
    }
    this.willChange(0, length);
    for (let at: number = Field.End; at < length; at += COUNTER_BYTES) {
      this.region.view.setUint32(this.start + at, sumAt(at), true);
    }
    this.total = narrow(total);
    this.changed();
    return true;
  }

  private counterAt(item: Slice, row: number): number {
    const { width } = this;
    return Field.End + (row * width + (murmur32(item, row) % (width >>> 0))) * COUNTER_BYTES;
  }

  private counter(at: number): number {
    return this.region.view.getUint32(this.start + at, true);
  }
}

export function saveCountMin(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  const sketch = new CountMin(record);
  const items = new SketchWriter(sketch, ID, out, pieces);
  for (const field of [sketch.width, sketch.depth, sketch.total]) items.integer(field);
  items.table(sketch.table);
  return items.finish();
}

export function loadCountMin(load: ValueLoad): undefined {
  const items = new SketchReader(load, 'a count-min sketch', [ID.version]);
  const [width, depth, total] = [items.number(1), items.number(1), items.integer()];
  const counters = items.table(width * depth * COUNTER_BYTES);
  items.end();
  const sketch = CountMin.create(load.begin(CountMinValue).record, width, depth);
  sketch.total = total;
  sketch.write(Field.End, counters);
}
