/**
 * What a stream remembers for XADD IDMP: for each producer, the entry that each of its own latest ids became. These last
 * for seconds or minutes, so they are kept on the heap, where they are counted. Names and ids are latin1.
 */
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { addSaturating } from '../../numbers/int64.ts';
import type { StreamId } from './stream-id.ts';

/** About what the JavaScript objects take, without the text. */
const PRODUCER_BYTES = 320;
const RECORD_BYTES = 130;

class Producer {
  readonly entryIds = new Map<string, StreamId>();
  /** The keys of `entryIds`, oldest first, from `head` on. A Map is slow to find its first key after many deletions. */
  private order: string[] = [];
  private head = 0;

  get oldest(): string {
    return this.order[this.head];
  }

  add(ownId: string, entryId: StreamId): void {
    if (!this.entryIds.has(ownId)) this.order.push(ownId);
    this.entryIds.set(ownId, entryId);
  }

  dropOldest(): void {
    this.entryIds.delete(this.order[this.head++]);
    if (this.head < this.entryIds.size) return;
    this.order = this.order.slice(this.head);
    this.head = 0;
  }
}

export class Producers {
  readonly byName = new Map<string, Producer>();
  recordCount = 0;
  heapBytes = 0;
  /** No later than the time in the id of any entry that `expire` would begin with. */
  oldestMs = Number.POSITIVE_INFINITY;

  find(name: string, ownId: string): StreamId | undefined {
    return this.byName.get(name)?.entryIds.get(ownId);
  }

  /** The producer's oldest record goes, if it would have more than `maxCount`. */
  add(name: string, ownId: string, entryId: StreamId, maxCount: number): void {
    const producer = this.byName.get(name) ?? this.createProducer(name);
    if (!producer.entryIds.has(ownId)) this.count(ownId, 1);
    producer.add(ownId, entryId);
    if (producer.entryIds.size > maxCount) this.dropOldest(producer);
    this.oldestMs = Math.min(this.oldestMs, Number(entryId.ms));
  }

  /** Drops each producer's oldest records, up to the first whose entry is later than a time. */
  expire(upToMs: number): void {
    this.oldestMs = Number.POSITIVE_INFINITY;
    for (const [name, producer] of this.byName) {
      const oldestMs = (): number => Number(producer.entryIds.get(producer.oldest)?.ms ?? Number.POSITIVE_INFINITY);
      while (oldestMs() <= upToMs) this.dropOldest(producer);
      this.oldestMs = Math.min(this.oldestMs, oldestMs());
      if (producer.entryIds.size > 0) continue;
      this.byName.delete(name);
      this.heapBytes -= PRODUCER_BYTES + name.length;
    }
  }

  clone(): Producers {
    const copy = new Producers();
    for (const [name, { entryIds }] of this.byName) {
      for (const [ownId, entryId] of entryIds) copy.add(name, ownId, entryId, entryIds.size);
    }
    return copy;
  }

  private createProducer(name: string): Producer {
    const producer = new Producer();
    this.byName.set(name, producer);
    this.heapBytes += PRODUCER_BYTES + name.length;
    return producer;
  }

  private dropOldest(producer: Producer): void {
    this.count(producer.oldest, -1);
    producer.dropOldest();
  }

  private count(ownId: string, change: number): void {
    this.recordCount += change;
    this.heapBytes += change * (RECORD_BYTES + ownId.length);
  }
}

/** A stream's settings, counters and records for idempotent producers. */
export class Idempotence {
  /** Whether any of it has been used. Until then it is not saved, so that older servers can load the stream. */
  isUsed = false;
  addedCount: Int64 = 0;
  duplicateCount: Int64 = 0;
  /** Undefined while there are no records. */
  producers: Producers | undefined = undefined;

  constructor(
    public durationSeconds: number,
    public maxCount: number,
  ) {}

  /** When `expire` next has something to do. */
  get nextExpiryMs(): number {
    return (this.producers?.oldestMs ?? Number.POSITIVE_INFINITY) + this.durationSeconds * 1000;
  }

  record(name: string, ownId: string, entryId: StreamId): void {
    this.isUsed = true;
    this.addedCount = addSaturating(this.addedCount);
    this.producers ??= new Producers();
    this.producers.add(name, ownId, entryId, this.maxCount);
  }

  expire(nowMs: number): void {
    this.producers?.expire(nowMs - this.durationSeconds * 1000);
    if (this.producers?.recordCount === 0) this.producers = undefined;
  }

  /** For one with no records. */
  park(out: DescriptorWriter): void {
    out.word(this.durationSeconds);
    out.word((this.maxCount << 1) | Number(this.isUsed));
    if (!this.isUsed) return;
    out.int64(this.addedCount);
    out.int64(this.duplicateCount);
  }

  unpark(descriptor: DescriptorReader): void {
    this.durationSeconds = descriptor.word();
    const word = descriptor.word();
    this.maxCount = word >> 1;
    this.isUsed = (word & 1) === 1;
    this.addedCount = this.isUsed ? descriptor.int64() : 0;
    this.duplicateCount = this.isUsed ? descriptor.int64() : 0;
  }

  copyFrom(source: Idempotence): void {
    Object.assign(this, source, { producers: source.producers?.clone() });
  }
}
