import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref } from '../../core/memory/ref.ts';
import { compareKey, keyOf } from '../../core/structures/entry.ts';
import type { ScoreTable } from './score-table.ts';

interface Columns {
  readonly scores: Float64Array;
  readonly entries: Int32Array;
}

function allocateColumns(count: number): Columns {
  return { scores: new Float64Array(count), entries: new Int32Array(count) };
}

const KEPT_COUNT = 2048;
const KEPT = [allocateColumns(KEPT_COUNT), allocateColumns(KEPT_COUNT)];
const member = new Slice();

/** A table's entries in the order of a sorted set. */
export class Ordering {
  readonly size: number;
  private readonly scores: Float64Array;
  private readonly entries: Int32Array;

  /** Valid until the next one is made. */
  constructor(
    private readonly arena: Arena,
    table: ScoreTable,
  ) {
    const { size } = table.entries;
    const [first, second] = size <= KEPT_COUNT ? KEPT : [allocateColumns(size), allocateColumns(size)];
    let count = 0;
    table.entries.forEach((entry) => {
      first.scores[count] = table.scoreOf(entry);
      first.entries[count++] = entry;
    });
    let [from, to] = [first, second];
    for (let width = 1; width < size; width *= 2) {
      for (let start = 0; start < size; start += 2 * width) {
        this.merge(from, to, start, Math.min(start + width, size), Math.min(start + 2 * width, size));
      }
      [from, to] = [to, from];
    }
    this.size = size;
    this.scores = from.scores;
    this.entries = from.entries;
  }

  readonly scoreAt = (rank: number): number => this.scores[rank];
  readonly entryAt = (rank: number): Ref => this.entries[rank] as Ref;

  /** A merge sort of its own, because the built-in one would call a function for each comparison. */
  private merge(from: Columns, to: Columns, start: number, middle: number, end: number): void {
    const { arena } = this;
    const { scores, entries } = from;
    const { scores: mergedScores, entries: mergedEntries } = to;
    for (let at = start, left = start, right = middle; at < end; at++) {
      let takesLeft = right === end;
      if (!takesLeft && left < middle) {
        takesLeft =
          scores[left] === scores[right]
            ? compareKey(arena, entries[left] as Ref, keyOf(arena, entries[right] as Ref, member)) < 0
            : scores[left] < scores[right];
      }
      const source = takesLeft ? left++ : right++;
      mergedScores[at] = scores[source];
      mergedEntries[at] = entries[source];
    }
  }
}
