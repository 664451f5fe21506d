import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { tuningDirectives } from '../../config/directives/tuning.ts';
import { Op } from '../../protocol/reply-frame.ts';
import { ReplyWriter } from '../../protocol/reply-writer.ts';

const RIPE_SHARED_BYTES = 2 * 1024 * 1024;

/** One connection's share of an Outbox. */
export class Addressee {
  /** Its bytes since it last had none waiting, and the outbox's count of written bytes after the last of them. */
  queuedBytes = 0;
  queuedUntil = 0;

  constructor(
    readonly slot: number,
    readonly generation: number,
  ) {}
}

/** The replies for all connections of one thread. They wait here until the batch that made them may be seen. */
export class Outbox {
  /** Whom the operations being written are for. */
  addressee: Addressee | undefined = undefined;
  /** `io-reply-batch-size`. Its default is a little less than a frame. */
  ripeBytes = tuningDirectives['io-reply-batch-size'].default;
  private addressedSince = 0;
  private offeredBytes = 0;
  private hasShared = false;
  private publishedBytes = 0;
  /** Identifies what the other side holds in its shared buffer. */
  private sharedSerial = 0;

  /** `onWrite` must see to it that `publish` is called soon. */
  constructor(
    private readonly onWrite: () => void,
    readonly writer = new ReplyWriter(),
  ) {}

  get waitingBytes(): number {
    return this.writer.writtenBytes - this.publishedBytes;
  }

  /**
   * Whether the batch should end now, while its output is still in the CPU's cache and clients can start on it: before
   * as much again as the last read brought would pass `ripeBytes`. Not once it has a message for many, since each
   * further one can then share their writes.
   */
  isRipe(lastBytes: number): boolean {
    const waitingBytes = this.writer.writtenBytes - this.offeredBytes;
    return this.hasShared ? waitingBytes >= RIPE_SHARED_BYTES : waitingBytes + lastBytes >= this.ripeBytes;
  }

  /** The writer, ready for operations to this connection. */
  to(addressee: Addressee): ReplyWriter {
    if (addressee !== this.addressee) this.address(addressee);
    return this.writer;
  }

  /** Returns the place at which the next operation will start, which will be one that names its connection. */
  mark(): number {
    this.settle();
    this.addressee = undefined;
    return this.writer.writtenBytes;
  }

  waitingBytesOf(addressee: Addressee): number {
    if (this.addressee === addressee) this.settle();
    return addressee.queuedUntil <= this.publishedBytes ? 0 : Math.min(addressee.queuedBytes, this.waitingBytes);
  }

  /** Puts the operations that wait in `source` into the other side's shared buffer, unless they are there already. */
  share(source: ReplyWriter, serial: number): void {
    if (this.sharedSerial === serial) return;
    this.sharedSerial = serial;
    this.hasShared = true;
    this.writer.op(Op.BeginShared);
    source.peek((frame, length) => this.writer.pieces(Op.Shared, frame, 0, length));
  }

  /** Puts plain bytes there, for the operation that follows. */
  shareBytes({ region, start, length }: Slice): void {
    this.sharedSerial = 0;
    this.writer.op(Op.BeginShared);
    this.writer.pieces(Op.Shared, region, start, length);
  }

  configure(settings: object): void {
    this.shareBytes(Slice.over(Buffer.from(JSON.stringify(settings))));
    this.writer.op(Op.Configure);
    this.onWrite();
  }

  /** Offers the waiting frames to `take` until it refuses one. */
  publish(take: (frame: Region, length: number) => boolean): void {
    this.settle();
    this.addressee = undefined;
    this.hasShared = false;
    this.offeredBytes = this.writer.writtenBytes;
    this.writer.drain(take);
    this.publishedBytes = this.writer.takenBytes;
  }

  private address(addressee: Addressee): void {
    this.settle();
    this.addressee = addressee;
    if (addressee.queuedUntil <= this.publishedBytes) addressee.queuedBytes = 0;
    this.writer.opWithPair(Op.Target, addressee.slot, addressee.generation);
    this.onWrite();
  }

  private settle(): void {
    const { addressee } = this;
    const { writtenBytes } = this.writer;
    if (addressee !== undefined) {
      addressee.queuedBytes += writtenBytes - this.addressedSince;
      addressee.queuedUntil = writtenBytes;
    }
    this.addressedSince = writtenBytes;
  }
}

/** An outbox that throws away whatever it is given. */
export function createVoidOutbox(): Outbox {
  const outbox = new Outbox(() => {});
  outbox.writer.onFrameFilled = () => outbox.writer.drain(() => true);
  return outbox;
}
