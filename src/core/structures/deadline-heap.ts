/**
 * Entries in the order of their deadlines: a binary min-heap in one block of the arena.
 *
 *     node:  deadline, as a double: 8 bytes │ entry: 4 bytes
 *
 * Each entry lends the heap four bytes of its payload, in which the heap keeps the index of the entry's node. So a
 * deadline is read in constant time, and changed or removed in logarithmic time, without a search.
 */

import { EMPTY_REGION } from '../../bytes/region.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, OutOfMemory, type Ref, type Relocate } from '../memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import { payloadWordOf, setPayloadWord } from './entry.ts';

export const HEAP_LINK_BYTES = 4;
const NODE_BYTES = 12;
const ENTRY_OFFSET = 8;

export class DeadlineHeap {
  size = 0;
  private block = NULL;
  private view = EMPTY_REGION.view;
  private base = 0;

  /** `linkOffset` is where in each entry's payload the heap's bytes are. */
  constructor(
    private readonly arena: Arena,
    private readonly linkOffset: number,
  ) {}

  get sizeBytes(): number {
    return this.block === NULL ? 0 : this.arena.capacityOf(this.block);
  }

  /** Infinity if the heap is empty. */
  get firstDeadline(): number {
    return this.size === 0 ? Number.POSITIVE_INFINITY : this.deadlineAt(0);
  }

  get firstEntry(): Ref {
    return this.size === 0 ? NULL : this.entryAt(0);
  }

  deadlineOf(entry: Ref): number {
    return this.deadlineAt(this.indexOf(entry));
  }

  add(entry: Ref, deadline: number): void {
    this.resize(this.size + 1);
    this.settle(this.size - 1, entry, deadline);
  }

  change(entry: Ref, deadline: number): void {
    this.settle(this.indexOf(entry), entry, deadline);
  }

  remove(entry: Ref): void {
    const index = this.indexOf(entry);
    const lastEntry = this.entryAt(this.size - 1);
    const lastDeadline = this.deadlineAt(this.size - 1);
    this.resize(this.size - 1);
    if (index < this.size) this.settle(index, lastEntry, lastDeadline);
  }

  /** Takes note of the new address of an entry that was moved with its payload. */
  follow(entry: Ref): void {
    const at = this.base + this.indexOf(entry) * NODE_BYTES;
    this.view.setInt32(at + ENTRY_OFFSET, entry, true);
  }

  park(out: DescriptorWriter): void {
    out.word(this.size);
    if (this.size > 0) out.word(this.block);
  }

  /** Forgets whatever it held. */
  unpark(descriptor: DescriptorReader): void {
    this.block = NULL;
    this.size = descriptor.word();
    if (this.size > 0) this.pointAt(descriptor.ref());
  }

  compact(relocate: Relocate): void {
    if (this.block !== NULL) this.pointAt(relocate(this.block));
  }

  /** Forgets the entries without reading them. */
  clear(): void {
    if (this.block !== NULL) this.arena.free(this.block);
    this.block = NULL;
    this.view = EMPTY_REGION.view;
    this.size = 0;
  }

  /** Moves a hole up or down until it is the right place for this deadline, and puts the entry there. */
  private settle(start: number, entry: Ref, deadline: number): void {
    let hole = start;
    for (let parent = (hole - 1) >> 1; hole > 0 && this.deadlineAt(parent) > deadline; parent = (hole - 1) >> 1) {
      this.put(hole, this.entryAt(parent), this.deadlineAt(parent));
      hole = parent;
    }
    for (let child = 2 * hole + 1; child < this.size; child = 2 * hole + 1) {
      if (child + 1 < this.size && this.deadlineAt(child + 1) < this.deadlineAt(child)) child++;
      if (this.deadlineAt(child) >= deadline) break;
      this.put(hole, this.entryAt(child), this.deadlineAt(child));
      hole = child;
    }
    this.put(hole, entry, deadline);
  }

  private put(index: number, entry: Ref, deadline: number): void {
    const { arena, view } = this;
    const at = this.base + index * NODE_BYTES;
    view.setFloat64(at, deadline, true);
    view.setInt32(at + ENTRY_OFFSET, entry, true);
    setPayloadWord(arena, entry, this.linkOffset, index);
  }

  private indexOf(entry: Ref): number {
    return payloadWordOf(this.arena, entry, this.linkOffset);
  }

  private deadlineAt(index: number): number {
    return this.view.getFloat64(this.base + index * NODE_BYTES, true);
  }

  private entryAt(index: number): Ref {
    return this.view.getInt32(this.base + index * NODE_BYTES + ENTRY_OFFSET, true) as Ref;
  }

  private resize(size: number): void {
    const { arena, block } = this;
    if (size === 0) this.clear();
    else if (block === NULL) this.pointAt(arena.allocate(size * NODE_BYTES));
    else if (size > this.size) this.pointAt(arena.resize(block, size * NODE_BYTES, this.size * NODE_BYTES));
    else this.shrink(size * NODE_BYTES);
    this.size = size;
  }

  /** A removal must not fail, since its entry has left its table already. So the block may stay too large. */
  private shrink(sizeBytes: number): void {
    try {
      this.pointAt(this.arena.resize(this.block, sizeBytes, sizeBytes));
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
    }
  }

  private pointAt(block: Ref): void {
    this.block = block;
    this.view = this.arena.regionOf(block).view;
    this.base = this.arena.offsetOf(block);
  }
}
