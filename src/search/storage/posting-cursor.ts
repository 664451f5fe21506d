import { NULL, type Ref } from '../../core/memory/ref.ts';
import { END } from './column.ts';
import { HEADER_BYTES, LAST_ID_WORD, PostingBlocks, USED_WORD } from './posting-blocks.ts';
import type { Space } from './space.ts';
import { VarintReader } from './varint.ts';

const BEFORE_FIRST = -1;

/** Reads the postings of one term, which must not change meanwhile. */
export class PostingCursor extends VarintReader {
  readonly blocks: PostingBlocks;
  /** The document that it is at. */
  id = BEFORE_FIRST;
  /** The details of that posting reach from here to `at`. */
  detailsAt = 0;
  slot = 0;
  /** Where the block starts and its postings end. */
  blockAt = 0;
  endAt = 0;
  private lastId = BEFORE_FIRST;
  /** No posting lies between this id and the current one. */
  private target = 0;

  constructor(
    private readonly space: Space,
    private readonly hasDetails: boolean,
  ) {
    super();
    this.blocks = new PostingBlocks(space);
  }

  begin(entry: Ref): this {
    this.blocks.open(entry);
    this.rewind();
    return this;
  }

  /** Moves to the first posting from this id on, and gives its id or END. It is quickest when the ids ascend. */
  seek(target: number): number {
    if (target < this.target) this.rewind();
    this.target = target;
    if (this.id >= target) return this.id;
    if (target > this.lastId) {
      this.enter(this.blocks.slotFor(target, this.slot));
      if (target > this.lastId) {
        this.id = END;
        return END;
      }
      this.step();
    }
    while (this.id < target) this.step();
    return this.id;
  }

  /** Passes over the current posting, as if the term did not have it. */
  skip(): number {
    const { target } = this;
    this.seek(this.id + 1);
    this.target = target;
    return this.id;
  }

  /** Goes to the start of a block, from where `step` reads its first posting. */
  enter(slot: number): void {
    const { arena } = this.space;
    const block = this.blocks.blockAt(slot);
    if (block === NULL) return;
    const { bytes, words } = arena.regionOf(block);
    this.slot = slot;
    this.blockAt = arena.offsetOf(block);
    this.endAt = this.blockAt + words[(this.blockAt >> 2) + USED_WORD];
    this.lastId = words[(this.blockAt >> 2) + LAST_ID_WORD];
    this.open(bytes, this.blockAt + HEADER_BYTES);
    this.id = 0;
  }

  /** The block must have another posting. */
  step(): void {
    this.id += this.read();
    if (!this.hasDetails) return;
    const length = this.read();
    this.detailsAt = this.at;
    this.at += length;
  }

  private rewind(): void {
    this.id = this.lastId = BEFORE_FIRST;
    this.slot = this.target = 0;
  }
}
