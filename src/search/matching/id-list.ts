import { END } from '../storage/column.ts';

const FIRST_CAPACITY = 16;
/** Sorting an id takes about as long as clearing and reading so many words of a bitmap. */
const WORDS_PER_ID = 32;

/** Ids that come in any order, and are then read in rising order. */
export class IdList {
  private ids = new Int32Array(FIRST_CAPACITY);
  private count = 0;
  private highest = 0;
  private place = 0;

  add(id: number): void {
    if (this.count === this.ids.length) {
      const former = this.ids;
      this.ids = new Int32Array(4 * former.length);
      this.ids.set(former);
    }
    this.ids[this.count++] = id;
    if (id > this.highest) this.highest = id;
  }

  /** Comes after the last `add`. */
  sort(): this {
    const wordCount = (this.highest >> 5) + 1;
    if (wordCount > this.count * WORDS_PER_ID || this.count <= FIRST_CAPACITY) this.ids.subarray(0, this.count).sort();
    else this.sortThrough(new Int32Array(wordCount));
    return this;
  }

  /** The first id from this one on, or END. */
  seek(target: number): number {
    const { ids, count } = this;
    let low = this.place;
    if (low > 0 && ids[low - 1] >= target) low = 0;
    if (low < count && ids[low] < target) low++;
    for (let high = low < count && ids[low] >= target ? low : count; low < high; ) {
      const middle = (low + high) >> 1;
      if (ids[middle] < target) low = middle + 1;
      else high = middle;
    }
    this.place = low;
    return low < count ? ids[low] : END;
  }

  private sortThrough(bitmap: Int32Array): void {
    const { ids } = this;
    for (let at = 0; at < this.count; at++) bitmap[ids[at] >> 5] |= 1 << ids[at];
    let count = 0;
    for (let word = 0; word < bitmap.length; word++) {
      for (let bits = bitmap[word]; bits !== 0; bits &= bits - 1)
        ids[count++] = (word << 5) | (31 - Math.clz32(bits & -bits));
    }
    this.count = count;
  }
}
