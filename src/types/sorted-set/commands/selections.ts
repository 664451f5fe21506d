/** The three ways in which a command names a range of a sorted set: by ranks, by scores and by members. */
import type { Slice } from '../../../bytes/slice.ts';
import type { Args } from '../../../core/command/args.ts';
import { CommandError } from '../../../core/command/errors.ts';
import { parseLenientDouble } from '../../../numbers/double.ts';
import { type Cut, EMPTY_SPAN, type Interval, MemberInterval, ScoreInterval, type Span } from '../members.ts';
import type { SortedSetValue } from '../sorted-set-value.ts';

const BAD_SCORE_RANGE = new CommandError('ERR min or max is not a float');
const BAD_LEX_RANGE = new CommandError('ERR min or max not valid string range item');

const OPEN = 0x28;
const CLOSED = 0x5b;
const PLUS = 0x2b;
const MINUS = 0x2d;

/** A range that has been read from the arguments, and can now be looked for in a set. */
export type Selection = (set: SortedSetValue) => Span;

/** Reads a range's two ends, at `at` and after it. In reverse, the first is the higher one. */
export type SelectionReader = (args: Args, at: number, isReverse: boolean) => Selection;

/** The part of a span that starts `offset` members from one of its ends, and has up to `count` of them. */
export function partOf({ from, to }: Span, offset: number, count: number, isReverse: boolean): Span {
  const length = Math.min(count, to - from - offset);
  if (offset < 0 || length <= 0) return EMPTY_SPAN;
  const start = isReverse ? to - offset - length : from + offset;
  return { from: start, to: start + length };
}

export const byRank: SelectionReader = (args, at, isReverse) => {
  const start = args.integer(at);
  const stop = args.integer(at + 1);
  return ({ size, whole }) => {
    const first = Math.max(start < 0 ? size + start : start, 0);
    return partOf(whole, first, (stop < 0 ? size + stop : stop) - first + 1, isReverse);
  };
};

function isOpen(end: Slice): boolean {
  return end.length > 0 && end.at(0) === OPEN;
}

function scoreOf(end: Slice): number {
  const score = parseLenientDouble(isOpen(end) ? end.sub(1) : end);
  if (score === undefined) throw BAD_SCORE_RANGE;
  return score;
}

function readCut(end: Slice, isUpper: boolean): Cut {
  const mark = end.length > 0 ? end.at(0) : 0;
  if (mark === OPEN || mark === CLOSED) return { text: end.sub(1), isAfter: isUpper === (mark === CLOSED) };
  if ((mark !== PLUS && mark !== MINUS) || (end.length > 1 && end.at(1) !== 0)) throw BAD_LEX_RANGE;
  return { text: undefined, isAfter: mark === PLUS };
}

function byInterval(read: (min: Slice, max: Slice) => Interval): SelectionReader {
  return (args, at, isReverse) => {
    const interval = read(args.bytes(isReverse ? at + 1 : at), args.bytes(isReverse ? at : at + 1));
    return (set) => set.spanOf(interval, isReverse);
  };
}

export const byScore = byInterval(
  (min, max) => new ScoreInterval(scoreOf(min), isOpen(min), scoreOf(max), isOpen(max)),
);

export const byLex = byInterval((min, max) => new MemberInterval(readCut(min, false), readCut(max, true)));
