import { SlicePool } from '../../bytes/slice.ts';
import type { RequestBatch } from '../../protocol/request-batch.ts';

/** What the objects around a queued batch take, so that many tiny batches count for what they cost. */
const BATCH_OVERHEAD_BYTES = 128;

interface QueueNode {
  readonly batch: RequestBatch;
  readonly sizeBytes: number;
  next: QueueNode | undefined;
}

/** The requests of a client that cannot run them yet. They wait here so that they hold up no one else. */
export class RequestQueue {
  sizeBytes = 0;
  private readonly pool = new SlicePool();
  private head: QueueNode | undefined = undefined;
  private tail: QueueNode | undefined = undefined;

  /** The oldest batch. It stays in the queue, however much of it is run, until `shift`. */
  get first(): RequestBatch | undefined {
    return this.head?.batch;
  }

  /** Keeps a copy of what remains of the batch. */
  push(batch: RequestBatch): void {
    const node = { batch: batch.copy(this.pool), sizeBytes: batch.length + BATCH_OVERHEAD_BYTES, next: undefined };
    if (this.tail !== undefined) this.tail.next = node;
    else this.head = node;
    this.tail = node;
    this.sizeBytes += node.sizeBytes;
  }

  /** Nothing may read the oldest batch afterwards. */
  shift(): void {
    const { head } = this;
    if (head === undefined) return;
    this.sizeBytes -= head.sizeBytes;
    this.pool.giveBack(head.batch.region);
    this.head = head.next;
    if (this.head === undefined) this.tail = undefined;
  }
}
