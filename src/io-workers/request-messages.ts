/**
 * A RequestSink stretched over a ring: the worker calls one end, and the core replays the calls at the other.
 *
 *     message:  slot │ generation │ a flat RequestBatch, a Peer as JSON, a ticket and a descriptor, input, or nothing
 */
import { writeText } from '../bytes/region.ts';
import type { Slice } from '../bytes/slice.ts';
import type { Peer, RequestSink } from '../connection/contract.ts';
import { RequestBatch } from '../protocol/request-batch.ts';
import type { Receiver, Sender } from '../ring/channel.ts';

enum Message {
  Opened,
  Received,
  Sampled,
  InputEnded,
  Drained,
  Arrived,
  Released,
  ReleasedWithoutInput,
  Closed,
}

const SLOT_WORD = 0;
const GENERATION_WORD = 1;
const HEADER_BYTES = 8;
const TICKET_WORD = 2;
const DESCRIPTOR_WORD = 3;
const ARRIVAL_BYTES = 8;

export class RingSink implements RequestSink {
  /** `onMessage` must see to it that the sender publishes soon. */
  constructor(
    private readonly sender: Sender,
    private readonly onMessage: () => void,
  ) {}

  get isCongested(): boolean {
    return this.sender.isBacklogged;
  }

  opened(slot: number, generation: number, peer: Peer): void {
    const json = JSON.stringify(peer);
    const { region, start } = this.claim(Message.Opened, slot, json.length);
    region.words[(start >>> 2) + GENERATION_WORD] = generation;
    writeText(json, region, start + HEADER_BYTES);
  }

  received(slot: number, batch: RequestBatch): void {
    const { region, start } = this.claim(Message.Received, slot, batch.flatSizeBytes);
    batch.flatten(region, start + HEADER_BYTES);
  }

  sampled(slot: number): void {
    this.claim(Message.Sampled, slot, 0);
  }

  inputEnded(slot: number): void {
    this.claim(Message.InputEnded, slot, 0);
  }

  drained(slot: number): void {
    this.claim(Message.Drained, slot, 0);
  }

  arrived(slot: number, generation: number, ticket: number, descriptor: number): void {
    const { region, start } = this.claim(Message.Arrived, slot, ARRIVAL_BYTES);
    region.words[(start >>> 2) + GENERATION_WORD] = generation;
    region.words[(start >>> 2) + TICKET_WORD] = ticket;
    region.words[(start >>> 2) + DESCRIPTOR_WORD] = descriptor;
  }

  released(slot: number, unfinished: Slice | undefined): void {
    const message = unfinished !== undefined ? Message.Released : Message.ReleasedWithoutInput;
    const { region, start } = this.claim(message, slot, unfinished?.length ?? 0);
    unfinished?.copyTo(region, start + HEADER_BYTES);
  }

  closed(slot: number): void {
    this.claim(Message.Closed, slot, 0);
  }

  private claim(message: Message, slot: number, payloadBytes: number): Slice {
    const body = this.sender.claim(message, HEADER_BYTES + payloadBytes);
    body.region.words[(body.start >>> 2) + SLOT_WORD] = slot;
    this.onMessage();
    return body;
  }
}

/** A sink that gains by seeing batches before it receives them. */
export interface ForesightedSink extends RequestSink {
  /** `slot` is that of the first batch of a series. Returns false, and takes no note, if it wants no more for now. */
  foresee(slot: number, batch: RequestBatch): boolean;
  /** Ends a series of calls to `foresee`. */
  prepare(slot: number): void;
}

export class RingSource {
  private readonly batch = new RequestBatch();
  private readonly comingBatch = new RequestBatch();
  /** How many of the coming batches the sink has seen. */
  private foreseenCount = 0;

  constructor(private readonly receiver: Receiver) {}

  get hasMessages(): boolean {
    return this.receiver.poll();
  }

  /** Replays what has been published so far. The sink may call this again from inside, once it has copied its batch. */
  replay(sink: ForesightedSink): void {
    const { receiver } = this;
    if (!receiver.poll()) return;
    while (receiver.next()) {
      const { region, start } = receiver.body;
      const slot = region.words[(start >>> 2) + SLOT_WORD];
      switch (receiver.tag) {
        case Message.Received:
          this.batch.open(region, start + HEADER_BYTES);
          if (this.foreseenCount > 0) this.foreseenCount--;
          else if (sink.foresee(slot, this.batch)) this.lookAhead(sink, slot);
          sink.received(slot, this.batch);
          break;
        case Message.Opened: {
          const peer: Peer = JSON.parse(receiver.body.sub(HEADER_BYTES).toString());
          sink.opened(slot, region.words[(start >>> 2) + GENERATION_WORD], peer);
          break;
        }
        case Message.Sampled:
          sink.sampled(slot);
          break;
        case Message.InputEnded:
          sink.inputEnded(slot);
          break;
        case Message.Drained:
          sink.drained(slot);
          break;
        case Message.Arrived: {
          const words = region.words.subarray(start >>> 2);
          sink.arrived(slot, words[GENERATION_WORD], words[TICKET_WORD], words[DESCRIPTOR_WORD]);
          break;
        }
        case Message.Released:
          sink.released(slot, receiver.body.sub(HEADER_BYTES));
          break;
        case Message.ReleasedWithoutInput:
          sink.released(slot, undefined);
          break;
        case Message.Closed:
          sink.closed(slot);
      }
      receiver.releaseEarly();
    }
    this.batch.clear();
    receiver.release();
  }

  private lookAhead(sink: ForesightedSink, slot: number): void {
    this.receiver.peek((tag, region, start) => {
      if (tag !== Message.Received) return true;
      if (!sink.foresee(slot, this.comingBatch.open(region, start + HEADER_BYTES))) return false;
      this.foreseenCount++;
      return true;
    });
    sink.prepare(slot);
  }
}
