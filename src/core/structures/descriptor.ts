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
function copyWords({ region, start, length }: Slice, target: Region, to: number): void {
  const source = region.words;
  const { words } = target;
  const end = (start + length) >> WORD_SHIFT;
  for (let from = start >> WORD_SHIFT, at = to >> WORD_SHIFT; from < end; from++, at++) words[at] = source[from];
}

/** Everything is padded to whole words. */
export class DescriptorWriter {
  private own = Region.allocate(FIRST_CAPACITY_BYTES);
  private region = this.own;
  /** These three are in words. */
  private start = 0;
  private at = 0;
  private limit = 0;

  get sizeBytes(): number {
    return (this.at - this.start) << WORD_SHIFT;
  }

  /** Starts a descriptor in the writer's own memory. */
  clear(): this {
    return this.openAt(this.own, 0, this.own.sizeBytes);
  }

  /** Starts one in a block. If it does not fit, the block is spoilt, and the writer goes on in its own memory. */
  open(arena: Arena, block: Ref): this {
    return this.openAt(arena.regionOf(block), arena.offsetOf(block), arena.capacityOf(block));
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
    this.region.words[this.at - 1] = 0;
    writeText(latin1, this.region, at << WORD_SHIFT);
  }

  /** Starts a part, which a reader can pass unread. A descriptor may have one, at its start, so that it never moves. */
  beginPart(): void {
    this.extend(1);
  }

  endPart(): void {
    this.region.words[this.start] = (this.at - this.start - 1) << WORD_SHIFT;
  }

  /** Passes the part that the block has already. In the writer's own memory there is none, and it returns false. */
  keepPart(): boolean {
    if (this.region === this.own) return false;
    this.extend(1 + wordCountOf(this.region.words[this.start]));
    return true;
  }

  /** Writes a part that was passed unread. */
  unreadPart(part: Slice): void {
    this.word(part.length);
    const to = this.extend(wordCountOf(part.length)) << WORD_SHIFT;
    copyWords(part, this.region, to);
  }

  toSlice(): Slice {
    return new Slice().set(this.region, this.start << WORD_SHIFT, this.sizeBytes);
  }

  private openAt(region: Region, offset: number, capacityBytes: number): this {
    if (this.region !== region) this.region = region;
    this.start = this.at = offset >> WORD_SHIFT;
    this.limit = (offset + capacityBytes) >> WORD_SHIFT;
    return this;
  }

  private extend(count: number): number {
    if (this.at + count > this.limit) this.grow(count);
    const { at } = this;
    this.at = at + count;
    return at;
  }

  private grow(count: number): void {
    const written = this.toSlice();
    const neededBytes = written.length + (count << WORD_SHIFT);
    if (neededBytes > this.own.sizeBytes) this.own = Region.allocate(2 * neededBytes);
    copyWords(written, this.own, 0);
    this.clear().at = written.length >> WORD_SHIFT;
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
    return this.part(new Slice()).toString();
  }

  /** Passes a part, or the bytes of a text. The slice points into the descriptor. */
  part(into: Slice): Slice {
    const length = this.word();
    return into.set(this.region, this.advance(wordCountOf(length)), length);
  }

  private openAt(region: Region, offset: number): this {
    if (this.region !== region) this.region = region;
    this.at = offset >> WORD_SHIFT;
    return this;
  }

  /** Returns the offset in bytes of what it passes. */
  private advance(wordCount: number): number {
    const { at } = this;
    this.at = at + wordCount;
    return at << WORD_SHIFT;
  }
}
