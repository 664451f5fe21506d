/** Adds and removes postings. `posting-blocks.ts` has their layout. */
import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { copyBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { HEADER_BYTES, LAST_ID_WORD, type PostingBlocks, USED_WORD } from './posting-blocks.ts';
import { PostingCursor } from './posting-cursor.ts';
import type { Space } from './space.ts';
import { TermWord } from './term.ts';
import { appendVarint } from './varint.ts';

/** Appending fills a block up to here. */
const FULL_BYTES = 256;
/** Insertions may take it further, and here it is split. */
const MAX_BYTES = 384;
const SPARE_BYTES = 32;

/** The bytes that are about to go into a block. */
const patch = new ByteBuffer();

export class PostingEditor {
  blockCount = 0;
  private readonly cursor: PostingCursor;
  private readonly blocks: PostingBlocks;
  /** Where the cursor's posting starts, and the id before it in its block, or 0. */
  private postingAt = 0;
  private previousId = 0;

  constructor(
    private readonly space: Space,
    hasDetails: boolean,
  ) {
    this.cursor = new PostingCursor(space, hasDetails);
    this.blocks = this.cursor.blocks;
  }

  /** The term must not have this document yet. */
  add(entry: Ref, id: number, details?: Slice): void {
    const { blocks } = this;
    blocks.open(entry).term.add(TermWord.DocumentCount, 1);
    const tail = blocks.blockAt(blocks.lastSlot);
    if (tail === NULL) blocks.put(0, this.createBlock(id, details, 0));
    else if (id > this.wordOf(tail, LAST_ID_WORD)) this.append(tail, id, details);
    else this.insert(id, details);
  }

  /** The term must have this document. */
  remove(entry: Ref, id: number): void {
    const { blocks, cursor } = this;
    blocks.open(entry).term.add(TermWord.DocumentCount, -1);
    this.find(id);
    patch.clear();
    if (cursor.at < cursor.endAt) {
      appendVarint(patch, id + cursor.read() - this.previousId);
      this.splice(this.postingAt, cursor.at);
    } else if (this.postingAt > cursor.blockAt + HEADER_BYTES) {
      this.setWord(blocks.blockAt(cursor.slot), LAST_ID_WORD, this.previousId);
      this.splice(this.postingAt, cursor.at);
    } else {
      blocks.drop(cursor.slot);
      this.blockCount--;
    }
  }

  private append(tail: Ref, id: number, details: Slice | undefined): void {
    const { blocks } = this;
    const usedBytes = this.wordOf(tail, USED_WORD);
    encode(id - this.wordOf(tail, LAST_ID_WORD), details);
    if (usedBytes + patch.length > FULL_BYTES) {
      blocks.putTwo(blocks.lastSlot, tail, this.createBlock(id, details, FULL_BYTES));
      return;
    }
    let block = tail;
    if (usedBytes + patch.length > this.space.arena.capacityOf(tail)) {
      block = this.space.move(tail, Math.min(usedBytes + (usedBytes >> 1) + patch.length, FULL_BYTES), usedBytes);
      blocks.put(blocks.lastSlot, block);
    }
    this.writePatch(block, usedBytes);
    this.setWord(block, USED_WORD, usedBytes + patch.length);
    this.setWord(block, LAST_ID_WORD, id);
  }

  /** The posting that follows gets a smaller difference, and keeps its details. */
  private insert(id: number, details: Slice | undefined): void {
    const { cursor } = this;
    this.find(id);
    encode(id - this.previousId, details);
    appendVarint(patch, cursor.id - id);
    cursor.at = this.postingAt;
    cursor.read();
    if (this.splice(this.postingAt, cursor.at) > MAX_BYTES) this.split(cursor.slot);
  }

  /** Takes the cursor to the first posting from this id on. There must be one. */
  private find(id: number): void {
    const { cursor } = this;
    cursor.enter(this.blocks.slotFor(id));
    do this.step();
    while (cursor.id < id);
  }

  private step(): void {
    const { cursor } = this;
    this.postingAt = cursor.at;
    this.previousId = cursor.id;
    cursor.step();
  }

  /** Puts the patch in the place of a part of the cursor's block, and returns the bytes that the block then uses. */
  private splice(fromAt: number, toAt: number): number {
    const { space, blocks } = this;
    const { slot, blockAt, endAt } = this.cursor;
    const from = fromAt - blockAt;
    const formerBytes = endAt - blockAt;
    const usedBytes = formerBytes + patch.length - (toAt - fromAt);
    let block = blocks.blockAt(slot);
    if (usedBytes > space.arena.capacityOf(block)) block = space.move(block, usedBytes + SPARE_BYTES, formerBytes);
    const at = space.arena.offsetOf(block);
    space.arena.regionOf(block).bytes.copyWithin(at + from + patch.length, at + toAt - blockAt, at + formerBytes);
    this.writePatch(block, from);
    this.setWord(block, USED_WORD, usedBytes);
    if (usedBytes + SPARE_BYTES < space.arena.capacityOf(block) / 2) block = space.move(block, usedBytes, usedBytes);
    blocks.put(slot, block);
    return usedBytes;
  }

  /** The block must have two postings or more. */
  private split(slot: number): void {
    const { space, blocks, cursor } = this;
    const block = blocks.blockAt(slot);
    cursor.enter(slot);
    cursor.step();
    do this.step();
    while (cursor.at < (cursor.blockAt + cursor.endAt) / 2);
    cursor.at = this.postingAt;
    cursor.read();
    encode(cursor.id, undefined);
    patch.appendRange(space.arena.regionOf(block), cursor.at, cursor.endAt - cursor.at);
    const second = this.blockOfPatch(this.wordOf(block, LAST_ID_WORD), 0);
    const keptBytes = this.postingAt - cursor.blockAt;
    const first = space.move(block, keptBytes + SPARE_BYTES, keptBytes);
    this.setWord(first, USED_WORD, keptBytes);
    this.setWord(first, LAST_ID_WORD, this.previousId);
    blocks.putTwo(slot, first, second);
  }

  private createBlock(id: number, details: Slice | undefined, minBytes: number): Ref {
    encode(id, details);
    return this.blockOfPatch(id, minBytes);
  }

  private blockOfPatch(lastId: number, minBytes: number): Ref {
    const block = this.space.allocate(Math.max(HEADER_BYTES + patch.length, minBytes));
    this.blockCount++;
    this.writePatch(block, HEADER_BYTES);
    this.setWord(block, USED_WORD, HEADER_BYTES + patch.length);
    this.setWord(block, LAST_ID_WORD, lastId);
    return block;
  }

  private writePatch(block: Ref, offset: number): void {
    const { arena } = this.space;
    copyBytes(patch.region, 0, arena.regionOf(block), arena.offsetOf(block) + offset, patch.length);
  }

  private wordOf(block: Ref, word: number): number {
    const { arena } = this.space;
    return arena.regionOf(block).words[(arena.offsetOf(block) >> 2) + word];
  }

  private setWord(block: Ref, word: number, value: number): void {
    const { arena } = this.space;
    arena.regionOf(block).words[(arena.offsetOf(block) >> 2) + word] = value;
  }
}

function encode(difference: number, details: Slice | undefined): void {
  patch.clear();
  appendVarint(patch, difference);
  if (details === undefined) return;
  appendVarint(patch, details.length);
  patch.append(details);
}
