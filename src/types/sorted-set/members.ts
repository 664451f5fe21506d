import type { Slice } from '../../bytes/slice.ts';

/** The member is valid only during the call, which must not change the set. */
export type Visit = (member: Slice, score: number) => void;

/** The ranks from `from` up to but excluding `to`. The member with the lowest score has rank 0. */
export interface Span {
  readonly from: number;
  readonly to: number;
}

export const EMPTY_SPAN: Span = { from: 0, to: 0 };

/** A stretch of a sorted set's order, given by scores or by members. */
export type Interval = ScoreInterval | MemberInterval;

export class ScoreInterval {
  readonly isByScore = true;

  constructor(
    readonly min: number,
    readonly isMinOpen: boolean,
    readonly max: number,
    readonly isMaxOpen: boolean,
  ) {}

  startsAfter(_member: Slice, score: number): boolean {
    return this.isMinOpen ? score <= this.min : score < this.min;
  }

  endsBefore(_member: Slice, score: number): boolean {
    return this.isMaxOpen ? score >= this.max : score > this.max;
  }
}

/** One end of an interval of members: just before a text or just after it. Without one, before or after them all. */
export interface Cut {
  readonly text: Slice | undefined;
  readonly isAfter: boolean;
}

function isBelow(member: Slice, { text, isAfter }: Cut): boolean {
  return text === undefined ? isAfter : member.compare(text) < Number(isAfter);
}

export class MemberInterval {
  readonly isByScore = false;

  constructor(
    readonly start: Cut,
    readonly end: Cut,
  ) {}

  /** True if the start lies past the end. Some empty intervals give false. */
  get isInverted(): boolean {
    return this.start.text !== undefined && this.endsBefore(this.start.text);
  }

  startsAfter(member: Slice): boolean {
    return isBelow(member, this.start);
  }

  endsBefore(member: Slice): boolean {
    return !isBelow(member, this.end);
  }
}

/** Where an encoding keeps a member. It is valid until the set changes. */
export type Place = number;
export const ABSENT: Place = 0;

/** What the two encodings of a sorted set have in common. */
export interface Members {
  readonly size: number;
  find(member: Slice): Place;
  scoreAt(place: Place): number;
  rankAt(place: Place): number;
  /** The member must be absent. */
  add(member: Slice, score: number): void;
  rescore(place: Place, member: Slice, score: number): void;
  remove(member: Slice): boolean;
  removeSpan(span: Span): void;
  pop(isHighest: boolean, visit: Visit): void;
  /** The place of a random member. */
  draw(): Place;
  show(place: Place, visit: Visit): void;
  /** The direction matters only to an interval of members in a set whose scores differ. */
  spanOf(interval: Interval, isReverse: boolean): Span;
  /** Without `needsScores`, the scores that `visit` gets mean nothing. */
  forEach(span: Span, isReverse: boolean, needsScores: boolean, visit: Visit): void;
}
