/**
 * A cuckoo filter, byte for byte as RedisBloom has it.
 *
 *     block:  fields │ table …
 *     table:  a power of two of buckets, each of so many slots of one byte: a fingerprint, or 0
 *
 * An item's fingerprint lies in one of two buckets of some table. Either bucket follows from the other and the
 * fingerprint, so a fingerprint can be moved aside without its item. When that makes no room, a table is added.
 */

import { murmur64 } from '../../bytes/murmur64.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Word64 } from '../../bytes/word64.ts';
import { MAX_CUCKOO_TABLES } from '../../config/directives/probabilistic.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { MAX_SKETCH_BYTES, Sketch, type Table } from '../probabilistic/sketch.ts';

enum Field {
  ItemCount = 8,
  DeletionCount = 16,
  TableCount = 24,
  BucketCount = 32,
  BucketSize = 40,
  MaxIterations = 48,
  Expansion = 56,
  End = 64,
}

/** All of a filter but its slots. */
export interface CuckooShape {
  readonly itemCount: number;
  readonly deletionCount: number;
  readonly tableCount: number;
  /** Of the first table. Each other has `expansion` times the buckets of the one before. */
  readonly bucketCount: number;
  readonly bucketSize: number;
  readonly maxIterations: number;
  readonly expansion: number;
}

const EMPTY = 0;
const NOWHERE = -1;
const FINGERPRINT_COUNT = 255;
const SCATTER = 0x5bd1_e995;
/** Deletions beyond this share of the items start a compaction. */
const COMPACTION_SHARE = 0.1;

const otherBucket = (bucket: number, fingerprint: number) => bucket ^ Math.imul(fingerprint, SCATTER);

/** 2^32 leaves 1 when divided by 255, so the halves of the hash may be added. */
const fingerprintOf = ({ high, low }: Word64) => (((high >>> 0) + (low >>> 0)) % FINGERPRINT_COUNT) + 1;

export function sizeOfCuckoo({ tableCount, bucketCount, bucketSize, expansion }: CuckooShape): number {
  let sizeBytes: number = Field.End;
  for (let index = 0; index < tableCount; index++) sizeBytes += bucketCount * bucketSize * expansion ** index;
  return sizeBytes;
}

export class CuckooFilter extends Sketch {
  /** The oldest first. */
  readonly tables: Table[] = [];
  private bucketSize = 0;

  static open(record: KeyRecord): CuckooFilter {
    return new CuckooFilter(record).findTables();
  }

  static create(record: KeyRecord, shape: CuckooShape): CuckooFilter {
    const filter = new CuckooFilter(record, sizeOfCuckoo(shape));
    filter.set(Field.ItemCount, shape.itemCount);
    filter.set(Field.DeletionCount, shape.deletionCount);
    filter.set(Field.TableCount, shape.tableCount);
    filter.set(Field.BucketCount, shape.bucketCount);
    filter.set(Field.BucketSize, shape.bucketSize);
    filter.set(Field.MaxIterations, shape.maxIterations);
    filter.set(Field.Expansion, shape.expansion);
    return filter.findTables();
  }

  get shape(): CuckooShape {
    return {
      itemCount: this.get(Field.ItemCount),
      deletionCount: this.get(Field.DeletionCount),
      tableCount: this.tables.length,
      bucketCount: this.get(Field.BucketCount),
      bucketSize: this.bucketSize,
      maxIterations: this.get(Field.MaxIterations),
      expansion: this.get(Field.Expansion),
    };
  }

  has(item: Slice): boolean {
    return this.findItem(item) !== NOWHERE;
  }

  /** As in RedisBloom, an item whose two buckets are the same one counts twice. */
  count(item: Slice): number {
    const hash = murmur64(item, 0);
    const fingerprint = fingerprintOf(hash);
    let count = 0;
    for (const table of this.tables) {
      for (const bucket of [hash.low, otherBucket(hash.low, fingerprint)]) {
        const from = this.bucketAt(table, bucket);
        for (let at = from; at < from + this.bucketSize; at++) if (this.slot(at) === fingerprint) count++;
      }
    }
    return count;
  }

  /** Returns false if there is no room and the filter may not grow. */
  add(item: Slice): boolean {
    const { tables } = this;
    const hash = murmur64(item, 0);
    const fingerprint = fingerprintOf(hash);
    const free = this.findInTables(hash.low, fingerprint, EMPTY);
    if (free !== NOWHERE) {
      this.swap(free, fingerprint);
    } else if (!this.displace(tables[tables.length - 1], hash.low, fingerprint)) {
      if (!this.grow()) return false;
      this.swap(this.bucketAt(tables[tables.length - 1], hash.low), fingerprint);
    }
    this.set(Field.ItemCount, this.get(Field.ItemCount) + 1);
    this.changed();
    return true;
  }

  delete(item: Slice): boolean {
    const at = this.findItem(item);
    if (at === NOWHERE) return false;
    this.swap(at, EMPTY);
    const itemCount = Math.max(this.get(Field.ItemCount) - 1, 0);
    const deletionCount = this.get(Field.DeletionCount) + 1;
    this.set(Field.ItemCount, itemCount);
    this.set(Field.DeletionCount, deletionCount);
    this.changed();
    if (this.tables.length > 1 && deletionCount > itemCount * COMPACTION_SHARE) this.compact(false);
    return true;
  }

  /** Moves fingerprints to older tables, and drops the last while it is empty. Unless `isThorough`, it ends there. */
  compact(isThorough: boolean): void {
    const { tables } = this;
    this.changed();
    this.set(Field.DeletionCount, 0);
    for (let index = tables.length - 1; index > 0; index--) {
      const isEmptied = this.drain(index);
      if (!isEmptied && !isThorough) break;
      if (!isEmptied || index < tables.length - 1) continue;
      this.resize(tables[index].at);
      tables.pop();
      this.set(Field.TableCount, index);
    }
  }

  private findTables(): this {
    this.bucketSize = this.get(Field.BucketSize);
    let length = this.get(Field.BucketCount) * this.bucketSize;
    for (let at: number = Field.End; at < this.length; at += length, length *= this.get(Field.Expansion)) {
      this.tables.push({ at, length });
    }
    return this;
  }

  private slot(at: number): number {
    return this.region.bytes[this.start + at];
  }

  private swap(at: number, fingerprint: number): number {
    const old = this.slot(at);
    this.willChange(at, 1);
    this.region.bytes[this.start + at] = fingerprint;
    return old;
  }

  private bucketAt({ at, length }: Table, bucket: number): number {
    return at + (bucket & (length / this.bucketSize - 1)) * this.bucketSize;
  }

  private findInBucket(table: Table, bucket: number, wanted: number): number {
    const from = this.bucketAt(table, bucket);
    for (let at = from; at < from + this.bucketSize; at++) if (this.slot(at) === wanted) return at;
    return NOWHERE;
  }

  private findInTable(table: Table, bucket: number, fingerprint: number, wanted: number): number {
    const at = this.findInBucket(table, bucket, wanted);
    return at === NOWHERE ? this.findInBucket(table, otherBucket(bucket, fingerprint), wanted) : at;
  }

  /** The newest table first. */
  private findInTables(bucket: number, fingerprint: number, wanted: number): number {
    let at = NOWHERE;
    for (let index = this.tables.length - 1; index >= 0 && at === NOWHERE; index--) {
      at = this.findInTable(this.tables[index], bucket, fingerprint, wanted);
    }
    return at;
  }

  private findItem(item: Slice): number {
    const hash = murmur64(item, 0);
    const fingerprint = fingerprintOf(hash);
    return this.findInTables(hash.low, fingerprint, fingerprint);
  }

  /** Pushes one fingerprint after another to its other bucket. If none finds room, all go back. */
  private displace(table: Table, firstBucket: number, fingerprint: number): boolean {
    const path: number[] = [];
    let [bucket, homeless] = [firstBucket, fingerprint];
    while (path.length < this.get(Field.MaxIterations)) {
      const at = this.bucketAt(table, bucket) + (path.length % this.bucketSize);
      path.push(at);
      homeless = this.swap(at, homeless);
      bucket = otherBucket(bucket, homeless);
      const free = this.findInBucket(table, bucket, EMPTY);
      if (free === NOWHERE) continue;
      this.swap(free, homeless);
      return true;
    }
    for (const at of path.reverse()) homeless = this.swap(at, homeless);
    return false;
  }

  private grow(): boolean {
    const { tables, length: at } = this;
    const length = tables[tables.length - 1].length * this.get(Field.Expansion);
    if (length === 0 || at + length > MAX_SKETCH_BYTES || tables.length === MAX_CUCKOO_TABLES) return false;
    this.resize(at + length);
    this.set(Field.TableCount, tables.push({ at, length }));
    return true;
  }

  /** An older table has no more buckets, so the number of a bucket here says all that it needs of the hash. */
  private drain(index: number): boolean {
    const { at: from, length } = this.tables[index];
    let isEmptied = true;
    for (let at = from; at < from + length; at++) {
      const fingerprint = this.slot(at);
      if (fingerprint === EMPTY) continue;
      const bucket = Math.floor((at - from) / this.bucketSize);
      let free = NOWHERE;
      for (let older = 0; older < index && free === NOWHERE; older++) {
        free = this.findInTable(this.tables[older], bucket, fingerprint, EMPTY);
      }
      if (free === NOWHERE) isEmptied = false;
      else this.swap(free, this.swap(at, EMPTY));
    }
    return isEmptied;
  }
}
