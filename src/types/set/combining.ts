/** Unions, intersections and differences of sets. A missing key is an empty set. */
import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { formatInt64 } from '../../numbers/int64.ts';
import { Kept, MAX_MERGED_COUNT, mergeIntsets } from './merging.ts';
import type { VisitMember } from './set-encodings.ts';
import type { SetValue } from './set-value.ts';

/** How many members an intersection looks at before it checks its limit again. */
const SCAN_STEP = 512;

/** Beyond so many operands, merging or searching them two at a time would take quadratic time. */
const FEW_OPERANDS = 4;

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

function present(operands: Operands): SetValue[] {
  return operands.filter((set) => set !== undefined);
}

function largestFirst(operands: Operands): SetValue[] {
  return present(operands).sort((a, b) => b.size - a.size);
}

function isInAll(sets: readonly SetValue[], member: Slice): boolean {
  for (let index = 0; index < sets.length; index++) if (!sets[index].has(member)) return false;
  return true;
}

function isInAny(sets: readonly SetValue[], member: Slice): boolean {
  for (let index = 0; index < sets.length; index++) if (sets[index].has(member)) return true;
  return false;
}

/** Visits the members that all sets share, up to `limit` of them, and counts them. */
export function visitCommon(operands: Operands, visit?: VisitMember, limit = Number.POSITIVE_INFINITY): number {
  if (operands.includes(undefined)) return 0;
  // The smaller a set, the likelier it is to rule a member out.
  const [smallest, ...others] = present(operands).sort((a, b) => a.size - b.size);
  let count = 0;
  const test = (member: Slice): void => {
    if (count >= limit || !isInAll(others, member)) return;
    count++;
    visit?.(member);
  };
  let cursor = 0;
  do cursor = smallest.scan(cursor, Math.min(SCAN_STEP, limit), test);
  while (cursor !== 0 && count < limit);
  return count;
}

function storeUnion(operands: Operands, result: SetValue): void {
  const sets = largestFirst(operands);
  let isFirst = true;
  // The result has at least the members of the largest, which differ from each other.
  sets[0]?.forEach((member) => {
    if (isFirst) result.expect(sets[0].size, member);
    isFirst = false;
    result.addNew(member);
  });
  for (const set of sets.slice(1)) set.forEach((member) => void result.add(member));
}

function visitUnion(operands: Operands, visit: VisitMember): void {
  const earlier: SetValue[] = [];
  for (const set of largestFirst(operands)) {
    set.forEach((member) => {
      if (!isInAny(earlier, member)) visit(member);
    });
    earlier.push(set);
  }
}

function visitDifference([first, ...rest]: Operands, visit: VisitMember): void {
  const others = largestFirst(rest);
  first?.forEach((member) => {
    if (!isInAny(others, member)) visit(member);
  });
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
