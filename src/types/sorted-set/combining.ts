/** The union, intersection and difference of sorted sets, with their weights and aggregates. */
import type { Slice } from '../../bytes/slice.ts';
import { FEW_MEMBERS } from './few-members.ts';
import type { Visit } from './members.ts';
import type { ScoreTable } from './score-table.ts';
import type { SortedSetValue } from './sorted-set-value.ts';

export type Input = Pick<SortedSetValue, 'size' | 'has' | 'scoreOf' | 'scan'>;

function visitAll(input: Input, visit: Visit): void {
  input.scan(0, Number.POSITIVE_INFINITY, visit);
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
  return terms.toSorted((a, b) => a.input.size - b.input.size);
}

/** Shows `keep` each member of a result once. */
type Filter = (terms: readonly Term[], aggregate: Aggregate, keep: Visit) => void;

export interface Operation {
  fill(result: ScoreTable, terms: readonly Term[], aggregate: Aggregate): void;
  /** Another way to the same members, if they are sure to be few. */
  filterFor(terms: readonly Term[]): Filter | undefined;
}

const inAll: Filter = (terms, { weigh, combine }, keep) => {
  const [smallest, ...others] = smallestFirst(terms);
  visitAll(smallest.input, (member, score) => {
    let total = orZero(weigh(score, smallest.weight));
    for (const { input, weight } of others) {
      const other = input.scoreOf(member);
      if (other === undefined) return;
      total = combine(total, weigh(other, weight));
    }
    keep(member, total);
  });
};

const inFirstAlone: Filter = ([first, ...others], _, keep) => {
  visitAll(first.input, (member, score) => {
    for (const { input } of others) if (input.has(member)) return;
    keep(member, score);
  });
};

/** Up to so many members, comparing each with all before it beats a table. */
const MAX_COMPARED_COUNT = 32;

const inAny: Filter = (terms, { weigh, combine }, keep) => {
  const members: Slice[] = [];
  const scores: number[] = [];
  for (const { input, weight } of smallestFirst(terms)) {
    const earlierCount = members.length;
    visitAll(input, (member, score) => {
      const weighed = orZero(weigh(score, weight));
      let index = 0;
      while (index < earlierCount && !members[index].equals(member)) index++;
      if (index < earlierCount) scores[index] = combine(scores[index], weighed);
      else scores[members.push(member.sub(0)) - 1] = weighed;
    });
  }
  for (let index = 0; index < members.length; index++) keep(members[index], scores[index]);
};

export const UNION: Operation = {
  fill(result, terms, { weigh, combine }) {
    result.entries.expect(terms.reduce((most, { input }) => Math.max(most, input.size), 0));
    for (const { input, weight } of smallestFirst(terms)) {
      visitAll(input, (member, score) => result.merge(member, orZero(weigh(score, weight)), combine));
    }
  },
  filterFor: (terms) =>
    terms.reduce((count, { input }) => count + input.size, 0) <= MAX_COMPARED_COUNT ? inAny : undefined,
};

export const INTERSECTION: Operation = {
  fill: (result, terms, aggregate) => inAll(terms, aggregate, (member, score) => result.add(member, score)),
  filterFor: (terms) => (terms.some(({ input }) => input.size <= FEW_MEMBERS) ? inAll : undefined),
};

export const DIFFERENCE: Operation = {
  /** Each input costs the lesser of its own size and the first one's: the larger are asked, and the smaller are walked. */
  fill(result, terms, aggregate) {
    const isLarger = ({ input }: Term): boolean => input.size >= terms[0].input.size;
    inFirstAlone(terms.filter(isLarger), aggregate, (member, score) => result.add(member, score));
    for (const term of terms) if (!isLarger(term)) visitAll(term.input, (member) => result.remove(member));
  },
  filterFor: ([first]) => (first.input.size <= FEW_MEMBERS ? inFirstAlone : undefined),
};
