import type { Region } from '../../bytes/region.ts';
import { EMPTY_REGION, equalBytes } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { parseInt64Range } from '../../numbers/int64.ts';
import type { Container, Leaf } from './storage/container.ts';
import { entryBytesFor, MIN_DIRECTED_BYTES, memberLengthAt } from './storage/directory.ts';
import type { Tree } from './storage/tree.ts';
import { hashName } from './text/name-table.ts';
import { ArrayKind, kindAt, roundFor } from './text/number-arrays.ts';
import { isFloatText, readNumber } from './text/numbers.ts';
import {
  Byte,
  closesContainer,
  LAST_MARK,
  opensContainer,
  skipName,
  skipString,
  skipValue,
  startsNumber,
} from './text/scanning.ts';
import { unquoted } from './text/strings.ts';

export type JsonType = 'null' | 'boolean' | 'integer' | 'number' | 'string' | 'array' | 'object';

/** The way from the root to a value: indexes, and names as canonical text. Unlike a node, it outlasts a change. */
export type Location = readonly (number | Slice)[];

const UNKNOWN = -1;
const NO_DIRECTORY = 0;

/** A view of one value in a document or a text. It is valid until the document changes or the command ends. */
export class JsonNode {
  private knownEnd = UNKNOWN;
  private directoryAt = NO_DIRECTORY;

  /**
   * `memberStart` is where its name starts, if it has one. `leaf` holds its text, in a tree. For a `large` value the
   * text is empty.
   */
  private constructor(
    readonly region: Region,
    readonly memberStart: number,
    readonly start: number,
    readonly parent: JsonNode | undefined,
    readonly index: number,
    readonly leaf: Leaf | undefined,
    readonly large: Container | undefined,
  ) {}

  static ofText({ region, start, end }: Slice): JsonNode {
    const node = new JsonNode(region, start, start, undefined, 0, undefined, undefined);
    node.knownEnd = end;
    return node;
  }

  /** For the text of a stored document, which its directory follows. */
  static ofFlat(text: Slice): JsonNode {
    const node = JsonNode.ofText(text);
    if (text.length >= MIN_DIRECTED_BYTES && text.region.bytes[text.end + 1] !== 0) node.directoryAt = text.end + 1;
    return node;
  }

  static ofTree({ root }: Tree): JsonNode {
    const node = new JsonNode(EMPTY_REGION, 0, 0, undefined, 0, undefined, root);
    node.knownEnd = 0;
    return node;
  }

  get end(): number {
    if (this.knownEnd === UNKNOWN) this.knownEnd = skipValue(this.region.bytes, this.start);
    return this.knownEnd;
  }

  get isObject(): boolean {
    return this.large ? this.large.isObject : this.firstByte === Byte.OpenObject;
  }

  get isArray(): boolean {
    return this.isContainer && !this.isObject;
  }

  get isContainer(): boolean {
    return this.large !== undefined || opensContainer(this.firstByte);
  }

  get isNumber(): boolean {
    return !this.large && startsNumber(this.firstByte);
  }

  /** As JSON.TYPE gives it. */
  get type(): JsonType {
    if (this.isContainer) return this.isObject ? 'object' : 'array';
    const { firstByte } = this;
    if (firstByte === Byte.Quote) return 'string';
    if (!startsNumber(firstByte)) return firstByte === Byte.N ? 'null' : 'boolean';
    return isFloatText(this.region.bytes, this.start, this.end) ? 'number' : 'integer';
  }

  /** The canonical text of a value that is not `large`. It may have marks; `toJson` in `printing.ts` has none. */
  get text(): Slice {
    return new Slice().set(this.region, this.start, this.end - this.start);
  }

  /** Of a boolean. */
  get isTrue(): boolean {
    return this.firstByte === Byte.T;
  }

  /** Of a number. An integer past 2^53 is rounded. */
  get number(): number {
    return roundFor(this.parent?.statedKind ?? ArrayKind.Mixed, readNumber(this.text));
  }

  /** Undefined unless it is a signed 64-bit integer. */
  get integer(): Int64 | undefined {
    return parseInt64Range(this.region, this.start, this.end - this.start);
  }

  /** Of a string: its UTF-8. */
  get string(): Slice {
    return unquoted(this.text);
  }

  /** Of a member of an object: its name as canonical text. */
  get nameText(): Slice {
    return new Slice().set(this.region, this.memberStart, this.start - 1 - this.memberStart);
  }

  /** The same as UTF-8. */
  get name(): Slice {
    return unquoted(this.nameText);
  }

  /** Of an array, if its kind is recorded and not only implied by its text. */
  get statedKind(): ArrayKind | undefined {
    if (this.large) return this.large.kind;
    return this.firstByte <= LAST_MARK ? this.firstByte : undefined;
  }

  /** Of an array. Undefined if it is empty. */
  get kind(): ArrayKind | undefined {
    if (this.large) return this.large.count > 0 ? this.large.kind : undefined;
    return kindAt(this.region, this.start);
  }

  /** How many containers it lies in. */
  get depth(): number {
    return this.parent ? this.parent.depth + 1 : 0;
  }

  get location(): Location {
    const { parent } = this;
    return parent ? [...parent.location, parent.isObject ? this.nameText.copy() : this.index] : [];
  }

  /** Of a container: the number of its members. */
  get count(): number {
    if (this.large) return this.large.count;
    let count = 0;
    for (let child = this.firstChild; child; child = child.nextSibling) count++;
    return count;
  }

  /** Undefined for a scalar too. */
  get firstChild(): JsonNode | undefined {
    if (this.large) return this.large.first && this.firstIn(this.large.first, 0);
    if (!this.isContainer || closesContainer(this.region.bytes[this.start + 1])) return undefined;
    return this.childAt(this.region, this.start + 1, 0, this.leaf);
  }

  /** The `index` of the result means nothing. */
  get lastChild(): JsonNode | undefined {
    let last = this.large?.last ? this.firstIn(this.large.last, 0) : this.firstChild;
    for (let next = last?.nextSibling; next; next = next.nextSibling) last = next;
    return last;
  }

  get nextSibling(): JsonNode | undefined {
    const { region, end, leaf, index } = this;
    const parent = this.parent as JsonNode;
    if (parent.large && leaf && end + 1 === parent.large.tree.arena.offsetOf(leaf.block) + leaf.length) {
      return leaf.next && parent.firstIn(leaf.next, index + 1);
    }
    return region.bytes[end] === Byte.Comma ? parent.childAt(region, end + 1, index + 1, leaf) : undefined;
  }

  children(): JsonNode[] {
    const children: JsonNode[] = [];
    for (let child = this.firstChild; child; child = child.nextSibling) children.push(child);
    return children;
  }

  /** Of an array, by an index of 0 or more. */
  element(index: number): JsonNode | undefined {
    if (this.large) {
      if (index >= this.large.count) return undefined;
      const { leaf, place } = this.large.locate(index);
      const { region, start } = this.large.tree.textOf(leaf);
      return this.childAt(region, skipElements(region.bytes, start, place), index, leaf);
    }
    if (closesContainer(this.region.bytes[this.start + 1])) return undefined;
    const at =
      this.directoryAt === NO_DIRECTORY
        ? skipElements(this.region.bytes, this.start + 1, index)
        : this.directedElement(index);
    return at === UNKNOWN ? undefined : this.childAt(this.region, at, index, this.leaf);
  }

  /** Of an object, by the canonical text of a name. The `index` of the result means nothing. */
  member(name: Slice): JsonNode | undefined {
    if (this.large) return this.largeMember(this.large, name);
    if (this.directoryAt !== NO_DIRECTORY) return this.directedMember(name);
    if (this.region.bytes[this.start + 1] === Byte.CloseObject) return undefined;
    return this.scanFor(name, this.region, this.start + 1, Number.POSITIVE_INFINITY, this.leaf);
  }

  /** Undefined if nothing is there any more. */
  at(location: Location): JsonNode | undefined {
    let node: JsonNode | undefined = this;
    for (const step of location) {
      if (typeof step === 'number') node = node?.isArray ? node.element(step) : undefined;
      else node = node?.isObject ? node.member(step) : undefined;
    }
    return node;
  }

  private get firstByte(): number {
    return this.region.bytes[this.start];
  }

  private childAt(region: Region, memberStart: number, index: number, leaf: Leaf | undefined): JsonNode {
    const { large } = this;
    const start = skipName(region.bytes, memberStart, this.isObject);
    const child = new JsonNode(region, memberStart, start, this, index, leaf, large && leaf?.child);
    if (large && leaf?.count === 1) child.knownEnd = memberStart + leaf.length - 1;
    return child;
  }

  private firstIn(leaf: Leaf, index: number): JsonNode {
    const { arena } = leaf.group.owner.tree;
    return this.childAt(arena.regionOf(leaf.block), arena.offsetOf(leaf.block), index, leaf);
  }

  private scanFor(
    name: Slice,
    region: Region,
    start: number,
    count: number,
    leaf: Leaf | undefined,
  ): JsonNode | undefined {
    const { bytes } = region;
    for (let at = start, left = count; ; at++) {
      const nameEnd = skipString(bytes, at);
      if (nameEnd - at === name.length && equalBytes(region, at, name.region, name.start, name.length)) {
        return this.childAt(region, at, 0, leaf);
      }
      if (--left === 0) return undefined;
      at = skipValue(bytes, nameEnd + 1);
      if (bytes[at] !== Byte.Comma) return undefined;
    }
  }

  private largeMember({ names, tree }: Container, name: Slice): JsonNode | undefined {
    return names?.find(hashName(name.region, name.start, name.end), (id) => {
      const leaf = tree.leaves[id] as Leaf;
      const { region, start } = tree.textOf(leaf);
      return this.scanFor(name, region, start, leaf.count, leaf);
    });
  }

  private directedMember(name: Slice): JsonNode | undefined {
    const { region } = this;
    const { bytes } = region;
    const nameLength = name.length;
    const lastLetter = name.at(nameLength - 2);
    for (let entryAt = this.directoryAt, at = this.start + 1; ; ) {
      const length = memberLengthAt(region, entryAt);
      if (length === 0) return undefined;
      const mayMatch = length > nameLength && bytes[at + nameLength - 2] === lastLetter;
      if (mayMatch && equalBytes(region, at, name.region, name.start, nameLength)) {
        const member = new JsonNode(region, at, at + nameLength + 1, this, 0, undefined, undefined);
        member.knownEnd = at + length - 1;
        return member;
      }
      entryAt += entryBytesFor(length);
      at += length;
    }
  }

  private directedElement(index: number): number {
    for (let entryAt = this.directoryAt, at = this.start + 1, left = index; ; left--) {
      const length = memberLengthAt(this.region, entryAt);
      if (length === 0) return UNKNOWN;
      if (left === 0) return at;
      entryAt += entryBytesFor(length);
      at += length;
    }
  }
}

/** UNKNOWN if the array ends first. */
function skipElements(bytes: Buffer, start: number, count: number): number {
  let at = start;
  for (let left = count; left > 0; left--) {
    at = skipValue(bytes, at);
    if (bytes[at++] !== Byte.Comma) return UNKNOWN;
  }
  return at;
}
