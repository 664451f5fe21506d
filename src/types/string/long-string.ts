import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { LargeValue } from '../../core/structures/large-value.ts';
import { readBlock } from './string-block.ts';

/** A string above this length is saved in pieces, so that neither the snapshot nor a write during it copies it whole. */
export const LONG_STRING_BYTES = 1024 ** 2;

const PIECE_BYTES = 64 * 1024;
const HEAP_BYTES = 96;

/** Is given a piece, valid during the call, and its index. */
type VisitPiece = (piece: Slice, index: number) => void;

interface Progress {
  readonly visit: VisitPiece;
  /** The string's length when the capture began. */
  readonly length: number;
  /** 1 for each piece that has been handed over. */
  readonly isDone: Uint8Array;
}

/** The block of a long string, with what a capture needs to know of it. */
export class LongString implements LargeValue {
  readonly heapBytes = HEAP_BYTES;
  private progress: Progress | undefined = undefined;

  constructor(
    private readonly arena: Arena,
    public block: Ref,
  ) {}

  /** For a record whose string is not inline. */
  static of(record: KeyRecord): LongString {
    if (!record.isLarge) record.holdHandle(new LongString(record.store.arena, record.takeBlock()));
    return record.handle as LongString;
  }

  get sizeBytes(): number {
    return this.arena.capacityOf(this.block);
  }

  /** Hands `visit` the pieces that the string has now, not always in their order. See Capture. */
  capture(visit: VisitPiece): Capture {
    const { length } = readBlock(this.arena, this.block, new Slice());
    this.progress = { visit, length, isDone: new Uint8Array(Math.ceil(length / PIECE_BYTES)) };
    let from = 0;
    const cancel = (): void => {
      this.progress = undefined;
    };
    const step = (): boolean => {
      this.preserve(from, from + PIECE_BYTES);
      from += PIECE_BYTES;
      if (from >= length) cancel();
      return from >= length;
    };
    return { step, cancel };
  }

  /** Hands a capture the pieces that it is still owed of the bytes from `from` up to `to`. */
  preserve(from: number, to: number): void {
    if (this.progress === undefined) return;
    const { visit, length, isDone } = this.progress;
    const bytes = readBlock(this.arena, this.block, new Slice());
    for (let index = Math.floor(from / PIECE_BYTES); index * PIECE_BYTES < Math.min(to, length); index++) {
      if (isDone[index] === 1) continue;
      isDone[index] = 1;
      visit(bytes.sub(index * PIECE_BYTES, Math.min((index + 1) * PIECE_BYTES, length)), index);
    }
  }

  clone(): LongString {
    return new LongString(this.arena, this.arena.duplicate(this.block));
  }

  release(): boolean {
    this.arena.free(this.block);
    return true;
  }

  compact(_cursor: number, relocate: Relocate): number {
    this.block = relocate(this.block);
    return 0;
  }
}
