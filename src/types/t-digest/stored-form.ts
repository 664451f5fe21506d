/**
 * RedisBloom's form of a t-digest, encoding 0:
 *
 *     compression │ min │ max │ capacity │ merged │ unmerged │ merges │ merged weight │ unmerged weight │ means │ weights
 *
 * Only merged centroids are stored. The one value that can stay unmerged is the digest's only one, and so its `min`.
 */

import type { Digest } from '../../core/keyspace/digest.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Value } from '../../core/keyspace/value.ts';
import type { ValueLoad } from '../../core/keyspace/value-load.ts';
import type { RdbType } from '../../core/rdb/format.ts';
import { ModuleWriter } from '../../core/rdb/module-values.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import { SketchReader } from '../probabilistic/storing.ts';
import { capacityFor, MAX_COMPRESSION, TDigest } from './t-digest.ts';
import { T_DIGEST_TYPE_NAME, TDigestValue } from './t-digest-value.ts';

const ID = { name: T_DIGEST_TYPE_NAME, version: 0 };

export function saveTDigest(record: KeyRecord, _type: RdbType, out: RdbOutput): undefined {
  const digest = new TDigest(record).merge();
  const { compression, mergedCount } = digest;
  const items = new ModuleWriter(out, ID);
  for (const field of [compression, digest.min, digest.max]) items.double(field);
  for (const field of [capacityFor(compression), mergedCount, digest.unmergedCount, digest.mergeCount])
    items.integer(field);
  for (const field of [digest.mergedWeight, digest.unmergedWeight]) items.double(field);
  for (let index = 0; index < mergedCount; index++) items.double(digest.mean(index));
  for (let index = 0; index < mergedCount; index++) items.double(digest.weight(index));
  items.end();
}

export function loadTDigest(load: ValueLoad): undefined {
  const items = new SketchReader(load, 'a t-digest', [ID.version]);
  const [compression, min, max] = [items.double(), items.double(), items.double()];
  items.require(Number.isInteger(compression) && compression >= 1 && compression <= MAX_COMPRESSION);
  const count = items.number(0, items.number(0, capacityFor(compression)));
  const [unmergedCount, mergeCount] = [items.number(0, count === 0 ? 1 : 0), items.number()];
  const [mergedWeight, unmergedWeight] = [items.double(), items.double()];
  const means = Array.from({ length: count }, () => items.double());
  const weights = Array.from({ length: count }, () => items.double());
  items.end();
  const isEmpty = count + unmergedCount === 0;
  items.require(isEmpty || (Number.isFinite(min) && Number.isFinite(max) && min <= max));
  items.require(means.every(Number.isFinite) && weights.every((weight) => Number.isSafeInteger(weight) && weight > 0));
  items.require(
    Number.isSafeInteger(mergedWeight) && mergedWeight === weights.reduce((sum, weight) => sum + weight, 0),
  );
  items.require(unmergedWeight === unmergedCount);
  const digest = TDigest.create(load.begin(TDigestValue).record, compression, count);
  digest.restore(means, weights, mergedWeight, mergeCount);
  if (!isEmpty) digest.include(min, max);
  if (unmergedCount > 0) digest.add(min, 1);
}

/** The centroids depend on when the digest was read, so those of a master and its replica may differ. */
export function digestTDigest({ record }: Value, digest: Digest): void {
  const { compression, totalWeight, min, max } = new TDigest(record);
  digest.chain(`${compression} ${totalWeight} ${min} ${max}`);
}
