import type { Slice } from '../../../bytes/slice.ts';
import type { Call } from '../../../core/command/call.ts';
import type { Int64 } from '../../../numbers/int64.ts';
import type { PendingEntry } from '../capture.ts';
import type { Consumer, Group } from '../group.ts';
import type { StreamId } from '../stream-id.ts';
import { announceQuietly, requireRoom } from './access.ts';

/**
 * One command's dealings with a consumer, which it creates if need be. They depend on the clock, so they are propagated
 * as their outcome: an XCLAIM for each entry that changes hands, and an XGROUP for what those leave unsaid.
 */
export class Delivery {
  readonly consumer: Consumer;
  /** The group's last id as the XCLAIMs state it. */
  private statedLastId: StreamId;
  private isLastIdUnsaid = false;
  private isConsumerUnsaid = false;

  constructor(
    private readonly call: Call,
    private readonly key: Slice,
    private readonly group: Group,
    consumerName: string,
  ) {
    requireRoom(group.consumers, consumerName);
    const known = group.consumers.get(consumerName);
    this.consumer = known ?? group.createConsumer(consumerName, call.nowMs);
    this.statedLastId = group.lastId;
    group.touch(this.consumer, call.nowMs);
    if (known !== undefined) return;
    this.isConsumerUnsaid = true;
    announceQuietly(call, key, 'xgroup-createconsumer');
  }

  /** Moves the group's last id on to `id`, but never back. Returns whether it moved. */
  raiseLastId(id: StreamId): boolean {
    if (!id.isAfter(this.group.lastId)) return false;
    this.group.lastId = this.statedLastId = id;
    this.isLastIdUnsaid = true;
    return true;
  }

  /** Makes an entry pending for the consumer. */
  assign(id: StreamId, deliveredMs: number, deliveryCount: Int64): void {
    const { call, group, consumer } = this;
    group.assign(id, consumer, deliveredMs, deliveryCount);
    group.touch(consumer, call.nowMs, call.nowMs);
    this.isConsumerUnsaid = false;
    this.propagateClaim({ id, consumerName: consumer.name, deliveredMs, deliveryCount });
  }

  /** Forgets a pending entry that is no longer in the stream, as claiming it does on a replica too. */
  drop(entry: PendingEntry): void {
    this.group.acknowledge(entry.id);
    this.propagateClaim(entry);
  }

  /** `hasReadOn` is whether the group has read new entries, which also changes its count of them. */
  finish(hasReadOn = false): void {
    const { call, key, group } = this;
    call.propagateNothing();
    if (!call.isPropagating) return;
    if (hasReadOn || this.isLastIdUnsaid) {
      call.propagate(['XGROUP', 'SETID', key, group.name, group.lastId.toText(), 'ENTRIESREAD', group.entriesRead]);
    }
    if (this.isConsumerUnsaid) call.propagate(['XGROUP', 'CREATECONSUMER', key, group.name, this.consumer.name]);
  }

  private propagateClaim({
    id,
    consumerName,
    deliveredMs,
    deliveryCount,
  }: Omit<PendingEntry, 'isReleased' | 'turn'>): void {
    this.isLastIdUnsaid = false;
    if (!this.call.isPropagating) return;
    this.call.propagate([
      ...['XCLAIM', this.key, this.group.name, consumerName, 0, id.toText().copy()],
      ...['TIME', deliveredMs, 'RETRYCOUNT', deliveryCount, 'FORCE', 'JUSTID', 'LASTID', this.statedLastId.toText()],
    ]);
  }
}
