import type { Slice } from '../../bytes/slice.ts';
import type { Peer } from '../../connection/contract.ts';
import type { Gauges } from '../../connection/gauges.ts';
import type { ForesightedSink } from '../../io-workers/request-messages.ts';
import { Op } from '../../protocol/reply-frame.ts';
import { ReplyWriter } from '../../protocol/reply-writer.ts';
import type { RequestBatch } from '../../protocol/request-batch.ts';
import { rowAfter } from '../../protocol/request-batch.ts';
import type { Client } from '../clients/client.ts';
import { Hold } from '../clients/client.ts';
import type { Clients } from '../clients/clients.ts';
import { Outbox } from '../clients/outbox.ts';
import type { OutputLimits } from '../clients/output-limits.ts';
import type { WriteFeed } from '../command/write-feed.ts';
import type { Dispatcher } from './dispatcher.ts';
import { LookAhead } from './look-ahead.ts';
import type { Mover } from './mover.ts';
import type { StageSampler } from './stage-sampler.ts';

export interface EndpointParts {
  readonly clients: Clients;
  readonly dispatcher: Dispatcher;
  readonly feed: WriteFeed;
  readonly outputLimits: OutputLimits;
}

export interface EndpointOwner {
  /** Ends the batch soon. */
  readonly requestTurn: () => void;
  readonly mover: Mover;
  readonly stages: StageSampler;
  /** Ends the batch now. */
  publish(): void;
}

/** The core's side of one thread's connections. */
export class Endpoint implements ForesightedSink {
  /** The core takes whatever it is given. */
  readonly isCongested = false;
  readonly outbox: Outbox;
  clientCount = 0;
  /** How many connections have moved here. */
  arrivalCount = 0;
  private readonly lookAhead = new LookAhead();
  private sampledSlot = -1;
  private readonly clientsBySlot: (Client | undefined)[] = [];

  constructor(
    readonly threadIndex: number,
    readonly gauges: Gauges,
    private readonly parts: EndpointParts,
    private readonly loop: EndpointOwner,
  ) {
    this.outbox = new Outbox(loop.requestTurn, new ReplyWriter(threadIndex === 0));
    this.outbox.writer.onFrameFilled = () => this.checkGrowingReply();
  }

  opened(slot: number, generation: number, peer: Peer): void {
    const { gauges, threadIndex } = this;
    this.seat(slot, this.parts.clients.accept({ peer, slot, generation, gauges, threadIndex }, this.outbox));
  }

  foresee(slot: number, batch: RequestBatch): boolean {
    return this.lookAhead.add(batch, (this.clientsBySlot[slot] as Client).db);
  }

  prepare(slot: number): void {
    this.lookAhead.load((this.clientsBySlot[slot] as Client).db);
  }

  received(slot: number, batch: RequestBatch): void {
    this.loop.requestTurn();
    const { outbox } = this;
    const bytesBefore = outbox.writer.writtenBytes;
    const client = this.clientsBySlot[slot] as Client;
    if (slot === this.sampledSlot) this.receiveSample(client, batch);
    else this.parts.dispatcher.receive(client, batch);
    if (outbox.isRipe(outbox.writer.writtenBytes - bytesBefore) || this.parts.feed.isRipe) this.loop.publish();
  }

  sampled(slot: number): void {
    this.sampledSlot = slot;
  }

  inputEnded(slot: number): void {
    const client = this.clientsBySlot[slot];
    if (client !== undefined) this.parts.dispatcher.endInput(client);
  }

  drained(): void {
    this.loop.requestTurn();
  }

  arrived(slot: number, generation: number, ticket: number, descriptor: number): void {
    const { gauges, threadIndex } = this;
    this.loop.mover.arrived(this, { slot, generation, gauges, threadIndex }, ticket, descriptor);
    this.loop.requestTurn();
  }

  released(slot: number, unfinished: Slice | undefined): void {
    this.loop.mover.released(this, slot, unfinished);
  }

  /** The two ends of a move have no client before the switch and after the release. */
  closed(slot: number): void {
    const client = this.clientsBySlot[slot];
    this.loop.mover.closed(this, slot);
    if (client === undefined) return;
    this.parts.clients.forget(client);
    this.vacate(slot);
  }

  seat(slot: number, client: Client): void {
    this.clientsBySlot[slot] = client;
    this.clientCount++;
  }

  vacate(slot: number): void {
    this.clientsBySlot[slot] = undefined;
    this.clientCount--;
  }

  private receiveSample(client: Client, batch: RequestBatch): void {
    const { stages } = this.loop;
    let commandCount = 0;
    for (let { row } = batch; row < batch.tableEnd; row = rowAfter(batch.table, row)) commandCount++;
    this.sampledSlot = -1;
    stages.begin(this.threadIndex);
    this.parts.dispatcher.receive(client, batch);
    const command = client.holds === Hold.None && client.queue === undefined ? client.lastCommand?.name : undefined;
    stages.end(this.threadIndex, command === undefined ? undefined : { command, commandCount });
    this.outbox.writer.op(Op.Sampled);
  }

  private checkGrowingReply(): void {
    const { addressee } = this.outbox;
    const client = addressee && this.clientsBySlot[addressee.slot];
    if (client !== undefined) this.parts.outputLimits.enforce(client);
  }
}
