import { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Region } from '../../../bytes/region.ts';
import { Slice } from '../../../bytes/slice.ts';
import type { KeyRecord } from '../../../core/keyspace/key-record.ts';
import { INLINE_MAX_BYTES, Storage } from '../../../core/keyspace/key-record.ts';
import { FRAME_BYTES, flatTextOf, TEXT_AT } from '../json-value.ts';
import { MAX_JSON_BYTES, TOO_LONG } from '../limits.ts';
import { JsonNode } from '../node.ts';
import type { ArrayKind } from '../text/number-arrays.ts';
import { markAs } from '../text/number-arrays.ts';
import type { JsonText } from '../text/parser.ts';
import { Byte, opensContainer } from '../text/scanning.ts';
import type { Leaf } from './container.ts';
import { directoryBytes, MIN_DIRECTED_BYTES, planDirectory, shiftedMemberEnds, writeDirectory } from './directory.ts';
import { Tree } from './tree.ts';

/** A longer array or object is kept as a Tree. */
const MAX_FLAT_BYTES = 8192;
/** A record's encoding, from the first time that the document may have had a mark. */
const MAY_HAVE_MARKS = 1;
const NO_BYTES = new Slice();

const scratch = new ByteBuffer();
const members = new ByteBuffer();
const framed = Slice.allocate(INLINE_MAX_BYTES);
const flatText = new Slice();

/** A key's document, with the changes that concern only its text. Each makes all its nodes stale. */
export class Document {
  isChanged = false;

  constructor(readonly record: KeyRecord) {}

  get root(): JsonNode {
    const { record } = this;
    return record.isLarge ? JsonNode.ofTree(this.tree) : JsonNode.ofFlat(flatTextOf(record, flatText));
  }

  /** Its canonical text, which is a copy if it is large. */
  get text(): Slice {
    return this.record.isLarge ? this.tree.toText() : flatTextOf(this.record, new Slice());
  }

  get mayHaveMarks(): boolean {
    return this.record.encoding === MAY_HAVE_MARKS || this.record.isLarge;
  }

  /** Gives the document a whole new value. */
  store({ bytes, hasMarks, memberEnds }: JsonText): void {
    this.storeText(bytes, memberEnds);
    this.record.encoding = hasMarks ? MAY_HAVE_MARKS : 0;
  }

  /** Leaves it vacant. */
  delete(): void {
    const former = this.record.isLarge ? this.tree : undefined;
    this.record.holdInline(NO_BYTES);
    this.discard(former);
  }

  replace(node: JsonNode, value: JsonText): void {
    if (!node.parent) return void this.store(value);
    if (value.hasMarks) this.noteMarks();
    this.splice(node.parent, node.leaf, node.start, node.end, value.bytes, 0);
  }

  /** Adds canonical text, without quotes, to a string. */
  extendString(node: JsonNode, text: Slice): void {
    this.splice(node.parent ?? node, node.leaf, node.end - 1, node.end - 1, text, 0);
  }

  /** Adds a member to an object that lacks its name. */
  addMember(object: JsonNode, name: Slice, value: JsonText): void {
    if (value.hasMarks) this.noteMarks();
    members.clear();
    members.appendByte(Byte.Comma);
    members.append(name);
    members.appendByte(Byte.Colon);
    members.append(value.bytes);
    this.insertMembers(object, undefined, 1);
  }

  /** Adds elements to an array, before one of its own or else at its end. */
  addElements(array: JsonNode, before: JsonNode | undefined, values: readonly JsonText[]): void {
    members.clear();
    for (const { bytes } of values) {
      members.appendByte(Byte.Comma);
      members.append(bytes);
    }
    this.insertMembers(array, before, values.length);
  }

  /** Removes a member or element, and those after it up to `count` in all. In a tree, it stops at the end of a leaf. */
  removeRun(first: JsonNode, count: number): number {
    let last = first;
    let removed = 1;
    for (; removed < count; removed++) {
      const next = last.nextSibling;
      if (!next || next.leaf !== first.leaf) break;
      last = next;
    }
    const { bytes } = first.region;
    const hasCommaAfter = bytes[last.end] === Byte.Comma;
    const from =
      !hasCommaAfter && bytes[first.memberStart - 1] === Byte.Comma ? first.memberStart - 1 : first.memberStart;
    this.splice(
      first.parent as JsonNode,
      first.leaf,
      from,
      hasCommaAfter ? last.end + 1 : last.end,
      NO_BYTES,
      -removed,
    );
    return removed;
  }

  /** Removes a member of an object. As in Redis, the last one takes its place. */
  removeMember(member: JsonNode): void {
    const object = member.parent as JsonNode;
    const last = object.lastChild as JsonNode;
    if (last.leaf === member.leaf && last.start === member.start) return void this.removeRun(member, 1);
    const { location } = member;
    const findAgain = () => this.root.at(location) as JsonNode;
    if (object.large && last.leaf?.count === 1) {
      this.tree.moveBefore(last.leaf, member.leaf as Leaf, member.memberStart);
    } else {
      members.clear();
      members.appendByte(Byte.Comma);
      members.appendRange(last.region, last.memberStart, last.end - last.memberStart);
      this.removeRun(last, 1);
      const before = findAgain();
      this.insertMembers(before.parent as JsonNode, before, 1);
    }
    this.removeRun(findAgain(), 1);
  }

  /** Records an array's kind, as far as its text does not imply it. Its nodes stay valid. */
  setKind(array: JsonNode, kind: ArrayKind): void {
    this.willChange(array);
    if (array.large) array.large.kind = kind;
    else if (markAs(kind, array.region, array.start)) this.noteMarks();
  }

  /** Must come before a node's bytes are changed in place. */
  protected willChange({ leaf }: JsonNode): void {
    if (leaf) this.tree.willChange(leaf);
  }

  /** Throws if the document may not grow by so much. */
  checkGrowth(growthBytes: number): void {
    const textBytes = this.record.isLarge ? this.tree.textBytes : flatTextOf(this.record, flatText).length;
    if (growthBytes > 0 && textBytes + growthBytes > MAX_JSON_BYTES) throw TOO_LONG;
  }

  private get tree(): Tree {
    return this.record.handle as Tree;
  }

  private noteMarks(): void {
    this.record.encoding = MAY_HAVE_MARKS;
  }

  /** Inserts what `members` has, in which a comma comes before each. */
  private insertMembers(container: JsonNode, before: JsonNode | undefined, count: number): void {
    const { large, leaf } = container;
    members.appendByte(Byte.Comma);
    const text = members.toSlice();
    if (large) {
      this.checkGrowth(text.length - 1);
      large.tree.insert(large, before?.leaf, before?.memberStart ?? 0, text.sub(1), count);
      this.isChanged = true;
    } else if (before) {
      this.splice(container, leaf, before.memberStart, before.memberStart, text.sub(1), count);
    } else {
      const at = container.end - 1;
      this.splice(container, leaf, at, at, text.sub(at === container.start + 1 ? 1 : 0, text.length - 1), count);
    }
    members.clear();
  }

  /** Replaces bytes within `container`, which thereby gains so many members. */
  private splice(
    container: JsonNode,
    leaf: Leaf | undefined,
    from: number,
    to: number,
    text: Slice,
    gained: number,
  ): void {
    const growthBytes = text.length - (to - from);
    this.checkGrowth(growthBytes);
    if (leaf) {
      this.tree.splice(leaf, from, to, text, container.large ? gained : 0);
    } else if (growthBytes === 0) {
      text.copyTo(container.region, from);
    } else {
      const old = flatTextOf(this.record, flatText);
      const keepsMembers = gained === 0 || container.parent !== undefined;
      scratch.clear();
      scratch.appendRange(old.region, old.start, from - old.start);
      scratch.append(text);
      scratch.appendRange(old.region, to, old.end - to);
      this.storeText(
        scratch.toSlice(),
        keepsMembers ? shiftedMemberEnds(old, from - old.start, growthBytes) : undefined,
      );
      scratch.clear();
    }
    this.isChanged = true;
  }

  private storeText(text: Slice, memberEnds: readonly number[] | undefined): void {
    const { record } = this;
    const former = record.isLarge ? this.tree : undefined;
    if (text.length > MAX_FLAT_BYTES && opensContainer(text.at(0)))
      record.holdHandle(new Tree(record.store.arena, text));
    else this.storeFlat(text, planDirectory(text, memberEnds));
    this.discard(former);
  }

  private storeFlat(text: Slice, memberEnds: readonly number[]): void {
    const { record } = this;
    const { arena } = record.store;
    const sizeBytes = FRAME_BYTES + text.length + directoryBytes(text, memberEnds);
    if (sizeBytes <= INLINE_MAX_BYTES && record.suitsInline(sizeBytes)) {
      writeFrame(framed.region, framed.start, text, memberEnds);
      record.holdInline(framed.sub(0, sizeBytes));
      return;
    }
    if (record.storage !== Storage.Block || !arena.suits(record.block, sizeBytes))
      record.holdBlock(arena.allocate(sizeBytes));
    writeFrame(arena.regionOf(record.block), arena.offsetOf(record.block), text, memberEnds);
  }

  private discard(former: Tree | undefined): void {
    this.isChanged = true;
    if (former) this.record.edit?.db.context.reclaimer.add(former);
  }
}

function writeFrame(region: Region, start: number, text: Slice, memberEnds: readonly number[]): void {
  const textEnd = start + TEXT_AT + text.length;
  region.view.setInt32(start, text.length, true);
  region.bytes[start + TEXT_AT - 1] = Byte.OpenArray;
  text.copyTo(region, start + TEXT_AT);
  region.bytes[textEnd] = Byte.CloseArray;
  if (text.length >= MIN_DIRECTED_BYTES) writeDirectory(region, textEnd + 1, memberEnds);
}
