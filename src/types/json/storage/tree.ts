/**
 * A large document, in which a change costs about what it does in a small one.
 *
 * Each array or object whose text is long is a Container, and its members are cut into leaves of about a kilobyte. All
 * that is shorter stays text inside a leaf. So every change is the replacement of some bytes of one leaf. If the leaf
 * then is too long, it is cut anew by the same rule that built the tree, and that is how values become Containers.
 *
 *     {"id":7,"rows":[…],"note":"…"}      "id":7,  →  "rows":,  →  "note":"…",
 *                                                         └─  {…},{…},{…},  →  {…},{…},  →  …
 */

import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Region } from '../../../bytes/region.ts';
import { copyBytes } from '../../../bytes/region.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { Arena } from '../../../core/memory/arena.ts';
import type { Relocate } from '../../../core/memory/ref.ts';
import { ArenaAccount } from '../../../core/structures/arena-account.ts';
import type { LargeValue } from '../../../core/structures/large-value.ts';
import { hashName } from '../text/name-table.ts';
import { ArrayKind, kindAt, markAs } from '../text/number-arrays.ts';
import { Byte, opensContainer, skipName, skipString, skipValue } from '../text/scanning.ts';
import { Container, Leaf } from './container.ts';
import { FrozenTree } from './frozen-tree.ts';

const CUT_LEAF_BYTES = 1024;
/** Only a leaf of one member is longer. */
const MAX_LEAF_BYTES = 2048;
const MAX_TEXT_CONTAINER_BYTES = 3072;
const LEAVES_PER_COMPACTION_STEP = 1024;
/** Their objects on the JavaScript heap. */
const TREE_OBJECT_BYTES = 400;
const CONTAINER_OBJECT_BYTES = 700;
const LEAF_OBJECT_BYTES = 120;

const scratch = new ByteBuffer();

export class Tree implements LargeValue {
  readonly root: Container;
  /** The length of the document's text. */
  textBytes = 0;
  heapBytes = TREE_OBJECT_BYTES;
  private readonly account: ArenaAccount;
  /** By id. */
  readonly leaves: (Leaf | undefined)[] = [];
  private readonly freeIds: number[] = [];
  private frozen: FrozenTree | undefined = undefined;
  private frozenCount = 0;

  /** From the canonical text of an array or an object. */
  constructor(
    readonly arena: Arena,
    text: Slice,
  ) {
    this.account = new ArenaAccount(arena);
    this.root = this.build(text.region, text.start, text.end);
  }

  get sizeBytes(): number {
    return this.account.sizeBytes;
  }

  textOf({ block, length }: Leaf): Slice {
    return new Slice().set(this.arena.regionOf(block), this.arena.offsetOf(block), length);
  }

  /** Replaces the bytes of a leaf between two offsets in its region. The leaf thereby gains so many whole members. */
  splice(leaf: Leaf, from: number, to: number, text: Slice, gained: number): void {
    const old = this.textOf(leaf);
    const { owner } = leaf.group;
    const length = leaf.length + text.length - (to - from);
    const isAlone = leaf.count === 1 && gained === 0;
    if (
      length > 0 &&
      !leaf.child &&
      (length <= MAX_LEAF_BYTES || (isAlone && this.staysText(owner, old, from, text, length)))
    ) {
      this.spliceInPlace(leaf, old.sub(from - old.start, to - old.start), text, gained);
      return;
    }
    scratch.clear();
    scratch.appendRange(old.region, old.start, from - old.start);
    scratch.append(text);
    scratch.appendRange(old.region, to, old.end - to);
    this.addMembers(owner, leaf, scratch.toSlice());
    this.remove(leaf);
    scratch.clear();
  }

  /** Inserts members, each with its comma, at an offset in a leaf's region or, with no leaf, at the end. */
  insert(container: Container, leaf: Leaf | undefined, at: number, members: Slice, count: number): void {
    const host = leaf ?? container.last;
    if (!host || host.child || host.length > MAX_LEAF_BYTES) {
      this.addMembers(container, leaf ? leaf.previous : host, members);
    } else {
      const place = leaf ? at : this.textOf(host).end;
      this.splice(host, place, place, members, count);
    }
  }

  /** Moves a leaf to just before the member at an offset in the region of an earlier one. */
  moveBefore(moved: Leaf, leaf: Leaf, at: number): void {
    const { owner } = leaf.group;
    const text = this.textOf(leaf);
    let { previous } = leaf;
    if (at > text.start) {
      const countBefore = owner.count;
      const tail = text.sub(at - text.start);
      this.addMembers(owner, leaf, tail);
      this.spliceInPlace(leaf, tail, tail.sub(0, 0), countBefore - owner.count);
      previous = leaf;
    }
    owner.unlink(moved);
    owner.link(moved, previous);
  }

  remove(leaf: Leaf): void {
    const { owner } = leaf.group;
    this.indexNames(owner, leaf, this.textOf(leaf), false);
    owner.unlink(leaf);
    this.free(leaf);
  }

  /** Appends the container's canonical text. */
  print(container: Container, out: ByteBuffer): void {
    const start = out.length;
    out.appendByte(container.isObject ? Byte.OpenObject : Byte.OpenArray);
    for (let leaf = container.first; leaf; leaf = leaf.next) {
      out.append(this.textOf(leaf));
      if (!leaf.child) continue;
      out.length--;
      this.print(leaf.child, out);
      out.appendByte(Byte.Comma);
    }
    if (container.first) out.length--;
    out.appendByte(container.isObject ? Byte.CloseObject : Byte.CloseArray);
    if (!container.isObject) markAs(container.kind, out.region, start);
  }

  toText(): Slice {
    const out = new ByteBuffer();
    out.reserve(this.textBytes);
    this.print(this.root, out);
    return out.toSlice();
  }

  /** Until `thaw`. */
  freeze(): FrozenTree {
    this.frozen = new FrozenTree(this.root, ++this.frozenCount);
    return this.frozen;
  }

  thaw(): void {
    this.frozen = undefined;
  }

  /** Must come before a leaf's bytes are changed from outside. */
  willChange(leaf: Leaf): void {
    this.frozen?.willChange(leaf);
  }

  clone(): Tree {
    return new Tree(this.arena, this.toText());
  }

  compact(cursor: number, relocate: Relocate): number {
    const end = cursor + LEAVES_PER_COMPACTION_STEP;
    for (const leaf of this.leaves.slice(cursor, end)) if (leaf) leaf.block = relocate(leaf.block);
    return end < this.leaves.length ? end : 0;
  }

  release(effort: number): boolean {
    for (let left = effort; left > 0 && this.leaves.length > 0; left--) {
      const leaf = this.leaves.pop();
      if (leaf) this.account.free(leaf.block);
    }
    return this.leaves.length === 0;
  }

  /** Whether the value of a leaf's only member will be a string, or else not long enough for a Container. */
  private staysText(owner: Container, old: Slice, from: number, text: Slice, length: number): boolean {
    const valueAt = skipName(old.region.bytes, old.start, owner.isObject);
    const first = from === valueAt ? text.at(0) : old.region.bytes[valueAt];
    return first === Byte.Quote || length - (valueAt - old.start) <= MAX_TEXT_CONTAINER_BYTES;
  }

  private spliceInPlace(leaf: Leaf, removed: Slice, text: Slice, gained: number): void {
    const { arena, account } = this;
    const { owner } = leaf.group;
    this.willChange(leaf);
    const offset = removed.start - arena.offsetOf(leaf.block);
    const tailAt = offset + removed.length;
    const length = leaf.length + text.length - removed.length;
    const old = this.textOf(leaf);
    const block = arena.suits(leaf.block, length)
      ? leaf.block
      : account.allocate(arena.sizeToGrowTo(leaf.block, length));
    const region = arena.regionOf(block);
    const start = arena.offsetOf(block);
    if (gained < 0) this.indexNames(owner, leaf, removed, false);
    if (block !== leaf.block) {
      copyBytes(old.region, old.start, region, start, offset);
      copyBytes(old.region, old.start + tailAt, region, start + offset + text.length, leaf.length - tailAt);
      account.free(leaf.block);
    } else if (length !== leaf.length) {
      region.bytes.copyWithin(start + offset + text.length, start + tailAt, old.end);
    }
    text.copyTo(region, start + offset);
    this.textBytes += length - leaf.length;
    leaf.block = block;
    leaf.length = length;
    if (gained > 0) this.indexNames(owner, leaf, text, true);
    if (gained !== 0) owner.recount(leaf, gained);
  }

  private build(region: Region, start: number, end: number): Container {
    const isObject = region.bytes[start] === Byte.OpenObject;
    const container = new Container(this, isObject, (isObject ? undefined : kindAt(region, start)) ?? ArrayKind.Mixed);
    const members = new Slice().set(region, start + 1, end - start > 2 ? end - start - 1 : 0);
    this.tally(container, 1);
    try {
      this.addMembers(container, undefined, members);
    } catch (error) {
      this.tally(container, -1);
      throw error;
    }
    return container;
  }

  /** Cuts members, each followed by one byte, into new leaves after `previous`. If memory runs out, it adds none. */
  private addMembers(container: Container, previous: Leaf | undefined, members: Slice): void {
    const { region, end } = members;
    const { bytes } = region;
    let last = previous;
    const add = (from: number, to: number, count: number): Leaf => {
      last = this.addLeaf(container, last, new Slice().set(region, from, to - from), count);
      return last;
    };
    try {
      let runStart = members.start;
      let count = 0;
      for (let at = runStart; at < end; ) {
        const valueAt = skipName(bytes, at, container.isObject);
        const next = skipValue(bytes, valueAt) + 1;
        if (count > 0 && next - runStart > CUT_LEAF_BYTES) {
          add(runStart, at, count);
          runStart = at;
          count = 0;
        }
        if (next - valueAt > MAX_TEXT_CONTAINER_BYTES && opensContainer(bytes[valueAt])) {
          add(at, valueAt + 1, 1).child = this.build(region, valueAt, next - 1);
          runStart = next;
        } else {
          count++;
        }
        at = next;
      }
      if (count > 0) add(runStart, end, count);
    } catch (error) {
      for (; last && last !== previous; last = last.previous) this.remove(last);
      throw error;
    }
  }

  /** The last byte of the text becomes a comma. */
  private addLeaf(container: Container, previous: Leaf | undefined, text: Slice, count: number): Leaf {
    const block = this.account.allocate(text.length);
    const leaf = new Leaf(this.freeIds.pop() ?? this.leaves.length, block, text.length, count);
    const own = this.textOf(leaf);
    text.copyTo(own.region, own.start);
    own.region.bytes[own.end - 1] = Byte.Comma;
    this.leaves[leaf.id] = leaf;
    this.textBytes += leaf.length;
    this.heapBytes += LEAF_OBJECT_BYTES;
    container.link(leaf, previous);
    this.indexNames(container, leaf, own, true);
    return leaf;
  }

  private free(leaf: Leaf): void {
    const { child } = leaf;
    this.willChange(leaf);
    for (let inner = child?.first; inner; inner = inner.next) this.free(inner);
    if (child) this.tally(child, -1);
    this.account.free(leaf.block);
    this.leaves[leaf.id] = undefined;
    this.freeIds.push(leaf.id);
    this.textBytes -= leaf.length;
    this.heapBytes -= LEAF_OBJECT_BYTES;
  }

  private tally({ names }: Container, sign: 1 | -1): void {
    this.textBytes += sign;
    this.heapBytes += sign * (CONTAINER_OBJECT_BYTES + (names?.sizeBytes ?? 0));
  }

  private indexNames({ names }: Container, leaf: Leaf, { region, start, end }: Slice, isAdded: boolean): void {
    if (!names) return;
    this.heapBytes -= names.sizeBytes;
    for (let at = start; at < end; ) {
      const nameEnd = skipString(region.bytes, at);
      if (isAdded) names.add(hashName(region, at, nameEnd), leaf.id);
      else names.remove(hashName(region, at, nameEnd), leaf.id);
      at = skipValue(region.bytes, nameEnd + 1) + 1;
    }
    this.heapBytes += names.sizeBytes;
  }
}
