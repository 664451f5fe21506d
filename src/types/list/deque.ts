/**
 * A long sequence as a doubly linked chain of listpacks, none of them empty.
 *
 * Pushes and pops take constant time: the two end nodes keep room to grow into, in proportion to the whole so that a
 * short deque wastes little, and the others fit their blocks tightly. Reaching an index skips whole nodes from the
 * nearer end or, if the deque has not changed, from the index before, so paging through it takes linear time. A change in
 * the middle moves the bytes of one node, which is split when full and then merged with its neighbours where they fit
 * together.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { fillOrRelease, type LargeValue } from '../../core/structures/large-value.ts';
import { elementBytes, Listpack, NOWHERE, type Position } from '../../core/structures/listpack.ts';
import { EMPTY_BYTES } from '../../core/structures/listpack-format.ts';
import { copyIntoArena } from '../../core/structures/packed-view.ts';
import { DequeNode, NOT_OWED, type NodeOwner } from './deque-node.ts';
import { Cursor, dropFrom, End, opposite, positionAtEnd, positionBeside, pushOnto, removeMatches } from './sequence.ts';

/** What an element is assumed to take besides its text: Redis's figure, so that nodes fill up as they do there. */
const ELEMENT_OVERHEAD_BYTES = 8;
/** An end node may have room for 1/32 of the deque's size. */
const ROOM_SHARE = 1 / 32;
/** Pops give the room back only when it is several times that, so that pushes and pops in turn move nothing. */
const MAX_ROOM_SHARE = 4 * ROOM_SHARE;
/** The JavaScript objects of a deque and of one node. */
const DEQUE_OBJECT_BYTES = 112;
const NODE_OBJECT_BYTES = 104;
/** Each command fills in the objects of all of a parked deque's nodes. */
const MAX_PARKED_NODES = 4;
const NODES_PER_COMPACTION_STEP = 512;

/** When a node is full. An element longer than `maxBytes` has a node to itself. */
export interface NodeLimits {
  readonly maxBytes: number;
  readonly maxCount: number;
}

const NO_LIMITS: NodeLimits = { maxBytes: 0, maxCount: 0 };

/** Is given a node's listpack, valid during the call, and the node's place among those that the capture began with. */
export type NodeVisitor = (listpack: Slice, index: number) => void;

interface Place {
  readonly node: DequeNode;
  readonly position: Position;
  readonly indexInNode: number;
}

function neighbourOf(node: DequeNode, side: End): DequeNode | undefined {
  return side === End.Head ? node.before : node.after;
}

export class Deque implements NodeOwner, LargeValue {
  count = 0;
  blockBytes = 0;
  nodeCount = 0;
  head: DequeNode | undefined = undefined;
  /** The node that an index last led to, and the index of its first element. */
  bookmark: DequeNode | undefined = undefined;
  private bookmarkIndex = 0;
  private tail: DequeNode | undefined = undefined;
  private captureVisit: NodeVisitor | undefined = undefined;

  constructor(
    private readonly arena: Arena,
    private limits: NodeLimits,
  ) {}

  static unpark(arena: Arena, descriptor: DescriptorReader): Deque {
    const deque = new Deque(arena, NO_LIMITS);
    deque.reuseFor(descriptor);
    return deque;
  }

  reuseFor(descriptor: DescriptorReader): void {
    const maxBytes = descriptor.word();
    const maxCount = descriptor.word();
    if (maxBytes !== this.limits.maxBytes || maxCount !== this.limits.maxCount) this.limits = { maxBytes, maxCount };
    const nodeCount = descriptor.word();
    while (this.nodeCount > nodeCount) this.unlink(this.tail as DequeNode);
    while (this.nodeCount < nodeCount) this.insertNode(new DequeNode(this.arena, this), this.tail, undefined);
    this.count = this.blockBytes = 0;
    for (let node = this.head; node !== undefined; node = node.after)
      node.hold(descriptor.ref(), descriptor.word(), descriptor.word());
  }

  get sizeBytes(): number {
    return this.blockBytes;
  }

  get heapBytes(): number {
    return DEQUE_OBJECT_BYTES + this.nodeCount * NODE_OBJECT_BYTES;
  }

  get isParkable(): boolean {
    return this.nodeCount <= MAX_PARKED_NODES && this.captureVisit === undefined;
  }

  park(out: DescriptorWriter): void {
    out.word(this.limits.maxBytes);
    out.word(this.limits.maxCount);
    out.word(this.nodeCount);
    for (let node = this.head; node !== undefined; node = node.after) {
      out.word(node.block);
      out.word(node.frontRoom);
      out.word(node.count);
    }
  }

  /** From head to tail. */
  *nodes(): Generator<DequeNode> {
    for (let node = this.head; node !== undefined; node = node.after) yield node;
  }

  /** A cursor that starts at an existing index, and moves away from `from`. */
  cursor(index: number, from: End): Cursor {
    const { node, position, indexInNode } = this.locate(index);
    return new Cursor(node, position, from, indexInNode);
  }

  /** Takes over a block that holds a listpack of at least one element, as the new tail. */
  adopt(block: Ref): void {
    this.link(block, this.tail, undefined);
  }

  /** Ends a deque of one node, and returns a block with its listpack. */
  surrender(): Ref {
    const node = this.head as DequeNode;
    const block = node.surrender();
    this.unlink(node);
    return block;
  }

  push(end: End, element: Slice): void {
    const node = this.nodeAt(end);
    if (node !== undefined && this.accepts(node, element)) {
      pushOnto(node, end, element);
    } else {
      node?.tighten();
      this.linkBeside(node, end, element);
    }
  }

  /** Removes `count` elements, which must exist, from one end. */
  drop(end: End, count: number): void {
    for (let left = count; left > 0; ) {
      const node = this.nodeAt(end) as DequeNode;
      if (left < node.count) {
        dropFrom(node, end, left);
        if (node.spareBytes > this.blockBytes * MAX_ROOM_SHARE && node.spareBytes > node.sizeBytes) node.tighten();
        return;
      }
      left -= node.count;
      this.remove(node);
    }
  }

  /** Inserts an element on one side of an existing index. */
  insert(index: number, side: End, element: Slice): void {
    const { node, position } = this.locate(index);
    if (this.accepts(node, element)) {
      node.insert(positionBeside(node, position, side), element);
      node.tighten();
    } else if (position !== positionAtEnd(node, side)) {
      this.splitAndInsert(node, positionBeside(node, position, side), side, element);
    } else {
      const neighbour = neighbourOf(node, side);
      if (neighbour !== undefined && this.accepts(neighbour, element)) pushOnto(neighbour, opposite(side), element);
      else this.linkBeside(node, side, element);
      neighbour?.tighten();
      node.tighten();
    }
  }

  replace(index: number, element: Slice): void {
    const { node, position } = this.locate(index);
    const { maxBytes } = this.limits;
    if (node.count === 1 || (element.length <= maxBytes && node.sizeBytes + element.length <= 2 * maxBytes)) {
      node.replace(position, element);
      node.tighten();
      return;
    }
    const next = node.next(position);
    if (next !== NOWHERE) this.split(node, next);
    const own = this.linkBeside(node, End.Tail, element);
    node.remove(position);
    this.settle(node);
    this.mergeAround(own);
  }

  /** Removes up to `limit` elements equal to `unwanted`, those nearest to `from` first. Returns how many. */
  removeMatches(unwanted: Slice, limit: number, from: End): number {
    let total = 0;
    for (let node = this.nodeAt(from); node !== undefined && total < limit; node = neighbourOf(node, opposite(from))) {
      const count = removeMatches(node, unwanted, limit - total, from);
      if (count > 0) this.settle(node);
      total += count;
    }
    return total;
  }

  clone(): Deque {
    const { arena } = this;
    return fillOrRelease(new Deque(arena, this.limits), (copy) => {
      for (const node of this.nodes()) copy.adopt(copyIntoArena(arena, node.toSlice()));
    });
  }

  release(effort: number): boolean {
    for (let left = effort; left > 0 && this.head !== undefined; left--) this.remove(this.head);
    return this.head === undefined;
  }

  /** The cursor counts nodes. */
  compact(cursor: number, relocate: Relocate): number {
    const stop = cursor + NODES_PER_COMPACTION_STEP;
    let node = this.head;
    for (let index = 0; node !== undefined && index < stop; index++, node = node.after)
      if (index >= cursor) node.compact(relocate);
    return node !== undefined ? stop : 0;
  }

  /** Hands `visit` the `nodeCount` nodes that the deque has now, not always in their order. See Capture. */
  capture(visit: NodeVisitor): Capture {
    const owed: DequeNode[] = [];
    for (let node = this.head; node !== undefined; node = node.after) node.captureIndex = owed.push(node) - 1;
    this.captureVisit = visit;
    let next = 0;
    const cancel = (): void => {
      this.captureVisit = undefined;
    };
    const step = (): boolean => {
      while (next < owed.length && owed[next].captureIndex === NOT_OWED) next++;
      if (next < owed.length) this.preserve(owed[next++]);
      if (next === owed.length) cancel();
      return next === owed.length;
    };
    return { step, cancel };
  }

  preserve(node: DequeNode): void {
    this.captureVisit?.(node.toSlice(), node.captureIndex);
    node.captureIndex = NOT_OWED;
  }

  roomyBytes(sizeBytes: number): number {
    return Math.max(sizeBytes, Math.min(sizeBytes + Math.floor(this.blockBytes * ROOM_SHARE), this.limits.maxBytes));
  }

  nodeAt(end: End): DequeNode | undefined {
    return end === End.Head ? this.head : this.tail;
  }

  private locate(index: number): Place {
    const tail = this.tail as DequeNode;
    const isNearHead = index < this.count / 2;
    const isNearBookmark = Math.abs(index - this.bookmarkIndex) < (isNearHead ? index : this.count - index);
    let node = isNearHead ? (this.head as DequeNode) : tail;
    let firstIndex = isNearHead ? 0 : this.count - tail.count;
    if (this.bookmark !== undefined && isNearBookmark) {
      node = this.bookmark;
      firstIndex = this.bookmarkIndex;
    }
    for (; index >= firstIndex + node.count; node = node.after as DequeNode) firstIndex += node.count;
    for (; index < firstIndex; firstIndex -= node.count) node = node.before as DequeNode;
    this.bookmark = node;
    this.bookmarkIndex = firstIndex;
    return { node, position: node.seek(index - firstIndex), indexInNode: index - firstIndex };
  }

  private accepts(node: DequeNode, element: Slice): boolean {
    return acceptsElement(node, element, this.limits);
  }

  /** Splits a full node at `position`, and gives the element to the part on that `side` of the cut. */
  private splitAndInsert(node: DequeNode, position: Position, side: End, element: Slice): void {
    const rest = this.split(node, position);
    if (element.length > this.limits.maxBytes) {
      this.linkBeside(node, End.Tail, element);
      return;
    }
    const [receiver, other] = side === End.Head ? [node, rest] : [rest, node];
    pushOnto(receiver, opposite(side), element);
    receiver.tighten();
    this.mergeAround(other);
  }

  /** Moves the elements from `position` on, which are not all, to a new node after this one. */
  private split(node: DequeNode, position: Position): DequeNode {
    let count = 0;
    for (let at = position; at !== NOWHERE; at = node.next(at)) count++;
    const rest = new Listpack(this.arena).create();
    rest.appendFrom(node, position, count);
    node.remove(position, count);
    node.tighten();
    return this.link(rest.block, node, node.after);
  }

  private mergeAround(node: DequeNode): void {
    const { before, after } = node;
    this.absorbNext(before?.before);
    this.absorbNext(after);
    const previous = node.before;
    this.absorbNext(this.absorbNext(previous) ? previous : node);
  }

  /** Joins a node and the one after it if they fit together, and returns whether they did. */
  private absorbNext(node: DequeNode | undefined): boolean {
    const next = node?.after;
    if (node === undefined || next === undefined) return false;
    const { maxBytes, maxCount } = this.limits;
    if (node.sizeBytes + next.sizeBytes - EMPTY_BYTES > maxBytes || node.count + next.count > maxCount) return false;
    node.appendAll(next);
    node.tighten();
    this.remove(next);
    return true;
  }

  /** For a node that has lost elements. */
  private settle(node: DequeNode): void {
    if (node.count === 0) this.remove(node);
    else node.tighten();
  }

  /** Gives an element a node of its own, beside another unless the deque is empty. */
  private linkBeside(node: DequeNode | undefined, side: End, element: Slice): DequeNode {
    const listpack = new Listpack(this.arena).create(EMPTY_BYTES + elementBytes(element));
    listpack.append(element);
    const { block } = listpack;
    return side === End.Head ? this.link(block, node?.before, node) : this.link(block, node, node?.after);
  }

  private link(block: Ref, before: DequeNode | undefined, after: DequeNode | undefined): DequeNode {
    return this.insertNode(new DequeNode(this.arena, this).hold(block), before, after);
  }

  private insertNode(node: DequeNode, before: DequeNode | undefined, after: DequeNode | undefined): DequeNode {
    this.join(before, node);
    this.join(node, after);
    this.nodeCount++;
    return node;
  }

  private remove(node: DequeNode): void {
    node.free();
    this.unlink(node);
  }

  /** The node keeps its own links, so that a walk can go on from it. */
  private unlink(node: DequeNode): void {
    this.join(node.before, node.after);
    this.nodeCount--;
  }

  private join(before: DequeNode | undefined, after: DequeNode | undefined): void {
    if (before !== undefined) before.after = after;
    else this.head = after;
    if (after !== undefined) after.before = before;
    else this.tail = before;
  }
}

/** Whether a listpack within these limits has room for one more element. */
export function acceptsElement(listpack: Listpack, element: Slice, { maxBytes, maxCount }: NodeLimits): boolean {
  return listpack.sizeBytes + element.length + ELEMENT_OVERHEAD_BYTES <= maxBytes && listpack.count < maxCount;
}
