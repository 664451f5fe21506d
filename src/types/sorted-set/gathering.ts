/**
 * The members of a result while it is being worked out: a list of entries in no order, laid out as a ScoreTable's are.
 *
 * Only a stored result of many members needs a table and a tree, and those are made last, when their size is known. Until
 * then a plain open-addressed index finds a member again. It is made at the first search, so an intersection has none.
 */
import { Slice, UNHASHED } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { hasKey, keyOf } from '../../core/structures/entry.ts';
import type { StructureContext } from '../../core/structures/hash-table.ts';
import { Ordering } from './ordering.ts';
import { createScoredEntry, scoreOfEntry, setScoreOfEntry } from './score-table.ts';

/** Most results fit lists that are kept from one to the next. */
const KEPT_COUNT = 2048;
const KEPT_ENTRIES = new Int32Array(KEPT_COUNT);
const KEPT_HASHES = new Int32Array(KEPT_COUNT);
const KEPT_INDEX = new Int32Array(4 * KEPT_COUNT);
const MIN_INDEX_SLOTS = 128;
/** An index holds places in the list, counted from 1. */
const EMPTY_SLOT = 0;

function doubled(words: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(2 * words.length);
  larger.set(words);
  return larger;
}

let isGathering = false;

/** Runs `use` on an empty Gathering, and then frees what is left in it. */
export function gather<Result>(context: StructureContext, use: (members: Gathering) => Result): Result {
  if (isGathering) throw new Error('The kept lists serve one Gathering at a time');
  isGathering = true;
  const members = new Gathering(context);
  try {
    return use(members);
  } finally {
    isGathering = false;
    members.release();
  }
}

export class Gathering {
  readonly arena: Arena;
  /** With the members that have been struck out, whose entries are NULL. */
  private count = 0;
  private struckCount = 0;
  private entries = KEPT_ENTRIES;
  private hashes = KEPT_HASHES;
  private index = KEPT_INDEX;
  private indexMask = 0;
  private indexedCount = 0;

  constructor(private readonly context: StructureContext) {
    this.arena = context.arena;
  }

  get size(): number {
    return this.count - this.struckCount;
  }

  /** Of the longest member. It reads them all. */
  get maxLength(): number {
    const member = new Slice();
    let maxLength = 0;
    this.forEachEntry((entry) => {
      maxLength = Math.max(maxLength, keyOf(this.arena, entry, member).length);
    });
    return maxLength;
  }

  /** The member must be absent. */
  add(member: Slice, score: number): void {
    if (this.count === this.entries.length) {
      this.entries = doubled(this.entries);
      this.hashes = doubled(this.hashes);
    }
    this.entries[this.count] = createScoredEntry(this.arena, member, score);
    this.hashes[this.count++] = member.hash;
  }

  /** Adds a member or, if it is there, gives it what `combine` makes of its old score and this one. */
  merge(member: Slice, score: number, combine: (old: number, score: number) => number): void {
    const slot = this.slotOf(member);
    const place = this.index[slot];
    if (place === EMPTY_SLOT) {
      this.add(member, score);
      this.index[slot] = ++this.indexedCount;
    } else {
      const entry = this.entries[place - 1] as Ref;
      setScoreOfEntry(this.arena, entry, combine(scoreOfEntry(this.arena, entry), score));
    }
  }

  /** Takes a member out, if it is there. */
  strike(member: Slice): void {
    const slot = this.slotOf(member);
    const place = this.index[slot];
    if (place === EMPTY_SLOT) return;
    this.arena.free(this.entries[place - 1] as Ref);
    this.entries[place - 1] = NULL;
    this.struckCount++;
  }

  sort(): Ordering {
    const ordering = new Ordering(this.arena, this.size);
    this.forEachEntry((entry) => ordering.add(scoreOfEntry(this.arena, entry), entry));
    return ordering.finish();
  }

  /** The hash may be UNHASHED. */
  forEachEntry(visit: (entry: Ref, hash: number) => void): void {
    const { entries, hashes, count } = this;
    for (let at = 0; at < count; at++) if (entries[at] !== NULL) visit(entries[at] as Ref, hashes[at]);
  }

  /** Forgets the entries, which have a new owner. */
  disown(): void {
    this.count = this.struckCount = this.indexedCount = this.indexMask = 0;
  }

  release(): void {
    this.forEachEntry((entry) => this.arena.free(entry));
    this.disown();
  }

  /** The slot of the index that leads to a member, or else the empty one for it. */
  private slotOf(member: Slice): number {
    if (this.indexedCount < this.count || 2 * this.count >= this.indexMask) this.buildIndex();
    const { index, indexMask, entries, hashes } = this;
    const hash = this.context.hasher.of(member);
    let slot = hash & indexMask;
    for (; index[slot] !== EMPTY_SLOT; slot = (slot + 1) & indexMask) {
      const at = index[slot] - 1;
      if (hashes[at] === hash && entries[at] !== NULL && hasKey(this.arena, entries[at] as Ref, member)) break;
    }
    return slot;
  }

  /** It is never more than half full. */
  private buildIndex(): void {
    const { entries, hashes, count } = this;
    const slotCount = Math.max(2 * (1 << (32 - Math.clz32(count))), MIN_INDEX_SLOTS);
    const index =
      slotCount <= KEPT_INDEX.length ? KEPT_INDEX.fill(EMPTY_SLOT, 0, slotCount) : new Int32Array(slotCount);
    const mask = slotCount - 1;
    const member = new Slice();
    for (let at = 0; at < count; at++) {
      if (entries[at] === NULL) continue;
      if (hashes[at] === UNHASHED) hashes[at] = this.context.hasher.of(keyOf(this.arena, entries[at] as Ref, member));
      let slot = hashes[at] & mask;
      while (index[slot] !== EMPTY_SLOT) slot = (slot + 1) & mask;
      index[slot] = at + 1;
    }
    this.index = index;
    this.indexMask = mask;
    this.indexedCount = count;
  }
}
