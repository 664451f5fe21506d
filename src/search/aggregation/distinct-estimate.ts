/**
 * COUNT_DISTINCTISH: a HyperLogLog of 1,024 registers, which is within about 3%.
 *
 * Values are hashed with 64-bit FNV-1a. That hardly spreads a value's last byte, so the registers take the hash only
 * after a further mixing. Redis sorts values into 256 buckets without one, and so counts "y" and "z" as one value.
 * Up to a handful of values, where a difference of one is plain to see, the answer is that of Redis.
 */
import { WORD_RANGE } from '../../numbers/int64.ts';
import { toText, type Value } from '../expressions/values.ts';

const INDEX_BITS = 10;
const RANK_BITS = 32 - INDEX_BITS;
export const REGISTER_COUNT = 2 ** INDEX_BITS;
const BIAS = 0.7213 / (1 + 1.079 / REGISTER_COUNT);
const HANDFUL = 10;
const BUCKET_SHIFT = 24;
const SEED = 0x5f61767a;
/** FNV's prime is 2^40 plus this. */
const PRIME_LOW = 0x1b3;

const double = Buffer.alloc(8);

function bytesOf(value: Value): string {
  if (typeof value !== 'number') return toText(value);
  double.writeDoubleLE(value);
  return double.toString('latin1');
}

/** The halves of the hash. */
function hashOf(bytes: string): [high: number, low: number] {
  let high = 0;
  let low = SEED;
  for (let at = 0; at < bytes.length; at++) {
    low = (low ^ bytes.charCodeAt(at)) >>> 0;
    const product = low * PRIME_LOW;
    high = (Math.imul(high, PRIME_LOW) + (low << 8) + Math.floor(product / WORD_RANGE)) | 0;
    low = product >>> 0;
  }
  return [high, low];
}

/** MurmurHash3's last step, after which each bit depends on all. */
function mixed(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85eb_ca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2_ae35);
  return twice ^ (twice >>> 16);
}

export class DistinctEstimate {
  private readonly ranks = new Uint8Array(REGISTER_COUNT);
  private readonly buckets: number[] = [];

  add(value: Value): void {
    const { ranks, buckets } = this;
    const [high, low] = hashOf(bytesOf(value));
    const bucket = (high ^ low) >>> BUCKET_SHIFT;
    if (buckets.length < HANDFUL && !buckets.includes(bucket)) buckets.push(bucket);
    const hash = mixed(high ^ mixed(low));
    const index = hash >>> RANK_BITS;
    ranks[index] = Math.max(ranks[index], Math.min(Math.clz32(hash << INDEX_BITS), RANK_BITS) + 1);
  }

  get count(): number {
    const { ranks } = this;
    const raw = (BIAS * REGISTER_COUNT ** 2) / ranks.reduce((total, rank) => total + 2 ** -rank, 0);
    const emptyCount = ranks.filter((rank) => rank === 0).length;
    const isSmall = raw <= 2.5 * REGISTER_COUNT && emptyCount > 0;
    const estimate = Math.round(isSmall ? REGISTER_COUNT * Math.log(REGISTER_COUNT / emptyCount) : raw);
    return estimate <= HANDFUL ? this.buckets.length : estimate;
  }
}
