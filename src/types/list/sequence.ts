/** Reading and changing a listpack from either end, whether it stands alone or is one node of a deque. */
import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { type Element, type Listpack, NOWHERE, type Position, toStored } from '../../core/structures/listpack.ts';
import {
  bodyBytesAt,
  END_MARK,
  elementBytesBefore,
  HEADER_BYTES,
  holdsAt,
  integerAt,
  stringHeaderBytes,
  withBackLength,
} from '../../core/structures/listpack-format.ts';
import type { Rows } from '../../core/structures/packed-rows.ts';
import { INT64_MAX_TEXT_LENGTH, type Int64, writeDecimal } from '../../numbers/int64.ts';
import type { DequeNode } from './deque-node.ts';

/** An end of a sequence or, as a direction, the end that one starts from. */
export enum End {
  Head,
  Tail,
}

export function opposite(end: End): End {
  return end === End.Head ? End.Tail : End.Head;
}

export function positionAtEnd(listpack: Listpack, end: End): Position {
  return end === End.Head ? listpack.first() : listpack.last();
}

export function pushOnto(listpack: Listpack, end: End, element: Element): void {
  listpack.insert(end === End.Head ? HEADER_BYTES : NOWHERE, element);
}

/** The position to insert at, for an element that goes on that side of the one at `position`. */
export function positionBeside(listpack: Listpack, position: Position, side: End): Position {
  return side === End.Head ? position : listpack.next(position);
}

/** Removes `count` elements, which must exist, from one end. */
export function dropFrom(listpack: Listpack, end: End, count: number): void {
  if (count > 0) listpack.remove(end === End.Head ? HEADER_BYTES : listpack.seek(listpack.count - count), count);
}

/** Removes up to `limit` elements equal to `unwanted`, those nearest to `from` first. Returns how many. */
export function removeMatches(listpack: Listpack, unwanted: Element, limit: number, from: End): number {
  const stored = toStored(unwanted);
  let count = 0;
  if (from === End.Head) {
    for (let position = listpack.first(); count < limit; count++) {
      position = listpack.find(stored, 1, position);
      if (position === NOWHERE) break;
      position = listpack.remove(position);
    }
    return count;
  }
  listpack.touch(HEADER_BYTES);
  for (let position = listpack.last(); position !== NOWHERE && count < limit; ) {
    const { region } = listpack;
    const at = listpack.base + position;
    const previous = listpack.previous(position);
    if (holdsAt(region, at, bodyBytesAt(region, at), stored)) {
      listpack.remove(position);
      count++;
    }
    position = previous;
  }
  return count;
}

/** Many searches end so near their start that loading ahead would be in vain. */
const UNEXPECTED_STEPS = 2;

const digits = Slice.allocate(INT64_MAX_TEXT_LENGTH);

/**
 * Walks a listpack in one direction, and on into its neighbours if it is a node. The caller counts the elements: there
 * must be one for each step. Any change to the sequence makes the cursor stale.
 */
export class Cursor {
  private readonly text = new Slice();
  private listpack: Listpack;
  private expectedCount = 0;
  private region: Region;
  /** The boundary between the elements that have been passed and the rest, as an offset in the region. */
  private boundary: number;
  /** The offset of the listpack's first element. */
  private start: number;
  private bodyBytes = 0;

  /** The first step takes the element at `position`, which has this index in the listpack. */
  constructor(
    listpack: Listpack,
    position: Position,
    private readonly from: End,
    private readonly firstIndex: number,
  ) {
    const { region, base } = listpack;
    const at = base + position;
    this.listpack = listpack;
    this.region = region;
    this.start = base + HEADER_BYTES;
    this.boundary = from === End.Head ? at : at + withBackLength(bodyBytesAt(region, at));
  }

  /** Says that up to so many steps are coming, whose elements are then loaded into the cache together. */
  expect(count: number): this {
    this.expectedCount = count;
    this.listpack.touch(this.boundary - this.listpack.base, this.from === End.Head ? count : -count);
    return this;
  }

  /** The next element, valid until any cursor's next step. */
  next(): Slice {
    const at = this.step();
    const { region } = this;
    const headerBytes = stringHeaderBytes(region.bytes[at]);
    if (headerBytes > 0) return this.text.set(region, at + headerBytes, this.bodyBytes - headerBytes);
    const end = writeDecimal(integerAt(region, at) as Int64, digits.region.bytes, digits.start);
    return this.text.set(digits.region, digits.start, end - digits.start);
  }

  /** In place of any steps: shows `visit` so many elements, as rows of one listpack after another. */
  visitRuns(count: number, visit: (rows: Rows) => void): void {
    const isBackward = this.from === End.Tail;
    let { listpack } = this;
    let boundary = this.boundary - listpack.base;
    let aheadCount = isBackward ? this.firstIndex + 1 : listpack.count - this.firstIndex;
    for (let left = count; ; aheadCount = listpack.count) {
      const runCount = Math.min(left, aheadCount);
      visit({ listpack, width: 1, boundary, count: runCount, isBackward });
      left -= runCount;
      if (left === 0) return;
      listpack = (isBackward ? (listpack as DequeNode).before : (listpack as DequeNode).after) as DequeNode;
      boundary = isBackward ? listpack.sizeBytes - 1 : HEADER_BYTES;
    }
  }

  /** Steps past the next element equal to `wanted`. Returns how many came before it, or `limit` after so many. */
  countUntil(wanted: Element, limit: number): number {
    const stored = toStored(wanted);
    for (let count = 0; count < limit; count++) {
      if (count === UNEXPECTED_STEPS && this.expectedCount === 0) this.expect(limit);
      const at = this.step();
      if (holdsAt(this.region, at, this.bodyBytes, stored)) return count;
    }
    return limit;
  }

  /** Passes one element, and returns its offset in `region`. */
  private step(): number {
    if (this.from === End.Head) {
      if (this.region.bytes[this.boundary] === END_MARK) this.enter((this.listpack as DequeNode).after as DequeNode);
      const at = this.boundary;
      this.bodyBytes = bodyBytesAt(this.region, at);
      this.boundary = at + withBackLength(this.bodyBytes);
      return at;
    }
    if (this.boundary === this.start) this.enter((this.listpack as DequeNode).before as DequeNode);
    this.boundary -= elementBytesBefore(this.region, this.boundary);
    this.bodyBytes = bodyBytesAt(this.region, this.boundary);
    return this.boundary;
  }

  private enter(node: DequeNode): void {
    this.listpack = node;
    this.region = node.region;
    this.start = node.base + HEADER_BYTES;
    this.boundary = this.from === End.Head ? this.start : node.base + node.sizeBytes - 1;
    this.expect(this.expectedCount);
  }
}
