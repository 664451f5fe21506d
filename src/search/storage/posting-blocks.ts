/**
 * Where one term's postings lie: the documents that have it, in the order of their ids.
 *
 *     block:      bytes in use: 4 │ last id: 4 │ postings
 *     posting:    id minus the one before it in the block: varint │ for text: length: varint │ details
 *     directory:  number of blocks: 4 │ (last id: 4 │ block: 4) …
 *
 * The last block hangs from the term itself, so a rare term has no directory, and adding the highest id never reads
 * one. Blocks are short, so any id is a binary search and a brief scan away. That is what lets a query skip, and lets a
 * posting be added or removed in the middle.
 */
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import type { Space } from './space.ts';
import { Term, TermWord } from './term.ts';

export const USED_WORD = 0;
export const LAST_ID_WORD = 1;
export const HEADER_BYTES = 8;

const WORD_BYTES = 4;
const SLOT_WORDS = 2;

function directoryBytesFor(slotCount: number): number {
  return (1 + slotCount * SLOT_WORDS) * WORD_BYTES;
}

/** The blocks of a term, by slot. The last block's slot is `lastSlot`. */
export class PostingBlocks {
  readonly term: Term;
  lastSlot = 0;
  private words: Int32Array = new Int32Array(0);
  private firstWord = 0;

  constructor(private readonly space: Space) {
    this.term = new Term(space.arena);
  }

  open(entry: Ref): this {
    this.showDirectory(this.term.open(entry).get(TermWord.Directory) as Ref);
    return this;
  }

  /** NULL if the term has no postings. */
  blockAt(slot: number): Ref {
    const isLast = slot === this.lastSlot;
    return (isLast ? this.term.get(TermWord.Tail) : this.words[this.firstWord + slot * SLOT_WORDS + 1]) as Ref;
  }

  /** The first slot from `from` on whose block reaches this id, or else the last. */
  slotFor(id: number, from = 0): number {
    const { words, firstWord } = this;
    let low = from;
    for (let high = this.lastSlot; low < high; ) {
      const middle = (low + high) >> 1;
      if (words[firstWord + middle * SLOT_WORDS] < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** For a block that is new there, or has a new last id. */
  put(slot: number, block: Ref): void {
    if (slot === this.lastSlot) {
      this.term.set(TermWord.Tail, block);
      return;
    }
    const { arena } = this.space;
    const at = this.firstWord + slot * SLOT_WORDS;
    this.words[at] = arena.regionOf(block).words[(arena.offsetOf(block) >> 2) + LAST_ID_WORD];
    this.words[at + 1] = block;
  }

  /** Puts two blocks in the place of one. */
  putTwo(slot: number, first: Ref, second: Ref): void {
    this.fitDirectory(this.lastSlot + 1);
    const at = this.firstWord + slot * SLOT_WORDS;
    this.words.copyWithin(at + SLOT_WORDS, at, this.firstWord + this.lastSlot * SLOT_WORDS);
    this.words[this.firstWord - 1] = ++this.lastSlot;
    this.put(slot, first);
    this.put(slot + 1, second);
  }

  /** Frees a block. */
  drop(slot: number): void {
    const { lastSlot, firstWord, words } = this;
    this.space.free(this.blockAt(slot));
    if (slot === lastSlot) this.term.set(TermWord.Tail, slot === 0 ? NULL : this.blockAt(slot - 1));
    if (lastSlot === 0) return;
    const at = firstWord + slot * SLOT_WORDS;
    words.copyWithin(at, at + SLOT_WORDS, firstWord + lastSlot * SLOT_WORDS);
    words[firstWord - 1] = --this.lastSlot;
    this.fitDirectory(this.lastSlot);
  }

  relocate(relocate: Relocate): void {
    for (let slot = 0; slot <= this.lastSlot; slot++) {
      const block = this.blockAt(slot);
      const moved = block === NULL ? NULL : relocate(block);
      if (moved !== block) this.put(slot, moved);
    }
    if (this.lastSlot > 0) this.term.set(TermWord.Directory, relocate(this.term.get(TermWord.Directory) as Ref));
  }

  private showDirectory(directory: Ref): void {
    const { arena } = this.space;
    this.lastSlot = 0;
    if (directory === NULL) return;
    this.words = arena.regionOf(directory).words;
    this.firstWord = (arena.offsetOf(directory) >> 2) + 1;
    this.lastSlot = this.words[this.firstWord - 1];
  }

  private fitDirectory(slotCount: number): void {
    const { space, term, lastSlot } = this;
    const former = term.get(TermWord.Directory) as Ref;
    const neededBytes = directoryBytesFor(slotCount);
    const capacity = former === NULL ? 0 : space.arena.capacityOf(former);
    if (slotCount > 0 && neededBytes <= capacity && neededBytes > capacity / 4) return;
    let directory = NULL;
    if (slotCount === 0) space.free(former);
    else if (former === NULL) directory = space.allocate(neededBytes);
    else directory = space.move(former, directoryBytesFor(slotCount + (slotCount >> 1)), directoryBytesFor(lastSlot));
    term.set(TermWord.Directory, directory);
    this.showDirectory(directory);
    this.lastSlot = lastSlot;
  }
}
