/**
 * The few words that say where a structure's blocks are and how full they are. A structure of ordinary size is parked
 * between commands: it writes them, its objects are dropped, and the next command makes new ones from them.
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { EMPTY_REGION } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { readInt64, writeInt64 } from '../../numbers/int64.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';

const WORD_BYTES = 4;
const LONG_BYTES = 8;

export class DescriptorWriter {
  private readonly buffer = new ByteBuffer();

  clear(): this {
    this.buffer.clear();
    return this;
  }

  word(word: number): void {
    const at = this.buffer.extend(WORD_BYTES);
    this.buffer.region.view.setInt32(at, word, true);
  }

  int64(value: Int64): void {
    const at = this.buffer.extend(LONG_BYTES);
    writeInt64(this.buffer.region.view, at, value);
  }

  text(latin1: string): void {
    this.word(latin1.length);
    this.buffer.appendText(latin1);
  }

  /** Writes what `fill` does as a part, which a reader can set aside unread. */
  part(fill: () => void): void {
    const { buffer } = this;
    const at = buffer.extend(WORD_BYTES);
    fill();
    buffer.region.view.setInt32(at, buffer.length - at - WORD_BYTES, true);
  }

  /** Writes a part that was set aside. */
  unreadPart(part: Slice): void {
    this.word(part.length);
    this.buffer.append(part);
  }

  toSlice(): Slice {
    return this.buffer.toSlice();
  }
}

export class DescriptorReader {
  private region = EMPTY_REGION;
  private at = 0;

  open(arena: Arena, block: Ref): this {
    this.region = arena.regionOf(block);
    this.at = arena.offsetOf(block);
    return this;
  }

  openPart({ region, start }: Slice): this {
    this.region = region;
    this.at = start;
    return this;
  }

  word(): number {
    return this.region.view.getInt32(this.advance(WORD_BYTES), true);
  }

  ref(): Ref {
    return this.word() as Ref;
  }

  int64(): Int64 {
    return readInt64(this.region.view, this.advance(LONG_BYTES));
  }

  text(): string {
    return this.part().toString();
  }

  /** Valid until the descriptor is written or freed. */
  part(): Slice {
    const length = this.word();
    return new Slice().set(this.region, this.advance(length), length);
  }

  private advance(sizeBytes: number): number {
    const { at } = this;
    this.at = at + sizeBytes;
    return at;
  }
}
