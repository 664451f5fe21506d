import { ByteBuffer } from '../../bytes/byte-buffer.ts';
import { MemoryBound } from '../../system/memory-bound.ts';
import { encodeMessage } from './codec.lazy.ts';
import type { Order } from './messages.ts';
import { FrameKind } from './messages.ts';
import type { WriteHold } from './write-hold.ts';
import type { WriterLink } from './writer-link.ts';

/** With this much waiting for the writer, the walk stops. */
const WALK_LIMIT_BYTES = 1024 ** 2;
/** With this much, so do the commands that would add to it. */
const WRITE_LIMIT_BYTES = (new MemoryBound().isSmall ? 3 : 16) * 1024 ** 2;
const MAX_SPARE_CHUNKS = 16;

/** What is on its way to the writer. When that is too much, those who add to it wait. */
export class Outflow {
  waitingBytes = 0;
  private readonly spare: ByteBuffer[] = [];

  /** `onRoom` is called when the walk may go on. */
  constructor(
    private readonly hold: WriteHold,
    private readonly link: WriterLink,
    private readonly onRoom: () => void,
  ) {}

  get isFull(): boolean {
    return this.waitingBytes >= WALK_LIMIT_BYTES;
  }

  order(order: Order): void {
    this.link.send(FrameKind.Order, encodeMessage(order));
  }

  /** Takes a chunk of records, and gives an empty buffer. */
  readonly send = (chunk: ByteBuffer): ByteBuffer => {
    this.waitingBytes += chunk.length;
    if (this.waitingBytes >= WRITE_LIMIT_BYTES) this.hold.set('slow writer', true);
    this.link.send(FrameKind.Records, chunk.toSlice().toBuffer(), () => this.recycle(chunk));
    return this.spare.pop() ?? new ByteBuffer();
  };

  private recycle(chunk: ByteBuffer): void {
    this.waitingBytes -= chunk.length;
    chunk.clear();
    if (this.spare.length < MAX_SPARE_CHUNKS) this.spare.push(chunk);
    if (this.waitingBytes < WRITE_LIMIT_BYTES / 2) this.hold.set('slow writer', false);
    if (this.waitingBytes < WALK_LIMIT_BYTES / 2) this.onRoom();
  }
}
