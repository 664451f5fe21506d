/**
 * Where a graph's nodes are kept. A directory leads from a node's id to its block, and links are ids, so a block can
 * move without its neighbours knowing.
 *
 *     node:  level │ unused │ the owner's two words │ vector │ list of layer 0 │ … │ list of layer `level`
 *     list:  count │ capacity │ `capacity` ids │ `capacity` distances                   (all words but the vector)
 */
import { EMPTY_REGION } from '../../../bytes/region.ts';
import { Slice } from '../../../bytes/slice.ts';
import { NULL, type Ref, type Relocate } from '../../memory/ref.ts';
import type { ArenaAccount } from '../arena-account.ts';

/** A small integer that names a node of one graph. */
export type NodeId = number;
export const NO_NODE = -1;

/** A word that sorts as a distance does. See `distanceOf`. */
export type DistanceKey = number;

const WORD_BYTES = 4;
const OWNER_WORD = 2;
export const VECTOR_OFFSET = 16;
const CAPACITY_WORD = 1;
const LIST_HEADER_WORDS = 2;
const MIN_DIRECTORY_SLOTS = 4;

/** A view of one node's links in one layer, valid until the node is freed or moved. They are in no order. */
export class LinkList {
  words = EMPTY_REGION.words;
  at = 0;

  get count(): number {
    return this.words[this.at];
  }

  get capacity(): number {
    return this.words[this.at + CAPACITY_WORD];
  }

  get isFull(): boolean {
    return this.count === this.capacity;
  }

  idAt(index: number): NodeId {
    return this.words[this.at + LIST_HEADER_WORDS + index];
  }

  distanceAt(index: number): DistanceKey {
    return this.words[this.at + LIST_HEADER_WORDS + this.capacity + index];
  }

  ids(): Int32Array {
    return this.words.slice(this.at + LIST_HEADER_WORDS, this.at + LIST_HEADER_WORDS + this.count);
  }

  /** -1 if there is no link to it. */
  indexOf(id: NodeId): number {
    let index = this.count - 1;
    while (index >= 0 && this.idAt(index) !== id) index--;
    return index;
  }

  sharesNodeWith(other: LinkList): boolean {
    for (let index = 0; index < this.count; index++) if (other.indexOf(this.idAt(index)) >= 0) return true;
    return false;
  }

  /** The index of the longest link, or 0 if there is none. */
  findLongest(): number {
    let longest = 0;
    for (let index = 1; index < this.count; index++)
      if (this.distanceAt(index) > this.distanceAt(longest)) longest = index;
    return longest;
  }

  set(index: number, id: NodeId, distance: DistanceKey): void {
    this.words[this.at + LIST_HEADER_WORDS + index] = id;
    this.words[this.at + LIST_HEADER_WORDS + this.capacity + index] = distance;
  }

  add(id: NodeId, distance: DistanceKey): void {
    this.set(this.words[this.at]++, id, distance);
  }

  /** There must be a link to it. */
  remove(id: NodeId): void {
    const index = this.indexOf(id);
    const last = --this.words[this.at];
    this.set(index, this.idAt(last), this.distanceAt(last));
  }
}

export class Nodes {
  /** Every id is below this. */
  idLimit = 0;
  directory = NULL;
  private slots = EMPTY_REGION.words;
  private firstSlot = 0;
  private slotCount = 0;

  /** `vectorBytes` is a multiple of 8. */
  constructor(
    readonly account: ArenaAccount,
    readonly vectorBytes: number,
  ) {}

  pointAt(directory: Ref): void {
    const { arena } = this.account;
    const isEmpty = directory === NULL;
    this.directory = directory;
    this.slots = (isEmpty ? EMPTY_REGION : arena.regionOf(directory)).words;
    this.firstSlot = arena.offsetOf(directory) >> 2;
    this.slotCount = isEmpty ? 0 : arena.capacityOf(directory) >> 2;
  }

  /** NULL for an id that has no node. */
  blockOf(id: NodeId): Ref {
    return this.slots[this.firstSlot + id] as Ref;
  }

  setBlock(id: NodeId, block: Ref): void {
    this.slots[this.firstSlot + id] = block;
  }

  has(id: NodeId): boolean {
    return this.blockOf(id) !== NULL;
  }

  /** The next id, which has no node yet. */
  takeId(): NodeId {
    if (this.idLimit === this.slotCount) this.resizeDirectory();
    this.setBlock(this.idLimit, NULL);
    return this.idLimit++;
  }

  /** Gives up the highest id, which has no node. */
  dropLastId(): void {
    if (--this.idLimit < this.slotCount / 4 && this.idLimit >= MIN_DIRECTORY_SLOTS) this.resizeDirectory();
  }

  /** Makes a node with no links, and with room for so many in each of its layers. */
  create(id: NodeId, vector: Slice, capacities: readonly number[]): void {
    const { account, vectorBytes } = this;
    const listWords = capacities.reduce((total, capacity) => total + LIST_HEADER_WORDS + 2 * capacity, 0);
    const block = account.allocate(VECTOR_OFFSET + vectorBytes + listWords * WORD_BYTES);
    const region = account.arena.regionOf(block);
    const offset = account.arena.offsetOf(block);
    const { words } = region;
    words.fill(0, offset >> 2, (offset + VECTOR_OFFSET) >> 2)[offset >> 2] = capacities.length - 1;
    vector.copyTo(region, offset + VECTOR_OFFSET);
    let at = (offset + VECTOR_OFFSET + vectorBytes) >> 2;
    for (const capacity of capacities) {
      words[at] = 0;
      words[at + CAPACITY_WORD] = capacity;
      at += LIST_HEADER_WORDS + 2 * capacity;
    }
    this.setBlock(id, block);
  }

  /** Makes a node from the block of another graph's, without its owner's words. */
  copy(id: NodeId, block: Ref): void {
    this.setBlock(id, this.account.duplicate(block));
    this.setOwnerWord(id, 0, 0);
    this.setOwnerWord(id, 1, 0);
  }

  free(id: NodeId): void {
    this.account.free(this.blockOf(id));
    this.setBlock(id, NULL);
  }

  levelOf(id: NodeId): number {
    return this.wordOf(id, 0);
  }

  ownerWord(id: NodeId, index: 0 | 1): number {
    return this.wordOf(id, OWNER_WORD + index);
  }

  setOwnerWord(id: NodeId, index: 0 | 1, word: number): void {
    const { arena } = this.account;
    const block = this.blockOf(id);
    arena.regionOf(block).words[(arena.offsetOf(block) >> 2) + OWNER_WORD + index] = word;
  }

  /** Valid until the node is freed or moved. */
  vectorOf(id: NodeId, into = new Slice()): Slice {
    const { arena } = this.account;
    const block = this.blockOf(id);
    return into.set(arena.regionOf(block), arena.offsetOf(block) + VECTOR_OFFSET, this.vectorBytes);
  }

  /** The layer must not be above the node's level. */
  linksOf(id: NodeId, layer: number, into = new LinkList()): LinkList {
    const { arena } = this.account;
    const block = this.blockOf(id);
    into.words = arena.regionOf(block).words;
    into.at = (arena.offsetOf(block) + VECTOR_OFFSET + this.vectorBytes) >> 2;
    for (let passed = 0; passed < layer; passed++) into.at += LIST_HEADER_WORDS + 2 * into.capacity;
    return into;
  }

  relocateDirectory(relocate: Relocate): void {
    if (this.directory !== NULL) this.pointAt(relocate(this.directory));
  }

  freeDirectory(): void {
    if (this.directory !== NULL) this.account.free(this.directory);
    this.pointAt(NULL);
  }

  private wordOf(id: NodeId, index: number): number {
    const { arena } = this.account;
    const block = this.blockOf(id);
    return arena.regionOf(block).words[(arena.offsetOf(block) >> 2) + index];
  }

  private resizeDirectory(): void {
    const { account, directory, idLimit } = this;
    const sizeBytes = Math.max(2 * idLimit, MIN_DIRECTORY_SLOTS) * WORD_BYTES;
    this.pointAt(
      directory === NULL ? account.allocate(sizeBytes) : account.move(directory, sizeBytes, idLimit * WORD_BYTES),
    );
  }
}
