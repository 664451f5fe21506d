/**
 * Reads a stream in any of its five forms. StreamWriter shows the last three. The first lacks the counters after the last
 * id and each group's entries read, and the second each consumer's time active.
 */

import { IDMP_DURATION_RANGE, IDMP_SIZE_RANGE } from '../../config/directives/encodings.ts';
import { RdbType, TIME_BYTES } from '../../core/rdb/format.ts';
import { each, type Layouts, lengths, listpack, raw, STRING } from '../../core/rdb/layout.ts';
import { ANY_ELEMENTS } from '../../core/rdb/listpack-check.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { readListpack } from '../../core/rdb/rows.ts';
import type { Consumer, Group } from './group.ts';
import type { Stream } from './stream.ts';
import { STREAM_ID_BYTES, StreamId } from './stream-id.ts';

const ENTRIES = [each(STRING, listpack(ANY_ELEMENTS)), lengths(8)];
const IDS = each(raw(STREAM_ID_BYTES));
const PENDING = each(raw(STREAM_ID_BYTES + TIME_BYTES), lengths(1));
const GROUP = [STRING, lengths(3), PENDING, each(STRING, raw(2 * TIME_BYTES), IDS)];
const PRODUCERS = [lengths(2), each(STRING, each(STRING, lengths(2))), lengths(2)];

export const STREAM_LAYOUTS: Layouts = {
  [RdbType.StreamWithActiveTimes]: [...ENTRIES, each(...GROUP)],
  [RdbType.StreamWithProducers]: [...ENTRIES, each(...GROUP), ...PRODUCERS],
  [RdbType.StreamWithReleasedEntries]: [...ENTRIES, each(...GROUP, IDS), ...PRODUCERS],
};

export class StreamReader {
  constructor(
    private readonly reader: RdbReader,
    private readonly type: RdbType,
    private readonly stream: Stream,
  ) {}

  /** Most streams of a file with very many have one node and nothing else, and are read without any steps. */
  read(): Generator<void> | undefined {
    const { reader } = this;
    const nodeCount = reader.count();
    if (nodeCount > 1) return this.readFromNodes(nodeCount);
    if (nodeCount === 1) this.readNode();
    this.readCounters();
    const groupCount = reader.count();
    return groupCount > 0 ? this.readFromGroups(groupCount) : this.readIdempotence();
  }

  private *readFromNodes(count: number): Generator<void> {
    const { reader } = this;
    for (let left = count; left > 0; left--) {
      this.readNode();
      if (reader.endsStep()) yield;
    }
    this.readCounters();
    yield* this.readFromGroups(reader.count());
  }

  private *readFromGroups(count: number): Generator<void> {
    const { reader, stream } = this;
    for (let left = count; left > 0; left--) {
      const name = reader.text();
      if (stream.groups.has(name)) reader.fail('a consumer group occurs twice');
      const lastId = this.id();
      const entriesRead = this.type === RdbType.Stream ? stream.countAddedUpTo(lastId) : reader.integer();
      yield* this.readGroup(stream.createGroup(name, lastId, entriesRead));
    }
    yield* this.readIdempotence() ?? [];
  }

  /** Redis writes this part for every stream, whether it has used any of it or not. */
  private readIdempotence(): Generator<void> | undefined {
    if (this.type < RdbType.StreamWithProducers) return undefined;
    this.readIdempotenceSettings();
    const producerCount = this.reader.count();
    if (producerCount > 0) return this.readFromProducers(producerCount);
    this.readIdempotenceCounters();
    return undefined;
  }

  private id(): StreamId {
    return StreamId.of(this.reader.integer(), this.reader.integer());
  }

  private rawId(): StreamId {
    return StreamId.fromBytes(this.reader.raw(STREAM_ID_BYTES));
  }

  private readNode(): void {
    const { reader, stream } = this;
    const key = reader.string();
    if (key.length !== STREAM_ID_BYTES) reader.fail('a stream node has an invalid id');
    const masterId = StreamId.fromBytes(key);
    if (!stream.restoreNode(masterId, readListpack(reader))) reader.fail('damaged stream node');
  }

  private readCounters(): void {
    const { reader } = this;
    const length = reader.length();
    const lastId = this.id();
    const hasCounters = this.type !== RdbType.Stream;
    // The first id, which the nodes tell.
    if (hasCounters) this.id();
    const maxDeletedId = hasCounters ? this.id() : StreamId.MIN;
    const entriesAdded = hasCounters ? reader.integer() : length;
    if (!this.stream.restoreCounters({ length, lastId, maxDeletedId, entriesAdded })) {
      reader.fail("a stream's length or last id contradicts its entries");
    }
  }

  private *readGroup(group: Group): Generator<void> {
    const { reader } = this;
    for (let left = reader.count(); left > 0; left--) {
      if (!group.restorePending(this.rawId(), this.time(), reader.integer()))
        reader.fail('a pending entry occurs twice');
      if (reader.endsStep()) yield;
    }
    let unownedCount = group.pendingCount;
    for (let left = reader.count(); left > 0; left--) {
      const name = reader.text();
      if (group.consumers.has(name)) reader.fail('a consumer occurs twice');
      const seenMs = this.time();
      const consumer = group.createConsumer(
        name,
        seenMs,
        this.type >= RdbType.StreamWithActiveTimes ? this.time() : seenMs,
      );
      yield* this.readOwned(group, consumer);
      unownedCount -= consumer.pendingCount;
    }
    if (this.type >= RdbType.StreamWithReleasedEntries) yield* this.readOwned(group, undefined);
    if (unownedCount > group.releasedCount) reader.fail('a pending entry has no consumer');
    if (reader.endsStep()) yield;
  }

  private *readOwned(group: Group, consumer: Consumer | undefined): Generator<void> {
    const { reader } = this;
    for (let left = reader.count(); left > 0; left--) {
      if (!group.restoreOwner(this.rawId(), consumer)) reader.fail("a consumer's pending entry is not its own");
      if (reader.endsStep()) yield;
    }
    if (reader.endsStep()) yield;
  }

  private time(): number {
    const unixMs = this.reader.time();
    // A time some 285,000 years away means no more than the nearest one that a double holds exactly.
    return typeof unixMs === 'number' ? unixMs : Math.sign(Number(unixMs)) * Number.MAX_SAFE_INTEGER;
  }

  private setting({ min, max }: { min: number; max: number }): number {
    const value = this.reader.length();
    return value < min || value > max ? this.reader.fail("a stream's IDMP setting is out of range") : value;
  }

  private readIdempotenceSettings(): void {
    const { idempotence } = this.stream;
    const durationSeconds = this.setting(IDMP_DURATION_RANGE);
    const maxCount = this.setting(IDMP_SIZE_RANGE);
    idempotence.isUsed = durationSeconds !== idempotence.durationSeconds || maxCount !== idempotence.maxCount;
    idempotence.durationSeconds = durationSeconds;
    idempotence.maxCount = maxCount;
  }

  private *readFromProducers(count: number): Generator<void> {
    const { reader, stream } = this;
    for (let producersLeft = count; producersLeft > 0; producersLeft--) {
      const name = reader.text();
      for (let left = reader.count(); left > 0; left--) yield stream.idempotence.record(name, reader.text(), this.id());
    }
    this.readIdempotenceCounters();
  }

  private readIdempotenceCounters(): void {
    const { idempotence } = this.stream;
    idempotence.addedCount = this.reader.integer();
    idempotence.duplicateCount = this.reader.integer();
    idempotence.isUsed ||= idempotence.addedCount !== 0;
  }
}
