/** The union, intersection and difference of sorted sets, with their weights and aggregates. */
import { sortBy } from '../../core/common/sort-by.ts';
import { joinTables } from '../../core/structures/table-join.ts';
import type { Gathering } from './gathering.ts';
import type { Visit } from './members.ts';
import type { SortedSetValue } from './sorted-set-value.ts';

export type Input = Pick<SortedSetValue, 'size' | 'table' | 'has' | 'scoreOf' | 'scoreAt' | 'scan'>;

/** A difference asks an input about each member of the first, unless that has so many times as many. */
const MAX_ASKED_RATIO = 4;

function visitAll(input: Input, visit: Visit): void {
  input.scan(0, Number.POSITIVE_INFINITY, visit);
}

/** The same, but it may leave out the members that `other` lacks or, unless `isShared`, those that it has. */
function visitCandidates(input: Input, other: Input | undefined, isShared: boolean, visit: Visit): void {
  if (input.table === undefined || other?.table === undefined) visitAll(input, visit);
  else joinTables(input.table, other.table, isShared, (member, entry) => visit(member, input.scoreAt(entry) as number));
}

/** Opposite infinities, and an infinity times zero, count as zero. */
function orZero(score: number): number {
  return Number.isNaN(score) ? 0 : score;
}

export interface Aggregate {
  weigh(score: number, weight: number): number;
  combine(total: number, weighed: number): number;
}

export const SUM: Aggregate = {
  weigh: (score, weight) => score * weight,
  combine: (total, next) => orZero(total + next),
};
export const COUNT: Aggregate = { ...SUM, weigh: (_, weight) => weight };
export const AGGREGATES = new Map<string, Aggregate>([
  ['sum', SUM],
  ['min', { ...SUM, combine: (total, next) => (Number.isNaN(next) || total <= next ? total : next) }],
  ['max', { ...SUM, combine: (total, next) => (Number.isNaN(next) || total >= next ? total : next) }],
  ['count', COUNT],
]);

export interface Term {
  readonly input: Input;
  readonly weight: number;
}

/** The order matters even to a union, since rounding makes a sum depend on it. */
function smallestFirst(terms: readonly Term[]): Term[] {
  return sortBy(terms.slice(), ({ input }) => input.size);
}

/** Fills `result`, which is empty. */
export type Operation = (result: Gathering, terms: readonly Term[], aggregate: Aggregate) => void;

export const UNION: Operation = (result, terms, { weigh, combine }) => {
  for (const { input, weight } of smallestFirst(terms)) {
    visitAll(input, (member, score) => result.merge(member, orZero(weigh(score, weight)), combine));
  }
};

export const INTERSECTION: Operation = (result, terms, { weigh, combine }) => {
  const others = smallestFirst(terms);
  const smallest = others.shift() as Term;
  visitCandidates(smallest.input, others[0]?.input, true, (member, score) => {
    let total = orZero(weigh(score, smallest.weight));
    for (const { input, weight } of others) {
      const other = input.scoreOf(member);
      if (other === undefined) return;
      total = combine(total, weigh(other, weight));
    }
    result.add(member, total);
  });
};

/** Each input costs about the lesser of its own size and the first one's: the large are asked, and the small are walked. */
export const DIFFERENCE: Operation = (result, terms) => {
  const first = terms[0].input;
  const others = terms.slice(1).map(({ input }) => input);
  const isAsked = ({ size }: Input): boolean => size * MAX_ASKED_RATIO >= first.size;
  const asked = others.filter(isAsked);
  visitCandidates(first, asked[0], false, (member, score) => {
    for (const input of asked) if (input.has(member)) return;
    result.add(member, score);
  });
  for (const input of others)
    if (!isAsked(input) && result.size > 0) visitAll(input, (member) => result.strike(member));
};
