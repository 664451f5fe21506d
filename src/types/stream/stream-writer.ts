/**
 * A stream in an RDB file. An id is 16 big-endian bytes where it is marked raw, and otherwise two lengths.
 *
 *     stream:    nodes │ (raw master id as a string │ listpack) … │ length │ last id │ first id │ greatest deleted id
 *                │ entries added │ groups │ group …
 *     group:     name │ last id │ entries read │ pending entries │ (raw id │ time │ deliveries) … │ consumers │ consumer …
 *     consumer:  name │ time seen │ time active │ pending entries │ raw id …
 *
 * A stream that has used IDMP ends with its producers. If it has released entries, each group also ends with those.
 *
 *     producers: duration │ limit │ producers │ (name │ records │ (own id │ entry's id) …) … │ added │ duplicates
 *     released:  count │ raw id …                                                       in order of release
 */

import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { Slice } from '../../bytes/slice.ts';
import { SteadyMap } from '../../core/common/steady-map.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { RdbOutput } from '../../core/rdb/writer.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import type { ConsumerState, GroupState, PendingEntry, StreamCounters, StreamVisitor } from './capture.ts';
import type { Idempotence } from './producers.ts';
import { STREAM_ID_BYTES, type StreamId } from './stream-id.ts';

/** What follows the nodes. */
type Tail = Omit<StreamCounters, 'nodeCount' | 'idempotence'>;

interface HeldGroup extends GroupState {
  readonly pending: RdbWriter;
  pendingCount: number;
  readonly released: PendingEntry[];
  readonly consumers: ConsumerState[];
  readonly idsByConsumer: SteadyMap<string, ByteBuffer>;
}

/** Making a buffer takes longer than writing a small stream. */
const spareBuffers: ByteBuffer[] = [];
const MAX_SPARE_COUNT = 16;
const MAX_SPARE_BYTES = 16 * 1024;

/**
 * Encodes what a stream's capture hands over, in whatever order that comes. Nodes go straight to the writer, which may
 * be drained between calls; the groups are held until `finish`.
 */
export class StreamWriter implements StreamVisitor {
  private tail: Tail | undefined = undefined;
  private readonly buffers: ByteBuffer[] = [];
  private producers: RdbWriter | undefined = undefined;
  private readonly groups = new SteadyMap<string, HeldGroup>();

  constructor(
    private readonly writer: RdbOutput,
    private readonly type: RdbType,
  ) {}

  counters({ nodeCount, length, lastId, firstId, maxDeletedId, entriesAdded, idempotence }: StreamCounters): void {
    this.writer.length(nodeCount);
    this.tail = { length, lastId, firstId, maxDeletedId, entriesAdded };
    if (this.type < RdbType.StreamWithProducers) return;
    this.producers = this.newPiece();
    writeProducers(this.producers, idempotence);
  }

  group({ name, lastId, entriesRead }: GroupState): void {
    const pending = this.newPiece();
    this.groups.set(name, {
      name,
      lastId,
      entriesRead,
      pending,
      pendingCount: 0,
      released: [],
      consumers: [],
      idsByConsumer: new SteadyMap(),
    });
  }

  node(masterId: StreamId, listpack: Slice): void {
    this.writer.string(masterId.toBytes());
    this.writer.string(listpack);
  }

  consumer(groupName: string, { name, seenMs, activeMs }: ConsumerState): void {
    (this.groups.get(groupName) as HeldGroup).consumers.push({ name, seenMs, activeMs });
  }

  pending(groupName: string, entry: PendingEntry): void {
    const { id, consumerName, deliveredMs, deliveryCount } = entry;
    const group = this.groups.get(groupName) as HeldGroup;
    group.pendingCount++;
    group.pending.raw(id.toBytes());
    group.pending.time(deliveredMs);
    group.pending.length(deliveryCount);
    if (entry.isReleased) {
      group.released.push(entry);
      return;
    }
    const ids = group.idsByConsumer.get(consumerName) ?? this.beginIds(group, consumerName);
    const at = ids.extend(STREAM_ID_BYTES);
    id.writeBytes(ids.region, at);
  }

  /** Follows the capture's last step. */
  finish(): void {
    const { writer, groups } = this;
    writeTail(writer, this.tail as Tail);
    writer.length(groups.size);
    groups.forEach((group) => {
      this.writeGroup(group);
      if (this.type >= RdbType.StreamWithReleasedEntries) this.writeReleased(group);
    });
    if (this.producers !== undefined) writer.raw(this.producers.take());
    for (const buffer of this.buffers) {
      if (spareBuffers.length === MAX_SPARE_COUNT || buffer.region.sizeBytes > MAX_SPARE_BYTES) continue;
      buffer.clear();
      spareBuffers.push(buffer);
    }
  }

  private writeReleased({ released }: HeldGroup): void {
    this.writer.length(released.length);
    for (const { id } of released.sort((a, b) => a.turn - b.turn)) this.writer.raw(id.toBytes());
  }

  private writeGroup({ name, lastId, entriesRead, pending, pendingCount, consumers, idsByConsumer }: HeldGroup): void {
    const { writer } = this;
    writer.string(Slice.of(name));
    writeId(writer, lastId);
    writer.length(entriesRead);
    writer.length(pendingCount);
    writer.raw(pending.take());
    writer.length(consumers.length);
    for (const consumer of consumers) {
      const ids = idsByConsumer.get(consumer.name) ?? new ByteBuffer();
      writer.string(Slice.of(consumer.name));
      writer.time(consumer.seenMs);
      writer.time(consumer.activeMs);
      writer.length(ids.length / STREAM_ID_BYTES);
      writer.raw(ids.toSlice());
    }
  }

  private beginIds({ idsByConsumer }: HeldGroup, consumerName: string): ByteBuffer {
    const ids = this.newBuffer();
    idsByConsumer.set(consumerName, ids);
    return ids;
  }

  private newBuffer(): ByteBuffer {
    const buffer = spareBuffers.pop() ?? new ByteBuffer();
    this.buffers.push(buffer);
    return buffer;
  }

  private newPiece(): RdbWriter {
    return new RdbWriter({ compresses: false, hasChecksum: false }, this.newBuffer());
  }
}

function writeId(writer: RdbOutput, id: StreamId): void {
  writer.length(id.ms);
  writer.length(id.sequence);
}

function writeTail(writer: RdbOutput, { length, lastId, firstId, maxDeletedId, entriesAdded }: Tail): void {
  writer.length(length);
  writeId(writer, lastId);
  writeId(writer, firstId);
  writeId(writer, maxDeletedId);
  writer.length(entriesAdded);
}

function writeProducers(out: RdbWriter, idempotence: Idempotence): void {
  const { durationSeconds, maxCount, producers, addedCount, duplicateCount } = idempotence;
  out.length(durationSeconds);
  out.length(maxCount);
  out.length(producers?.byName.size ?? 0);
  for (const [name, { entryIds }] of producers?.byName ?? []) {
    out.text(name);
    out.length(entryIds.size);
    for (const [ownId, entryId] of entryIds) {
      out.text(ownId);
      writeId(out, entryId);
    }
  }
  out.length(addedCount);
  out.length(duplicateCount);
}
