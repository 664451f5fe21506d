/**
 * A view of a term's entry, whose payload is these words:
 *
 *     id │ documents │ last block of postings │ directory of the others │ holders │ stem │ slot
 */
import { EMPTY_REGION } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { keyOf, payloadOffsetAt } from '../../core/structures/entry.ts';

export enum TermWord {
  Id = 0,
  DocumentCount = 4,
  Tail = 8,
  Directory = 12,
  /** How many words have this term as their stem. It stays while there are any. */
  HolderCount = 16,
  /** One more than the id of this word's stem, or a value of `Stem`. */
  Stem = 20,
  /** Where the document that is being indexed has this term, if it does. */
  Slot = 24,
}

export enum Stem {
  Unknown = 0,
  Itself = -1,
}

/** A tag ends before the words that only text needs. */
export const TAG_PAYLOAD_BYTES = 16;
export const WORD_PAYLOAD_BYTES = 28;

export class Term {
  entry = NULL;
  private view = EMPTY_REGION.view;
  private at = 0;

  constructor(readonly arena: Arena) {}

  open(entry: Ref): this {
    const region = this.arena.regionOf(entry);
    this.entry = entry;
    if (this.view !== region.view) this.view = region.view;
    this.at = payloadOffsetAt(region, this.arena.offsetOf(entry));
    return this;
  }

  get name(): Slice {
    return keyOf(this.arena, this.entry);
  }

  get id(): number {
    return this.get(TermWord.Id);
  }

  get documentCount(): number {
    return this.get(TermWord.DocumentCount);
  }

  get(word: TermWord): number {
    return this.view.getInt32(this.at + word, true);
  }

  set(word: TermWord, value: number): void {
    this.view.setInt32(this.at + word, value, true);
  }

  add(word: TermWord, amount: number): void {
    this.set(word, this.get(word) + amount);
  }
}
