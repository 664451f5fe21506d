/**
 * A HyperLogLog is a string in Redis's format:
 *
 *     "HYLL" │ encoding: 1 byte │ unused: 3 bytes │ cached count: 8 bytes, stale if negative │ registers
 *
 * Any client can write such a string, so whatever reads sparse registers may throw CorruptRegisters.
 */

import { writeText } from '../../../bytes/region.ts';
import type { Slice } from '../../../bytes/slice.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { PLAIN_TYPE, Value } from '../../../core/keyspace/value.ts';
import { type Int64, readInt64, writeInt64 } from '../../../numbers/int64.ts';
import { StringValue } from '../string-value.ts';
import { DENSE_BYTES, mergeDense, offerToDense, writeDense } from './dense.ts';
import {
  emptyHistogram,
  emptyRanks,
  estimate,
  estimateRanks,
  type Offer,
  offerOf,
  type Ranks,
  REGISTER_COUNT,
  rankOf,
} from './registers.ts';
import {
  applySplit,
  describeRuns,
  forEachRun,
  LONG_RUN_BYTES,
  MAX_SPARSE_RANK,
  mergeSparse,
  planSplit,
  type Split,
  writeRun,
} from './sparse.ts';

const MAGIC = 'HYLL';
const ENCODING_AT = 4;
const COUNT_AT = 8;
const STALE_AT = 15;
const HEADER_BYTES = 16;

const DENSE = 0;
const SPARSE = 1;
const STALE = 0x80;
/** Fewer runs than this are quicker to count one by one. */
const MIN_TALLIED_BYTES = 768;
const RANKS_PER_WORD = Float64Array.BYTES_PER_ELEMENT;

const MAGIC_WORD = Buffer.from(MAGIC).readInt32BE();

export class HyperLogLog extends Value {
  static readonly type = PLAIN_TYPE;
  private readonly string: StringValue;
  /** The whole string, and the part of it after the header. */
  private bytes: Slice;
  private registers: Slice;
  private latestSplit: Split | undefined = undefined;

  constructor(record: KeyRecord) {
    super(record);
    this.string = new StringValue(record);
    this.bytes = record.edit !== undefined ? this.string.bytesToChange() : this.string.bytes;
    this.registers = this.bytes.sub(HEADER_BYTES);
  }

  static initialize(record: KeyRecord): void {
    const { region, start } = new StringValue(record).resize(HEADER_BYTES + LONG_RUN_BYTES);
    writeText(MAGIC, region, start);
    region.bytes[start + ENCODING_AT] = SPARSE;
    writeRun(region.bytes, start + HEADER_BYTES, 0, REGISTER_COUNT);
  }

  /** Nothing else may be used unless this is true. */
  get hasValidHeader(): boolean {
    const { bytes } = this;
    if (bytes.length < HEADER_BYTES || bytes.region.view.getInt32(bytes.start) !== MAGIC_WORD) return false;
    return this.isDense ? this.registers.length === DENSE_BYTES : bytes.at(ENCODING_AT) === SPARSE;
  }

  get isDense(): boolean {
    return this.bytes.at(ENCODING_AT) === DENSE;
  }

  get cachedCount(): Int64 | undefined {
    const { region, start } = this.bytes;
    return this.bytes.at(STALE_AT) & STALE ? undefined : readInt64(region.view, start + COUNT_AT);
  }

  /** Counts afresh, and caches the count. */
  recount(): Int64 {
    const isLong = this.registers.length >= MIN_TALLIED_BYTES;
    const count = isLong ? estimateRanks(this.ranks()) : this.estimateSparse();
    writeInt64(this.bytes.region.view, this.bytes.start + COUNT_AT, count);
    return count;
  }

  dropCachedCount(): void {
    this.bytes.region.bytes[this.bytes.start + STALE_AT] |= STALE;
  }

  /** Returns whether a register rose. */
  take(offer: Offer): boolean {
    const hasRisen = this.isDense ? offerToDense(this.registers, offer) : this.takeSparse(offer);
    if (hasRisen) this.dropCachedCount();
    return hasRisen;
  }

  /** Takes on `ranks`, which must be at least its own. */
  raiseTo(ranks: Ranks): void {
    if (!this.isDense) this.raiseSparseTo(ranks);
    if (this.isDense) writeDense(this.registers, ranks);
    this.dropCachedCount();
  }

  /** The registers, a byte each. Valid until the next call on any HyperLogLog. */
  ranks(): Ranks {
    const ranks = emptyRanks('single');
    this.mergeInto(ranks);
    return ranks;
  }

  /** Raises each of `ranks` to its register. */
  mergeInto(ranks: Ranks): void {
    if (this.isDense) mergeDense(this.registers, ranks);
    else mergeSparse(this.registers, ranks);
  }

  /** Returns whether it was sparse. */
  makeDense(): boolean {
    if (this.isDense) return false;
    const ranks = this.ranks();
    this.resizeRegisters(DENSE_BYTES);
    this.bytes.region.bytes[this.bytes.start + ENCODING_AT] = DENSE;
    writeDense(this.registers, ranks);
    return true;
  }

  describeRuns(): string {
    return describeRuns(this.registers);
  }

  private estimateSparse(): Int64 {
    const histogram = emptyHistogram();
    forEachRun(this.registers, (rank, from, to) => {
      histogram[rank] += to - from;
    });
    return estimate(histogram);
  }

  /** Stops once that has made it dense. */
  private raiseSparseTo(ranks: Ranks): void {
    const own = this.ranks();
    // Most are the same, and are compared eight at a time. No ranks have the bits of a NaN.
    const words = new Float64Array(ranks.buffer, ranks.byteOffset);
    const ownWords = new Float64Array(own.buffer, own.byteOffset);
    for (let word = 0; word < REGISTER_COUNT / RANKS_PER_WORD; word++) {
      if (words[word] === ownWords[word]) continue;
      for (let index = RANKS_PER_WORD * word; index < RANKS_PER_WORD * (word + 1); index++) {
        if (ranks[index] > own[index]) this.takeSparse(offerOf(index, ranks[index]));
        if (this.isDense) return;
      }
    }
  }

  private takeSparse(offer: Offer): boolean {
    if (rankOf(offer) <= MAX_SPARSE_RANK) {
      const split = planSplit(this.registers, offer, this.latestSplit);
      if (split === undefined) return false;
      const { length } = this.registers;
      const { growth } = split;
      if (growth <= 0 || this.bytes.length + growth <= this.record.store.limits.sparseHyperLogLogBytes.value) {
        const roomyLength = length + Math.max(growth, 0);
        this.resizeRegisters(roomyLength);
        const newLength = applySplit(this.registers, length, split);
        if (newLength < roomyLength) this.resizeRegisters(newLength);
        this.latestSplit = split;
        return true;
      }
    }
    this.makeDense();
    return offerToDense(this.registers, offer);
  }

  private resizeRegisters(sizeBytes: number): void {
    this.bytes = this.string.resize(HEADER_BYTES + sizeBytes);
    this.registers = this.bytes.sub(HEADER_BYTES);
  }
}
