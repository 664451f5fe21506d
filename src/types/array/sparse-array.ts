/**
 * An array's elements, in a trie over the digits of their indexes in base 32. See branch.ts and leaf.ts for the nodes.
 *
 * A node has room only for the digits that are in use, so one layout serves dense and sparse arrays alike: a dense run
 * costs little more than its slots, and a lone element a few bytes for each level. The trie is as tall as its greatest
 * index needs, which is 4 levels for a million and 13 at most. No node is empty.
 *
 * For a Capture, each leaf bears the serial number of the latest capture that has had it or that it was born under.
 */

import { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import type { LargeValue } from '../../core/structures/large-value.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { toUnsigned } from '../../numbers/int64.ts';
import { addChild, childOf, createBranch, dropChildren, FIRST_CHILD_WORD, setChild } from './branch.ts';
import {
  ALL_DIGITS,
  countOnes,
  digitsBetween,
  hasDigit,
  highestDigit,
  lowestDigit,
  rankOf,
  usedDigitsOf,
  WORD_BYTES,
  wordOf,
} from './digits.ts';
import { ALL_INDEXES, digitOf, IndexRange, LAST_DIGIT, MAX_INDEX, offsetIndex, SPANS } from './indexes.ts';
import {
  createLeaf,
  dropElements,
  makeRoom,
  packedSizeOf,
  putElement,
  setStamp,
  slotWord,
  stampOf,
  suitsElement,
} from './leaf.ts';
import { blockOfSlot, freeSlot, nearBytesOf, readSlot, SLOT_WORDS, writeSlot } from './slot.ts';

/** The element is valid during the call, which must not change the array. Returning false ends the walk. */
export type ElementVisitor = (index: Int64, element: Slice) => unknown;

/** `base` is the leaf's first index, and `digits` are those of its digits that lie in the range. */
type LeafVisitor = (leaf: Ref, base: Int64, digits: number) => boolean;

/** Whether a node lies on the path to the low end of a range, or to the high one. Others are wholly inside it. */
enum Edge {
  Low = 1,
  High = 2,
}

/** About what the JavaScript objects take. */
const OBJECT_BYTES = 200;
const LEAVES_PER_STEP = 8;
const COMPACTION_LEAVES = 64;
/** After so many full leaves in a row, the next is made as large at once. That wastes a sixth of them at most. */
const LONG_RUN_LEAVES = 5;

const element = new Slice();
/** The slot of the element that is being set. */
const newSlot = Region.allocate(SLOT_WORDS * WORD_BYTES);

/** How far an entry is from the start of its node, in words. */
function entryWord(level: number, rank: number): number {
  return level === 0 ? slotWord(rank) : FIRST_CHILD_WORD + rank;
}

function digitsWithin(range: IndexRange, level: number, edges: number): number {
  const first = edges & Edge.Low ? digitOf(range.low, level) : 0;
  return digitsBetween(first, edges & Edge.High ? digitOf(range.high, level) : LAST_DIGIT);
}

/** The edges of a node's child, where `within` are the node's digits in the range. */
function edgesOf(digit: number, within: number, edges: number): number {
  return edges & ((digit === lowestDigit(within) ? Edge.Low : 0) | (digit === highestDigit(within) ? Edge.High : 0));
}

export class SparseArray implements LargeValue {
  count = 0;
  leafCount = 0;
  /** Where ARINSERT goes on. It is 0 until something is inserted, and past MAX_INDEX once that index has been. */
  nextIndex: Int64 = 0;
  readonly heapBytes = OBJECT_BYTES;
  private root = NULL;
  private rootLevel = 0;
  private captureSerial = 0;
  private captureVisitor: ElementVisitor | undefined = undefined;
  private compactedUpTo: Int64 = 0;
  /** The leaf that was last set, until a node is next removed or moved, and its first index. The next is often in it. */
  private recentLeaf = NULL;
  private recentBase: Int64 = 0;
  private fullLeavesInARow = 0;
  private readonly account: ArenaAccount;

  constructor(private readonly arena: Arena) {
    this.account = new ArenaAccount(arena);
  }

  static unpark(arena: Arena, descriptor: DescriptorReader): SparseArray {
    const array = new SparseArray(arena);
    array.reuseFor(descriptor);
    return array;
  }

  reuseFor(descriptor: DescriptorReader): void {
    this.recentLeaf = NULL;
    this.account.sizeBytes = descriptor.word();
    this.root = descriptor.ref();
    this.rootLevel = descriptor.word();
    this.count = descriptor.word();
    this.leafCount = descriptor.word();
    this.captureSerial = descriptor.word();
    this.nextIndex = toUnsigned(descriptor.int64());
  }

  park(out: DescriptorWriter): void {
    out.word(this.account.sizeBytes);
    out.word(this.root);
    out.word(this.rootLevel);
    out.word(this.count);
    out.word(this.leafCount);
    out.word(this.captureSerial);
    out.int64(this.nextIndex);
  }

  get isParkable(): boolean {
    return this.captureVisitor === undefined;
  }

  get sizeBytes(): number {
    return this.account.sizeBytes;
  }

  /** The greatest index in use, plus one. */
  get length(): Int64 {
    if (this.root === NULL) return 0;
    let length: Int64 = 1;
    for (let node = this.root, level = this.rootLevel; ; level--) {
      const digit = highestDigit(usedDigitsOf(this.arena, node));
      length = offsetIndex(length, digit * SPANS[level]);
      if (level === 0) return length;
      node = childOf(this.arena, node, digit);
    }
  }

  /** Valid until the array changes or another element is read. */
  get(index: Int64): Slice | undefined {
    const { arena } = this;
    if (this.root === NULL || index >= SPANS[this.rootLevel + 1]) return undefined;
    for (let node = this.root, level = this.rootLevel; ; level--) {
      const region = arena.regionOf(node);
      const at = wordOf(arena, node);
      const used = region.words[at];
      const digit = digitOf(index, level);
      if (!hasDigit(used, digit)) return undefined;
      const entry = at + entryWord(level, rankOf(used, digit));
      if (level === 0) return readSlot(arena, region, at, entry, element);
      node = region.words[entry] as Ref;
    }
  }

  /** Returns whether the index was empty. If memory runs out, the elements are as they were. */
  set(index: Int64, value: Slice): boolean {
    const { count } = this;
    writeSlot(this.account, newSlot, 0, value);
    if (this.fitsRecentLeaf(index)) {
      this.putInLeaf(this.recentLeaf, digitOf(index, 0), value);
      return this.count > count;
    }
    try {
      for (; index >= SPANS[this.rootLevel + 1]; this.rootLevel++) {
        if (this.root !== NULL) this.root = createBranch(this.account, 0, this.root);
      }
      this.root = this.setBelow(this.root, this.rootLevel, index, value);
    } catch (error) {
      this.recentLeaf = NULL;
      freeSlot(this.account, newSlot.words, 0);
      throw error;
    }
    return this.count > count;
  }

  /** Returns how many elements there were. */
  remove(range: IndexRange): number {
    const { count } = this;
    this.recentLeaf = NULL;
    if (this.reaches(range)) this.root = this.removeBelow(this.root, this.rootLevel, 0, range, this.rootEdges(range));
    if (this.root === NULL) this.rootLevel = 0;
    for (; this.rootLevel > 0 && usedDigitsOf(this.arena, this.root) === 1; this.rootLevel--) {
      const { root } = this;
      this.root = childOf(this.arena, root, 0);
      this.account.free(root);
    }
    return count - this.count;
  }

  forEach(range: IndexRange, visit: ElementVisitor): void {
    this.forEachLeaf(range, (leaf, base, digits) => this.showLeaf(leaf, base, digits, range.isReverse, visit));
  }

  countIn(range: IndexRange): number {
    let count = 0;
    this.forEachLeaf(range, (_leaf, _base, digits) => {
      count += countOnes(digits);
      return true;
    });
    return count;
  }

  /** How many leaves have each number of elements. */
  countLeavesBySize(): number[] {
    const counts = new Array<number>(LAST_DIGIT + 2).fill(0);
    this.forEachLeaf(ALL_INDEXES, (_leaf, _base, digits) => ++counts[countOnes(digits)] > 0);
    return counts;
  }

  get levelCount(): number {
    return this.rootLevel + 1;
  }

  /** Shows `visit` the elements as they are now, while they go on changing. See Capture. */
  capture(visit: ElementVisitor): Capture {
    this.captureSerial++;
    this.captureVisitor = visit;
    const lastIndex = offsetIndex(this.length, -1);
    let from: Int64 | undefined = 0;
    const cancel = (): void => {
      from = undefined;
      if (this.captureVisitor === visit) this.captureVisitor = undefined;
    };
    const step = (): boolean => {
      if (from !== undefined) from = this.visitSomeLeaves(from, LEAVES_PER_STEP, this.preserve.bind(this));
      if (from === undefined || from > lastIndex) cancel();
      return from === undefined;
    };
    return { step, cancel };
  }

  clone(): SparseArray {
    const copy = new SparseArray(this.arena);
    copy.count = this.count;
    copy.leafCount = this.leafCount;
    copy.nextIndex = this.nextIndex;
    copy.rootLevel = this.rootLevel;
    copy.captureSerial = this.captureSerial;
    if (this.root !== NULL) copy.root = copy.copyNode(this.root, this.rootLevel);
    return copy;
  }

  release(effort: number): boolean {
    const end = this.count <= effort ? undefined : this.visitSomeLeaves(0, Math.ceil(effort / (LAST_DIGIT + 1)));
    this.remove(end === undefined ? ALL_INDEXES : new IndexRange(0, offsetIndex(end, -1)));
    return this.root === NULL;
  }

  /** The array remembers how far the pass has got, and the cursor says only whether one is under way. */
  compact(cursor: number, relocate: Relocate): number {
    this.recentLeaf = NULL;
    const from = cursor === 0 ? 0 : this.compactedUpTo;
    const end = this.visitSomeLeaves(from, COMPACTION_LEAVES);
    const range = new IndexRange(from, end === undefined ? MAX_INDEX : offsetIndex(end, -1));
    if (this.reaches(range)) {
      this.root = this.replaceBlocks(this.root, this.rootLevel, range, this.rootEdges(range), relocate);
    }
    this.compactedUpTo = end ?? 0;
    return end === undefined ? 0 : 1;
  }

  /** Whether the index can be set there without moving the leaf. */
  private fitsRecentLeaf(index: Int64): boolean {
    const { recentLeaf } = this;
    if (this.captureVisitor !== undefined) return false;
    if (recentLeaf === NULL || offsetIndex(index, -digitOf(index, 0)) !== this.recentBase) return false;
    return suitsElement(this.arena, recentLeaf, digitOf(index, 0), nearBytesOf(newSlot.words, 0));
  }

  private reaches(range: IndexRange): boolean {
    return this.root !== NULL && range.low < SPANS[this.rootLevel + 1];
  }

  private rootEdges(range: IndexRange): number {
    return (range.low === 0 ? 0 : Edge.Low) | (range.high < SPANS[this.rootLevel + 1] ? Edge.High : 0);
  }

  /** Like the other methods that take a node and change it, this returns where the node is now. */
  private setBelow(old: Ref, level: number, index: Int64, value: Slice): Ref {
    return level === 0 ? this.setInLeaf(old, index, value) : this.setInBranch(old, level, index, value);
  }

  private setInBranch(branch: Ref, level: number, index: Int64, value: Slice): Ref {
    const { arena, account } = this;
    const digit = digitOf(index, level);
    const isNew = branch === NULL || !hasDigit(usedDigitsOf(arena, branch), digit);
    const former = isNew ? NULL : childOf(arena, branch, digit);
    const child = this.setBelow(former, level - 1, index, value);
    if (!isNew) {
      if (child !== former) setChild(arena, branch, digit, child);
      return branch;
    }
    try {
      return branch === NULL ? createBranch(account, digit, child) : addChild(account, branch, digit, child);
    } catch (error) {
      this.freeNewPath(child, level - 1);
      throw error;
    }
  }

  private setInLeaf(old: Ref, index: Int64, value: Slice): Ref {
    const { arena, account } = this;
    const digit = digitOf(index, 0);
    const base = offsetIndex(index, -digit);
    const textBytes = nearBytesOf(newSlot.words, 0);
    let leaf = old;
    if (old === NULL) {
      leaf = createLeaf(account, textBytes, this.noteNewLeaf(index));
      this.leafCount++;
    } else {
      if (this.captureVisitor !== undefined) this.preserve(old, base);
      if (!suitsElement(arena, old, digit, textBytes)) leaf = makeRoom(account, old, digit, textBytes);
    }
    setStamp(arena, leaf, this.captureSerial);
    this.putInLeaf(leaf, digit, value);
    this.recentLeaf = leaf;
    this.recentBase = base;
    return leaf;
  }

  private putInLeaf(leaf: Ref, digit: number, value: Slice): void {
    if (!hasDigit(usedDigitsOf(this.arena, leaf), digit)) this.count++;
    putElement(this.account, leaf, digit, newSlot.words, value);
  }

  /** Returns how large the leaf is expected to grow, or 0. */
  private noteNewLeaf(index: Int64): number {
    const { arena, recentLeaf } = this;
    const follows = recentLeaf !== NULL && index === offsetIndex(this.recentBase, SPANS[1]);
    this.fullLeavesInARow = follows && usedDigitsOf(arena, recentLeaf) === ALL_DIGITS ? this.fullLeavesInARow + 1 : 0;
    return this.fullLeavesInARow >= LONG_RUN_LEAVES ? packedSizeOf(arena, recentLeaf) : 0;
  }

  /** Undoes the nodes that were made for one element, whose own block is left to `set`. */
  private freeNewPath(node: Ref, level: number): void {
    if (level > 0) {
      this.freeNewPath(childOf(this.arena, node, lowestDigit(usedDigitsOf(this.arena, node))), level - 1);
    } else {
      this.count--;
      this.leafCount--;
    }
    this.account.free(node);
  }

  private removeBelow(node: Ref, level: number, base: Int64, range: IndexRange, edges: number): Ref {
    const { arena, account } = this;
    if (edges === 0 && this.captureVisitor === undefined) return this.freeNode(node, level);
    const used = usedDigitsOf(arena, node);
    const within = digitsWithin(range, level, edges);
    if (level === 0) return this.removeInLeaf(node, base, used & within);
    let dropped = 0;
    for (let left = used & within; left !== 0; left &= left - 1) {
      const digit = lowestDigit(left);
      const childBase = offsetIndex(base, digit * SPANS[level]);
      const childEdges = edgesOf(digit, within, edges);
      const child = this.removeBelow(childOf(arena, node, digit), level - 1, childBase, range, childEdges);
      if (child === NULL) dropped |= 1 << digit;
      else setChild(arena, node, digit, child);
    }
    if (dropped === used) return this.freeNode(node, level, 0);
    return dropped === 0 ? node : dropChildren(account, node, dropped);
  }

  private removeInLeaf(leaf: Ref, base: Int64, dropped: number): Ref {
    if (dropped === 0) return leaf;
    this.preserve(leaf, base);
    if (dropped === usedDigitsOf(this.arena, leaf)) return this.freeNode(leaf, 0);
    this.count -= countOnes(dropped);
    return dropElements(this.account, leaf, dropped);
  }

  /** Passes each block in a range, parents first, through `replace`, which gives one with the same content. */
  private replaceBlocks(old: Ref, level: number, range: IndexRange, edges: number, replace: Relocate): Ref {
    const node = replace(old);
    const { words } = this.arena.regionOf(node);
    const at = wordOf(this.arena, node);
    const within = digitsWithin(range, level, edges);
    for (let left = words[at] & within; left !== 0; left &= left - 1) {
      const digit = lowestDigit(left);
      const entry = at + entryWord(level, rankOf(words[at], digit));
      const block = level === 0 ? blockOfSlot(words, entry) : (words[entry] as Ref);
      if (level > 0) words[entry] = this.replaceBlocks(block, level - 1, range, edgesOf(digit, within, edges), replace);
      else if (block !== NULL) words[entry] = replace(block);
    }
    return node;
  }

  /** Copies a node of another array, with all below it. If memory runs out, it keeps nothing. */
  private copyNode(source: Ref, level: number): Ref {
    const node = this.account.duplicate(source);
    const { words } = this.arena.regionOf(node);
    const at = wordOf(this.arena, node);
    const count = countOnes(words[at]);
    let rank = 0;
    try {
      for (; rank < count; rank++) {
        const entry = at + entryWord(level, rank);
        if (level > 0) words[entry] = this.copyNode(words[entry] as Ref, level - 1);
        else if (blockOfSlot(words, entry) !== NULL) words[entry] = this.account.duplicate(words[entry] as Ref);
      }
    } catch (error) {
      this.freeNode(node, level, rank);
      throw error;
    }
    return node;
  }

  /** Frees a node, and all below its first `count` entries. Returns what takes its place. */
  private freeNode(node: Ref, level: number, count = countOnes(usedDigitsOf(this.arena, node))): Ref {
    const { words } = this.arena.regionOf(node);
    const at = wordOf(this.arena, node);
    for (let rank = 0; rank < count; rank++) {
      if (level > 0) this.freeNode(words[at + entryWord(level, rank)] as Ref, level - 1);
      else freeSlot(this.account, words, at + slotWord(rank));
    }
    if (level === 0) {
      this.count -= count;
      this.leafCount--;
    }
    this.account.free(node);
    return NULL;
  }

  private forEachLeaf(range: IndexRange, visit: LeafVisitor): void {
    if (this.reaches(range)) this.walk(this.root, this.rootLevel, 0, range, this.rootEdges(range), visit);
  }

  private walk(node: Ref, level: number, base: Int64, range: IndexRange, edges: number, visit: LeafVisitor): boolean {
    const within = digitsWithin(range, level, edges);
    let left = usedDigitsOf(this.arena, node) & within;
    if (level === 0) return visit(node, base, left);
    while (left !== 0) {
      const digit = range.isReverse ? highestDigit(left) : lowestDigit(left);
      left &= ~(1 << digit);
      const childBase = offsetIndex(base, digit * SPANS[level]);
      const childEdges = edgesOf(digit, within, edges);
      if (!this.walk(childOf(this.arena, node, digit), level - 1, childBase, range, childEdges, visit)) return false;
    }
    return true;
  }

  /** Visits up to `count` leaves, and returns the base of the next one, if there is one. */
  private visitSomeLeaves(from: Int64, count: number, visit?: (leaf: Ref, base: Int64) => void): Int64 | undefined {
    let left = count;
    let next: Int64 | undefined;
    this.forEachLeaf(new IndexRange(from, MAX_INDEX), (leaf, base) => {
      if (left-- > 0) visit?.(leaf, base);
      else next = base;
      return next === undefined;
    });
    return next;
  }

  private showLeaf(leaf: Ref, base: Int64, digits: number, isReverse: boolean, visit: ElementVisitor): boolean {
    const { arena } = this;
    const region = arena.regionOf(leaf);
    const at = wordOf(arena, leaf);
    const first = isReverse ? highestDigit(digits) : lowestDigit(digits);
    const stepWords = isReverse ? -SLOT_WORDS : SLOT_WORDS;
    let slot = at + slotWord(rankOf(region.words[at], first));
    for (let left = digits; left !== 0; slot += stepWords) {
      const digit = isReverse ? highestDigit(left) : lowestDigit(left);
      left &= ~(1 << digit);
      if (visit(offsetIndex(base, digit), readSlot(arena, region, at, slot, element)) === false) return false;
    }
    return true;
  }

  /** Hands a leaf to the capture, unless there is none or it has had the leaf. */
  private preserve(leaf: Ref, base: Int64): void {
    const { arena, captureVisitor, captureSerial } = this;
    if (captureVisitor === undefined || stampOf(arena, leaf) === captureSerial) return;
    setStamp(arena, leaf, captureSerial);
    this.showLeaf(leaf, base, usedDigitsOf(arena, leaf), false, captureVisitor);
  }
}
