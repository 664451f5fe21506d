/**
 * The records of one database that have an expiry, earliest first: a heap in which each node has four children.
 *
 * Finding what is due costs nothing for the keys that are not, however many they are. Each record knows its place, so
 * it can leave or be given another time without a search. Keys mostly arrive with later times than those before them,
 * and then stay where they are put, at the end.
 *
 * A node is only the address of its record, where its time is. The heap lies in pages of the arena, and so grows and
 * shrinks without being copied.
 */

import type { Int64 } from '../../numbers/int64.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref, type Relocate } from '../memory/ref.ts';
import { expiryMsOf, KeyRecord } from './key-record.ts';
import type { Store } from './store.ts';

const CHILD_SHIFT = 2;
const CHILDREN = 1 << CHILD_SHIFT;
const NODE_BYTES = 4;
const PAGE_SHIFT = 8;
const PAGE_NODES = 1 << PAGE_SHIFT;
const PAGE_BYTES = PAGE_NODES * NODE_BYTES;
const TTL_SAMPLES = 256;
const PAGES_PER_STEP = 1024;

export class ExpiryQueue {
  size = 0;
  private readonly pages: Ref[] = [];
  private readonly arena: Arena;
  private readonly moved: KeyRecord;

  constructor(private readonly store: Store) {
    this.arena = store.arena;
    this.moved = new KeyRecord(store);
  }

  get sizeBytes(): number {
    return this.size === 0 ? 0 : this.pages.length * this.arena.capacityOf(this.pages[0]);
  }

  /** The record that expires first, or NULL. */
  get first(): Ref {
    return this.size === 0 ? NULL : this.recordAt(0);
  }

  /** When that is, in Unix milliseconds. */
  get firstMs(): number {
    return this.size === 0 ? Number.POSITIVE_INFINITY : this.timeAt(0);
  }

  randomEntry(): Ref {
    return this.size === 0 ? NULL : this.recordAt(this.store.random.below(this.size));
  }

  /** Puts `count` random records into `records`, and returns how many: none if the queue is empty. */
  sample(records: Int32Array, count: number): number {
    if (this.size === 0) return 0;
    for (let index = 0; index < count; index++) records[index] = this.randomEntry();
    return count;
  }

  /** The times of all the records or, if they are many, of an even sample. */
  sampleTimes(): number[] {
    const length = Math.min(this.size, TTL_SAMPLES);
    const times: number[] = [];
    for (let index = 0; index < length; index++)
      times.push(this.timeAt(Math.floor(((index + 0.5) * this.size) / length)));
    return times;
  }

  /** Makes room for one more record, so that `add` cannot fail. Throws OutOfMemory. */
  reserve(): void {
    if (this.size === this.pages.length * PAGE_NODES) this.pages.push(this.arena.allocate(PAGE_BYTES));
  }

  add(record: KeyRecord): void {
    this.reserve();
    this.settle(this.size++, record.ref);
  }

  /** Gives `record` the node of `old`. */
  replace(old: KeyRecord, record: KeyRecord): void {
    this.reschedule(old.queuePlace, record.ref, expiryMsOf(this.arena, old.ref));
  }

  /** For a record that suits the expiry. */
  change(record: KeyRecord, expiry: Int64): void {
    const { ref, queuePlace } = record;
    const oldMs = expiryMsOf(this.arena, ref);
    record.changeExpiry(expiry);
    if (expiryMsOf(this.arena, ref) < oldMs || this.hasChildren(queuePlace)) this.reschedule(queuePlace, ref, oldMs);
  }

  /** Puts a record at a place that suits its time. */
  repoint(place: number, record: Ref): void {
    const page = this.pages[place >>> PAGE_SHIFT];
    this.arena.regionOf(page).words[this.wordOf(page, place)] = record;
    this.moved.open(record).queuePlace = place;
  }

  remove(record: KeyRecord): void {
    const place = record.queuePlace;
    const last = --this.size;
    if (place !== last) this.settle(place, this.recordAt(last));
    if (last === (this.pages.length - 1) * PAGE_NODES) this.arena.free(this.pages.pop() as Ref);
  }

  /** Empties the queue in steps, and returns whether it is done. The records are not read. */
  release(effort: number): boolean {
    this.size = 0;
    for (const page of this.pages.splice(-effort)) this.arena.free(page);
    return this.pages.length === 0;
  }

  /** One step of compaction; 0 both starts and ends a pass. */
  compact(cursor: number, relocate: Relocate): number {
    const { pages } = this;
    const end = Math.min(cursor + PAGES_PER_STEP, pages.length);
    for (let index = cursor; index < end; index++) pages[index] = relocate(pages[index]);
    return end < pages.length ? end : 0;
  }

  /**
   * A time that is renewed only gets later, so the parent need not be read. Three nodes in four have no children either,
   * and then no other record is.
   */
  private reschedule(place: number, record: Ref, oldMs: number): void {
    const timeMs = expiryMsOf(this.arena, record);
    this.repoint(timeMs < oldMs ? this.raise(place, timeMs) : this.lower(place, timeMs), record);
  }

  /** Fills the hole at `start` with a node, after moving the hole up or down to where that node belongs. */
  private settle(start: number, record: Ref): void {
    const timeMs = expiryMsOf(this.arena, record);
    const raised = this.raise(start, timeMs);
    this.repoint(raised === start ? this.lower(start, timeMs) : raised, record);
  }

  /** Moves a hole up past the later times, and returns its place. */
  private raise(start: number, timeMs: number): number {
    let hole = start;
    while (hole > 0 && this.timeAt((hole - 1) >>> CHILD_SHIFT) > timeMs) {
      hole = this.fillFrom((hole - 1) >>> CHILD_SHIFT, hole);
    }
    return hole;
  }

  /** Moves a hole down past the earlier times, and returns its place. */
  private lower(start: number, timeMs: number): number {
    let hole = start;
    for (let child = this.childBefore(hole, timeMs); child > 0; child = this.childBefore(hole, timeMs)) {
      hole = this.fillFrom(child, hole);
    }
    return hole;
  }

  private hasChildren(place: number): boolean {
    return place * CHILDREN + 1 < this.size;
  }

  /** The earliest child of a node if that is before `timeMs`, and otherwise 0. */
  private childBefore(parent: number, timeMs: number): number {
    const first = parent * CHILDREN + 1;
    const end = Math.min(first + CHILDREN, this.size);
    let earliest = 0;
    let earliestMs = timeMs;
    for (let child = first; child < end; child++) {
      const childMs = this.timeAt(child);
      if (childMs >= earliestMs) continue;
      earliest = child;
      earliestMs = childMs;
    }
    return earliest;
  }

  /** Returns the new hole. */
  private fillFrom(place: number, hole: number): number {
    this.repoint(hole, this.recordAt(place));
    return place;
  }

  private timeAt(place: number): number {
    return expiryMsOf(this.arena, this.recordAt(place));
  }

  private recordAt(place: number): Ref {
    const page = this.pages[place >>> PAGE_SHIFT];
    return this.arena.regionOf(page).words[this.wordOf(page, place)] as Ref;
  }

  private wordOf(page: Ref, place: number): number {
    return (this.arena.offsetOf(page) >>> 2) + (place & (PAGE_NODES - 1));
  }
}
