/**
 * The entries of a stream: nodes, in a map by master id whose payload is
 *
 *     the node's block: 4 bytes │ capture stamp: 4 │ a position in the node before which every entry is deleted: 4
 *
 * That position spares a stream that is trimmed at each addition from walking over the same deleted entries again.
 */
import type { Slice } from '../../bytes/slice.ts';
import type { EncodingLimits } from '../../core/keyspace/store.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { type CaptureState, type StreamVisitor, walkRecords } from './capture.ts';
import { IdMap } from './id-map.ts';
import type { StreamId } from './stream-id.ts';
import { StreamNode, type TextSink } from './stream-node.ts';
import type { NodeSurvey } from './stream-node-check.ts';

const STAMP_OFFSET = 4;
const LIVE_FROM_OFFSET = 8;
const PAYLOAD_BYTES = 12;

/** Neither a node nor one entry may pass this size. */
export const NODE_MAX_BYTES = 2 ** 30;

/** One entry, valid until the stream is next used. */
export interface Entry {
  readonly id: StreamId;
  readonly fieldCount: number;
  readTexts(sink: TextSink): void;
}

export interface Trim {
  /** The length to come down to, or the least id to keep. */
  readonly threshold: number | StreamId;
  readonly isApproximate: boolean;
  /** No node is touched that could bring the number removed above this. */
  readonly limit: number;
}

export function totalLength(texts: readonly Slice[]): number {
  let length = 0;
  for (let index = 0; index < texts.length; index++) length += texts[index].length;
  return length;
}

/** The moves of its one cursor return the live entry that they end on, if any. */
export class Entries {
  length = 0;
  readonly nodes: IdMap;
  private readonly node: StreamNode;
  /** Whether `node` and the map's cursor are still on the last node, where the latest addition left them. */
  private isAtTail = false;

  constructor(
    private readonly account: ArenaAccount,
    private readonly capture: CaptureState,
    private readonly limits: EncodingLimits,
  ) {
    this.nodes = new IdMap(account, PAYLOAD_BYTES);
    this.node = new StreamNode(account);
  }

  park(out: DescriptorWriter): void {
    out.word(this.length);
    this.nodes.park(out);
  }

  unpark(descriptor: DescriptorReader): void {
    this.isAtTail = false;
    this.length = descriptor.word();
    this.nodes.unpark(descriptor);
  }

  /** The first id in any node, even if its entry is deleted. */
  get firstStoredId(): StreamId | undefined {
    this.isAtTail = false;
    return this.nodes.first() ? this.nodes.id : undefined;
  }

  /** `id` must be above all others. `texts` are fields and values in turn. */
  append(id: StreamId, texts: readonly Slice[]): void {
    const textBytes = totalLength(texts);
    const { node, nodes } = this;
    const hasTail = this.isAtTail || this.openNode(nodes.last());
    if (hasTail && this.hasRoomFor(textBytes)) {
      this.preserve();
    } else {
      if (hasTail) nodes.block = node.seal();
      node.create(id, texts, hasTail ? node.sizeBytes : 0);
      this.insertNode(id, node.block);
    }
    const { block } = node;
    node.append(id, texts, textBytes);
    if (node.block !== block) nodes.block = node.block;
    this.length++;
    this.isAtTail = true;
  }

  /** Adds a copy of a node that has been checked, if its ids are in order and clear of the other nodes. */
  addNode(masterId: StreamId, listpack: Slice, { liveCount, greatestId, isOrdered }: NodeSurvey): boolean {
    const { account, node, nodes } = this;
    if (!isOrdered) return false;
    if (this.openNode(nodes.seekAtMost(greatestId)) && node.last() && !node.id.isBefore(masterId)) return false;
    const block = account.allocate(listpack.length);
    listpack.copyTo(account.arena.regionOf(block), account.arena.offsetOf(block));
    this.insertNode(masterId, block);
    this.length += liveCount;
    return true;
  }

  /** Appends the live entries of a node that has been checked, as long as each is above all others. */
  appendNode(masterId: StreamId, listpack: Slice): boolean {
    const source = new StreamNode(this.account).openAt(listpack.region, listpack.start, masterId);
    for (let isOn = source.moveToPosition(0); isOn; isOn = source.next()) {
      if (source.isDeleted) continue;
      const previousId = source.id.previous();
      if (previousId === undefined || this.last()?.id.isAfter(previousId)) return false;
      const texts: Slice[] = [];
      source.readTexts({ bulk: (text) => texts.push(text.copy()) });
      this.dropDeletedAfter(previousId);
      this.append(source.id, texts);
    }
    return true;
  }

  first(): Entry | undefined {
    return this.openNode(this.nodes.first()) ? this.liveForward(this.enterNode()) : undefined;
  }

  last(): Entry | undefined {
    return this.openNode(this.nodes.last()) ? this.liveBackward(this.node.last()) : undefined;
  }

  next(): Entry | undefined {
    return this.liveForward(this.node.next());
  }

  previous(): Entry | undefined {
    return this.liveBackward(this.node.previous());
  }

  /** Whether any live entry is above `id`. */
  hasAfter(id: StreamId): boolean {
    const { node } = this;
    if (!this.openNode(this.nodes.last())) return false;
    if (node.liveCount > 0 && node.masterId.isAfter(id)) return true;
    return this.liveBackward(node.last())?.id.isAfter(id) ?? false;
  }

  seekAtLeast(id: StreamId): Entry | undefined {
    const { node } = this;
    if (!this.openNode(this.nodes.seekAtMost(id))) return this.first();
    // Readers mostly follow close behind the writer, so the end is worth a look before a walk from the start.
    if (this.nodes.isAtLast && node.last() && !node.id.isAfter(id)) return this.liveForward(node.id.equals(id));
    node.touch();
    return this.liveForward(this.enterNode() && node.passBefore(id));
  }

  seekAtMost(id: StreamId): Entry | undefined {
    const { node } = this;
    if (!this.openNode(this.nodes.seekAtMost(id))) return undefined;
    let isOn = node.last();
    while (isOn && node.id.isAfter(id)) isOn = node.previous();
    return this.liveBackward(isOn);
  }

  /** Given the entry that the cursor is on, it tries the next one first. */
  find(id: StreamId, current?: Entry): Entry | undefined {
    const next = current && this.next();
    if (next?.id.equals(id)) return next;
    const entry = this.seekAtLeast(id);
    return entry?.id.equals(id) ? entry : undefined;
  }

  /** Returns whether there was such an entry. */
  delete(id: StreamId): boolean {
    if (this.find(id) === undefined) return false;
    this.preserve();
    this.length--;
    if (this.node.liveCount === 1) {
      this.removeNode();
    } else {
      this.node.markDeleted();
      this.countDeleted(1);
    }
    return true;
  }

  /**
   * Removes old entries, and returns how many. With `mayRemove`, each is offered to it first and stays if refused;
   * without, an approximate trim removes whole nodes only.
   */
  trim({ threshold, isApproximate, limit }: Trim, mayRemove?: (id: StreamId) => boolean): number {
    const { node, nodes } = this;
    const lengthBefore = this.length;
    if (typeof threshold === 'number' && lengthBefore <= threshold) return 0;
    let from: StreamId | undefined;
    for (let isOn = nodes.first(); this.openNode(isOn); isOn = from !== undefined && nodes.seekAtLeast(from)) {
      if (lengthBefore - this.length + node.liveCount > limit) break;
      from = node.masterId.next();
      const isAllExcess =
        typeof threshold === 'number'
          ? this.length - node.liveCount >= threshold
          : node.last() && node.id.isBefore(threshold);
      if (mayRemove !== undefined || !(isAllExcess || isApproximate)) this.trimNode(threshold, mayRemove);
      // Redis refuses a dump that has a node with no live entry.
      if ((isAllExcess && mayRemove === undefined) || node.liveCount === 0) {
        this.length -= node.liveCount;
        this.removeNode();
      }
      if (!isAllExcess || (typeof threshold === 'number' && this.length <= threshold)) break;
    }
    return lengthBefore - this.length;
  }

  /** Removes every trace of the entries above `id`, which must all be deleted ones. */
  dropDeletedAfter(id: StreamId): void {
    const { node, nodes } = this;
    while (this.openNode(nodes.last()) && node.masterId.isAfter(id)) this.removeNode();
    if (nodes.size === 0 || !node.last() || !node.id.isAfter(id)) return;
    this.preserve();
    while (node.last() && node.id.isAfter(id)) node.dropLast();
    nodes.setWord(LIVE_FROM_OFFSET, 0);
  }

  copyFrom(source: Entries): void {
    const { nodes } = this;
    source.isAtTail = false;
    for (let isOn = source.nodes.first(); isOn; isOn = source.nodes.next()) {
      this.insertNode(source.nodes.id, this.account.duplicate(source.nodes.block));
      nodes.setWord(LIVE_FROM_OFFSET, source.nodes.getWord(LIVE_FROM_OFFSET));
    }
    this.length = source.length;
  }

  /** Returns the effort left. */
  release(effort: number): number {
    return this.nodes.release(effort, () => {
      this.preserve();
      this.account.free(this.nodes.block);
    });
  }

  compact(from: StreamId, relocate: Relocate): StreamId | undefined {
    this.isAtTail = false;
    return this.nodes.compact(from, relocate, true);
  }

  showNodes(visitor: StreamVisitor): void {
    const { node, nodes } = this;
    for (let isOn = nodes.first(); this.openNode(isOn); isOn = nodes.next()) visitor.node(nodes.id, node.toSlice());
  }

  /** The steps of a capture. */
  *walk(): Generator<void> {
    for (const step of walkRecords(this.nodes, 1, () => this.preserve())) {
      this.isAtTail = false;
      yield step;
    }
    this.isAtTail = false;
  }

  private hasRoomFor(textBytes: number): boolean {
    const { node, limits } = this;
    const maxBytes = Math.min(limits.streamNodeBytes.value || NODE_MAX_BYTES, NODE_MAX_BYTES);
    const maxEntries = limits.streamNodeEntries.value;
    return (
      node.sizeBytes + textBytes < maxBytes && (maxEntries === 0 || node.liveCount + node.deletedCount < maxEntries)
    );
  }

  /** Follows a move of the map's cursor, whose result it takes and returns. */
  private openNode(isOnNode: boolean): boolean {
    this.isAtTail = false;
    if (!isOnNode) return false;
    const { node, nodes } = this;
    // A new id that an old stream holds on to is work for the garbage collector.
    node.open(nodes.block, nodes.isAt(node.masterId) ? node.masterId : nodes.id);
    return true;
  }

  private enterNode(): boolean {
    return this.node.moveToPosition(this.nodes.getWord(LIVE_FROM_OFFSET));
  }

  private liveForward(isOnEntry: boolean): Entry | undefined {
    const { node } = this;
    for (let isOn = isOnEntry; !isOn || node.isDeleted; isOn = isOn ? node.next() : this.enterNode()) {
      if (!isOn && !this.openNode(this.nodes.next())) return undefined;
    }
    return node;
  }

  private liveBackward(isOnEntry: boolean): Entry | undefined {
    const { node } = this;
    for (let isOn = isOnEntry; !isOn || node.isDeleted; isOn = isOn ? node.previous() : node.last()) {
      if (!isOn && !this.openNode(this.nodes.previous())) return undefined;
    }
    return node;
  }

  private trimNode(threshold: Trim['threshold'], mayRemove?: (id: StreamId) => boolean): void {
    const { node } = this;
    const lengthBefore = this.length;
    let firstSpared: number | undefined;
    this.preserve();
    for (let isOn = this.enterNode(); isOn; isOn = node.next()) {
      if (typeof threshold === 'number' ? this.length <= threshold : !node.id.isBefore(threshold)) break;
      if (node.isDeleted) continue;
      if (mayRemove?.(node.id) ?? true) {
        node.markDeleted();
        this.length--;
      } else {
        firstSpared ??= node.position;
      }
    }
    this.nodes.setWord(LIVE_FROM_OFFSET, firstSpared ?? node.position);
    this.countDeleted(lengthBefore - this.length);
  }

  private countDeleted(count: number): void {
    this.node.countDeleted(count);
    this.nodes.block = this.node.block;
  }

  private insertNode(masterId: StreamId, block: Ref): void {
    const { nodes } = this;
    try {
      nodes.insert(masterId);
    } catch (error) {
      this.account.free(block);
      throw error;
    }
    nodes.block = block;
    nodes.setWord(STAMP_OFFSET, this.capture.serial);
    nodes.setWord(LIVE_FROM_OFFSET, 0);
  }

  private removeNode(): void {
    this.preserve();
    this.account.free(this.nodes.block);
    this.nodes.remove();
  }

  /** Must come before any change to the node under the map's cursor. */
  private preserve(): void {
    const { nodes } = this;
    const visitor = this.capture.claim(nodes, STAMP_OFFSET);
    visitor?.node(nodes.id, new StreamNode(this.account).open(nodes.block, nodes.id).toSlice());
  }
}
