import { Slice } from '../../bytes/slice.ts';
import type { AccessTracker } from '../../core/keyspace/access.ts';
import { Storage, ValueType } from '../../core/keyspace/encoding.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { packedBytesOf } from '../../core/keyspace/packed-values.ts';
import type { LargeValue } from '../../core/keyspace/store.ts';
import { RdbType } from '../../core/rdb/format.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import type { LargeHash } from '../../types/hash/large-hash.ts';
import type { Deque } from '../../types/list/deque.ts';
import type { LargeSet } from '../../types/set/set-encodings.ts';
import { SetValue } from '../../types/set/set-value.ts';
import { SortedSetValue } from '../../types/sorted-set/sorted-set-value.ts';
import type { TreeMembers } from '../../types/sorted-set/tree-members.ts';
import type { Stream } from '../../types/stream/stream.ts';
import { StreamWriter } from '../../types/stream/stream-writer.ts';
import { readString } from '../../types/string/string-value.ts';
import { rdbTypeOf } from '../rdb/value-writer.ts';
import { type FilePlan, KeyHead, type SnapshotSink } from './sink.ts';

const NOTHING = new Slice();

function isOneBlock(type: RdbType): boolean {
  return type >= RdbType.SetIntset && type !== RdbType.ListOfNodes && type !== RdbType.HashWithExpiry;
}

/** Hands keys to a sink in the form that they have in memory. */
export class KeySender {
  private readonly head = new KeyHead();
  private readonly text = new Slice();
  private lastId = 0;

  constructor(
    private readonly sink: SnapshotSink,
    private readonly plan: FilePlan,
    private readonly access: AccessTracker,
  ) {}

  /** A large value is only begun, and the caller must step its Capture to the end. `large` may be a copy of it. */
  send(dbIndex: number, record: KeyRecord, large?: LargeValue): Capture | undefined {
    const { head, sink } = this;
    this.describe(dbIndex, record);
    if (head.type === RdbType.String) sink.whole(head, readString(record, this.text));
    else if (record.storage === Storage.Handle) return this.begin(record.type, large ?? record.handle);
    else if (isOneBlock(head.type) && this.plan.format === 'rdb') sink.whole(head, packedBytesOf(record));
    else this.sendElements(record);
    return undefined;
  }

  private describe(dbIndex: number, record: KeyRecord): void {
    const { head, access } = this;
    const { usage } = this.plan;
    const type = rdbTypeOf(record);
    head.dbIndex = dbIndex;
    head.type = type;
    record.key(head.key);
    head.expiry = record.expiry;
    head.earliestMs = type >= RdbType.HashWithExpiry ? new HashValue(record).nextExpiryMs : NEVER;
    if (usage !== 'none') head.usage = usage === 'idle' ? access.idleSeconds(record) : access.frequency(record);
  }

  private sendElements(record: KeyRecord): void {
    const { sink, head } = this;
    const id = ++this.lastId;
    if (record.type === ValueType.List) {
      sink.open(id, head, 1);
      sink.element(id, packedBytesOf(record), NOTHING, 0);
    } else if (record.type === ValueType.Set) {
      const set = new SetValue(record);
      sink.open(id, head, set.size);
      set.forEach((member) => {
        sink.element(id, member, NOTHING, 0);
      });
    } else if (record.type === ValueType.SortedSet) {
      const set = new SortedSetValue(record);
      sink.open(id, head, set.size);
      set.forEach((member, score) => {
        sink.element(id, member, NOTHING, score);
      });
    } else {
      const hash = new HashValue(record);
      sink.open(id, head, hash.size);
      hash.forEach((field, value, expiryMs) => {
        sink.element(id, field, value, expiryMs);
      });
    }
    sink.close(id);
  }

  private begin(type: ValueType, large: LargeValue): Capture {
    const { sink } = this;
    const id = ++this.lastId;
    const isSized = type !== ValueType.List && type !== ValueType.Stream;
    sink.open(id, this.head, isSized ? (large as LargeSet).size : (large as Deque | Stream).nodeCount);
    const capture = this.capture(id, type, large);
    return ending(capture, () => sink.close(id));
  }

  private capture(id: number, type: ValueType, large: LargeValue): Capture {
    const { sink } = this;
    switch (type) {
      case ValueType.List:
        return (large as Deque).capture((listpack, index) => sink.element(id, listpack, NOTHING, index));
      case ValueType.Set:
        return (large as LargeSet).capture((member) => sink.element(id, member, NOTHING, 0));
      case ValueType.SortedSet:
        return (large as TreeMembers).capture((member, score) => sink.element(id, member, NOTHING, score));
      case ValueType.Hash:
        return (large as LargeHash).capture((field, value, expiryMs) => sink.element(id, field, value, expiryMs));
      default:
        return this.captureStream(id, large as Stream);
    }
  }

  /** The nodes travel as they are. The counters and groups around them are encoded here. */
  private captureStream(id: number, stream: Stream): Capture {
    const { sink } = this;
    const around = new RdbWriter({ compresses: false, hasChecksum: false });
    const visitor = new StreamWriter(around);
    visitor.node = (masterId, listpack) => sink.element(id, masterId.toBytes(), listpack, 0);
    const capture = stream.capture(visitor);
    sink.element(id, NOTHING, around.take(), 0);
    return ending(capture, () => {
      visitor.finish();
      sink.element(id, NOTHING, around.take(), 0);
    });
  }
}

function ending(capture: Capture, end: () => void): Capture {
  const step = (): boolean => {
    const isComplete = capture.step();
    if (isComplete) end();
    return isComplete;
  };
  return { step, cancel: () => capture.cancel() };
}
