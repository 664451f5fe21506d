/**
 * A consumer group. Its pending list is a map by id in the arena, whose payload is
 *
 *     time of delivery: 8 bytes │ delivery count: 8 │ the consumer's number: 4 │ capture stamp: 4 │ turn: 4
 *
 * Each consumer has a map of its own share of those ids, with no payload. An entry that XNACK has released has no consumer.
 * An odd turn marks a stray: an entry that is out of the order in which XREADGROUP CLAIM takes them. See ClaimOrder.
 */

import { INT32_MAX } from '../../config/directive.ts';
import { SteadyMap } from '../../core/common/steady-map.ts';
import type { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import type { Int64 } from '../../numbers/int64.ts';
import {
  type CaptureState,
  type ConsumerState,
  type GroupState,
  NEVER,
  type PendingEntry,
  walkRecords,
} from './capture.ts';
import { ClaimOrder, isClaimedBefore } from './claim-order.ts';
import { IdMap } from './id-map.ts';
import { StreamId } from './stream-id.ts';

const DELIVERED_OFFSET = 0;
const DELIVERY_COUNT_OFFSET = 8;
const CONSUMER_OFFSET = 16;
const STAMP_OFFSET = 20;
const TURN_OFFSET = 24;
const PAYLOAD_BYTES = 28;
/** In place of a consumer's number. A dump has the pending entries before their consumers, and they are unowned until then. */
const RELEASED = -1;
const UNOWNED = -2;
const STRAY = 1;
const TURN_STEP = 2;

/** About what the JavaScript objects take, without the name. */
const GROUP_BYTES = 640;
const CONSUMER_BYTES = 280;
const CAPTURE_BATCH = 64;

export function inNameOrder<T extends { readonly name: string }>(byName: SteadyMap<string, T>): T[] {
  const all: T[] = [];
  byName.forEach((value) => void all.push(value));
  return all.length > 1 ? all.sort((a, b) => (a.name < b.name ? -1 : 1)) : all;
}

/** Only its group changes it. */
export class Consumer implements ConsumerState {
  seenMs = NEVER;
  activeMs = NEVER;

  constructor(
    readonly name: string,
    readonly number: number,
    readonly pendingIds: IdMap,
    public stamp: number,
  ) {}

  get pendingCount(): number {
    return this.pendingIds.size;
  }
}

export class Group implements GroupState {
  readonly consumers = new SteadyMap<string, Consumer>();
  private readonly consumersByNumber = new SteadyMap<number, Consumer>();
  releasedCount = 0;
  private nextNumber = 0;
  private nextTurn = 0;
  /** Whether any consumer has asked for `pendingByIdleness`, and so may be waiting for an entry to lie idle. */
  isClaimedByIdleness = false;
  private strays: ClaimOrder | undefined = undefined;
  /** Among the entries that are not strays, none was delivered later than this time, and none is below this id. */
  private lastInOrderMs = 0;
  private firstInOrderId = StreamId.MIN;
  private readonly pending: IdMap;
  /** The latest capture that began while the group was in its stream. A later one must not hear of its release. */
  private capturedIn = 0;

  constructor(
    readonly name: string,
    public lastId: StreamId,
    public entriesRead: Int64,
    private readonly account: ArenaAccount,
    private readonly capture: CaptureState,
  ) {
    this.pending = new IdMap(account, PAYLOAD_BYTES);
    account.heapBytes += GROUP_BYTES + name.length;
  }

  /** What follows the group's name, last id and entries read. */
  park(out: DescriptorWriter): void {
    this.pending.park(out);
    out.word(this.nextTurn);
    out.int64(this.lastInOrderMs);
    out.word((this.releasedCount << 2) | (Number(this.isClaimedByIdleness) << 1) | Number(this.strays !== undefined));
    this.strays?.ids.park(out);
    out.word(this.consumers.size);
    this.consumers.forEach(({ name, number, seenMs, activeMs, pendingIds }) => {
      out.word(number);
      out.text(name);
      out.int64(seenMs);
      out.int64(activeMs);
      pendingIds.park(out);
    });
  }

  /** For a new group. */
  unpark(descriptor: DescriptorReader): void {
    this.pending.unpark(descriptor);
    this.nextTurn = descriptor.word();
    this.lastInOrderMs = Number(descriptor.int64());
    const word = descriptor.word();
    this.countReleased(word >> 2);
    this.isClaimedByIdleness = (word & 2) !== 0;
    if (word & 1) this.strays = new ClaimOrder(this.account);
    this.strays?.ids.unpark(descriptor);
    for (let left = descriptor.word(); left > 0; left--) {
      this.nextNumber = descriptor.word();
      const consumer = this.createConsumer(descriptor.text(), Number(descriptor.int64()), Number(descriptor.int64()));
      consumer.pendingIds.unpark(descriptor);
    }
  }

  get pendingCount(): number {
    return this.pending.size;
  }

  get firstPendingId(): StreamId | undefined {
    return this.pending.first() ? this.pending.id : undefined;
  }

  get lastPendingId(): StreamId | undefined {
    return this.pending.last() ? this.pending.id : undefined;
  }

  /** The name must be free. */
  createConsumer(name: string, seenMs: number, activeMs = NEVER): Consumer {
    while (this.consumersByNumber.has(this.nextNumber)) this.nextNumber = (this.nextNumber + 1) & INT32_MAX;
    const consumer = new Consumer(name, this.nextNumber, new IdMap(this.account, 0), this.capture.serial);
    this.consumers.set(name, consumer);
    this.consumersByNumber.set(consumer.number, consumer);
    this.account.heapBytes += CONSUMER_BYTES + name.length;
    this.touch(consumer, seenMs, activeMs);
    return consumer;
  }

  touch(consumer: Consumer, seenMs: number, activeMs = consumer.activeMs): void {
    this.preserveConsumer(consumer);
    consumer.seenMs = seenMs;
    consumer.activeMs = activeMs;
  }

  /** Its pending entries go with it. */
  deleteConsumer(consumer: Consumer): void {
    while (consumer.pendingIds.last()) this.acknowledge(consumer.pendingIds.id);
    this.forget(consumer);
  }

  isPending(id: StreamId): boolean {
    return this.pending.find(id);
  }

  findPending(id: StreamId): PendingEntry | undefined {
    return this.pending.find(id) ? this.readPending() : undefined;
  }

  /** The pending entries from `start` on. They may be changed on the way. */
  *pendingFrom(start: StreamId): Generator<PendingEntry> {
    for (let from: StreamId | undefined = start; from !== undefined && this.pending.seekAtLeast(from); ) {
      const entry = this.readPending();
      from = entry.id.next();
      yield entry;
    }
  }

  /**
   * Those of one consumer or of all, and much quicker. The visitor may do no more than deliver an entry again to the
   * consumer that has it. It returns false to stop.
   */
  forEachPending(start: StreamId, consumer: Consumer | undefined, visit: (entry: PendingEntry) => unknown): void {
    const ids = consumer?.pendingIds ?? this.pending;
    for (let isOn = ids.seekAtLeast(start); isOn; isOn = ids.next()) {
      if (consumer !== undefined) this.pending.find(ids.id);
      if (visit(this.readPending()) === false) return;
    }
  }

  /** The released entries in order of release, and then the others, longest idle first. None may change on the way. */
  *pendingByIdleness(): Generator<PendingEntry> {
    this.isClaimedByIdleness = true;
    let next = this.findInOrder(this.firstInOrderId);
    if (next !== undefined) this.firstInOrderId = next.id;
    for (const id of this.strays ?? []) {
      const stray = this.findPending(id) as PendingEntry;
      for (; next !== undefined && isClaimedBefore(next, stray); next = this.findInOrder(next.id.next())) yield next;
      yield stray;
    }
    for (; next !== undefined; next = this.findInOrder(next.id.next())) yield next;
  }

  /** Makes an id pending for a consumer, whoever had it before. With no consumer, it is released. */
  assign(id: StreamId, consumer: Consumer | undefined, deliveredMs: number, deliveryCount: Int64): void {
    const { pending } = this;
    const wasPending = pending.find(id);
    if (wasPending) this.willChangePending();
    else if (this.inOrderCount === 0) this.restartOrder();
    const isLast = !wasPending && pending.insert(id);
    if (!wasPending || this.owner !== consumer) {
      if (wasPending) this.disown(id);
      this.own(id, consumer);
    }
    this.noteDelivery(isLast && consumer !== undefined, deliveredMs, deliveryCount);
  }

  /** For loading: adds a pending entry that `restoreOwner` must follow. Returns false if there is one already. */
  restorePending(id: StreamId, deliveredMs: number, deliveryCount: Int64): boolean {
    const { pending } = this;
    if (pending.find(id)) return false;
    const isLast = pending.insert(id);
    pending.setWord(CONSUMER_OFFSET, UNOWNED);
    this.noteDelivery(isLast, deliveredMs, deliveryCount);
    return true;
  }

  /** Gives such an entry to a consumer, or releases it. Returns false if there is no such entry. */
  restoreOwner(id: StreamId, consumer: Consumer | undefined): boolean {
    const { pending } = this;
    if (!pending.find(id) || pending.getWord(CONSUMER_OFFSET) !== UNOWNED) return false;
    if (consumer === undefined) this.willChangePending();
    this.own(id, consumer);
    if (consumer === undefined) this.noteDelivery(false, 0, pending.getInt64(DELIVERY_COUNT_OFFSET));
    return true;
  }

  /** Returns whether the id was pending. */
  acknowledge(id: StreamId): boolean {
    if (!this.pending.find(id)) return false;
    this.willChangePending();
    this.disown(id);
    this.pending.remove();
    return true;
  }

  copyFrom(source: Group): void {
    this.pending.copyFrom(source.pending);
    this.nextTurn = source.nextTurn;
    this.lastInOrderMs = source.lastInOrderMs;
    if (source.strays !== undefined) this.ensureStrays().ids.copyFrom(source.strays.ids);
    this.countReleased(source.releasedCount);
    for (const { name, number, seenMs, activeMs, pendingIds } of source.consumers.values()) {
      this.nextNumber = number;
      this.createConsumer(name, seenMs, activeMs).pendingIds.copyFrom(pendingIds);
    }
  }

  /** Frees about `effort` of its records, and returns whether that was all. */
  release(effort: number): boolean {
    let left = this.pending.release(effort, () => this.preservePending());
    left = this.strays?.ids.release(left) ?? left;
    if (this.pending.size > 0 || this.strays?.ids.size) return false;
    for (const consumer of this.consumers.values()) {
      left = consumer.pendingIds.release(left) - 1;
      if (left < 0) return false;
      this.forget(consumer);
    }
    this.account.heapBytes -= GROUP_BYTES + this.name.length;
    return true;
  }

  *maps(): Generator<IdMap> {
    yield this.pending;
    if (this.strays !== undefined) yield this.strays.ids;
    for (const { pendingIds } of this.consumers.values()) yield pendingIds;
  }

  /** Joins the capture that is beginning, and returns the steps for it. */
  joinCapture(): Generator<void> {
    this.capturedIn = this.capture.serial;
    return this.walk();
  }

  private *walk(): Generator<void> {
    // Consumers are in order of creation, so those made from now on are beyond this count.
    let left = this.consumers.size;
    for (const consumer of this.consumers.values()) {
      if (left-- === 0) break;
      this.preserveConsumer(consumer);
      yield;
    }
    yield* walkRecords(this.pending, CAPTURE_BATCH, () => this.preservePending());
  }

  private get inOrderCount(): number {
    return this.pending.size - (this.strays?.ids.size ?? 0);
  }

  private restartOrder(): void {
    this.lastInOrderMs = 0;
    this.firstInOrderId = StreamId.MIN;
  }

  private ensureStrays(): ClaimOrder {
    this.strays ??= new ClaimOrder(this.account);
    return this.strays;
  }

  /** The first entry from an id on that is not a stray. */
  private findInOrder(from: StreamId | undefined): PendingEntry | undefined {
    let isOn = from !== undefined && this.inOrderCount > 0 && this.pending.seekAtLeast(from);
    while (isOn && this.isStray) isOn = this.pending.next();
    return isOn ? this.readPending() : undefined;
  }

  /** Like the methods that follow, this is about the entry under the cursor of `pending`. */
  private get owner(): Consumer | undefined {
    return this.consumersByNumber.get(this.pending.getWord(CONSUMER_OFFSET));
  }

  private get isStray(): boolean {
    return (this.pending.getWord(TURN_OFFSET) & STRAY) !== 0;
  }

  private readPending(): PendingEntry {
    const { pending, owner } = this;
    return {
      id: pending.id,
      isReleased: pending.getWord(CONSUMER_OFFSET) === RELEASED,
      consumerName: owner?.name ?? '',
      deliveredMs: Number(pending.getInt64(DELIVERED_OFFSET)),
      deliveryCount: pending.getInt64(DELIVERY_COUNT_OFFSET),
      turn: pending.getWord(TURN_OFFSET) >>> 0,
    };
  }

  private noteDelivery(mayBeInOrder: boolean, deliveredMs: number, deliveryCount: Int64): void {
    const { pending } = this;
    const isStray = !mayBeInOrder || deliveredMs < this.lastInOrderMs;
    pending.setInt64(DELIVERED_OFFSET, deliveredMs);
    pending.setInt64(DELIVERY_COUNT_OFFSET, deliveryCount);
    pending.setWord(STAMP_OFFSET, this.capture.serial);
    pending.setWord(TURN_OFFSET, isStray ? this.nextTurn | STRAY : this.nextTurn);
    this.nextTurn = (this.nextTurn + TURN_STEP) | 0;
    if (isStray) this.ensureStrays().add(this.readPending());
    else this.lastInOrderMs = deliveredMs;
  }

  private willChangePending(): void {
    this.preservePending();
    if (this.isStray) this.strays?.remove(this.readPending());
  }

  private own(id: StreamId, consumer: Consumer | undefined): void {
    this.pending.setWord(CONSUMER_OFFSET, consumer?.number ?? RELEASED);
    if (consumer !== undefined) consumer.pendingIds.insert(id);
    else this.countReleased(1);
  }

  private disown(id: StreamId): void {
    const { owner } = this;
    if (owner === undefined) this.releasedCount--;
    else if (owner.pendingIds.find(id)) owner.pendingIds.remove();
  }

  private countReleased(count: number): void {
    this.releasedCount += count;
    if (count > 0) this.capture.hasReleased = true;
  }

  private forget(consumer: Consumer): void {
    this.preserveConsumer(consumer);
    this.consumers.delete(consumer.name);
    this.consumersByNumber.delete(consumer.number);
    this.account.heapBytes -= CONSUMER_BYTES + consumer.name.length;
  }

  private preservePending(): void {
    if (this.capturedIn !== this.capture.serial) return;
    this.capture.claim(this.pending, STAMP_OFFSET)?.pending(this.name, this.readPending());
  }

  private preserveConsumer(consumer: Consumer): void {
    const { visitor, serial } = this.capture;
    if (visitor === undefined || this.capturedIn !== serial || consumer.stamp === serial) return;
    consumer.stamp = serial;
    visitor.consumer(this.name, consumer);
  }
}
