/**
 * Packs the fields of a new hash outside the arena. Setting them one by one would search the listpack for each, and move
 * it as it grows.
 */
import type { Slice } from '../../bytes/slice.ts';
import type { Store } from '../../core/keyspace/store.ts';
import { ListpackBuilder } from '../../core/rdb/listpack-builder.ts';
import { countUsualRows, type RowRules } from '../../core/rdb/listpack-check.ts';
import { CHUNK_BYTES } from '../../kernels/kernels.ts';
import { HashEncoding, staysPackedWhenLong } from './packed-hash.ts';

export const PAIRS: RowRules = { width: 2, hasScores: false };

export class FieldPacker {
  encoding = HashEncoding.Plain;
  private readonly builder = new ListpackBuilder();
  private fieldCount = 0;
  private maxShortBytes = 0;

  /** Returns false if so many fields are too many to pack. */
  begin({ limits }: Store, fieldCount: number): boolean {
    this.builder.clear();
    this.encoding = HashEncoding.Plain;
    this.fieldCount = fieldCount;
    this.maxShortBytes = limits.hashValueBytes.value;
    return fieldCount <= limits.hashEntries.value;
  }

  /** Returns false, and leaves this pair out, if the hash is then too large to be packed here. */
  add(field: Slice, value: Slice): boolean {
    const { builder } = this;
    const sizeBytes = builder.sizeBytes + field.length + value.length;
    if (Math.max(field.length, value.length) > this.maxShortBytes) this.encoding = HashEncoding.WithLongElement;
    const isPlain = this.encoding === HashEncoding.Plain;
    if (isPlain ? sizeBytes > CHUNK_BYTES : !staysPackedWhenLong(this.fieldCount, sizeBytes)) return false;
    builder.append(field);
    builder.append(value);
    return true;
  }

  /** The listpack, which is valid until the next `begin`. */
  finish(): Slice {
    return this.builder.finish();
  }
}

/** False may also mean that it is hard to tell. */
export function hasDistinctFields(listpack: Slice): boolean {
  return countUsualRows(listpack, PAIRS) !== undefined;
}
