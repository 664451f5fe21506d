import type { Slice } from '../../bytes/slice.ts';
import type { Peer, RequestSink } from '../../connection/contract.ts';
import { Gauge } from '../../connection/gauges.ts';
import { RingSink, RingSource } from '../../io-workers/request-messages.ts';
import type { RequestBatch } from '../../protocol/request-batch.ts';
import { Receiver, Sender } from '../../ring/channel.ts';
import { Doorbell } from '../../ring/doorbell.ts';
import { allocateRing, RingConsumer, RingProducer } from '../../ring/ring.ts';
import type { Endpoint } from './endpoint.ts';
import { isShortBatch } from './look-ahead.ts';

const RING_BYTES = 64 * 1024;
const SHORT_BATCH_BYTES = 1024;
/** A longer batch is not worth copying just to keep its place among those of other clients. */
const COPIED_BATCH_BYTES = 8 * 1024;

/**
 * Takes the events of the core's own connections. Most go straight to the endpoint. But a short batch waits in a ring
 * until every ready socket has been read, so that its keys are looked up together with those of the other clients; and
 * what follows it then waits too, to stay in order.
 */
export class LocalLink implements RequestSink {
  readonly isCongested = false;
  /** No other socket is about to be read, so nothing is gained by waiting. */
  isLone = false;
  private readonly sender: Sender;
  private readonly ring: RingSink;
  private readonly source: RingSource;
  private hasWaiting = false;
  private turnNumber = 1;
  /** By slot, the last turn for which a connection put something in the ring. */
  private readonly waitingTurns: number[] = [];

  constructor(
    private readonly endpoint: Endpoint,
    requestTurn: () => void,
  ) {
    const memory = allocateRing(RING_BYTES);
    const unheard = new Doorbell(Doorbell.allocate());
    this.sender = new Sender(new RingProducer(memory, unheard));
    this.source = new RingSource(new Receiver(new RingConsumer(memory, unheard)));
    this.ring = new RingSink(this.sender, requestTurn);
  }

  get hasWork(): boolean {
    return this.hasWaiting;
  }

  takeRequests(): void {
    if (!this.hasWaiting) return;
    do {
      this.sender.publish();
      this.source.replay(this.endpoint);
      this.sender.publish();
    } while (this.source.hasMessages);
    this.hasWaiting = false;
    this.turnNumber++;
  }

  opened(slot: number, generation: number, peer: Peer): void {
    this.sinkFor(slot, false).opened(slot, generation, peer);
  }

  received(slot: number, batch: RequestBatch): void {
    const shouldWait = this.hasWaiting
      ? batch.length <= COPIED_BATCH_BYTES
      : !this.isLone && batch.length <= SHORT_BATCH_BYTES && isShortBatch(batch);
    this.sinkFor(slot, shouldWait && !this.isInLongRequest(slot)).received(slot, batch);
  }

  sampled(slot: number): void {
    this.sinkFor(slot, false).sampled(slot);
  }

  inputEnded(slot: number): void {
    this.sinkFor(slot, this.hasWaiting).inputEnded(slot);
  }

  drained(): void {
    this.endpoint.drained();
  }

  arrived(slot: number, generation: number, ticket: number, descriptor: number): void {
    this.sinkFor(slot, false).arrived(slot, generation, ticket, descriptor);
  }

  released(slot: number, unfinished: Slice | undefined): void {
    this.sinkFor(slot, false).released(slot, unfinished);
  }

  closed(slot: number): void {
    this.sinkFor(slot, false).closed(slot);
  }

  /** The rest of it is likely to come in this turn, and would have to be copied to the ring too. */
  private isInLongRequest(slot: number): boolean {
    return this.endpoint.gauges.get(slot, Gauge.PartialInputBytes) > COPIED_BATCH_BYTES;
  }

  private sinkFor(slot: number, shouldWait: boolean): RequestSink {
    const { waitingTurns } = this;
    while (waitingTurns.length <= slot) waitingTurns.push(0);
    if (!shouldWait && waitingTurns[slot] !== this.turnNumber) return this.endpoint;
    waitingTurns[slot] = this.turnNumber;
    this.hasWaiting = true;
    return this.ring;
  }
}
