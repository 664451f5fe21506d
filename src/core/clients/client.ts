import type { Peer } from '../../connection/contract.ts';
import { Gauge, type Gauges } from '../../connection/gauges.ts';
import { Op } from '../../protocol/reply-frame.ts';
import type { Protocol } from '../../protocol/resp.ts';
import type { Args } from '../command/args.ts';
import type { Command, Flag } from '../command/command.ts';
import type { Reply } from '../command/reply.ts';
import type { Database } from '../keyspace/database.ts';
import type { FrameReply } from './frame-reply.ts';
import type { Addressee, Outbox } from './outbox.ts';
import type { RequestQueue } from './request-queue.ts';
import type { Transaction } from './transaction.ts';

/** What a client is or does. Each feature keeps the rest of its state for a client in a map of its own. */
export enum ClientFlag {
  None = 0,
  /** Between MULTI and EXEC. */
  Transaction = 1 << 0,
  /** Has at least one subscription. */
  Subscriber = 1 << 1,
  Monitor = 1 << 2,
  Tracking = 1 << 3,
  Replica = 1 << 4,
  /** The link to this server's master. */
  Master = 1 << 5,
  /** Runs the commands of a script. */
  Script = 1 << 6,
  /** Replays the AOF. */
  Loader = 1 << 7,
  NoEvict = 1 << 8,
  NoTouch = 1 << 9,
  /** Cluster mode's ASKING and READONLY. */
  Asking = 1 << 10,
  ReadOnly = 1 << 11,
  /** Runs a script that must keep to the keys of one cluster slot. */
  SingleSlot = 1 << 12,
  /** Valkey's CLIENT CAPA REDIRECT: it follows a replica's word on where the master is. */
  Redirectable = 1 << 13,
  /** Another node of the cluster, which has given the cluster's secret. */
  Node = 1 << 14,
}

/** Reasons why a client's commands are not being run. */
export enum Hold {
  None = 0,
  /** Its command is waiting for something, and has not replied yet. */
  Blocked = 1 << 0,
  /** Its next command was put off, as by CLIENT PAUSE. */
  Postponed = 1 << 1,
  /** Too much of its output is waiting. */
  Output = 1 << 2,
  /** Its command is taking so long that other clients are being answered from inside it. */
  Running = 1 << 3,
  /** The writer of a snapshot has to catch up. */
  Snapshot = 1 << 4,
  Closed = 1 << 5,
}

/** Where a client's socket is. */
export interface SocketLocation {
  readonly peer: Peer;
  readonly slot: number;
  readonly generation: number;
  readonly gauges: Gauges;
  /** 0 for the core, and from 1 for the I/O workers. */
  readonly threadIndex: number;
}

/** What a connection's objects take, on both threads. It has no buffers of its own while it is idle. */
const CONNECTION_BYTES = 2048;

export class Client {
  flags = ClientFlag.None;
  holds = Hold.None;
  /** Where the replies of its commands go: normally `output`. */
  reply: Reply;
  /** Who is at the other end. */
  peer: Peer | undefined;
  name = '';
  libraryName = '';
  libraryVersion = '';
  /** The ACL user that it acts as. */
  userName = 'default';
  lastCommand: Command | undefined = undefined;
  lastActiveMs: number;
  commandCount = 0;
  /** How many reads from its socket have completed a request. */
  batchCount = 0;
  queue: RequestQueue | undefined = undefined;
  /** From MULTI until EXEC has run the queued commands. */
  transaction: Transaction | undefined = undefined;
  /** What features hold on the heap on its behalf, such as tracked prefixes and the command that is blocked. */
  stateBytes = 0;
  /** The same for the arena, which counts it too: the names that it watches, waits for or is subscribed to. */
  nameBytes = 0;
  /** It has closed its side of the connection. */
  hasInputEnded = false;
  /** While its connection moves: the place that it is leaving, which still reads and writes. */
  formerWire: SocketLocation | undefined = undefined;
  /** All its reading and writing so far, as the balancer last weighed it. */
  weighedCost = 0;
  private isRestricted = true;

  /** A client that the server makes for itself has no socket, and its output goes nowhere. */
  constructor(
    readonly id: number,
    public socket: SocketLocation | undefined,
    readonly output: FrameReply,
    public db: Database,
    readonly createdMs: number,
  ) {
    this.reply = output;
    this.peer = socket?.peer;
    this.lastActiveMs = createdMs;
  }

  get protocol(): Protocol {
    return this.output.protocol;
  }

  /** Takes effect from the next reply on. */
  set protocol(protocol: Protocol) {
    this.output.protocol = this.reply.protocol = protocol;
    this.output.writer().opWith(Op.Protocol, protocol);
  }

  get isClosed(): boolean {
    return (this.holds & Hold.Closed) !== 0;
  }

  /** As `host:port`, or empty for a client with no peer. */
  get address(): string {
    const { peer } = this;
    return peer !== undefined ? formatAddress(peer.remoteHost, peer.remotePort) : '';
  }

  get localAddress(): string {
    const { peer } = this;
    return peer !== undefined ? formatAddress(peer.localHost, peer.localPort) : '';
  }

  /** Whether it connected from this machine. */
  get isLocal(): boolean {
    const { peer } = this;
    return peer === undefined || peer.transport === 'unix' || isLoopback(peer.remoteHost);
  }

  /** Output that the core has not handed over yet. */
  get unpublishedBytes(): number {
    const { outbox, addressee } = this.output;
    return addressee === undefined ? 0 : outbox.waitingBytesOf(addressee);
  }

  /** All the output that has not reached the kernel, but for what is in a ring just now. */
  get outputBytes(): number {
    return this.unpublishedBytes + this.gauge(Gauge.BacklogBytes);
  }

  /** Input that has arrived and has not been run. */
  get inputBytes(): number {
    return (this.queue?.sizeBytes ?? 0) + this.gauge(Gauge.PartialInputBytes);
  }

  /** All that it makes the server hold. */
  get memoryBytes(): number {
    const labelBytes = this.name.length + this.libraryName.length + this.libraryVersion.length;
    const queuedBytes = this.transaction?.sizeBytes ?? 0;
    const heldBytes = this.stateBytes + this.nameBytes;
    return CONNECTION_BYTES + labelBytes + heldBytes + queuedBytes + this.inputBytes + this.outputBytes;
  }

  /** The flags by which a gate must judge a command: a script states its own, and EXEC has those of its queue. */
  flagsOf(command: Command, args: Args): Flag {
    const { transaction } = this;
    return transaction !== undefined && command.name === 'exec' ? transaction.flagsOf(command) : command.flagsFor(args);
  }

  gauge(gauge: Gauge): number {
    const { socket, formerWire } = this;
    if (socket === undefined) return 0;
    const value = socket.gauges.get(socket.slot, gauge);
    return formerWire === undefined ? value : value + formerWire.gauges.get(formerWire.slot, gauge);
  }

  /** Sends its output to another thread from now on, and tells that thread how to treat the connection. */
  rewire(socket: SocketLocation, outbox: Outbox, addressee: Addressee): void {
    this.formerWire = this.socket;
    this.socket = socket;
    this.peer = { ...(this.peer as Peer), descriptor: socket.peer.descriptor };
    this.output.outbox = outbox;
    this.output.addressee = addressee;
    this.output.writer().opWith(Op.Protocol, this.protocol);
    this.restrictInput(this.isRestricted);
  }

  /** Turns the parser's small limits for unauthenticated clients on or off. */
  restrictInput(isRestricted: boolean): void {
    this.isRestricted = isRestricted;
    this.output.writer().opWith(Op.Restrict, Number(isRestricted));
  }
}

export function isLoopback(ip: string): boolean {
  return /^(?:(?:::ffff:)?127\.|::1$)/.test(ip);
}

export function formatAddress(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Whether the commands come from a master or an AOF, and so have been run once already. */
export function isReplaying(client: Client): boolean {
  return (client.flags & (ClientFlag.Master | ClientFlag.Loader)) !== 0;
}
