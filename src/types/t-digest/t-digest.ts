/**
 * Ted Dunning's merging t-digest: a distribution as centroids, each a mean with a weight.
 *
 *     block:  fields │ merged centroids, in order │ unmerged ones │ spare room
 *
 * New values wait unmerged until the digest is at its capacity, or is asked or saved. A merge sorts all centroids and
 * joins neighbours while their weight stays under a bound that shrinks towards both ends, which keeps the tails exact.
 * It needs no new memory, so a view for reading may do it.
 */

import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { FIELD_BYTES, Sketch } from '../probabilistic/sketch.ts';

enum Field {
  Compression = 8,
  Min = 16,
  Max = 24,
  MergedCount = 32,
  UnmergedCount = 40,
  MergedWeight = 48,
  UnmergedWeight = 56,
  MergeCount = 64,
  End = 72,
}

const CENTROID_BYTES = 2 * FIELD_BYTES;
const FIRST_ROOM = 8;

export const MAX_COMPRESSION = 1_000_000;

/** The most centroids that a digest holds. */
export const capacityFor = (compression: number) => 6 * compression + 10;

export class TDigest extends Sketch {
  /** It has room for so many centroids before it must grow. */
  static create(record: KeyRecord, compression: number, room = FIRST_ROOM): TDigest {
    const digest = new TDigest(record, Field.End + Math.max(room, FIRST_ROOM) * CENTROID_BYTES);
    digest.reset(compression);
    return digest;
  }

  get compression(): number {
    return this.get(Field.Compression);
  }

  get min(): number {
    return this.get(Field.Min);
  }

  get max(): number {
    return this.get(Field.Max);
  }

  get mergedCount(): number {
    return this.get(Field.MergedCount);
  }

  get unmergedCount(): number {
    return this.get(Field.UnmergedCount);
  }

  get count(): number {
    return this.mergedCount + this.unmergedCount;
  }

  get mergedWeight(): number {
    return this.get(Field.MergedWeight);
  }

  get unmergedWeight(): number {
    return this.get(Field.UnmergedWeight);
  }

  get totalWeight(): number {
    return this.mergedWeight + this.unmergedWeight;
  }

  get mergeCount(): number {
    return this.get(Field.MergeCount);
  }

  mean(index: number): number {
    return this.get(Field.End + index * CENTROID_BYTES);
  }

  weight(index: number): number {
    return this.get(Field.End + index * CENTROID_BYTES + FIELD_BYTES);
  }

  reset(compression: number): void {
    this.region.bytes.fill(0, this.start + Field.Compression, this.start + Field.End);
    this.set(Field.Compression, compression);
    this.set(Field.Min, Number.MAX_VALUE);
    this.set(Field.Max, -Number.MAX_VALUE);
  }

  /** Makes room for so many calls of `add`, under this compression, so that none of them can fail. */
  reserve(addedCount: number, compression = this.compression): void {
    const sizeOf = (count: number) => Field.End + Math.min(count, capacityFor(compression)) * CENTROID_BYTES;
    if (sizeOf(this.count + addedCount) > this.length) this.resize(sizeOf(2 * this.count + addedCount));
  }

  add(mean: number, weight: number): void {
    if (this.count >= capacityFor(this.compression) - 1) this.merge();
    // Only centroids from elsewhere can be such that a merge frees no room.
    if (Field.End + (this.count + 1) * CENTROID_BYTES > this.length) this.resize(this.length + CENTROID_BYTES);
    this.put(this.count, mean, weight);
    this.include(mean, mean);
    this.set(Field.UnmergedCount, this.unmergedCount + 1);
    this.set(Field.UnmergedWeight, this.unmergedWeight + weight);
  }

  /** Widens the range of values seen. */
  include(min: number, max: number): void {
    if (min < this.min) this.set(Field.Min, min);
    if (max > this.max) this.set(Field.Max, max);
  }

  /** Gives an empty digest with enough room these centroids as its merged ones. */
  restore(means: readonly number[], weights: readonly number[], totalWeight: number, mergeCount: number): void {
    for (const [index, mean] of means.entries()) this.put(index, mean, weights[index]);
    this.markMerged(means.length, totalWeight, mergeCount);
  }

  /** As in RedisBloom, a lone value stays unmerged: the bound has no meaning for it. */
  merge(): this {
    const { totalWeight, count } = this;
    if (this.unmergedCount === 0 || totalWeight <= 1) return this;
    const sorted = Array.from({ length: count }, (_, index) => ({
      mean: this.mean(index),
      weight: this.weight(index),
    }));
    sorted.sort((a, b) => a.mean - b.mean);
    const scale = this.compression / (2 * Math.PI * totalWeight * Math.log(totalWeight));
    const boundAt = (weightBelow: number) => (weightBelow / totalWeight) * (1 - weightBelow / totalWeight);
    let { mean, weight } = sorted[0];
    let [doneCount, doneWeight] = [0, 0];
    for (const next of sorted.slice(1)) {
      const joined = weight + next.weight;
      if (joined * scale <= Math.min(boundAt(doneWeight), boundAt(doneWeight + joined))) {
        const moved = mean + ((next.mean - mean) * next.weight) / joined;
        mean = Number.isFinite(moved) ? moved : mean * (weight / joined) + next.mean * (next.weight / joined);
        weight = joined;
      } else {
        this.put(doneCount++, mean, weight);
        doneWeight += weight;
        ({ mean, weight } = next);
      }
    }
    this.put(doneCount, mean, weight);
    this.markMerged(doneCount + 1, totalWeight, this.mergeCount + 1);
    return this;
  }

  private markMerged(count: number, weight: number, mergeCount: number): void {
    this.set(Field.MergedCount, count);
    this.set(Field.MergedWeight, weight);
    this.set(Field.UnmergedCount, 0);
    this.set(Field.UnmergedWeight, 0);
    this.set(Field.MergeCount, mergeCount);
  }

  private put(index: number, mean: number, weight: number): void {
    this.set(Field.End + index * CENTROID_BYTES, mean);
    this.set(Field.End + index * CENTROID_BYTES + FIELD_BYTES, weight);
  }
}
