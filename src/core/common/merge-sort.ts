/** A stable sort of indexes. The built-in one takes three times as long to call its comparison. */

/** Up to so many are sorted by insertion. */
const FEW = 6;

type Comparison = (a: number, b: number) => number;

/** Both lists hold the same indexes from `start` up to `end`. Afterwards those of `sorted` are in order. */
function sortInto(sorted: Int32Array, spare: Int32Array, start: number, end: number, compare: Comparison): void {
  if (end - start <= FEW) {
    for (let next = start + 1; next < end; next++) {
      const index = sorted[next];
      let at = next;
      for (; at > start && compare(index, sorted[at - 1]) < 0; at--) sorted[at] = sorted[at - 1];
      sorted[at] = index;
    }
    return;
  }
  const middle = (start + end) >>> 1;
  sortInto(spare, sorted, start, middle, compare);
  sortInto(spare, sorted, middle, end, compare);
  // Halves that are in order as they stand, as in a source that is sorted already, need no more comparisons.
  const areInOrder = compare(spare[middle], spare[middle - 1]) >= 0;
  for (let at = start, left = start, right = middle; at < end; at++) {
    const takesRight = left === middle || (right < end && !areInOrder && compare(spare[right], spare[left]) < 0);
    sorted[at] = takesRight ? spare[right++] : spare[left++];
  }
}

/** Puts the indexes below `count` in order, at the start of `sorted`. Both lists need room for so many. */
export function sortIndexes(sorted: Int32Array, spare: Int32Array, count: number, compare: Comparison): void {
  for (let index = 0; index < count; index++) sorted[index] = spare[index] = index;
  sortInto(sorted, spare, 0, count, compare);
}
