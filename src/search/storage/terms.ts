import { Slice } from '../../bytes/slice.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import { CountedTree } from '../../core/structures/counted-tree.ts';
import { keyOf } from '../../core/structures/entry.ts';
import { NumberedEntries } from './numbered-entries.ts';
import { PostingBlocks } from './posting-blocks.ts';
import { PostingCursor } from './posting-cursor.ts';
import { PostingEditor } from './posting-editor.ts';
import { follow, type Space, type Steps, type Structure, until } from './space.ts';
import { TAG_PAYLOAD_BYTES, Term, TermWord, WORD_PAYLOAD_BYTES } from './term.ts';

/** As many as a double holds exactly. */
const SCORED_BYTES = 6;
const WORD_BYTES = 4;
const TERMS_IN_A_BATCH = 32;
const NODES_IN_A_STEP = 64;

/** What a walk over the terms does next: a positive number skips all that start with so many bytes of this one. */
export enum Walk {
  On = 0,
  Stop = -1,
}

/** A number that sorts as the first bytes do. */
function scoreOf(name: Slice): number {
  let score = 0;
  for (let at = 0; at < SCORED_BYTES; at++) score = score * 256 + (at < name.length ? name.at(at) : 0);
  return score;
}

/** An inverted index: the words of all text fields, or the tags of one field, each with its postings. */
export class Terms implements Structure {
  postingCount = 0;
  private readonly entries: NumberedEntries;
  /** The same entries in the order of their bytes, for prefixes. */
  private readonly order: CountedTree;
  private readonly editor: PostingEditor;
  private readonly blocks: PostingBlocks;
  private readonly term: Term;

  constructor(
    private readonly space: Space,
    private readonly isText: boolean,
  ) {
    space.enrol(this);
    this.entries = new NumberedEntries(space);
    this.order = new CountedTree(space.arena);
    this.editor = new PostingEditor(space, isText);
    this.blocks = new PostingBlocks(space);
    this.term = new Term(space.arena);
  }

  get size(): number {
    return this.entries.size;
  }

  get blockCount(): number {
    return this.editor.blockCount;
  }

  get tableBytes(): number {
    return this.entries.tableBytes + this.order.sizeBytes;
  }

  /** NULL if no document has it. */
  find(name: Slice): Ref {
    return this.entries.find(name);
  }

  entryOf(id: number): Ref {
    return this.entries.entryOf(id);
  }

  /** The view is used again by the next call. */
  open(entry: Ref): Term {
    return this.term.open(entry);
  }

  /** Finds a term or creates it. A new one must be given a posting, or a holder. */
  intern(name: Slice): Ref {
    return this.entries.find(name) || this.create(name);
  }

  addPosting(entry: Ref, id: number, details?: Slice): void {
    this.editor.add(entry, id, details);
    this.postingCount++;
  }

  /** A term goes with its last posting. */
  removePosting(entry: Ref, id: number): void {
    this.editor.remove(entry, id);
    this.postingCount--;
    this.dropIfUnused(entry);
  }

  cursorOver(entry: Ref): PostingCursor {
    return new PostingCursor(this.space, this.isText).begin(entry);
  }

  /** Visits the terms in order, from the first that is not below `from`. The name is valid during the call. */
  walk(from: Slice, visit: (name: Slice, entry: Ref) => Walk | number): void {
    const { arena } = this.space;
    const { order } = this;
    const name = new Slice();
    const skipped = new Slice();
    const isSkipped = (entry: Ref) => keyOf(arena, entry, name).head(skipped.length).compare(skipped) <= 0;
    let isStopped = false;
    const visitEntry = (_: number, entry: Ref): void => {
      if (isStopped || (skipped.length > 0 && isSkipped(entry))) return;
      const next = visit(keyOf(arena, entry, name), entry);
      isStopped = next === Walk.Stop;
      skipped.set(name.region, name.start, Math.max(next, 0));
    };
    let rank = order.countWhile((node, index) => node.compareKeyAt(index, from) < 0);
    while (rank < order.size && !isStopped) {
      const end = Math.min(rank + TERMS_IN_A_BATCH, order.size);
      order.forEach(rank, end, false, visitEntry);
      rank = skipped.length > 0 ? order.countWhile((node, index) => isSkipped(node.entryAt(index))) : end;
    }
  }

  *compact(relocate: Relocate): Steps {
    const relocateTerm = (entry: Ref): Ref => {
      this.blocks.open(entry).relocate(relocate);
      return this.entries.move(entry, relocate);
    };
    yield* follow((rank) => this.order.compact(rank, relocate, relocateTerm));
    yield* this.entries.compact(relocate, (entry) => entry);
  }

  *release(): Steps {
    yield* until(() => this.order.release(NODES_IN_A_STEP));
    yield* this.entries.release((entry) => this.blocks.open(entry).relocate(this.space.discard));
  }

  private create(name: Slice): Ref {
    const payloadBytes = this.isText ? WORD_PAYLOAD_BYTES : TAG_PAYLOAD_BYTES;
    const term = this.open(this.entries.add(name, payloadBytes));
    for (let word = TermWord.DocumentCount; word < payloadBytes; word += WORD_BYTES) term.set(word, NULL);
    this.order.insert(scoreOf(name), name, term.entry);
    return term.entry;
  }

  private dropIfUnused(entry: Ref): void {
    const term = this.open(entry);
    if (term.documentCount > 0 || (this.isText && term.get(TermWord.HolderCount) > 0)) return;
    const stemId = this.isText ? term.get(TermWord.Stem) - 1 : -1;
    const { name } = term;
    this.order.remove(scoreOf(name), name, entry);
    this.entries.remove(entry);
    if (stemId < 0) return;
    const stem = this.entryOf(stemId);
    this.open(stem).add(TermWord.HolderCount, -1);
    this.dropIfUnused(stem);
  }
}
