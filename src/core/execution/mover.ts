/**
 * Moves a connection from one thread to another while it is in use.
 *
 *     old thread                    core                            new thread
 *     sends a duplicate descriptor  ◄─ Duplicate
 *                                   arrived ◄─                      holds it, and neither reads nor writes
 *     writes what it still has      ◄─ Release │ replies from now ─► keeps them
 *     stops reading                 ─► released, with the bytes of an unfinished request
 *     closes its descriptor         ◄─ Abort │ Resume, with those ─► writes, and reads on
 *
 * Only one thread at a time reads the socket, and the core has taken all that the old one read before the new one
 * starts. Likewise the new one writes nothing until the old one has written everything. All else about a client lives
 * in the core, so it may be in any state. Until the switch, a move can be dropped at no cost.
 */
import type { Slice } from '../../bytes/slice.ts';
import { LEAST_MOVES_UNDER_WAY } from '../../connection/contract.ts';
import { Gauge } from '../../connection/gauges.ts';
import { Op } from '../../protocol/reply-frame.ts';
import type { ReplyWriter } from '../../protocol/reply-writer.ts';
import type { Client, SocketLocation } from '../clients/client.ts';
import { Addressee } from '../clients/outbox.ts';
import type { Clock } from '../common/clock.ts';
import type { Endpoint } from './endpoint.ts';

/** A duplicate is lost if the process is out of descriptors, or if the core gets stuck before it takes it. */
const ARRIVAL_LIMIT_MS = 1000;

/** One of a moving connection's two places. */
class End {
  readonly addressee: Addressee;

  constructor(
    readonly endpoint: Endpoint,
    readonly socket: SocketLocation,
  ) {
    this.addressee = new Addressee(socket.slot, socket.generation);
  }

  get writer(): ReplyWriter {
    return this.endpoint.outbox.to(this.addressee);
  }

  isAt(endpoint: Endpoint, slot: number): boolean {
    return this.endpoint === endpoint && this.socket.slot === slot;
  }
}

enum Phase {
  Duplicating,
  /** The client's replies go to the new thread. */
  Switched,
  /** Also, the client has been closed, and the old thread has been told. */
  Closing,
}

interface Move {
  readonly client: Client;
  readonly from: End;
  to: End | undefined;
  phase: Phase;
  readonly startedMs: number;
}

export class Mover {
  /** Each takes a descriptor. Beyond the least, there is room only as far as clients leave it. */
  maxUnderWay = LEAST_MOVES_UNDER_WAY;
  private readonly wanted = new Map<Client, Endpoint>();
  private readonly movesByTicket = new Map<number, Move>();
  private lastTicket = 0;

  constructor(
    private readonly endpoints: readonly Endpoint[],
    private readonly clock: Clock,
  ) {}

  get isBusy(): boolean {
    return this.wanted.size + this.movesByTicket.size > 0;
  }

  /** Whether some moves have not even begun. */
  get hasWaiting(): boolean {
    return this.wanted.size > 0;
  }

  /** The state of a TLS session cannot leave its thread. */
  static canMove({ socket, isClosed }: Client): boolean {
    return socket !== undefined && socket.peer.transport !== 'tls' && !isClosed;
  }

  /** Asks for a move, which the next turns carry out. */
  move(client: Client, thread: number): void {
    this.wanted.set(client, this.endpoints[thread]);
  }

  /** Call this between commands, after publishing. */
  advance(): void {
    for (const [ticket, move] of this.movesByTicket) {
      const { client, to, phase } = move;
      if (phase === Phase.Duplicating) {
        if (client.isClosed || this.clock.elapsedMs - move.startedMs > ARRIVAL_LIMIT_MS) this.drop(ticket, move);
        else if (to !== undefined && client.unpublishedBytes === 0) this.switchOver(move, to);
      } else if (phase === Phase.Switched && client.isClosed) {
        move.phase = Phase.Closing;
        move.from.writer.op(Op.Close);
      }
    }
    for (const [client, endpoint] of this.wanted) {
      if (this.movesByTicket.size >= this.maxUnderWay) break;
      this.wanted.delete(client);
      if (Mover.canMove(client) && this.find((move) => move.client === client) === undefined)
        this.begin(client, endpoint);
    }
  }

  arrived(endpoint: Endpoint, socket: Omit<SocketLocation, 'peer'>, ticket: number, descriptor: number): void {
    const move = this.movesByTicket.get(ticket);
    if (move !== undefined) move.to = new End(endpoint, { ...socket, peer: { ...move.from.socket.peer, descriptor } });
    else endpoint.outbox.to(new Addressee(socket.slot, socket.generation)).op(Op.Abort);
  }

  released(endpoint: Endpoint, slot: number, unfinished: Slice | undefined): void {
    const [ticket, move] = this.find(({ from }) => from.isAt(endpoint, slot)) ?? [];
    if (ticket === undefined || move?.to === undefined) return;
    const { client, from, to } = move;
    this.movesByTicket.delete(ticket);
    for (const gauge of [Gauge.InputBytes, Gauge.OutputBytes]) {
      to.socket.gauges.set(to.socket.slot, gauge, from.socket.gauges.get(slot, gauge));
    }
    client.formerWire = undefined;
    from.endpoint.vacate(slot);
    from.writer.op(Op.Abort);
    if (unfinished !== undefined) to.endpoint.outbox.shareBytes(unfinished);
    to.writer.opWith(Op.Resume, Number(unfinished !== undefined));
    to.endpoint.arrivalCount++;
  }

  /** A socket has closed. If it was an end of a move, the other end must not hold the connection open. */
  closed(endpoint: Endpoint, slot: number): void {
    if (this.movesByTicket.size === 0) return;
    const found = this.find(({ from, to }) => from.isAt(endpoint, slot) || to?.isAt(endpoint, slot) === true);
    if (found !== undefined) this.drop(...found);
  }

  private find(isWanted: (move: Move) => boolean): [ticket: number, move: Move] | undefined {
    for (const entry of this.movesByTicket) if (isWanted(entry[1])) return entry;
    return undefined;
  }

  private begin(client: Client, endpoint: Endpoint): void {
    const socket = client.socket as SocketLocation;
    if (socket.threadIndex === endpoint.threadIndex) return;
    const from = new End(this.endpoints[socket.threadIndex], socket);
    this.lastTicket = (this.lastTicket + 1) | 0;
    const startedMs = this.clock.elapsedMs;
    this.movesByTicket.set(this.lastTicket, { client, from, to: undefined, phase: Phase.Duplicating, startedMs });
    from.writer.opWithPair(Op.Duplicate, endpoint.threadIndex, this.lastTicket);
  }

  private switchOver(move: Move, to: End): void {
    move.phase = Phase.Switched;
    move.from.writer.op(Op.Release);
    to.endpoint.seat(to.socket.slot, move.client);
    move.client.rewire(to.socket, to.endpoint.outbox, to.addressee);
  }

  private drop(ticket: number, { client, from, to, phase }: Move): void {
    this.movesByTicket.delete(ticket);
    client.formerWire = undefined;
    to?.writer.op(Op.Abort);
    if (phase !== Phase.Duplicating) from.writer.op(Op.Abort);
  }
}
