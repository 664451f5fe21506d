/**
 * Messages of any size over a ring, from a sender that never waits.
 *
 * A message that fits is written in place. Any other waits in the sender's own memory, as does everything after it,
 * and crosses in fragments as room appears; the receiver joins them. Large messages thus keep their place in the
 * order without a second route between the threads.
 *
 *     first fragment:  message tag │ message length │ bytes          later fragments:  bytes
 */
import { copyBytes, EMPTY_REGION, Region } from '../bytes/region.ts';
import { Slice, SlicePool } from '../bytes/slice.ts';
import { RING_FULL, type RingConsumer, type RingProducer } from './ring.ts';

const FIRST_FRAGMENT_TAG = -2;
const LATER_FRAGMENT_TAG = -3;
const FIRST_TAG_WORD = 0;
const FIRST_LENGTH_WORD = 1;
const FIRST_HEADER_BYTES = 8;
/** A larger buffer for joining fragments is dropped after use. */
const KEPT_JOIN_BYTES = 4 * 1024 * 1024;

interface WaitingMessage {
  readonly tag: number;
  readonly body: Slice;
  sentBytes: number;
}

export class Sender {
  private readonly claimed = new Slice();
  private readonly pool = new SlicePool();
  private readonly waiting: WaitingMessage[] = [];

  constructor(private readonly ring: RingProducer) {}

  /** Whether messages are waiting outside the ring. */
  get isBacklogged(): boolean {
    return this.waiting.length > 0;
  }

  /** Whether `publish` could move some of them now. */
  get canProceed(): boolean {
    return this.isBacklogged && this.ring.mayHaveRoom;
  }

  /** Adds a message with a tag of 0 or more, and returns its word-aligned body, to be filled before the next call. */
  claim(tag: number, length: number): Slice {
    const { ring } = this;
    const offset = this.isBacklogged || length > ring.maxPayloadBytes ? RING_FULL : ring.claim(tag, length);
    if (offset !== RING_FULL) return this.claimed.set(ring.region, offset, length);
    const body = this.pool.borrow(length);
    this.waiting.push({ tag, body, sentBytes: 0 });
    return body;
  }

  /** Shows the receiver as much as the ring holds. */
  publish(): void {
    if (this.isBacklogged) {
      let sent = 0;
      while (sent < this.waiting.length && this.sendFragments(this.waiting[sent])) sent++;
      for (const { body } of this.waiting.splice(0, sent)) this.pool.giveBack(body.region);
    }
    this.ring.publish();
  }

  /** Returns whether the whole message is now in the ring. */
  private sendFragments(message: WaitingMessage): boolean {
    const { ring } = this;
    const { body } = message;
    do {
      const isFirst = message.sentBytes === 0;
      const headerBytes = isFirst ? FIRST_HEADER_BYTES : 0;
      const length = Math.min(body.length - message.sentBytes, ring.maxPayloadBytes - headerBytes);
      const offset = ring.claim(isFirst ? FIRST_FRAGMENT_TAG : LATER_FRAGMENT_TAG, headerBytes + length);
      if (offset === RING_FULL) return false;
      if (isFirst) {
        ring.region.words[(offset >>> 2) + FIRST_TAG_WORD] = message.tag;
        ring.region.words[(offset >>> 2) + FIRST_LENGTH_WORD] = body.length;
      }
      copyBytes(body.region, body.start + message.sentBytes, ring.region, offset + headerBytes, length);
      message.sentBytes += length;
    } while (message.sentBytes < body.length);
    return true;
  }
}

export class Receiver {
  /** The message that `next` last moved to. Its body stays valid until the next call of `next` or `release`. */
  tag = 0;
  readonly body = new Slice();
  private joined = EMPTY_REGION;
  private joinedBytes = 0;
  private missingBytes = 0;

  constructor(private readonly ring: RingConsumer) {}

  /** Makes what has been published visible to `next`, and says whether there is anything. */
  poll(): boolean {
    return this.ring.poll();
  }

  next(): boolean {
    const { ring } = this;
    while (ring.next()) {
      if (ring.tag >= 0) {
        this.tag = ring.tag;
        this.body.set(ring.region, ring.offset, ring.length);
        return true;
      }
      if (this.join()) return true;
    }
    return false;
  }

  /** Shows `visit` the messages that `next` will bring, until it returns false or one is in fragments. */
  peek(visit: (tag: number, region: Region, start: number) => boolean): void {
    const { ring } = this;
    const { mark } = ring;
    while (ring.next() && ring.tag >= 0 && visit(ring.tag, ring.region, ring.offset));
    ring.rewind(mark);
  }

  /** Makes room in the middle of a long batch, so that the sender can refill the ring before it runs dry. */
  releaseEarly(): void {
    if (this.ring.unreleasedBytes >= this.ring.capacityBytes / 8) this.ring.release();
  }

  release(): void {
    this.ring.release();
    if (this.missingBytes === 0 && this.joined.sizeBytes > KEPT_JOIN_BYTES) {
      this.joined = EMPTY_REGION;
      this.body.set(EMPTY_REGION, 0, 0);
    }
  }

  /** Takes in a fragment, and returns whether it was the last. */
  private join(): boolean {
    const { region, offset, length, tag } = this.ring;
    const headerBytes = tag === FIRST_FRAGMENT_TAG ? FIRST_HEADER_BYTES : 0;
    if (tag === FIRST_FRAGMENT_TAG) {
      this.tag = region.words[(offset >>> 2) + FIRST_TAG_WORD];
      this.missingBytes = region.words[(offset >>> 2) + FIRST_LENGTH_WORD];
      this.joinedBytes = 0;
      if (this.missingBytes > this.joined.sizeBytes) this.joined = Region.allocate(this.missingBytes);
    }
    const fragmentBytes = length - headerBytes;
    copyBytes(region, offset + headerBytes, this.joined, this.joinedBytes, fragmentBytes);
    this.joinedBytes += fragmentBytes;
    this.missingBytes -= fragmentBytes;
    this.body.set(this.joined, 0, this.joinedBytes);
    return this.missingBytes === 0;
  }
}
