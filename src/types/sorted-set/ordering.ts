import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import type { RankedEntries } from '../../core/structures/counted-tree.ts';
import { compareKey, keyOf } from '../../core/structures/entry.ts';
import { LeafRun, MAX_SLOTS } from '../../core/structures/tree-node.ts';

interface Columns {
  readonly scores: Float64Array;
  readonly entries: Int32Array;
}

function allocateColumns(count: number): Columns {
  return { scores: new Float64Array(count), entries: new Int32Array(count) };
}

const KEPT_COUNT = 2048;
const KEPT_SORTED = allocateColumns(KEPT_COUNT);
const KEPT_SPARE = allocateColumns(KEPT_COUNT);
const KEPT_ENDS = new Int32Array(KEPT_COUNT + 1);
/** Up to so many are sorted by insertion. */
const FEW = 8;
const member = new Slice();
const run = new LeafRun();

/**
 * Entries in the order of a sorted set.
 *
 * They are first dealt into as many buckets as there are entries, each for an equal stretch of the scores. Scores that
 * are spread evenly, as times are, need few comparisons after that. A bucket that gets many is merge-sorted. The
 * built-in sort would call a function for each comparison.
 */
export class Ordering implements RankedEntries {
  private readonly sorted: Columns;
  private readonly spare: Columns;
  private count = 0;

  /** For so many entries, which `add` must be given before `finish`. Valid until the next one is made. */
  constructor(
    private readonly arena: Arena,
    readonly size: number,
  ) {
    this.sorted = size <= KEPT_COUNT ? KEPT_SORTED : allocateColumns(size);
    this.spare = size <= KEPT_COUNT ? KEPT_SPARE : allocateColumns(size);
  }

  add(score: number, entry: Ref): void {
    this.spare.scores[this.count] = score;
    this.spare.entries[this.count++] = entry;
  }

  finish(): this {
    if (this.takeAsGiven(false) || this.takeAsGiven(true)) return this;
    const ends = this.deal();
    for (let bucket = 0, start = 0; start < this.size; start = ends[bucket++]) {
      if (ends[bucket] - start > 1) this.sort(start, ends[bucket]);
    }
    return this;
  }

  scoreAt(rank: number): number {
    return this.sorted.scores[rank];
  }

  entryAt(rank: number): Ref {
    return this.sorted.entries[rank] as Ref;
  }

  /** Visits them in order, as a tree's leaves are. */
  forEachRun(visit: (run: LeafRun) => void): void {
    const { scores, entries } = this.sorted;
    for (let from = 0; from < this.size; from += MAX_SLOTS) {
      run.count = Math.min(this.size - from, MAX_SLOTS);
      for (let index = 0; index < run.count; index++) {
        run.scores[index] = scores[from + index];
        run.entries[index] = entries[from + index];
      }
      visit(run);
    }
  }

  /**
   * Returns whether they came in order, as from one other set, or in reverse, as a dump mostly has them. They are then in
   * `sorted`.
   */
  private takeAsGiven(isReverse: boolean): boolean {
    const { size, sorted } = this;
    const { scores, entries } = this.spare;
    for (let place = size - 1; place >= 0; place--) {
      const index = isReverse ? size - 1 - place : place;
      if (place < size - 1 && !this.precedes(scores[index], entries[index], place + 1)) return false;
      sorted.scores[place] = scores[index];
      sorted.entries[place] = entries[index];
    }
    return true;
  }

  /** Moves the entries from `spare` to their buckets in `sorted`, and returns where each bucket ends. */
  private deal(): Int32Array {
    const { size, sorted } = this;
    const { scores, entries } = this.spare;
    let least = Number.POSITIVE_INFINITY;
    let most = Number.NEGATIVE_INFINITY;
    for (let index = 0; index < size; index++) {
      if (scores[index] < least) least = scores[index];
      if (scores[index] > most) most = scores[index];
    }
    // Where the range is empty or infinite, or the scale is, all go to the first bucket.
    const scale = (size - 1) / (most - least);
    const bucketOf = (index: number): number => ((scores[index] - least) * scale) | 0;
    const places = size <= KEPT_COUNT ? KEPT_ENDS.fill(0, 0, size + 1) : new Int32Array(size + 1);
    for (let index = 0; index < size; index++) places[bucketOf(index) + 1]++;
    for (let bucket = 1; bucket < size; bucket++) places[bucket] += places[bucket - 1];
    for (let index = 0; index < size; index++) {
      const place = places[bucketOf(index)]++;
      sorted.scores[place] = scores[index];
      sorted.entries[place] = entries[index];
    }
    return places;
  }

  private sort(start: number, end: number): void {
    if (end - start <= FEW) {
      this.sortByInsertion(start, end);
      return;
    }
    const middle = (start + end) >>> 1;
    this.sort(start, middle);
    this.sort(middle, end);
    this.merge(start, middle, end);
  }

  private sortByInsertion(start: number, end: number): void {
    const { scores, entries } = this.sorted;
    for (let next = start + 1; next < end; next++) {
      const score = scores[next];
      const entry = entries[next];
      let at = next;
      for (; at > start && this.precedes(score, entry, at - 1); at--) {
        scores[at] = scores[at - 1];
        entries[at] = entries[at - 1];
      }
      scores[at] = score;
      entries[at] = entry;
    }
  }

  private merge(start: number, middle: number, end: number): void {
    const { scores, entries } = this.sorted;
    const { scores: leftScores, entries: leftEntries } = this.spare;
    for (let at = start; at < middle; at++) {
      leftScores[at] = scores[at];
      leftEntries[at] = entries[at];
    }
    for (let at = start, left = start, right = middle; left < middle; at++) {
      if (right === end || this.precedes(leftScores[left], leftEntries[left], right)) {
        scores[at] = leftScores[left];
        entries[at] = leftEntries[left++];
      } else {
        scores[at] = scores[right];
        entries[at] = entries[right++];
      }
    }
  }

  /** Whether an entry comes before the one at a place in `sorted`. */
  private precedes(score: number, entry: number, place: number): boolean {
    const { arena, sorted } = this;
    if (score !== sorted.scores[place]) return score < sorted.scores[place];
    return compareKey(arena, entry as Ref, keyOf(arena, sorted.entries[place] as Ref, member)) < 0;
  }
}
