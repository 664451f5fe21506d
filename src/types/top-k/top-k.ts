/**
 * The most frequent items of a stream, by the HeavyKeeper algorithm (Gong and others), with RedisBloom's hashes.
 *
 *     block:   fields │ `depth` rows of `width` buckets │ a heap of k entries, the least count first │ names
 *     bucket:  fingerprint: 4 bytes │ count: 4
 *     entry:   fingerprint: 4 bytes │ count: 4 │ offset of its name: 4 │ length of its name: 4
 *
 * A bucket counts one item. Another item that lands there lowers the count with the chance decay^count, and takes the
 * bucket at 0, so only frequent items keep theirs. The state of the random numbers is part of the value, and so a
 * replica and a replayed AOF draw the same ones.
 */

import { murmur32 } from '../../bytes/murmur32.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { MAX_SKETCH_BYTES, Sketch, type Table } from '../probabilistic/sketch.ts';

enum Field {
  K = 8,
  Width = 16,
  Depth = 24,
  Decay = 32,
  RandomState = 40,
  /** Names are appended here. Those that have left the heap go when there is no more room. */
  NamesEnd = 48,
  End = 56,
}

/** A bucket is the first half of an entry. */
enum Cell {
  Fingerprint = 0,
  Count = 4,
  NameAt = 8,
  NameLength = 12,
}

/** Each addition may search all entries. */
export const MAX_TOP_K = 1_000_000;
export const TOP_BUCKET_BYTES = 8;
const ENTRY_BYTES = 16;
const FINGERPRINT_SEED = 1919;
const MAX_COUNT = 2 ** 32 - 1;
const NOWHERE = -1;

export interface TopKSettings {
  readonly k: number;
  readonly width: number;
  readonly depth: number;
  readonly decay: number;
}

/** One that is vacant has no name and a fingerprint of 0. */
export interface TopEntry {
  readonly fingerprint: number;
  readonly count: number;
  readonly name: Slice;
}

export function sizeOfTopK({ k, width, depth }: TopKSettings): number {
  return Field.End + width * depth * TOP_BUCKET_BYTES + k * ENTRY_BYTES;
}

export class TopK extends Sketch implements TopKSettings {
  static create(record: KeyRecord, settings: TopKSettings, entries: readonly TopEntry[] = []): TopK {
    const namesAt = sizeOfTopK(settings);
    const topK = new TopK(
      record,
      entries.reduce((sum, { name }) => sum + name.length, namesAt),
    );
    topK.set(Field.K, settings.k);
    topK.set(Field.Width, settings.width);
    topK.set(Field.Depth, settings.depth);
    topK.set(Field.Decay, settings.decay);
    topK.set(Field.NamesEnd, namesAt);
    for (const [index, entry] of entries.entries()) topK.putEntry(index, entry);
    return topK;
  }

  get k(): number {
    return this.get(Field.K);
  }

  get width(): number {
    return this.get(Field.Width);
  }

  get depth(): number {
    return this.get(Field.Depth);
  }

  get decay(): number {
    return this.get(Field.Decay);
  }

  get randomState(): number {
    return this.get(Field.RandomState);
  }

  set randomState(state: number) {
    this.set(Field.RandomState, state);
  }

  get table(): Table {
    return { at: Field.End, length: this.entryAt(0) - Field.End };
  }

  /** In the heap's order. */
  get entries(): TopEntry[] {
    return Array.from({ length: this.k }, (_, index) => this.entry(index));
  }

  has(item: Slice): boolean {
    return this.findEntry(item, murmur32(item, FINGERPRINT_SEED)) !== NOWHERE;
  }

  estimate(item: Slice): number {
    const fingerprint = murmur32(item, FINGERPRINT_SEED);
    const least = this.findEntry(item, fingerprint) === NOWHERE ? 0 : this.countOf(0);
    let most = 0;
    for (let row = 0; row < this.depth; row++) {
      const at = this.bucketAt(item, row);
      const count = this.word(at + Cell.Count);
      if (this.word(at + Cell.Fingerprint) === fingerprint && count >= least) most = Math.max(most, count);
    }
    return most;
  }

  /** Makes room for names of so many bytes in all, so that `increase` cannot fail. False if that passes the limit. */
  reserve(nameBytes: number): boolean {
    if (this.get(Field.NamesEnd) + nameBytes <= this.length) return true;
    const entries = this.entries.map((entry) => ({ ...entry, name: entry.name.copy() }));
    const namesAt = sizeOfTopK(this);
    const neededBytes = entries.reduce((sum, { name }) => sum + name.length, nameBytes);
    if (namesAt + neededBytes > MAX_SKETCH_BYTES) return false;
    // The spare room pays for the next pass over the entries.
    this.resize(Math.min(namesAt + 2 * neededBytes + (this.k + 8) * ENTRY_BYTES, MAX_SKETCH_BYTES));
    this.set(Field.NamesEnd, namesAt);
    for (const [index, entry] of entries.entries()) this.putEntry(index, entry);
    return true;
  }

  /** Returns the item that this one has pushed out of the top, which is valid until the next `reserve`. */
  increase(item: Slice, amount: number): Slice | undefined {
    const fingerprint = murmur32(item, FINGERPRINT_SEED);
    let count = 0;
    for (let row = 0; row < this.depth; row++) {
      count = Math.max(count, this.contend(this.bucketAt(item, row), fingerprint, amount));
    }
    this.changed();
    if (count < this.countOf(0)) return undefined;
    const index = this.findEntry(item, fingerprint);
    if (index !== NOWHERE) {
      this.setWord(this.entryAt(index) + Cell.Count, count);
      this.sink(index);
      return undefined;
    }
    const least = this.entry(0);
    this.putEntry(0, { fingerprint, count, name: item });
    this.sink(0);
    return least.fingerprint === 0 && least.name.length === 0 ? undefined : least.name;
  }

  /** Returns the item's count in the bucket, which is 0 if another keeps it. */
  private contend(at: number, fingerprint: number, amount: number): number {
    let held = this.word(at + Cell.Count);
    let left = amount;
    this.willChange(at, TOP_BUCKET_BYTES);
    if (held > 0 && this.word(at + Cell.Fingerprint) !== fingerprint) {
      for (let chance = this.decay ** held; left > 0; left--) {
        if (this.draw() >= chance) continue;
        if (--held === 0) break;
        chance = this.decay ** held;
      }
      this.setWord(at + Cell.Count, held);
      if (held > 0) return 0;
    }
    const count = Math.min(held + left, MAX_COUNT);
    this.setWord(at + Cell.Fingerprint, fingerprint);
    this.setWord(at + Cell.Count, count);
    return count;
  }

  /** In (0, 1): a Weyl sequence through MurmurHash3's finaliser. A replayed AOF depends on it. */
  private draw(): number {
    const state = (this.randomState + 0x9e37_79b9) >>> 0;
    this.randomState = state;
    let bits = Math.imul(state ^ (state >>> 16), 0x85eb_ca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2_ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  }

  /** Ties go as in RedisBloom, since they decide which item is expelled: an entry passes an equal only at first. */
  private sink(from: number): void {
    const { k } = this;
    for (let index = from, child = 2 * from + 1; child < k; index = child, child = 2 * child + 1) {
      if (child + 1 < k && this.countOf(child + 1) < this.countOf(child)) child++;
      const lead = this.countOf(index) - this.countOf(child);
      if (lead < 0 || (lead === 0 && index !== from)) return;
      const [upper, lower] = [this.entryAt(index), this.entryAt(child)];
      for (let offset = 0; offset < ENTRY_BYTES; offset += 4) {
        const word = this.word(upper + offset);
        this.setWord(upper + offset, this.word(lower + offset));
        this.setWord(lower + offset, word);
      }
    }
  }

  private findEntry(item: Slice, fingerprint: number): number {
    const heapAt = this.entryAt(0);
    for (let index = this.k - 1; index >= 0; index--) {
      if (this.word(heapAt + index * ENTRY_BYTES) === fingerprint && this.entry(index).name.equals(item)) return index;
    }
    return NOWHERE;
  }

  private entry(index: number): TopEntry {
    const at = this.entryAt(index);
    const name = this.bytesOf({ at: this.word(at + Cell.NameAt), length: this.word(at + Cell.NameLength) });
    return { fingerprint: this.word(at + Cell.Fingerprint), count: this.countOf(index), name };
  }

  private putEntry(index: number, { fingerprint, count, name }: TopEntry): void {
    const [at, nameAt] = [this.entryAt(index), this.get(Field.NamesEnd)];
    name.copyTo(this.region, this.start + nameAt);
    this.set(Field.NamesEnd, nameAt + name.length);
    this.setWord(at + Cell.Fingerprint, fingerprint);
    this.setWord(at + Cell.Count, count);
    this.setWord(at + Cell.NameAt, nameAt);
    this.setWord(at + Cell.NameLength, name.length);
  }

  private countOf(index: number): number {
    return this.word(this.entryAt(index) + Cell.Count);
  }

  private bucketAt(item: Slice, row: number): number {
    const { width } = this;
    return Field.End + (row * width + (murmur32(item, row) % (width >>> 0))) * TOP_BUCKET_BYTES;
  }

  private entryAt(index: number): number {
    return Field.End + this.width * this.depth * TOP_BUCKET_BYTES + index * ENTRY_BYTES;
  }

  private word(at: number): number {
    return this.region.view.getUint32(this.start + at, true);
  }

  private setWord(at: number, word: number): void {
    this.region.view.setUint32(this.start + at, word, true);
  }
}
