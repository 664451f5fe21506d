/**
 * A B+tree that orders entries by score and then by key, and knows the rank of each.
 *
 * A branch keeps two facts about each child: its first entry, which guides a search, and how many entries lie under
 * it, which turns a path into a rank and a rank into a path. Every change restores both on its way back up, so a
 * branch never mentions an entry that has left the tree, and an entry may be freed as soon as it is out.
 *
 * An insertion splits each full node on its way down, so the parent always has room for the new half. A removal mends
 * each thin node on its way up, with slots of a neighbour. Every node but the root thus stays at least a third full.
 * A node is referred to by its parent alone, which lets compaction move it; ranges are read by recursion.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref, Relocate } from '../memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { LeafRun, MAX_SLOTS, type Precedes, TreeNode } from './tree-node.ts';

const MIN_SLOTS = MAX_SLOTS / 3;
/** In place of a new score, for an entry that is leaving. It lies between no two others. */
const NO_SCORE = Number.NaN;

type Visit = (score: number, entry: Ref) => void;
type VisitLeaf = (leaf: TreeNode, from: number, to: number) => void;

export interface RankedEntries {
  readonly size: number;
  scoreAt(rank: number): number;
  entryAt(rank: number): Ref;
}

interface ScoreRange {
  readonly min: number;
  readonly isMinOpen: boolean;
  readonly max: number;
  readonly isMaxOpen: boolean;
}

const run = new LeafRun();

/** The tree refers to its entries but does not own them: it never frees one. Scores are never NaN. */
export class CountedTree {
  size = 0;
  /** The memory of the nodes, without that of the entries. */
  sizeBytes = 0;
  private root: TreeNode;
  private unreleased: TreeNode[] | undefined = undefined;

  /** An empty tree, or the one that a descriptor stands for. */
  constructor(
    private readonly arena: Arena,
    descriptor?: DescriptorReader,
  ) {
    this.root = descriptor !== undefined ? this.unpark(descriptor) : this.createNode(0, true);
  }

  /** See `LargeValue.reuseFor`. */
  reuseFor(descriptor: DescriptorReader): void {
    this.root = this.unpark(descriptor);
  }

  park(out: DescriptorWriter): void {
    out.word(this.root.block);
    out.word(this.root.height);
    out.word(this.size);
    out.word(this.sizeBytes);
  }

  /** Adds an entry, whose key is `key`. */
  insert(score: number, key: Slice, entry: Ref): void {
    if (this.root.count === MAX_SLOTS) {
      const root = this.createNode(this.root.height + 1, true);
      root.openSlots(0, 1);
      root.setChild(0, this.root, this.size);
      this.root = root;
    }
    this.insertUnder(this.root, score, key, entry);
    this.size++;
  }

  /** Fills an empty tree with the entries, and leaves its nodes nearly full. */
  build(ranked: RankedEntries): void {
    const count = ranked.size;
    if (count === 0) return;
    const made: TreeNode[] = [];
    let level: TreeNode[];
    try {
      level = this.buildLevel(0, count, made, (leaf, index, rank) =>
        leaf.setEntry(index, ranked.scoreAt(rank), ranked.entryAt(rank)),
      );
      while (level.length > 1) {
        const children = level;
        level = this.buildLevel(children[0].height + 1, children.length, made, (branch, index, place) =>
          branch.setChild(index, children[place], children[place].weight),
        );
      }
    } catch (error) {
      for (const node of made) this.freeNode(node);
      throw error;
    }
    this.freeNode(this.root);
    this.root = level[0];
    this.size = count;
  }

  /** The entry must be in the tree. */
  remove(score: number, key: Slice, entry: Ref): void {
    this.dislodge(this.root, score, key, entry, NO_SCORE);
    this.shrinkBy(1);
  }

  /** Moves an entry that is in the tree to the place of another score. */
  rescore(oldScore: number, score: number, key: Slice, entry: Ref): void {
    if (!this.dislodge(this.root, oldScore, key, entry, score)) return;
    this.shrinkBy(1);
    this.insert(score, key, entry);
  }

  /** Removes the first or the last entry, and returns it. The tree must not be empty. */
  pop(isLast: boolean): Ref {
    const entry = this.popUnder(this.root, isLast);
    this.shrinkBy(1);
    return entry;
  }

  /** Removes the entries of ranks `from` up to but excluding `to`, and passes each to `dispose`. */
  removeRange(from: number, to: number, dispose: (entry: Ref) => void): void {
    for (let left = to - from; left > 0; ) {
      const removed = this.removeRunUnder(this.root, from, left, dispose);
      this.shrinkBy(removed);
      left -= removed;
    }
  }

  /** The entry must be in the tree. The first rank is 0. */
  rankOf(score: number, key: Slice, entry: Ref): number {
    let rank = 0;
    let node = this.root;
    for (let weight = this.size; node.height > 0; ) {
      const index = node.countUpTo(score, key) - 1;
      rank += node.weightBefore(index, weight);
      weight = node.weightAt(index);
      node = node.childAt(index);
    }
    return rank + node.indexOf(score, entry);
  }

  /** How many entries have a lower score or, if `orEqual`, no higher one. */
  countBelow(score: number, orEqual: boolean): number {
    if (score === Number.POSITIVE_INFINITY && orEqual) return this.size;
    if (score === Number.NEGATIVE_INFINITY && !orEqual) return 0;
    return countBelowFrom(this.root, this.size, this.root.countBelow(score, orEqual), score, orEqual);
  }

  /** The ranks of the entries in an interval. The two ends are sought as one for as long as their ways are the same. */
  spanOf({ min, isMinOpen, max, isMaxOpen }: ScoreRange): { from: number; to: number } {
    if (min === Number.NEGATIVE_INFINITY || max === Number.POSITIVE_INFINITY) {
      const from = this.countBelow(min, isMinOpen);
      return { from, to: Math.max(from, this.countBelow(max, !isMaxOpen)) };
    }
    let rank = 0;
    for (let node = this.root, weight = this.size; ; ) {
      const low = node.countBelow(min, isMinOpen);
      const high = node.countBelow(max, !isMaxOpen);
      if (low !== high || low === 0 || node.height === 0) {
        const from = rank + countBelowFrom(node, weight, low, min, isMinOpen);
        return { from, to: Math.max(from, rank + countBelowFrom(node, weight, high, max, !isMaxOpen)) };
      }
      rank += node.weightBefore(low - 1, weight);
      weight = node.weightAt(low - 1);
      node = node.childAt(low - 1);
    }
  }

  /** The rank of the first entry for which `precedes` is false. */
  countWhile(precedes: Precedes): number {
    let rank = 0;
    for (let node = this.root, weight = this.size; ; ) {
      const count = node.countWhile(precedes);
      if (node.height === 0 || count === 0) return rank + count;
      rank += node.weightBefore(count - 1, weight);
      weight = node.weightAt(count - 1);
      node = node.childAt(count - 1);
    }
  }

  /** Visits the entries of ranks `from` up to but excluding `to`. `visit` must not change the tree. */
  forEach(from: number, to: number, isReverse: boolean, visit: Visit): void {
    this.forEachLeaf(from, to, isReverse, (leaf, start, end) => {
      leaf.touchEntries(start, end);
      for (let done = 0; done < end - start; done++) {
        const index = isReverse ? end - 1 - done : start + done;
        visit(leaf.scoreAt(index), leaf.entryAt(index));
      }
    });
  }

  /** The same, a leaf at a time. All trees share the run, so `visit` must not ask for another. */
  forEachRun(from: number, to: number, isReverse: boolean, needsScores: boolean, visit: (run: LeafRun) => void): void {
    this.forEachLeaf(from, to, isReverse, (leaf, start, end) =>
      visit(leaf.readRun(start, end, isReverse, needsScores, run)),
    );
  }

  /** The entries with scores from `min` up to but excluding `max`, if one leaf has them all. It is the shared run. */
  runBetween(min: number, max: number): LeafRun | undefined {
    let node = this.root;
    while (node.height > 0) {
      const index = Math.max(node.countBelow(min, false) - 1, 0);
      if (index + 1 < node.count && node.scoreAt(index + 1) < max) return undefined;
      node = node.childAt(index);
    }
    const from = node.countBelow(min, false);
    let to = from;
    for (const { count } = node; to < count && node.scoreAt(to) < max; ) to++;
    return node.readRun(from, to, false, true, run);
  }

  /** Frees about `effort` nodes, and returns whether that was all. The tree must not be used for anything else. */
  release(effort: number): boolean {
    this.unreleased ??= [this.root];
    const nodes = this.unreleased;
    for (let left = effort; left > 0 && nodes.length > 0; left--) {
      const node = nodes.pop() as TreeNode;
      if (node.height > 0) for (let index = 0; index < node.count; index++) nodes.push(node.childAt(index));
      this.freeNode(node);
    }
    return nodes.length === 0;
  }

  /**
   * One step of compaction: offers the leaf that holds `rank` and the branches above it to `relocate`, and the leaf's
   * entries to `relocateEntry`. Returns the rank to go on from, or 0 after the last leaf.
   */
  compact(rank: number, relocate: Relocate, relocateEntry: Relocate): number {
    const compactUnder = ({ block, height }: TreeNode, offset: number): [TreeNode, number] => {
      const node = new TreeNode(this.arena, relocate(block), height);
      if (height === 0) {
        for (let at = 0; at < node.count; at++) node.setEntry(at, node.scoreAt(at), relocateEntry(node.entryAt(at)));
        return [node, node.count];
      }
      const index = node.childHolding(offset);
      const skipped = node.weightBefore(index);
      const [child, end] = compactUnder(node.childAt(index), offset - skipped);
      node.setChild(index, child, node.weightAt(index));
      return [node, skipped + end];
    };
    if (rank > 0 && rank >= this.size) return 0;
    const [root, end] = compactUnder(this.root, rank);
    this.root = root;
    return end < this.size ? end : 0;
  }

  /** Returns the root. */
  private unpark(descriptor: DescriptorReader): TreeNode {
    const root = new TreeNode(this.arena, descriptor.ref(), descriptor.word());
    this.size = descriptor.word();
    this.sizeBytes = descriptor.word();
    return root;
  }

  private forEachLeaf(from: number, to: number, isReverse: boolean, visit: VisitLeaf): void {
    if (from >= to) return;
    if (isReverse) visitBackwards(this.root, this.size - to, this.size - from, visit);
    else visitForwards(this.root, from, to, visit);
  }

  /** Shares so many slots out evenly among as few nodes as will hold them. */
  private buildLevel(
    height: number,
    slotCount: number,
    made: TreeNode[],
    fill: (node: TreeNode, index: number, place: number) => void,
  ): TreeNode[] {
    const first = made.length;
    for (let place = 0, left = Math.ceil(slotCount / MAX_SLOTS); left > 0; left--) {
      const node = this.createNode(height, slotCount <= MAX_SLOTS);
      const count = Math.ceil((slotCount - place) / left);
      node.openSlots(0, count);
      for (let index = 0; index < count; index++) fill(node, index, place++);
      made.push(node);
    }
    return made.slice(first);
  }

  private insertUnder(node: TreeNode, score: number, key: Slice, entry: Ref): void {
    const count = node.countUpTo(score, key);
    if (node.height === 0) {
      node.openSlots(count, 1);
      node.setEntry(count, score, entry);
      return;
    }
    const index = Math.max(count - 1, 0);
    const child = node.childAt(index);
    if (child.count === MAX_SLOTS) {
      this.split(node, index, child.countUpTo(score, key));
      this.insertUnder(node, score, key, entry);
    } else {
      this.insertUnder(child, score, key, entry);
      node.reweighChild(index, child, 1);
    }
  }

  /** Cuts a child near the place of the coming insertion, so that rising or falling scores leave fuller nodes behind. */
  private split(parent: TreeNode, index: number, place: number): void {
    const left = parent.childAt(index);
    const right = this.createNode(left.height, false);
    const kept = Math.min(Math.max(place, MIN_SLOTS), MAX_SLOTS - MIN_SLOTS);
    left.moveSlots(kept, MAX_SLOTS - kept, right, 0);
    parent.openSlots(index + 1, 1);
    parent.setChild(index, left, left.weight);
    parent.setChild(index + 1, right, right.weight);
  }

  /** Takes an entry out and returns true, unless `newScore` belongs in the same leaf. It then just moves there. */
  private dislodge(node: TreeNode, score: number, key: Slice, entry: Ref, newScore: number): boolean {
    if (node.height === 0) {
      const index = node.indexOf(score, entry);
      // The branches know a leaf's first entry, so that must stay.
      const staysHere = index > 0 && newScore > node.scoreAt(0) && newScore < node.scoreAt(node.count - 1);
      if (staysHere) node.moveEntry(index, node.countUpTo(newScore, key), newScore);
      else node.removeSlots(index, 1);
      return !staysHere;
    }
    const index = node.countUpTo(score, key) - 1;
    const child = node.childAt(index);
    const isRemoved = this.dislodge(child, score, key, entry, newScore);
    if (isRemoved) this.mend(node, index, child, 1);
    return isRemoved;
  }

  private popUnder(node: TreeNode, isLast: boolean): Ref {
    const index = isLast ? node.count - 1 : 0;
    if (node.height === 0) {
      const entry = node.entryAt(index);
      node.removeSlots(index, 1);
      return entry;
    }
    const child = node.childAt(index);
    const entry = this.popUnder(child, isLast);
    this.mend(node, index, child, 1);
    return entry;
  }

  /** Removes up to `limit` entries from `offset` on, as far as one leaf has them, and returns how many. */
  private removeRunUnder(node: TreeNode, offset: number, limit: number, dispose: (entry: Ref) => void): number {
    if (node.height === 0) {
      const count = Math.min(limit, node.count - offset);
      for (let index = offset; index < offset + count; index++) dispose(node.entryAt(index));
      node.removeSlots(offset, count);
      return count;
    }
    const index = node.childHolding(offset);
    const child = node.childAt(index);
    const removed = this.removeRunUnder(child, offset - node.weightBefore(index), limit, dispose);
    this.mend(node, index, child, removed);
    return removed;
  }

  private mend(parent: TreeNode, index: number, child: TreeNode, removed: number): void {
    if (child.count >= MIN_SLOTS) parent.reweighChild(index, child, -removed);
    else this.rebalance(parent, Math.max(index - 1, 0));
  }

  /** Merges the children at `index` and after it or, if they are too many for one node, evens them out. */
  private rebalance(parent: TreeNode, index: number): void {
    const left = parent.childAt(index);
    const right = parent.childAt(index + 1);
    const total = left.count + right.count;
    const leftShare = total <= MAX_SLOTS ? total : total >>> 1;
    if (left.count < leftShare) right.moveSlots(0, leftShare - left.count, left, left.count);
    else left.moveSlots(leftShare, left.count - leftShare, right, 0);
    parent.setChild(index, left, left.weight);
    if (right.count > 0) {
      parent.setChild(index + 1, right, right.weight);
    } else {
      parent.removeSlots(index + 1, 1);
      this.freeNode(right);
    }
  }

  private shrinkBy(removed: number): void {
    const { root } = this;
    this.size -= removed;
    if (root.height === 0 || root.count > 1) return;
    this.root = root.childAt(0);
    this.freeNode(root);
  }

  private createNode(height: number, isRoot: boolean): TreeNode {
    const node = TreeNode.create(this.arena, height, isRoot);
    this.sizeBytes += this.arena.capacityOf(node.block);
    return node;
  }

  private freeNode({ block }: TreeNode): void {
    this.sizeBytes -= this.arena.capacityOf(block);
    this.arena.free(block);
  }
}

/** See `CountedTree.countBelow`. So many of the slots of `top` are known to be below. */
function countBelowFrom(top: TreeNode, topWeight: number, topCount: number, score: number, orEqual: boolean): number {
  let rank = 0;
  for (let node = top, weight = topWeight, count = topCount; ; count = node.countBelow(score, orEqual)) {
    if (node.height === 0 || count === 0) return rank + count;
    rank += node.weightBefore(count - 1, weight);
    weight = node.weightAt(count - 1);
    node = node.childAt(count - 1);
  }
}

/** `from` and `to` count from the node's first entry, and may lie outside it. */
function visitForwards(node: TreeNode, from: number, to: number, visit: VisitLeaf): void {
  const { count } = node;
  if (node.height === 0) {
    visit(node, Math.max(from, 0), Math.min(to, count));
    return;
  }
  for (let index = node.childHolding(from), passed = node.weightBefore(index); index < count && passed < to; index++) {
    visitForwards(node.childAt(index), from - passed, to - passed, visit);
    passed += node.weightAt(index);
  }
}

/** `from` and `to` count back from the node's last entry. */
function visitBackwards(node: TreeNode, from: number, to: number, visit: VisitLeaf): void {
  const { count } = node;
  if (node.height === 0) {
    visit(node, Math.max(count - to, 0), count - Math.max(from, 0));
    return;
  }
  for (let index = count - 1, passed = 0; index >= 0 && passed < to; index--) {
    const weight = node.weightAt(index);
    if (passed + weight > from) visitBackwards(node.childAt(index), from - passed, to - passed, visit);
    passed += weight;
  }
}
