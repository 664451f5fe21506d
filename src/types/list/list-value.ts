/**
 * A list is one listpack while that would fit in a node, and a deque of them beyond. It turns back when it has shrunk
 * to a single node that is half full, so that a list near the limit does not convert with every command.
 */

import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { holdEmptyListpack, listpackOf } from '../../core/keyspace/packed-values.ts';
import type { Store } from '../../core/keyspace/store.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { Listpack } from '../../core/structures/listpack.ts';
import { UNKNOWN_COUNT } from '../../core/structures/listpack-format.ts';
import { copyIntoArena } from '../../core/structures/packed-view.ts';
import type { NodeVisitor } from './deque.ts';
import { acceptsElement, Deque, type NodeLimits } from './deque.ts';
import { Cursor, dropFrom, End, positionAtEnd, positionBeside, pushOnto, removeMatches } from './sequence.ts';

export { End };

/** More elements than any listpack within a size limit can hold. */
const ANY_COUNT = 2 ** 30 - 1;
/** For `list-max-listpack-size` -1 to -5. */
const SIZE_LIMITS = [4, 8, 16, 32, 64].map((kilobytes) => ({ maxBytes: kilobytes * 1024, maxCount: ANY_COUNT }));
/** The size limit that goes with a limit on the count. */
const SAFE_NODE_BYTES = 8 * 1024;

function limitsFor(nodeSize: number): NodeLimits {
  if (nodeSize < 0) return SIZE_LIMITS[Math.min(-nodeSize, SIZE_LIMITS.length) - 1];
  return { maxBytes: SAFE_NODE_BYTES, maxCount: Math.min(Math.max(nodeSize, 1), ANY_COUNT - 1) };
}

/** Whether a listpack is within both limits of a node. */
export function fitsOneListpack({ limits }: Store, sizeBytes: number, count: number): boolean {
  const { maxBytes, maxCount } = limitsFor(limits.listNodeSize.value);
  return sizeBytes <= maxBytes && count <= maxCount && count !== UNKNOWN_COUNT;
}

/** Indexes count from 0 at the head. A view remembers the encoding, so change a list through one view at a time. */
export class ListValue extends Value {
  static readonly type = newTypeId();
  private items: Listpack | Deque;

  constructor(record: KeyRecord) {
    super(record);
    this.items = record.isLarge ? (record.handle as Deque) : listpackOf(record);
  }

  static initialize(record: KeyRecord, hasRoom?: boolean): void {
    holdEmptyListpack(record, hasRoom);
  }

  get length(): number {
    return this.items.count;
  }

  override get isVacant(): boolean {
    return this.length === 0;
  }

  /** A cursor that starts at an existing index, and moves away from `from`. */
  cursor(index: number, from = End.Head): Cursor {
    const { items } = this;
    return items instanceof Deque ? items.cursor(index, from) : new Cursor(items, items.seek(index), from, index);
  }

  /** A cursor that starts at one end of a list that is not empty. */
  cursorFrom(end: End): Cursor {
    const { items } = this;
    const listpack = items instanceof Deque ? (items.nodeAt(end) as Listpack) : items;
    return new Cursor(listpack, positionAtEnd(listpack, end), end, end === End.Head ? 0 : listpack.count - 1);
  }

  /** Visits the elements in order. Each is valid during its visit, which must not read or change a list. */
  forEach(visit: (element: Slice) => void): void {
    if (this.isVacant) return;
    const cursor = this.cursorFrom(End.Head);
    for (let left = this.length; left > 0; left--) visit(cursor.next());
  }

  get nodeCount(): number {
    return this.items instanceof Deque ? this.items.nodeCount : 1;
  }

  /** Visits the list as listpacks: at once and in order or, if `isGradual`, by the capture that it returns. */
  visitNodes(visit: NodeVisitor, isGradual: boolean): Capture | undefined {
    const { items } = this;
    if (isGradual) return (items as Deque).capture(visit);
    let index = 0;
    for (const node of items instanceof Deque ? items.nodes() : [items]) visit(node.toSlice(), index++);
    return undefined;
  }

  /** Pushes the elements one after the other. */
  push(end: End, elements: readonly Slice[]): void {
    this.makeRoomFor(elements);
    const { items } = this;
    if (items instanceof Deque) {
      for (const element of elements) items.push(end, element);
      return;
    }
    for (const element of elements) {
      pushOnto(items, end, element);
      this.record.follow(items);
    }
  }

  /** The same for one element. */
  pushOne(end: End, element: Slice): void {
    const { items } = this;
    if (items instanceof Deque) items.push(end, element);
    else this.push(end, [element]);
  }

  /** Removes `count` elements, which must exist, from one end. */
  drop(end: End, count: number): void {
    this.cut(end, count);
    this.settle();
  }

  /** Keeps `count` elements from `start` on, which must exist. */
  trim(start: number, count: number): void {
    this.cut(End.Head, start);
    this.drop(End.Tail, this.length - count);
  }

  /** Moves the element at one end to an end of `destination`, which may be this very view, and shows it to `visit`. */
  move(from: End, destination: ListValue, to: End, visit: (element: Slice) => void): void {
    const element = this.cursorFrom(from).next();
    if (destination === this) {
      const copy = element.copy();
      // A node of its own may be refused memory, so such an element is not let go until it has one.
      const needsOwnNode = copy.length > this.limits.maxBytes;
      if (!needsOwnNode) this.cut(from, 1);
      this.pushOne(to, copy);
      if (needsOwnNode) this.cut(from, 1);
      this.settle();
      visit(copy);
    } else {
      destination.pushOne(to, element);
      visit(element);
      this.drop(from, 1);
    }
  }

  /** Inserts on one side of the first element equal to `pivot`, and returns whether there is one. */
  insert(pivot: Slice, side: End, element: Slice): boolean {
    this.makeRoomFor([element]);
    const { items, length } = this;
    const index = this.cursorFrom(End.Head).countUntil(pivot, length);
    if (index === length) return false;
    if (items instanceof Deque) {
      items.insert(index, side, element);
    } else {
      items.insert(positionBeside(items, items.seek(index), side), element);
      this.record.follow(items);
    }
    return true;
  }

  /** Returns whether the index exists. */
  replace(index: number, element: Slice): boolean {
    this.makeRoomFor([element]);
    const { items } = this;
    if (index < 0 || index >= this.length) return false;
    if (items instanceof Deque) items.replace(index, element);
    else items.replace(items.seek(index), element);
    this.settle();
    return true;
  }

  /** Removes up to `limit` elements equal to `unwanted`, those nearest to `from` first. Returns how many. */
  remove(unwanted: Slice, limit: number, from: End): number {
    const { items } = this;
    const count =
      items instanceof Deque ? items.removeMatches(unwanted, limit, from) : removeMatches(items, unwanted, limit, from);
    if (count > 0) this.settle();
    return count;
  }

  /** For building a list from its elements. It stays a listpack as long as it would be one node. */
  append(element: Slice): void {
    const { items, limits } = this;
    if (items instanceof Listpack && !acceptsElement(items, element, limits)) this.expand();
    this.push(End.Tail, [element]);
  }

  /** For building a list from a copy of each of its nodes, which must be valid listpacks. */
  appendListpack(bytes: Slice): void {
    const { record } = this;
    const listpack = new Listpack(record.store.arena).createFrom(bytes);
    if (listpack.count === 0) {
      record.store.arena.free(listpack.block);
      return;
    }
    this.expand().adopt(listpack.block);
    this.contract(1);
  }

  private get limits(): NodeLimits {
    return limitsFor(this.record.store.limits.listNodeSize.value);
  }

  private cut(end: End, count: number): void {
    const { items } = this;
    if (items instanceof Deque) {
      items.drop(end, count);
    } else {
      dropFrom(items, end, count);
      this.record.follow(items);
    }
  }

  /** Judges by the length of the text, as Redis does, except that empty elements are not free. */
  private makeRoomFor(elements: readonly Slice[]): void {
    const { items } = this;
    if (items instanceof Deque) return;
    const { maxBytes, maxCount } = this.limits;
    let textBytes = 0;
    for (const element of elements) textBytes += element.length;
    const sizeBytes = items.sizeBytes + Math.max(textBytes, elements.length);
    if (sizeBytes > maxBytes || items.count + elements.length > maxCount) this.expand();
  }

  /** Ends a change that may have made the list smaller. */
  private settle(): void {
    const { items } = this;
    if (items instanceof Deque) this.contract(1 / 2);
    else this.record.follow(items);
  }

  private expand(): Deque {
    const { record, items } = this;
    if (items instanceof Deque) return items;
    const { arena } = record.store;
    const deque = new Deque(arena, this.limits);
    if (items.count > 0) deque.adopt(record.isInline ? copyIntoArena(arena, items.toSlice()) : record.takeBlock());
    record.holdHandle(deque);
    this.items = deque;
    return deque;
  }

  /** Turns a deque into a listpack if it is one node, filled to no more than this share of the limit. */
  private contract(share: number): void {
    const { record } = this;
    const deque = this.items as Deque;
    if (deque.nodeCount !== 1) return;
    const node = deque.head as Listpack;
    const { maxBytes, maxCount } = this.limits;
    const fits =
      maxCount === ANY_COUNT
        ? node.sizeBytes <= maxBytes * share
        : node.count <= maxCount * share && (node.count > 1 || node.read(node.first()).length <= maxBytes);
    if (!fits) return;
    record.holdBlock(deque.surrender());
    this.items = listpackOf(record);
  }
}
