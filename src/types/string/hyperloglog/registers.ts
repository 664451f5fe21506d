/**
 * The mathematics of a HyperLogLog. An element's hash picks one of 16,384 registers, and offers it a rank: how many
 * tosses of the hash's other bits it takes to get a 1. Each register keeps the highest rank that it was offered, and
 * how the ranks are spread tells how many distinct elements there were.
 */

import { murmur64 } from '../../../bytes/murmur64.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { kernels, RANKS_AT, SCRATCH_AT } from '../../../kernels/kernels.ts';
import { INT64_MIN, type Int64, toInt64 } from '../../../numbers/int64.ts';

const INDEX_BITS = 14;
const HASH_SEED = 0xadc83b19;
const MAX_RANK = 64 - INDEX_BITS + 1;

export const REGISTER_COUNT = 1 << INDEX_BITS;
export const REGISTER_BITS = 6;
export const REGISTER_MASK = (1 << REGISTER_BITS) - 1;

/** A register's index above a rank, in one small integer. */
export type Offer = number;

export const offerOf = (index: number, rank: number): Offer => (index << REGISTER_BITS) | rank;
export const indexOf = (offer: Offer): number => offer >>> REGISTER_BITS;
export const rankOf = (offer: Offer): number => offer & REGISTER_MASK;

function trailingZeros(word: number): number {
  return 32 - Math.clz32(~word & (word - 1));
}

export function offerFor(element: Slice): Offer {
  const { high, low } = murmur64(element, HASH_SEED);
  const rest = low >>> INDEX_BITS;
  const zeros = rest !== 0 ? trailingZeros(rest) : 32 - INDEX_BITS + trailingZeros(high);
  return offerOf(low & (REGISTER_COUNT - 1), zeros + 1);
}

/** The series that corrects for the share of registers that are still 0. */
function sigma(share: number): number {
  if (share === 1) return Number.POSITIVE_INFINITY;
  let sum = share;
  for (let power = share * share, weight = 1; sum + power * weight !== sum; power *= power, weight *= 2) {
    sum += power * weight;
  }
  return sum;
}

/** The series that corrects for full registers, given the share that are not. */
function tau(share: number): number {
  if (share === 0 || share === 1) return 0;
  let sum = 1 - share;
  for (let root = Math.sqrt(share), weight = 0.5; ; root = Math.sqrt(root), weight /= 2) {
    const next = sum - (1 - root) ** 2 * weight;
    if (next === sum) return sum / 3;
    sum = next;
  }
}

/**
 * Otmar Ertl's improved estimator (arXiv:1702.01284), from how many registers hold each rank.
 * Only forged registers give more than 63 bits, and Redis then says INT64_MIN.
 */
export function estimate(histogram: Int32Array): Int64 {
  let harmonicSum = REGISTER_COUNT * tau(1 - histogram[MAX_RANK] / REGISTER_COUNT);
  for (let rank = MAX_RANK - 1; rank > 0; rank--) harmonicSum = (harmonicSum + histogram[rank]) / 2;
  harmonicSum += REGISTER_COUNT * sigma(histogram[0] / REGISTER_COUNT);
  const count = Math.round(((Math.LOG2E / 2) * REGISTER_COUNT ** 2) / harmonicSum);
  if (Number.isSafeInteger(count)) return count;
  return (Number.isFinite(count) ? toInt64(BigInt(count)) : undefined) ?? INT64_MIN;
}

const scratchHistogram = new Int32Array(REGISTER_MASK + 1);

/** Valid until the next call. */
export function emptyHistogram(): Int32Array {
  return scratchHistogram.fill(0);
}

/** Registers of a byte each. They lie in the kernels' memory, so that each step works on them in place. */
export type Ranks = Uint8Array & { readonly brand: 'Ranks' };

const RANKS_PLACES = { union: RANKS_AT, single: RANKS_AT + REGISTER_COUNT + 16 };

/** Valid until the next call for the same use. */
export function emptyRanks(use: keyof typeof RANKS_PLACES): Ranks {
  return new Uint8Array(kernels().memory.buffer, RANKS_PLACES[use], REGISTER_COUNT).fill(0) as Ranks;
}

export function estimateRanks(ranks: Ranks): Int64 {
  const { memory, run } = kernels();
  run.tallyRanks(SCRATCH_AT, ranks.byteOffset, REGISTER_COUNT);
  return estimate(memory.words.subarray(SCRATCH_AT >> 2));
}
