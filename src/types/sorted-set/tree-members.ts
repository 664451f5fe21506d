import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { CountedTree } from '../../core/structures/counted-tree.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { hashedKeyOf, keyOf } from '../../core/structures/entry.ts';
import { type HashTable, MIN_PREFETCHED_SIZE, type StructureContext } from '../../core/structures/hash-table.ts';
import { fillOrRelease, type LargeValue } from '../../core/structures/large-value.ts';
import type { LeafRun } from '../../core/structures/tree-node.ts';
import type { Gathering } from './gathering.ts';
import type { Cut, Interval, Members, Place, Span, Visit } from './members.ts';
import { EMPTY_SPAN, ScoreInterval } from './members.ts';
import { Ordering } from './ordering.ts';
import { ScoreTable } from './score-table.ts';

/** Compaction's cursor is a rank in the tree at first, and then this much more than a cursor of the table. */
const TABLE_PHASE = 2 ** 32;

/** About what the objects take besides those of the table. */
const TREE_HEAP_BYTES = 200;

const PREFETCH_COUNT = 32;
const entries = new Int32Array(PREFETCH_COUNT);
const hashes = new Int32Array(PREFETCH_COUNT);

/** A large sorted set: a table finds an entry by its member, and a tree keeps the same entries in order. */
export class TreeMembers implements Members, LargeValue {
  private readonly arena: Arena;
  private popsUntilPrefetch = 0;

  constructor(
    private readonly context: StructureContext,
    private readonly table = new ScoreTable(context),
    private readonly tree = new CountedTree(context.arena),
  ) {
    this.arena = context.arena;
  }

  /** Takes over a table, with whatever it holds, unless it throws OutOfMemory. */
  static adopt(context: StructureContext, table: ScoreTable, ordering: Ordering): TreeMembers {
    const tree = fillOrRelease(new CountedTree(context.arena), (empty) => empty.build(ordering));
    return new TreeMembers(context, table, tree);
  }

  /** Likewise for gathered members. */
  static from(context: StructureContext, members: Gathering): TreeMembers {
    const table = new ScoreTable(context);
    const member = new Slice();
    table.entries.expect(members.size);
    try {
      members.forEachEntry((entry, hash) => table.adopt(hashedKeyOf(context.arena, entry, hash, member), entry));
      const large = TreeMembers.adopt(context, table, members.sort());
      members.disown();
      return large;
    } catch (error) {
      table.entries.clear();
      throw error;
    }
  }

  static unpark(context: StructureContext, descriptor: DescriptorReader): TreeMembers {
    return new TreeMembers(context, new ScoreTable(context, descriptor), new CountedTree(context.arena, descriptor));
  }

  park(out: DescriptorWriter): void {
    this.table.park(out);
    this.tree.park(out);
  }

  reuseFor(descriptor: DescriptorReader): void {
    this.table.reuseFor(descriptor);
    this.tree.reuseFor(descriptor);
  }

  get isParkable(): boolean {
    return this.table.entries.isParkable;
  }

  get heapBytes(): number {
    return TREE_HEAP_BYTES + this.table.entries.heapBytes;
  }

  get size(): number {
    return this.tree.size;
  }

  get sizeBytes(): number {
    return this.table.sizeBytes + this.tree.sizeBytes;
  }

  get lookUpTable(): HashTable {
    return this.table.entries;
  }

  /** For an empty one that is about to be given so many members. */
  expect(count: number): void {
    this.table.entries.expect(count);
  }

  /** A Place is an entry. */
  find(member: Slice): Place {
    return this.table.entries.find(member);
  }

  scoreAt(place: Place): number {
    return this.table.scoreOf(place as Ref);
  }

  rankAt(place: Place): number {
    return this.tree.rankOf(this.scoreAt(place), keyOf(this.arena, place as Ref), place as Ref);
  }

  add(member: Slice, score: number): void {
    this.tree.insert(score, member, this.table.add(member, score));
  }

  rescore(place: Place, member: Slice, score: number): void {
    const { table, tree } = this;
    table.entries.willChange(member);
    const oldScore = this.scoreAt(place);
    table.setScore(place as Ref, score);
    tree.rescore(oldScore, score, member, place as Ref);
  }

  remove(member: Slice): boolean {
    const { table } = this;
    const entry = table.entries.remove(member);
    if (entry === NULL) return false;
    this.tree.remove(table.scoreOf(entry), member, entry);
    table.free(entry);
    return true;
  }

  removeSpan({ from, to }: Span): void {
    const { arena, table } = this;
    this.tree.removeRange(from, to, (entry) => table.remove(keyOf(arena, entry)));
  }

  pop(isHighest: boolean, visit: Visit): void {
    const { arena, table, tree } = this;
    const isLarge = tree.size >= MIN_PREFETCHED_SIZE;
    if (isLarge && --this.popsUntilPrefetch <= 0) this.prefetch(isHighest ? tree.size - PREFETCH_COUNT : 0);
    const entry = tree.pop(isHighest);
    const member = keyOf(arena, entry);
    visit(member, table.scoreOf(entry));
    // If the set has changed since the prefetch, or another set has made one, this hash is the wrong one.
    const likelyHash = hashes[isHighest ? this.popsUntilPrefetch - 1 : PREFETCH_COUNT - this.popsUntilPrefetch];
    if (isLarge && table.entries.removeEntry(likelyHash, entry)) table.free(entry);
    else table.remove(member);
  }

  spanOf(interval: Interval): Span {
    if (interval instanceof ScoreInterval) return this.tree.spanOf(interval);
    if (interval.isInverted) return EMPTY_SPAN;
    const from = this.rankOfCut(interval.start);
    return { from, to: Math.max(from, this.rankOfCut(interval.end)) };
  }

  forEach({ from, to }: Span, isReverse: boolean, _needsScores: boolean, visit: Visit): void {
    const { arena } = this;
    const member = new Slice();
    this.tree.forEach(from, to, isReverse, (score, entry) => visit(keyOf(arena, entry, member), score));
  }

  forEachRun({ from, to }: Span, isReverse: boolean, needsScores: boolean, visit: (run: LeafRun) => void): void {
    this.tree.forEachRun(from, to, isReverse, needsScores, visit);
  }

  runBetween(min: number, max: number): LeafRun | undefined {
    return this.tree.runBetween(min, max);
  }

  scan(cursor: number, count: number, visit: Visit): number {
    return this.table.entries.scan(cursor, count, this.table.reading(visit));
  }

  draw(): Place {
    return this.table.entries.randomEntry();
  }

  show(place: Place, visit: Visit): void {
    visit(keyOf(this.arena, place as Ref), this.scoreAt(place));
  }

  /** Hands `visit` the members that the set has now, in no order. See Capture. */
  capture(visit: Visit): Capture {
    return this.table.entries.capture(this.table.reading(visit));
  }

  clone(): TreeMembers {
    const { arena, context, size } = this;
    const ordering = new Ordering(arena, size);
    const table = new ScoreTable(context);
    table.entries.expect(size);
    try {
      this.tree.forEachRun(0, size, false, true, (run) => table.copyRun(run, ordering));
      return TreeMembers.adopt(context, table, ordering.finish());
    } catch (error) {
      table.release(Number.POSITIVE_INFINITY);
      throw error;
    }
  }

  private rankOfCut({ text, isAfter }: Cut): number {
    const { tree } = this;
    if (text === undefined) return isAfter ? tree.size : 0;
    const bound = Number(isAfter);
    return tree.countWhile((node, index) => node.compareKeyAt(index, text) < bound);
  }

  release(effort: number): boolean {
    return this.tree.release(effort) && this.table.release(effort);
  }

  compact(cursor: number, relocate: Relocate): number {
    const { entries } = this.table;
    if (cursor >= TABLE_PHASE) {
      const next = entries.compact(cursor - TABLE_PHASE, relocate, (entry) => entry);
      return next === 0 ? 0 : TABLE_PHASE + next;
    }
    const relocateEntry = (entry: Ref): Ref => {
      const moved = relocate(entry);
      if (moved !== entry) entries.replace(keyOf(this.arena, moved), entry, moved);
      return moved;
    };
    return this.tree.compact(cursor, relocate, relocateEntry) || TABLE_PHASE;
  }

  /**
   * A pop misses the cache twice, at the entry and at its slot in the table. The next pops are likely to take the next
   * members from the same end, and loading all of theirs at once lets the misses overlap.
   */
  private prefetch(from: number): void {
    const { arena, hasher } = this.context;
    let count = 0;
    this.tree.forEach(from, from + PREFETCH_COUNT, false, (_, entry) => {
      entries[count++] = entry;
    });
    arena.touch(entries, count);
    for (let index = 0; index < count; index++) hashes[index] = hasher.of(keyOf(arena, entries[index] as Ref));
    this.table.entries.prefetch(hashes, count);
    this.popsUntilPrefetch = count;
  }
}
