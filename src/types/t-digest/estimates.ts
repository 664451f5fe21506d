/**
 * What a merged t-digest says of its values. Half of a centroid's weight is taken to lie on each side of its mean,
 * spread evenly up to the next, except that a centroid of weight 1 is an exact value, as are the least and the greatest.
 */

import type { TDigest } from './t-digest.ts';

/** The part of a centroid's weight on one side that lies at its very mean. */
const exactHalf = (weight: number) => (weight === 1 ? 0.5 : 0);

/** The value below which this fraction of the weight lies. */
export function valueAtFraction(digest: TDigest, fraction: number): number {
  const { mergedCount: count, mergedWeight: total, min, max } = digest;
  if (count <= 1) return count === 0 ? Number.NaN : digest.mean(0);
  const rank = fraction * total;
  const [firstHalf, lastHalf] = [digest.weight(0) / 2, digest.weight(count - 1) / 2];
  if (rank < 1) return min;
  if (rank < firstHalf) return min + ((rank - 1) / (firstHalf - 1)) * (digest.mean(0) - min);
  if (rank > total - 1) return max;
  if (lastHalf > 1 && total - rank <= lastHalf)
    return max - ((total - rank - 1) / (lastHalf - 1)) * (max - digest.mean(count - 1));
  let below = firstHalf;
  for (let index = 0; index + 1 < count; index++) {
    const [leftWeight, rightWeight] = [digest.weight(index), digest.weight(index + 1)];
    const above = below + (leftWeight + rightWeight) / 2;
    if (above > rank) {
      const [left, right] = [digest.mean(index), digest.mean(index + 1)];
      const [fromLeft, toRight] = [rank - below - exactHalf(leftWeight), above - rank - exactHalf(rightWeight)];
      if (fromLeft < 0) return left;
      if (toRight <= 0) return right;
      return Math.max(left, Math.min((left * toRight + right * fromLeft) / (toRight + fromLeft), right));
    }
    below = above;
  }
  return max;
}

/** The fraction of the weight that lies below a value, with half of what lies at it. */
export function fractionBelow(digest: TDigest, value: number): number {
  const { mergedCount: count, mergedWeight: total, min, max } = digest;
  if (count === 0) return Number.NaN;
  if (value < min || value > max) return value < min ? 0 : 1;
  if (count === 1) return 0.5;
  const inTail = (end: number, index: number) =>
    (value === end ? 0.5 : 1 + ((value - end) / (digest.mean(index) - end)) * (digest.weight(index) / 2 - 1)) / total;
  if (value < digest.mean(0)) return inTail(min, 0);
  if (value > digest.mean(count - 1)) return 1 - inTail(max, count - 1);
  let below = 0;
  for (let index = 0; index + 1 < count; below += digest.weight(index++)) {
    const [left, right] = [digest.mean(index), digest.mean(index + 1)];
    if (left === value) {
      let equal = 0;
      for (let at = index; at < count && digest.mean(at) === value; at++) equal += digest.weight(at);
      return (below + equal / 2) / total;
    }
    if (value < right) {
      const [leftWeight, rightWeight] = [digest.weight(index), digest.weight(index + 1)];
      const spread = (leftWeight + rightWeight) / 2 - exactHalf(leftWeight) - exactHalf(rightWeight);
      const between = spread === 0 ? 0 : (spread * (value - left)) / (right - left);
      return (below + leftWeight / 2 + exactHalf(leftWeight) + between) / total;
    }
  }
  return 1 - 0.5 / total;
}

/** The mean of the values between two fractions of the weight. */
export function meanBetween(digest: TDigest, low: number, high: number): number {
  const { mergedCount: count, mergedWeight: total } = digest;
  const [from, to] = [Math.floor(total * low), Math.ceil(total * high)];
  let [sum, taken, below] = [0, 0, 0];
  for (let index = 0; index < count && below < to; below += digest.weight(index++)) {
    const weight = digest.weight(index);
    const part = Math.min(Math.max(weight - Math.max(from - below, 0), 0), to - below);
    sum += digest.mean(index) * part;
    taken += part;
  }
  return sum / taken;
}
