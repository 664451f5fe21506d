/**
 * RedisBloom's two forms of a cuckoo filter. In an RDB file, encoding 4 is these items:
 *
 *     tables │ buckets │ items │ deletions │ bucket size │ iterations │ expansion │ (buckets │ table) …
 *
 * The header of SCANDUMP has the same fields, packed and little-endian, at the offsets below.
 */

import { Slice } from '../../bytes/slice.ts';
import {
  MAX_BUCKET_SIZE,
  MAX_CUCKOO_ITERATIONS,
  MAX_CUCKOO_TABLES,
  MAX_FILTER_CAPACITY,
  MAX_FILTER_EXPANSION,
} from '../../config/directives/probabilistic.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Pieces } from '../../core/keyspace/type-definition.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { SketchReader, SketchWriter } from '../probabilistic/storing.ts';
import { CuckooFilter, type CuckooShape, sizeOfCuckoo } from './cuckoo-filter.ts';
import { CUCKOO_TYPE_NAME, CuckooValue } from './cuckoo-value.ts';

const ID = { name: CUCKOO_TYPE_NAME, version: 4 };

enum Header {
  ItemCount = 0,
  BucketCount = 8,
  DeletionCount = 16,
  TableCount = 24,
  BucketSize = 32,
  MaxIterations = 34,
  Expansion = 36,
  End = 38,
}

const isUpTo = (value: number, max: number) => value >= 1 && value <= max;
const isPowerOfTwo = (value: number, max: number) => isUpTo(value, max) && (value & (value - 1)) === 0;

function isSound(shape: CuckooShape): boolean {
  return (
    Number.isSafeInteger(shape.itemCount + shape.deletionCount) &&
    isUpTo(shape.tableCount, shape.expansion === 0 ? 1 : MAX_CUCKOO_TABLES) &&
    isPowerOfTwo(shape.bucketCount, MAX_FILTER_CAPACITY) &&
    isUpTo(shape.bucketSize, MAX_BUCKET_SIZE) &&
    isUpTo(shape.maxIterations, MAX_CUCKOO_ITERATIONS) &&
    (shape.expansion === 0 || isPowerOfTwo(shape.expansion, MAX_FILTER_EXPANSION))
  );
}

export function saveCuckoo(record: KeyRecord, _type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined {
  const filter = CuckooFilter.open(record);
  const { tableCount, bucketCount, itemCount, deletionCount, bucketSize, maxIterations, expansion } = filter.shape;
  const items = new SketchWriter(filter, ID, out, pieces);
  for (const field of [tableCount, bucketCount, itemCount, deletionCount, bucketSize, maxIterations, expansion]) {
    items.integer(field);
  }
  for (const table of filter.tables) {
    items.integer(table.length / bucketSize);
    items.table(table);
  }
  return items.finish();
}

export function loadCuckoo(load: ValueLoad): undefined {
  const items = new SketchReader(load, 'a cuckoo filter', [ID.version]);
  const shape = {
    tableCount: items.number(),
    bucketCount: items.number(),
    itemCount: items.number(),
    deletionCount: items.number(),
    bucketSize: items.number(),
    maxIterations: items.number(),
    expansion: items.number(),
  };
  items.require(isSound(shape));
  items.requireRoom(sizeOfCuckoo(shape));
  const contents = Array.from({ length: shape.tableCount }, (_, index) => {
    const bucketCount = shape.bucketCount * shape.expansion ** index;
    items.require(items.number() === bucketCount);
    return items.table(bucketCount * shape.bucketSize);
  });
  items.end();
  const filter = CuckooFilter.create(load.begin(CuckooValue).record, shape);
  for (const [index, { at }] of filter.tables.entries()) filter.write(at, contents[index]);
}

export function encodeCuckooHeader(shape: CuckooShape): Slice {
  const header = Buffer.alloc(Header.End);
  header.writeBigUInt64LE(BigInt(shape.itemCount), Header.ItemCount);
  header.writeBigUInt64LE(BigInt(shape.bucketCount), Header.BucketCount);
  header.writeBigUInt64LE(BigInt(shape.deletionCount), Header.DeletionCount);
  header.writeBigUInt64LE(BigInt(shape.tableCount), Header.TableCount);
  header.writeUInt16LE(shape.bucketSize, Header.BucketSize);
  header.writeUInt16LE(shape.maxIterations, Header.MaxIterations);
  header.writeUInt16LE(shape.expansion, Header.Expansion);
  return Slice.over(header);
}

/** Undefined for a damaged one. */
export function decodeCuckooHeader(bytes: Slice): CuckooShape | undefined {
  if (bytes.length !== Header.End) return undefined;
  const header = bytes.toBuffer();
  const long = (at: number) => Number(header.readBigUInt64LE(at));
  const shape = {
    itemCount: long(Header.ItemCount),
    bucketCount: long(Header.BucketCount),
    deletionCount: long(Header.DeletionCount),
    tableCount: long(Header.TableCount),
    bucketSize: header.readUInt16LE(Header.BucketSize),
    maxIterations: header.readUInt16LE(Header.MaxIterations),
    expansion: header.readUInt16LE(Header.Expansion),
  };
  return isSound(shape) ? shape : undefined;
}
