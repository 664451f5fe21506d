/**
 * One node of a CountedTree: a sorted array of slots in a block of fixed size.
 *
 *     node:           slot count: 4 bytes │ slot │ slot │ …
 *     leaf's slot:    score: 8 bytes │ entry: 4 bytes
 *     branch's slot:  the first leaf slot under the child │ child: 4 bytes │ weight: 4 bytes
 *
 * A child's weight is the number of entries under it. Scores are kept here as well as in their entries, so that a
 * search reads an entry only to break a tie. Where ties are many, as on a leaderboard, those reads would each miss the
 * cache. So a branch's slots are followed by a prefix of each one's key. A branch that was made as a root, of which each
 * level has one at most, goes without, so that a small tree stays small.
 */

import { copyBytes, moveBytes, type Region, touchBytes } from '../../bytes/region.ts';
import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref } from '../memory/ref.ts';
import { compareKey } from './entry.ts';
import { compareByPrefix, forgetPrefix, PREFIX_BYTES } from './key-prefix.ts';

const HEADER_BYTES = 4;
const ENTRY_OFFSET = 8;
const CHILD_OFFSET = 12;
const WEIGHT_OFFSET = 16;
const LEAF_SLOT_BYTES = 12;
const BRANCH_SLOT_BYTES = 20;

/** So many that a leaf fills a block of 512 bytes. */
export const MAX_SLOTS = 42;

const LEAF_BYTES = HEADER_BYTES + MAX_SLOTS * LEAF_SLOT_BYTES;
const BARE_BRANCH_BYTES = HEADER_BYTES + MAX_SLOTS * BRANCH_SLOT_BYTES;
const BRANCH_BYTES = BARE_BRANCH_BYTES + MAX_SLOTS * PREFIX_BYTES;

/** Some neighbouring slots of a leaf, in the order of a walk. */
export class LeafRun {
  count = 0;
  readonly scores = new Float64Array(MAX_SLOTS);
  readonly entries = new Int32Array(MAX_SLOTS);
}

const touched = new Int32Array(MAX_SLOTS);

/** Must hold for the entries up to some place in the order, and for none after it. */
export type Precedes = (node: Pick<TreeNode, 'scoreAt' | 'entryAt' | 'compareKeyAt'>, index: number) => boolean;

/** A view of a node, valid until its block is freed or moved. A leaf's height is 0. */
export class TreeNode {
  private readonly region: Region;
  private readonly base: number;
  private readonly slotBytes: number;

  constructor(
    private readonly arena: Arena,
    readonly block: Ref,
    readonly height: number,
  ) {
    this.region = arena.regionOf(block);
    this.base = arena.offsetOf(block);
    this.slotBytes = height === 0 ? LEAF_SLOT_BYTES : BRANCH_SLOT_BYTES;
  }

  static create(arena: Arena, height: number, isRoot: boolean): TreeNode {
    const branchBytes = isRoot ? BARE_BRANCH_BYTES : BRANCH_BYTES;
    const node = new TreeNode(arena, arena.allocate(height === 0 ? LEAF_BYTES : branchBytes), height);
    node.setCount(0);
    return node;
  }

  get count(): number {
    return this.region.view.getInt32(this.base, true);
  }

  /** The number of entries under this node. */
  get weight(): number {
    return this.height === 0 ? this.count : this.weightBetween(0, this.count);
  }

  scoreAt(index: number): number {
    return this.region.view.getFloat64(this.slotAt(index), true);
  }

  entryAt(index: number): Ref {
    return this.region.view.getInt32(this.slotAt(index) + ENTRY_OFFSET, true) as Ref;
  }

  /** Orders a slot's key against another. */
  compareKeyAt(index: number, key: Slice): number {
    const { arena } = this;
    const entry = this.entryAt(index);
    if (!this.hasPrefixes) return compareKey(arena, entry, key);
    return compareByPrefix(arena, this.region, this.prefixAt(index), entry, key);
  }

  childAt(index: number): TreeNode {
    const block = this.region.view.getInt32(this.slotAt(index) + CHILD_OFFSET, true) as Ref;
    const child = new TreeNode(this.arena, block, this.height - 1);
    // A search would meet a leaf's cache misses one after the other.
    if (child.height === 0) touchBytes(child.region, child.base, child.base + LEAF_BYTES);
    return child;
  }

  weightAt(index: number): number {
    return this.region.view.getInt32(this.slotAt(index) + WEIGHT_OFFSET, true);
  }

  /** The number of entries under a branch's first `end` slots. Given its whole weight, it counts from the nearer end. */
  weightBefore(end: number, weight?: number): number {
    const { count } = this;
    return weight === undefined || 2 * end <= count
      ? this.weightBetween(0, end)
      : weight - this.weightBetween(end, count);
  }

  /** The child of a branch under which the entry at this offset lies, or the last. */
  childHolding(offset: number): number {
    const { words } = this.region;
    const last = this.count - 1;
    let index = 0;
    let word = (this.slotAt(0) + WEIGHT_OFFSET) >> 2;
    for (let left = (offset - words[word]) | 0; left >= 0 && index < last; left = (left - words[word]) | 0) {
      word = (word + (BRANCH_SLOT_BYTES >> 2)) | 0;
      index++;
    }
    return index;
  }

  /** How many slots come no later than this score and key. */
  countUpTo(score: number, key: Slice): number {
    let high = this.countBelow(score, true);
    if (high === 0 || this.scoreAt(high - 1) !== score) return high;
    let low = 0;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.scoreAt(middle) < score || this.compareKeyAt(middle, key) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The slot of an entry that is in this leaf. That reads no key, as a search among equal scores would. */
  indexOf(score: number, entry: Ref): number {
    let index = this.countBelow(score, false);
    while (this.entryAt(index) !== entry) index++;
    return index;
  }

  /** How many slots have a lower score or, if `orEqual`, no higher one. Queues and timelines mostly ask about an end. */
  countBelow(score: number, orEqual: boolean): number {
    const { count, slotBytes } = this;
    const { view } = this.region;
    const first = this.slotAt(0);
    if (count === 0) return 0;
    const highest = view.getFloat64(first + Math.imul(count - 1, slotBytes), true);
    if (highest < score || (orEqual && highest === score)) return count;
    let low = 0;
    const isAtStart = count > 1 && score < view.getFloat64(first + slotBytes, true);
    for (let high = isAtStart ? 1 : count; low < high; ) {
      const middle = (low + high) >> 1;
      const other = view.getFloat64(first + Math.imul(middle, slotBytes), true);
      if (other < score || (orEqual && other === score)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Loads the entries of some slots into the cache together, so that the misses overlap. */
  touchEntries(from: number, to: number): void {
    for (let index = from; index < to; index++) touched[index - from] = this.entryAt(index);
    this.arena.touch(touched, to - from, 0);
  }

  /** Gives some slots. Without `needsScores`, the run's scores mean nothing. */
  readRun(from: number, to: number, isReverse: boolean, needsScores: boolean, run: LeafRun): LeafRun {
    const { view, words } = this.region;
    const { scores, entries } = run;
    const count = to - from;
    const first = this.slotAt(isReverse ? to - 1 : from);
    const step = isReverse ? -LEAF_SLOT_BYTES : LEAF_SLOT_BYTES;
    run.count = count;
    for (let index = 0, at = first + ENTRY_OFFSET; index < count; index++, at = (at + step) | 0)
      entries[index] = words[at >> 2];
    if (!needsScores) return run;
    for (let index = 0, at = first; index < count; index++, at = (at + step) | 0)
      scores[index] = view.getFloat64(at, true);
    return run;
  }

  countWhile(precedes: Precedes): number {
    let low = 0;
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >>> 1;
      if (precedes(this, middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  setEntry(index: number, score: number, entry: Ref): void {
    const { view } = this.region;
    const at = this.slotAt(index);
    view.setFloat64(at, score, true);
    view.setInt32(at + ENTRY_OFFSET, entry, true);
  }

  /** Gives a leaf's entry a score that belongs just before the slot that is now at `before`. */
  moveEntry(index: number, before: number, score: number): void {
    const entry = this.entryAt(index);
    const place = before > index ? before - 1 : before;
    const low = this.slotAt(Math.min(index, place));
    const length = Math.abs(place - index) * LEAF_SLOT_BYTES;
    if (place > index) moveBytes(this.region, low + LEAF_SLOT_BYTES, low, length);
    else moveBytes(this.region, low, low + LEAF_SLOT_BYTES, length);
    this.setEntry(place, score, entry);
  }

  /** Brings a branch's slot up to date with its child. */
  setChild(index: number, child: TreeNode, weight: number): void {
    const { view } = this.region;
    const at = this.slotAt(index);
    const entry = child.entryAt(0);
    if (entry !== this.entryAt(index) && this.hasPrefixes) forgetPrefix(this.region, this.prefixAt(index));
    this.setEntry(index, child.scoreAt(0), entry);
    view.setInt32(at + CHILD_OFFSET, child.block, true);
    this.setWeight(index, weight);
  }

  /** The same, for a child that is where it was, and has gained or lost entries. */
  reweighChild(index: number, child: TreeNode, weightChange: number): void {
    const weight = this.weightAt(index) + weightChange;
    if (child.entryAt(0) === this.entryAt(index)) this.setWeight(index, weight);
    else this.setChild(index, child, weight);
  }

  /** Makes room for slots that the caller fills. */
  openSlots(index: number, slotCount: number): void {
    this.shiftTail(index, index + slotCount);
    if (!this.hasPrefixes) return;
    for (let opened = index; opened < index + slotCount; opened++) forgetPrefix(this.region, this.prefixAt(opened));
  }

  removeSlots(index: number, slotCount: number): void {
    this.shiftTail(index + slotCount, index);
  }

  /** Moves slots to another node of the same height. */
  moveSlots(index: number, slotCount: number, target: TreeNode, targetIndex: number): void {
    target.openSlots(targetIndex, slotCount);
    copyBytes(this.region, this.slotAt(index), target.region, target.slotAt(targetIndex), slotCount * this.slotBytes);
    this.removeSlots(index, slotCount);
  }

  /** Only the size of its block says so. No size class of a bare branch comes near that. */
  private get hasPrefixes(): boolean {
    return this.height > 0 && this.arena.capacityOf(this.block) >= BRANCH_BYTES;
  }

  private prefixAt(index: number): number {
    return (this.base + BARE_BRANCH_BYTES + index * PREFIX_BYTES) | 0;
  }

  private weightBetween(from: number, to: number): number {
    const { words } = this.region;
    const end = this.slotAt(to) >> 2;
    let weight = 0;
    for (let word = (this.slotAt(from) + WEIGHT_OFFSET) >> 2; word < end; word += BRANCH_SLOT_BYTES >> 2) {
      weight = (weight + words[word]) | 0;
    }
    return weight;
  }

  private slotAt(index: number): number {
    return (this.base + HEADER_BYTES + Math.imul(index, this.slotBytes)) | 0;
  }

  private setWeight(index: number, weight: number): void {
    this.region.view.setInt32(this.slotAt(index) + WEIGHT_OFFSET, weight, true);
  }

  private setCount(count: number): void {
    this.region.view.setInt32(this.base, count, true);
  }

  private shiftTail(from: number, to: number): void {
    const { count } = this;
    moveBytes(this.region, this.slotAt(from), this.slotAt(to), Math.imul(count - from, this.slotBytes));
    if (this.hasPrefixes) moveBytes(this.region, this.prefixAt(from), this.prefixAt(to), (count - from) * PREFIX_BYTES);
    this.setCount(count + to - from);
  }
}
