/**
 * A queue of records from one producer thread to one consumer thread, in a SharedArrayBuffer.
 *
 * Each side owns one position, a count of bytes that only grows. The producer fills records beyond `published` and
 * then stores that position; the consumer reads records up to it and then stores `released`. The atomic store and the
 * other side's atomic load order the plain accesses around them, so no byte is ever touched by both at once.
 * Positions are 32-bit and wrap. Only their differences are used, and the capacity is a power of two, so wrapping
 * changes nothing.
 *
 * A record is contiguous. When one would cross the end of the memory, a padding record fills the rest of the lap.
 *
 *     0: published, peak, full waits │ 64: released │ 128: producer is waiting │ 192: records …   (a cache line each)
 *     record:  payload length │ tag │ payload, padded to 8 bytes
 */
import { alignUp, Region } from '../bytes/region.ts';
import type { Doorbell } from './doorbell.ts';

const PUBLISHED_WORD = 0;
const PEAK_WORD = 1;
const FULL_WAITS_OFFSET = 8;
const RELEASED_WORD = 16;
const PRODUCER_WAITING_WORD = 32;
const RECORDS_OFFSET = 192;

const RECORD_LENGTH_WORD = 0;
const RECORD_TAG_WORD = 1;
const RECORD_HEADER_BYTES = 8;
const PADDING_TAG = -1;

export const RING_FULL = -1;

/** `capacityBytes` must be a power of two. Both positions begin at `startPosition`, a multiple of 8. */
export function allocateRing(capacityBytes: number, startPosition = 0): SharedArrayBuffer {
  const memory = new SharedArrayBuffer(RECORDS_OFFSET + capacityBytes);
  const words = new Int32Array(memory);
  words[PUBLISHED_WORD] = words[RELEASED_WORD] = startPosition;
  return memory;
}

/** What any thread may know of a ring. The producer keeps the figures, at no cost for each record. */
export class RingFigures {
  private readonly region: Region;

  constructor(memory: SharedArrayBuffer) {
    this.region = new Region(memory);
  }

  /** Published and not yet released. */
  get depthBytes(): number {
    const released = Atomics.load(this.region.words, RELEASED_WORD);
    return (Atomics.load(this.region.words, PUBLISHED_WORD) - released) | 0;
  }

  get peakBytes(): number {
    return this.region.words[PEAK_WORD];
  }

  /** How often the producer has had to stop for lack of room, however often it then tried again. */
  get fullWaitCount(): number {
    return this.region.view.getFloat64(FULL_WAITS_OFFSET, true);
  }

  forgetPeak(): void {
    this.region.words[PEAK_WORD] = 0;
  }
}

function recordBytes(payloadBytes: number): number {
  return RECORD_HEADER_BYTES + alignUp(payloadBytes, 8);
}

export class RingProducer {
  readonly region: Region;
  /** A record this large always fits in an empty ring, wherever its positions stand. */
  readonly maxPayloadBytes: number;
  private readonly capacityBytes: number;
  private claimed: number;
  private published: number;
  /** As last seen; it is loaded again for each batch, and when the ring looks full. */
  private released: number;
  /** Where a claim last failed. No position is odd. */
  private stoppedAt = -1;

  constructor(
    memory: SharedArrayBuffer,
    private readonly consumerBell: Doorbell,
  ) {
    this.region = new Region(memory);
    this.capacityBytes = memory.byteLength - RECORDS_OFFSET;
    this.maxPayloadBytes = this.capacityBytes / 4;
    this.claimed = this.published = Atomics.load(this.region.words, PUBLISHED_WORD);
    this.released = Atomics.load(this.region.words, RELEASED_WORD);
  }

  /**
   * Adds a record, and returns the offset in `region` at which to write its payload. After RING_FULL, the consumer
   * rings this thread's doorbell when it has made room.
   */
  claim(tag: number, payloadBytes: number): number {
    const sizeBytes = recordBytes(payloadBytes);
    const lapLeftBytes = this.capacityBytes - (this.claimed & (this.capacityBytes - 1));
    const paddingBytes = sizeBytes > lapLeftBytes ? lapLeftBytes : 0;
    if (paddingBytes + sizeBytes > this.freeBytes()) {
      Atomics.store(this.region.words, PRODUCER_WAITING_WORD, 1);
      this.released = Atomics.load(this.region.words, RELEASED_WORD);
      if (paddingBytes + sizeBytes > this.freeBytes()) return this.stop();
    }
    if (paddingBytes > 0) this.append(PADDING_TAG, paddingBytes - RECORD_HEADER_BYTES);
    return this.append(tag, payloadBytes);
  }

  /** Whether the consumer has answered the latest RING_FULL, so that it is worth claiming again. */
  get mayHaveRoom(): boolean {
    return Atomics.load(this.region.words, PRODUCER_WAITING_WORD) === 0;
  }

  /** Shows the consumer every record claimed so far. */
  publish(): void {
    if (this.claimed === this.published) return;
    this.published = this.claimed;
    const { words } = this.region;
    this.released = Atomics.load(words, RELEASED_WORD);
    const depthBytes = this.capacityBytes - this.freeBytes();
    if (depthBytes > words[PEAK_WORD]) words[PEAK_WORD] = depthBytes;
    Atomics.store(words, PUBLISHED_WORD, this.published);
    this.consumerBell.ring();
  }

  private stop(): number {
    const { view } = this.region;
    if (this.stoppedAt !== this.claimed)
      view.setFloat64(FULL_WAITS_OFFSET, view.getFloat64(FULL_WAITS_OFFSET, true) + 1, true);
    this.stoppedAt = this.claimed;
    return RING_FULL;
  }

  private freeBytes(): number {
    return this.capacityBytes - ((this.claimed - this.released) | 0);
  }

  private append(tag: number, payloadBytes: number): number {
    const offset = RECORDS_OFFSET + (this.claimed & (this.capacityBytes - 1));
    this.region.words[(offset >>> 2) + RECORD_LENGTH_WORD] = payloadBytes;
    this.region.words[(offset >>> 2) + RECORD_TAG_WORD] = tag;
    this.claimed = (this.claimed + recordBytes(payloadBytes)) | 0;
    return offset + RECORD_HEADER_BYTES;
  }
}

export class RingConsumer {
  readonly region: Region;
  /** The record that `next` last moved to. Its payload stays valid until `release`. */
  tag = 0;
  offset = 0;
  length = 0;
  readonly capacityBytes: number;
  private position: number;
  private limit: number;
  private released: number;

  constructor(
    memory: SharedArrayBuffer,
    private readonly producerBell: Doorbell,
  ) {
    this.region = new Region(memory);
    this.capacityBytes = memory.byteLength - RECORDS_OFFSET;
    this.position = this.limit = this.released = Atomics.load(this.region.words, RELEASED_WORD);
  }

  get unreleasedBytes(): number {
    return (this.position - this.released) | 0;
  }

  /** Makes the records published so far visible to `next`, and says whether any is unread. */
  poll(): boolean {
    this.limit = Atomics.load(this.region.words, PUBLISHED_WORD);
    return this.position !== this.limit;
  }

  /** Moves to the next record that `poll` has seen, if there is one. */
  next(): boolean {
    while (this.position !== this.limit) {
      const offset = RECORDS_OFFSET + (this.position & (this.capacityBytes - 1));
      this.length = this.region.words[(offset >>> 2) + RECORD_LENGTH_WORD];
      this.tag = this.region.words[(offset >>> 2) + RECORD_TAG_WORD];
      this.offset = offset + RECORD_HEADER_BYTES;
      this.position = (this.position + recordBytes(this.length)) | 0;
      if (this.tag !== PADDING_TAG) return true;
    }
    return false;
  }

  /** Where `next` has got to, for `rewind`. */
  get mark(): number {
    return this.position;
  }

  /** Makes the records since a mark unread again. They must not have been released. */
  rewind(mark: number): void {
    this.position = mark;
  }

  /** Gives the memory of every record read so far back to the producer. */
  release(): void {
    if (this.position === this.released) return;
    this.released = this.position;
    const { words } = this.region;
    Atomics.store(words, RELEASED_WORD, this.released);
    if (Atomics.load(words, PRODUCER_WAITING_WORD) === 1) {
      Atomics.store(words, PRODUCER_WAITING_WORD, 0);
      this.producerBell.ring();
    }
  }
}
