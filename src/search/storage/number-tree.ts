/**
 * Pairs of a number and a document, in order, for ranges.
 *
 *     leaf:  count: 4 bytes │ (number: 8 bytes │ id: 4 bytes) …
 *
 * It is a B+tree of two levels. The upper one is plain arrays, with a place for each leaf of over a hundred pairs: its
 * block, and a pair that is above all those of the leaves before it and not above any of its own.
 */
import { copyBytes, EMPTY_REGION } from '../../bytes/region.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import type { Space, Steps, Structure } from './space.ts';

const COUNT_BYTES = 4;
const ID_OFFSET = 8;
const PAIR_BYTES = 12;
const LEAF_BYTES = 2048;
const LEAF_PAIRS = Math.floor((LEAF_BYTES - COUNT_BYTES) / PAIR_BYTES);
const LEAVES_IN_A_STEP = 64;

/** A range whose ends are both included. With NaN for either, it is empty. */
export interface Interval {
  readonly min: number;
  readonly max: number;
}

export class NumberTree implements Structure {
  size = 0;
  private readonly leaves: Ref[] = [];
  private readonly lowValues: number[] = [];
  private readonly lowIds: number[] = [];
  /** The leaf that is open. */
  private region = EMPTY_REGION;
  private pairsAt = 0;

  constructor(private readonly space: Space) {
    space.enrol(this);
  }

  add(value: number, id: number): void {
    if (this.size++ === 0) this.addLeaf(0, Number.NEGATIVE_INFINITY, -1);
    let leaf = this.leafFor(value, id);
    if (this.open(leaf) === LEAF_PAIRS) {
      this.split(leaf, value, id);
      leaf = this.leafFor(value, id);
    }
    const count = this.open(leaf);
    const at = this.offsetOf(this.placeFor(value, id, count));
    const { bytes, view } = this.region;
    bytes.copyWithin(at + PAIR_BYTES, at, this.offsetOf(count));
    view.setFloat64(at, value, true);
    view.setInt32(at + ID_OFFSET, id, true);
    this.setCount(count + 1);
  }

  /** The pair must be there. */
  remove(value: number, id: number): void {
    const leaf = this.leafFor(value, id);
    const count = this.open(leaf);
    const at = this.offsetOf(this.placeFor(value, id, count));
    this.region.bytes.copyWithin(at, at + PAIR_BYTES, this.offsetOf(count));
    this.setCount(count - 1);
    this.size--;
    if (count === 1) this.dropLeaf(leaf);
    else if (count <= LEAF_PAIRS / 4 && leaf > 0) this.mergeIntoPrevious(leaf);
  }

  /** About how many pairs lie in the interval. It is 0 only if none does. */
  estimate({ min, max }: Interval): number {
    if (this.size === 0 || !(min <= max)) return 0;
    const first = this.leafFor(min, -1);
    const last = this.leafFor(max, Number.POSITIVE_INFINITY);
    const firstCount = this.open(first);
    const before = this.placeFor(min, -1, firstCount);
    const upTo = this.placeFor(max, Number.POSITIVE_INFINITY, this.open(last));
    if (first === last) return upTo - before;
    return firstCount - before + upTo + Math.ceil(((last - first - 1) * this.size) / this.leaves.length);
  }

  /** `visit` must not use the tree. */
  forEach({ min, max }: Interval, visit: (id: number, value: number) => void): void {
    if (!(min <= max)) return;
    for (let leaf = this.leafFor(min, -1); leaf < this.leaves.length; leaf++) {
      const count = this.open(leaf);
      const { view } = this.region;
      const end = this.offsetOf(count);
      for (let at = this.offsetOf(this.placeFor(min, -1, count)); at < end; at += PAIR_BYTES) {
        const value = view.getFloat64(at, true);
        if (value > max) return;
        visit(view.getInt32(at + ID_OFFSET, true), value);
      }
    }
  }

  /** Visits the pairs from one end, for as long as `visit` returns true. It must not use the tree. */
  walk(isDescending: boolean, visit: (id: number, value: number) => boolean): void {
    const placeOf = (step: number, count: number) => (isDescending ? count - 1 - step : step);
    for (let passed = 0; passed < this.leaves.length; passed++) {
      const count = this.open(placeOf(passed, this.leaves.length));
      const { view } = this.region;
      for (let step = 0; step < count; step++) {
        const at = this.offsetOf(placeOf(step, count));
        if (!visit(view.getInt32(at + ID_OFFSET, true), view.getFloat64(at, true))) return;
      }
    }
  }

  *compact(relocate: Relocate): Steps {
    for (let leaf = 0; leaf < this.leaves.length; leaf++) {
      this.leaves[leaf] = relocate(this.leaves[leaf]);
      if (leaf % LEAVES_IN_A_STEP === 0) yield;
    }
  }

  /** Returns its number of pairs. */
  private open(leaf: number): number {
    const { arena } = this.space;
    const block = this.leaves[leaf];
    this.region = arena.regionOf(block);
    this.pairsAt = arena.offsetOf(block) + COUNT_BYTES;
    return this.region.view.getInt32(this.pairsAt - COUNT_BYTES, true);
  }

  private setCount(count: number): void {
    this.region.view.setInt32(this.pairsAt - COUNT_BYTES, count, true);
  }

  private offsetOf(place: number): number {
    return this.pairsAt + place * PAIR_BYTES;
  }

  private leafFor(value: number, id: number): number {
    const { lowValues, lowIds } = this;
    let low = 1;
    for (let high = lowValues.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (lowValues[middle] < value || (lowValues[middle] === value && lowIds[middle] <= id)) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  /** How many pairs of the open leaf are below this one. */
  private placeFor(value: number, id: number, count: number): number {
    const { view } = this.region;
    let low = 0;
    for (let high = count; low < high; ) {
      const middle = (low + high) >> 1;
      const at = this.offsetOf(middle);
      const other = view.getFloat64(at, true);
      if (other < value || (other === value && view.getInt32(at + ID_OFFSET, true) < id)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Leaves the new leaf open. */
  private addLeaf(leaf: number, lowValue: number, lowId: number): void {
    this.leaves.splice(leaf, 0, this.space.allocate(LEAF_BYTES));
    this.lowValues.splice(leaf, 0, lowValue);
    this.lowIds.splice(leaf, 0, lowId);
    this.open(leaf);
    this.setCount(0);
  }

  private dropLeaf(leaf: number): void {
    this.space.free(this.leaves[leaf]);
    for (const list of [this.leaves, this.lowValues, this.lowIds]) list.splice(leaf, 1);
  }

  /** Makes room for a pair in the open leaf. Numbers that only rise, such as times, leave the leaves nearly full. */
  private split(leaf: number, value: number, id: number): void {
    const isRising = leaf === this.leaves.length - 1 && this.placeFor(value, id, LEAF_PAIRS) === LEAF_PAIRS;
    const keptCount = isRising ? LEAF_PAIRS - 1 : LEAF_PAIRS >> 1;
    const { region } = this;
    const at = this.offsetOf(keptCount);
    this.setCount(keptCount);
    this.addLeaf(leaf + 1, region.view.getFloat64(at, true), region.view.getInt32(at + ID_OFFSET, true));
    copyBytes(region, at, this.region, this.pairsAt, (LEAF_PAIRS - keptCount) * PAIR_BYTES);
    this.setCount(LEAF_PAIRS - keptCount);
  }

  private mergeIntoPrevious(leaf: number): void {
    const count = this.open(leaf);
    const { region, pairsAt } = this;
    const previousCount = this.open(leaf - 1);
    if (previousCount + count > (LEAF_PAIRS * 3) / 4) return;
    copyBytes(region, pairsAt, this.region, this.offsetOf(previousCount), count * PAIR_BYTES);
    this.setCount(previousCount + count);
    this.dropLeaf(leaf);
  }
}
