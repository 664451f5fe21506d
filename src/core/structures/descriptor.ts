/**
 * The few words that say where a structure's blocks are and how full they are. A structure of ordinary size is parked
 * between commands: it writes them and gives up its objects, and the next command fills objects in from them.
 */

import { EMPTY_REGION, Region, writeText } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';

const WORD_SHIFT = 2;
const LONG_WORDS = 2;
const FIRST_CAPACITY_BYTES = 1024;

function wordCountOf(sizeBytes: number): number {
  return (sizeBytes + 3) >> WORD_SHIFT;
}

/** The CPU is slow to load as anything wider what has just been stored as words, so `copyBytes` would not do. */
export function copyWords({ region, start, length }: Slice, target: Region, to: number): void {
  const source = region.words;
  const { words } = target;
  const end = (start + length) >> WORD_SHIFT;
  for (let from = start >> WORD_SHIFT, at = to >> WORD_SHIFT; from < end; from++, at++) words[at] = source[from];
}

/** Everything is padded to whole words. */
export class DescriptorWriter {
  private region = Region.allocate(FIRST_CAPACITY_BYTES);
  private wordCount = 0;

  clear(): this {
    this.wordCount = 0;
    return this;
  }

  word(word: number): void {
    const at = this.extend(1);
    this.region.words[at] = word;
  }

  int64(value: Int64): void {
    const at = this.extend(LONG_WORDS);
    writeInt64(this.region.view, at << WORD_SHIFT, value);
  }

  text(latin1: string): void {
    this.word(latin1.length);
    if (latin1.length === 0) return;
    const at = this.extend(wordCountOf(latin1.length));
    this.region.words[this.wordCount - 1] = 0;
    writeText(latin1, this.region, at << WORD_SHIFT);
  }

  /** Writes what `fill` does as a part, which a reader can set aside unread. */
  part(fill: () => void): void {
    const at = this.extend(1);
    fill();
    this.region.words[at] = (this.wordCount - at - 1) << WORD_SHIFT;
  }

  /** Writes a part that was set aside. */
  unreadPart(part: Slice): void {
    this.word(part.length);
    const at = this.extend(wordCountOf(part.length));
    copyWords(part, this.region, at << WORD_SHIFT);
  }

  toSlice(): Slice {
    return new Slice().set(this.region, 0, this.wordCount << WORD_SHIFT);
  }

  private extend(count: number): number {
    const { wordCount } = this;
    if (wordCount + count > this.region.words.length) this.grow(wordCount + count);
    this.wordCount = wordCount + count;
    return wordCount;
  }

  private grow(wordCount: number): void {
    const written = this.toSlice();
    this.region = Region.allocate((2 * wordCount) << WORD_SHIFT);
    copyWords(written, this.region, 0);
  }
}

export class DescriptorReader {
  private region = EMPTY_REGION;
  /** In words. */
  private at = 0;

  open(arena: Arena, block: Ref): this {
    return this.openAt(arena.regionOf(block), arena.offsetOf(block));
  }

  openPart({ region, start }: Slice): this {
    return this.openAt(region, start);
  }

  word(): number {
    return this.region.words[this.at++];
  }

  ref(): Ref {
    return this.word() as Ref;
  }

  int64(): Int64 {
    return readInt64(this.region.view, this.advance(LONG_WORDS));
  }

  text(): string {
    return this.sized().toString();
  }

  /** Gives a copy, unless the part is empty. */
  setPartAside(): Slice | undefined {
    const part = this.sized();
    if (part.length === 0) return undefined;
    const copy = Slice.allocate(part.length);
    copyWords(part, copy.region, copy.start);
    return copy;
  }

  private openAt(region: Region, offset: number): this {
    if (this.region !== region) this.region = region;
    this.at = offset >> WORD_SHIFT;
    return this;
  }

  private sized(): Slice {
    const length = this.word();
    return new Slice().set(this.region, this.advance(wordCountOf(length)), length);
  }

  /** Returns the offset in bytes of what it passes. */
  private advance(wordCount: number): number {
    const { at } = this;
    this.at = at + wordCount;
    return at << WORD_SHIFT;
  }
}
