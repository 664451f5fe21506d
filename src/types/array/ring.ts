/** An array used as a ring: its newest element is the one last inserted, and older ones go back from there and wrap. */

import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { ALL_INDEXES, offsetIndex, wrapIndex } from './indexes.ts';
import type { SparseArray } from './sparse-array.ts';

/** Without an insertion to go by, the newest element is the last. */
export function newestIndexOf(array: SparseArray): Int64 {
  return offsetIndex(array.nextIndex === 0 ? array.length : array.nextIndex, -1);
}

/** The index of the element before one, in a ring of this length. */
function previousIndex(index: Int64, length: Int64): Int64 {
  return offsetIndex(index === 0 ? length : index, -1);
}

/**
 * Lays an array out anew if it is longer than `size`, or has wrapped around at a smaller size. It keeps the newest
 * elements, as far back as the first gap, and puts the oldest of them at index 0.
 */
export function resizeRing(array: SparseArray, size: Int64): void {
  const { length, nextIndex } = array;
  const hasWrapped = nextIndex !== 0 && nextIndex < length;
  if (length <= size && !(hasWrapped && length < size)) return;
  const newestFirst: Slice[] = [];
  let index = wrapIndex(newestIndexOf(array), length);
  while (newestFirst.length < size && newestFirst.length < array.count) {
    const element = array.get(index);
    if (element === undefined) break;
    newestFirst.push(element.copy());
    index = previousIndex(index, length);
  }
  array.remove(ALL_INDEXES);
  array.nextIndex = newestFirst.length;
  for (const [place, element] of newestFirst.reverse().entries()) array.set(place, element);
}
