/** Up to so many first elements are worth picking out, without sorting the rest. */
export const FEW_WANTED = 32;

/**
 * The indexes of the first `wantedCount` of so many elements, in order. Equal ones stay as they were. It is one pass, in
 * which most elements are compared only with the last of those that lead so far.
 */
export function selectFirst(count: number, compare: (a: number, b: number) => number, wantedCount: number): number[] {
  const leaders: number[] = [];
  for (let index = 0; index < count && wantedCount > 0; index++) {
    if (leaders.length === wantedCount && compare(index, leaders[wantedCount - 1]) >= 0) continue;
    let place = Math.min(leaders.length, wantedCount - 1);
    // A source that is in the opposite order makes each element the first.
    const isFirst = place > 0 && compare(index, leaders[0]) < 0;
    for (; place > 0 && (isFirst || compare(index, leaders[place - 1]) < 0); place--)
      leaders[place] = leaders[place - 1];
    leaders[place] = index;
  }
  return leaders;
}
