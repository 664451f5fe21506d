/** How near to each other the words of a match are. */
import type { Deadline } from '../query/deadline.ts';
import type { Matcher } from './matcher.ts';

export interface Proximity {
  /** How many other words may lie between the first and the last. */
  readonly slop: number;
  readonly isInOrder: boolean;
}

/** Those of each matcher that has any, ascending. */
function positionsOf(matchers: readonly Matcher[]): number[][] {
  const lists: number[][] = [];
  for (const matcher of matchers) {
    const positions: number[] = [];
    matcher.appendPositions(positions);
    if (positions.length > 0) lists.push(matcher.children.length > 0 ? positions.sort((a, b) => a - b) : positions);
  }
  return lists;
}

/** For each place of the first word, the earliest places of the others that follow it give the shortest span. */
function followEachOther(lists: readonly number[][], maxSpan: number, deadline: Deadline): boolean {
  const cursors = lists.map(() => 0);
  for (const first of lists[0]) {
    let last = first;
    deadline.spend(lists.length);
    for (let word = 1; word < lists.length; word++) {
      const list = lists[word];
      while (cursors[word] < list.length && list[cursors[word]] <= last) cursors[word]++;
      if (cursors[word] === list.length) return false;
      last = list[cursors[word]];
    }
    if (last - first <= maxSpan) return true;
  }
  return false;
}

/** A window with one place of each word can only shrink by moving its earliest on. */
function lieTogether(lists: readonly number[][], maxSpan: number, deadline: Deadline): boolean {
  const cursors = lists.map(() => 0);
  for (;;) {
    let earliest = 0;
    let last = 0;
    deadline.spend(lists.length);
    for (let word = 0; word < lists.length; word++) {
      const position = lists[word][cursors[word]];
      if (position < lists[earliest][cursors[earliest]]) earliest = word;
      last = Math.max(last, position);
    }
    const span = last - lists[earliest][cursors[earliest]];
    if (span > 0 && span <= maxSpan) return true;
    if (++cursors[earliest] === lists[earliest].length) return false;
  }
}

/** A matcher without positions, such as a tag's, has no say. */
export function areNear(matchers: readonly Matcher[], { slop, isInOrder }: Proximity, deadline: Deadline): boolean {
  const lists = positionsOf(matchers);
  return lists.length < 2 || (isInOrder ? followEachOther : lieTogether)(lists, lists.length - 1 + slop, deadline);
}

function leastDistance(a: readonly number[], b: readonly number[]): number {
  let least = Number.POSITIVE_INFINITY;
  for (let i = 0, j = 0; i < a.length && j < b.length; a[i] < b[j] ? i++ : j++) {
    least = Math.min(least, Math.abs(a[i] - b[j]));
  }
  return least;
}

/** What TFIDF and BM25 divide by: the root of the summed squares of the distances from each word to the next. */
export function spreadOf({ hits }: Matcher): number {
  if (hits.length < 2) return 1;
  const lists = positionsOf(hits);
  let squares = 0;
  for (let word = 1; word < lists.length; word++) squares += leastDistance(lists[word - 1], lists[word]) ** 2;
  return squares === 0 ? hits.length - 1 : Math.floor(Math.sqrt(squares));
}
