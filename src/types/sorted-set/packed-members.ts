/**
 * A small sorted set, in Redis's bytes: a listpack of member, score, member, score, in order. A score is an integer
 * element where it can be, and otherwise its text.
 */

import { EMPTY_REGION } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { listpackOf } from '../../core/keyspace/packed-values.ts';
import { ListpackBuilder } from '../../core/rdb/listpack-builder.ts';
import { keyOf } from '../../core/structures/entry.ts';
import { type Element, type Listpack, NOWHERE, type Position } from '../../core/structures/listpack.ts';
import { type Rows, randomRow } from '../../core/structures/packed-rows.ts';
import { printDouble } from '../../numbers/double.ts';
import type { Gathering } from './gathering.ts';
import {
  EMPTY_SPAN,
  type Interval,
  type Members,
  type Place,
  ScoreInterval,
  type Span,
  type Visit,
} from './members.ts';

/** Where a listpack comes from. Some versions of Redis spell scores otherwise, as 0.10000000000000001 for 0.1. */
export enum Origin {
  Here,
  Loaded,
}

const PAIR = 2;
const FEW_FIRST = 3;
/** Up to so many members, reading each score in turn is quicker than a search. */
const MAX_WALKED_COUNT = 16;

/** Negative zero becomes the integer 0, as it does in Redis. */
function toElement(score: number): Element {
  return Number.isSafeInteger(score) ? score + 0 : printDouble(score);
}

type RankTest = (rank: number) => boolean;

/** Searches by halves, because stepping over a score is much cheaper than reading it. */
function countWhile(size: number, holds: RankTest): number {
  let low = 0;
  for (let high = size; low < high; ) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Members whose scores differ are not in the order of their bytes. Redis then takes the first run that it meets. */
function firstRun(size: number, isBelow: RankTest, isAbove: RankTest, isReverse: boolean): Span {
  let from = 0;
  let to = size;
  if (isReverse) {
    while (isAbove(to - 1)) to--;
    for (from = to; from > 0 && !isBelow(from - 1); ) from--;
  } else {
    while (isBelow(from)) from++;
    for (to = from; to < size && !isAbove(to); ) to++;
  }
  return { from, to };
}

const builder = new ListpackBuilder();

/** The listpack of gathered members, valid until the next call. */
export function packMembers(members: Gathering): Slice {
  const ordering = members.sort();
  const member = new Slice();
  builder.clear();
  for (let rank = 0; rank < ordering.size; rank++) {
    builder.append(keyOf(members.arena, ordering.entryAt(rank), member));
    builder.append(toElement(ordering.scoreAt(rank)));
  }
  return builder.finish();
}

/** A Place is the position of a member. */
export class PackedMembers implements Members {
  private readonly pack: Listpack;
  private readonly member = new Slice();
  /** Where each pair starts, noted anew for each search. */
  private positions: Int32Array = EMPTY_REGION.words;

  constructor(private readonly record: KeyRecord) {
    this.pack = listpackOf(record);
  }

  get size(): number {
    return this.pack.count / PAIR;
  }

  get sizeBytes(): number {
    return this.pack.sizeBytes;
  }

  find(member: Slice): Place {
    return this.pack.find(member, PAIR);
  }

  scoreAt(place: Place): number {
    return this.pack.scoreAt(this.pack.next(place));
  }

  rankAt(place: Place): number {
    let rank = 0;
    for (let position = this.pack.first(); position !== place; position = this.after(position)) rank++;
    return rank;
  }

  add(member: Slice, score: number): void {
    if (this.followsAll(member, score)) {
      this.insert(NOWHERE, member, score);
      return;
    }
    if (score < this.scoreAt(this.pack.first())) {
      this.insert(this.pack.first(), member, score);
      return;
    }
    const precedes = (rank: number): boolean => (this.scoreOf(rank) - score || this.memberOf(rank).compare(member)) < 0;
    const rank = countWhile(this.notePositions(), precedes);
    this.insert(this.positions[rank], member, score);
  }

  rescore(place: Place, member: Slice, score: number): void {
    const { pack } = this;
    if (this.keepsRank(place, score)) {
      pack.replace(pack.next(place), toElement(score));
      this.record.follow(pack);
    } else {
      pack.remove(place, PAIR);
      this.add(member, score);
    }
  }

  remove(member: Slice): boolean {
    const place = this.find(member);
    if (place !== NOWHERE) this.removePairs(place, 1);
    return place !== NOWHERE;
  }

  removeSpan({ from, to }: Span): void {
    this.removePairs(this.pack.seek(from * PAIR), to - from);
  }

  pop(isHighest: boolean, visit: Visit): void {
    const { pack } = this;
    const place = isHighest ? pack.previous(pack.last()) : pack.first();
    this.show(place, visit);
    this.removePairs(place, 1);
  }

  spanOf(interval: Interval, isReverse: boolean): Span {
    if (interval instanceof ScoreInterval && this.size <= MAX_WALKED_COUNT) return this.spanByWalk(interval);
    const plain = this.spanByEnds(interval);
    if (plain !== undefined) return plain;
    const size = this.notePositions();
    if (interval instanceof ScoreInterval) {
      const from = this.rankAbove(interval.min, interval.isMinOpen, 0, size);
      return { from, to: this.rankAbove(interval.max, !interval.isMaxOpen, from, size) };
    }
    const isBelow = (rank: number): boolean => interval.startsAfter(this.memberOf(rank));
    const isAbove = (rank: number): boolean => interval.endsBefore(this.memberOf(rank));
    if (this.scoreOf(0) !== this.scoreOf(size - 1)) return firstRun(size, isBelow, isAbove, isReverse);
    const from = countWhile(size, isBelow);
    return { from, to: countWhile(size, (rank) => rank < from || !isAbove(rank)) };
  }

  forEach({ from, to }: Span, isReverse: boolean, needsScores: boolean, visit: Visit): void {
    const { pack, member } = this;
    let position = pack.seek((isReverse ? to - 1 : from) * PAIR);
    pack.touch(position, (isReverse ? from - to : to - from) * PAIR);
    for (let left = to - from; left > 0; left--) {
      visit(pack.read(position, member), needsScores ? this.scoreAt(position) : 0);
      if (left > 1) position = isReverse ? pack.previous(pack.previous(position)) : this.after(position);
    }
  }

  draw(): Place {
    return randomRow(this.pack, PAIR, this.record.store.random);
  }

  show(place: Place, visit: Visit): void {
    visit(this.pack.read(place, this.member), this.scoreAt(place));
  }

  rowsOf({ from, to }: Span, isBackward: boolean): Rows {
    const { pack } = this;
    const boundary = pack.seek((isBackward ? to : from) * PAIR) || pack.sizeBytes - 1;
    return { listpack: pack, width: PAIR, boundary, count: to - from, isBackward };
  }

  /** Scores are often times, and then each new member comes last. */
  private followsAll(member: Slice, score: number): boolean {
    const { pack } = this;
    if (pack.first() === NOWHERE) return true;
    const last = pack.previous(pack.last());
    return (this.scoreAt(last) - score || pack.read(last, this.member).compare(member)) < 0;
  }

  /** Whether a score lies strictly between those of a member's neighbours. */
  private keepsRank(place: Place, score: number): boolean {
    const next = this.after(place);
    if (next !== NOWHERE && this.scoreAt(next) <= score) return false;
    const scoreBefore = this.pack.previous(place);
    return scoreBefore === NOWHERE || this.pack.scoreAt(scoreBefore) < score;
  }

  private spanByWalk(interval: ScoreInterval): Span {
    const { pack, member } = this;
    let from = 0;
    let to = 0;
    for (let place = pack.first(); place !== NOWHERE; to++) {
      const scoreAt = pack.next(place);
      const score = pack.scoreAt(scoreAt);
      if (interval.endsBefore(member, score)) break;
      if (interval.startsAfter(member, score)) from++;
      place = pack.next(scoreAt);
    }
    return { from, to };
  }

  /** The span of an interval that holds no member, all, or the first few. It reads those and the last alone. */
  private spanByEnds(interval: Interval): Span | undefined {
    const { pack, member } = this;
    const first = pack.first();
    if (first === NOWHERE) return EMPTY_SPAN;
    const lowest = this.scoreAt(first);
    if (interval.endsBefore(pack.read(first, member), lowest)) return EMPTY_SPAN;
    const holdsFirst = interval.isByScore && !interval.startsAfter(member, lowest);
    const last = pack.previous(pack.last());
    const highest = this.scoreAt(last);
    if (interval.startsAfter(pack.read(last, member), highest)) return EMPTY_SPAN;
    if (!holdsFirst) return undefined;
    if (!interval.endsBefore(member, highest)) return { from: 0, to: this.size };
    // A window that slides drops only its oldest few. The last member is beyond the interval, so this stops there.
    for (let to = 1, place = this.after(first); to <= FEW_FIRST; to++, place = this.after(place)) {
      if (interval.endsBefore(member, this.scoreAt(place))) return { from: 0, to };
    }
    return undefined;
  }

  private after(place: Place): Position {
    return this.pack.next(this.pack.next(place));
  }

  /** Returns the size. The position after the last pair is NOWHERE. */
  private notePositions(): number {
    this.positions = this.pack.noteRows(PAIR);
    return this.size;
  }

  /** The first rank from `from` on with a higher score or, unless `orEqual`, the same. */
  private rankAbove(score: number, orEqual: boolean, from: number, size: number): number {
    let low = from;
    for (let high = size; low < high; ) {
      const middle = (low + high) >>> 1;
      const other = this.scoreOf(middle);
      if (other < score || (orEqual && other === score)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private memberOf(rank: number): Slice {
    return this.pack.read(this.positions[rank], this.member);
  }

  private scoreOf(rank: number): number {
    return this.scoreAt(this.positions[rank]);
  }

  private insert(position: Position, member: Slice, score: number): void {
    const { pack } = this;
    pack.insertPair(position, member, toElement(score));
    this.record.follow(pack);
  }

  private removePairs(position: Position, count: number): void {
    this.pack.remove(position, count * PAIR);
    this.record.follow(this.pack);
  }
}
