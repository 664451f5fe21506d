/**
 * Each probabilistic value is one block, of fields that are doubles and of tables whose bytes are as RedisBloom has them:
 *
 *     length in use │ the type's fields │ tables, with any fields of their own
 *
 * A value grows only at its end, so a table never changes its offset.
 */

import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Digest } from '../../core/keyspace/digest.ts';
import type { Edit } from '../../core/keyspace/edit.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { LONG_BLOCK_BYTES, type PagedBlock } from '../../core/keyspace/paged-block.ts';
import type { Value } from '../../core/keyspace/value.ts';

/** Holds the largest Bloom filter that can be reserved at an error rate of 1%. */
export const MAX_SKETCH_BYTES = 1.5 * 1024 ** 3;
export const FIELD_BYTES = 8;
const LENGTH_AT = 0;

/** A range of a value's block. */
export interface Table {
  readonly at: number;
  readonly length: number;
}

export class Sketch {
  protected region!: Region;
  protected start = 0;
  private paged: PagedBlock | undefined = undefined;

  /** Given `length`, the record has no value yet, and gets one of so many zeros. */
  constructor(
    readonly record: KeyRecord,
    length = 0,
  ) {
    if (length > 0) record.holdBlock(record.store.arena.allocate(length));
    this.locate();
    if (length > 0) this.extend(0, length);
  }

  get length(): number {
    return this.get(LENGTH_AT);
  }

  bytesOf({ at, length }: Table): Slice {
    return new Slice().set(this.region, this.start + at, length);
  }

  /** Overwrites a part of a table. */
  write(at: number, bytes: Slice): void {
    this.willChange(at, bytes.length);
    bytes.copyTo(this.region, this.start + at);
  }

  /** Reports a change. RedisBloom raises no keyspace event for one. */
  changed(): void {
    (this.record.edit as Edit).touched(undefined, 1);
  }

  protected get(at: number): number {
    return this.region.view.getFloat64(this.start + at, true);
  }

  protected set(at: number, value: number): void {
    this.region.view.setFloat64(this.start + at, value, true);
  }

  /** Must precede a change to a table, which a snapshot may still be owed. Fields are saved at its start. */
  protected willChange(at: number, length: number): void {
    this.paged?.preserve(at, at + length);
  }

  /** Added bytes are zeros. If memory is refused, nothing has changed. */
  protected resize(length: number): void {
    const { record, paged, length: oldLength } = this;
    const { arena } = record.store;
    const keptBytes = Math.min(length, oldLength);
    this.willChange(keptBytes, oldLength - keptBytes);
    if (paged) paged.block = arena.resize(paged.block, length, keptBytes);
    else record.block = arena.resize(record.block, length, keptBytes);
    this.locate();
    this.extend(keptBytes, length);
  }

  private extend(from: number, length: number): void {
    this.region.bytes.fill(0, this.start + from, this.start + length);
    this.set(LENGTH_AT, length);
  }

  private locate(): void {
    const { record } = this;
    const { arena } = record.store;
    this.paged = record.isLarge ? (record.handle as PagedBlock) : undefined;
    const block = this.paged ? this.paged.block : record.block;
    this.region = arena.regionOf(block);
    this.start = arena.offsetOf(block);
  }
}

export function isLongSketch(record: KeyRecord): boolean {
  return new Sketch(record).length > LONG_BLOCK_BYTES;
}

export function digestSketch({ record }: Value, digest: Digest): void {
  const sketch = new Sketch(record);
  digest.chain(sketch.bytesOf({ at: 0, length: sketch.length }));
}
