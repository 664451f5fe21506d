/** Unions, intersections and differences of sets. A missing key is an empty set. */
import type { Slice } from '../../bytes/slice.ts';
import { sortBy } from '../../core/common/sort-by.ts';
import { joinTables } from '../../core/structures/table-join.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { formatInt64 } from '../../numbers/int64.ts';
import { Kept, MAX_MERGED_COUNT, mergeIntsets } from './merging.ts';
import type { VisitMember } from './set-encodings.ts';
import type { SetValue } from './set-value.ts';

/** How many members a walk looks at before it sees whether it is to stop. */
const SCAN_STEP = 128;

/** Beyond so many operands, merging or searching them two at a time would take quadratic time. */
const FEW_OPERANDS = 4;

/** What a set has in common with a sorted one. */
export type Collection = Pick<SetValue, 'size' | 'table' | 'has' | 'scan'>;

export type Operands = readonly (SetValue | undefined)[];

export interface Operation {
  /** Whether `forEach` takes no more time than `store`. */
  canStream(operands: Operands): boolean;
  /** Visits each member of the result once. */
  forEach(operands: Operands, visit: VisitMember): void;
  /** Fills `result`, which is empty. */
  store(operands: Operands, result: SetValue): void;
}

/** The result, if the operands are a few intsets. */
function mergeIntegers(operands: Operands, kept: Kept): Int64[] | undefined {
  if (operands.length > FEW_OPERANDS || operands.some((set) => set && !set.integers)) return undefined;
  if (operands.reduce((count, set) => count + (set?.size ?? 0), 0) > MAX_MERGED_COUNT) return undefined;
  return mergeIntsets(
    operands.map((set) => set?.integers),
    kept,
  );
}

function withIntegerPath(kept: Kept, general: Operation): Operation {
  return {
    canStream: general.canStream,
    forEach(operands, visit) {
      const integers = mergeIntegers(operands, kept);
      if (integers === undefined) general.forEach(operands, visit);
      else for (const integer of integers) visit(formatInt64(integer));
    },
    store(operands, result) {
      const integers = mergeIntegers(operands, kept);
      if (integers === undefined) general.store(operands, result);
      else result.fillWithIntegers(integers);
    },
  };
}

function present<C extends Collection>(operands: readonly (C | undefined)[]): C[] {
  return operands.filter((set) => set !== undefined);
}

function largestFirst(operands: Operands): SetValue[] {
  return sortBy(present(operands), ({ size }) => -size);
}

/**
 * Visits the members of `set` that all the others have or, unless `isShared`, those that none has. It stops if `visit`
 * returns false.
 */
function sift(
  set: Collection,
  others: readonly Collection[],
  isShared: boolean,
  visit: (member: Slice) => unknown,
): void {
  const { table } = set;
  const joined = table && others[0]?.table;
  const passes = (member: Slice): boolean => {
    for (let index = joined !== undefined ? 1 : 0; index < others.length; index++) {
      if (others[index].has(member) !== isShared) return false;
    }
    return true;
  };
  if (joined) {
    joinTables(table, joined, isShared, (member) => !passes(member) || visit(member));
    return;
  }
  // A step of a scan cannot be cut short.
  let isStopped = false;
  const offer = (member: Slice): void => {
    if (!isStopped && passes(member)) isStopped = visit(member) === false;
  };
  let cursor = 0;
  do cursor = set.scan(cursor, SCAN_STEP, offer);
  while (cursor !== 0 && !isStopped);
}

/** Visits the members that all sets share, up to `limit` of them, and counts them. */
export function visitCommon(
  operands: readonly (Collection | undefined)[],
  visit?: VisitMember,
  limit = Number.POSITIVE_INFINITY,
): number {
  const sets = present(operands);
  if (sets.length < operands.length) return 0;
  // The smaller a set, the likelier it is to rule a member out.
  const smallest = sortBy(sets, ({ size }) => size).shift() as Collection;
  let count = 0;
  sift(smallest, sets, true, (member) => {
    visit?.(member);
    return ++count < limit;
  });
  return count;
}

function storeUnion(operands: Operands, result: SetValue): void {
  const sets = largestFirst(operands);
  if (sets.length > 0) result.fillFrom(sets[0]);
  for (const set of sets.slice(1)) set.forEach((member) => void result.add(member));
}

function visitUnion(operands: Operands, visit: VisitMember): void {
  const earlier: SetValue[] = [];
  for (const set of largestFirst(operands)) {
    sift(set, earlier, false, visit);
    earlier.push(set);
  }
}

function visitDifference(operands: Operands, visit: VisitMember): void {
  if (operands[0] !== undefined) sift(operands[0], largestFirst(operands.slice(1)), false, visit);
}

/** Whether looking each member of the first set up in the others is less work than copying it and striking theirs out. */
function isWorthLookingUp([first, ...rest]: Operands): boolean {
  const others = present(rest);
  const firstSize = first?.size ?? 0;
  return Math.floor((firstSize * (others.length + 1)) / 2) <= others.reduce((sum, { size }) => sum + size, firstSize);
}

function storeDifference(operands: Operands, result: SetValue): void {
  if (isWorthLookingUp(operands)) {
    visitDifference(operands, (member) => result.addNew(member));
    return;
  }
  storeUnion(operands.slice(0, 1), result);
  for (const set of largestFirst(operands.slice(1))) {
    if (!result.isVacant) set.forEach((member) => void result.delete(member));
  }
}

export const INTERSECTION = withIntegerPath(Kept.InBoth, {
  canStream: () => true,
  forEach: visitCommon,
  store: (operands, result) => visitCommon(operands, (member) => result.addNew(member)),
});

export const UNION = withIntegerPath(Kept.OnlyInFirst | Kept.InBoth | Kept.OnlyInSecond, {
  canStream: (operands) => operands.length <= FEW_OPERANDS,
  forEach: visitUnion,
  store: storeUnion,
});

export const DIFFERENCE = withIntegerPath(Kept.OnlyInFirst, {
  canStream: isWorthLookingUp,
  forEach: visitDifference,
  store: storeDifference,
});
