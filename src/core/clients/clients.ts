import type { Config } from '../../config/config.ts';
import type { Peer } from '../../connection/contract.ts';
import { TOO_MANY_CLIENTS } from '../../connection/contract.ts';
import { Gauge } from '../../connection/gauges.ts';
import { Op } from '../../protocol/reply-frame.ts';
import type { Args } from '../command/args.ts';
import type { ErrorCounts } from '../command/error-counts.ts';
import { Hook } from '../common/hook.ts';
import { Service } from '../common/service.ts';
import type { Keyspace } from '../keyspace/keyspace.ts';
import { type Authority, OPEN_AUTHORITY } from './authority.ts';
import { Client, type ClientFlag, Hold, type SocketLocation } from './client.ts';
import { FrameReply } from './frame-reply.ts';
import { Addressee, createVoidOutbox, type Outbox } from './outbox.ts';

const PROTECTED_MODE_REFUSAL =
  'DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the ' +
  'default user. Only clients on the same machine are served. To serve others, set a password (requirepass, or an ' +
  "ACL for the default user) or, on a network that you trust, set 'protected-mode no'.";

const ALWAYS_SURVEYED_COUNT = 200;
/** A look at a client takes about a hundredth of this. */
const SURVEY_MS_PER_CLIENT = 0.02;

/** The connected clients: their coming and going, and which of them may run. */
export class Clients {
  readonly byId = new Map<number, Client>();
  /** A client has connected and was let in. */
  readonly opened = new Hook<Client>();
  /** A client is gone. This can happen in the middle of any command, its own included. */
  readonly closed = new Hook<Client>();
  /** RESET: each feature returns the client to the state of a new one. */
  readonly reset = new Hook<Client>();
  /** Nothing holds a client back any more. */
  readonly released = new Hook<Client>();
  authority: Authority = OPEN_AUTHORITY;
  /** A client's line in CLIENT LIST. `args` are those of the command that it is running. */
  readonly description = new Service(
    (client: Client, _args?: Args): string => `id=${client.id} addr=${client.address}`,
  );
  /** The links of the cluster bus, which count towards `maxclients`. */
  readonly busLinkCount = new Service(() => 0);
  /** What another node of the cluster authenticates with. */
  readonly clusterSecret = new Service((): string | undefined => undefined);
  /** How many of the clients are replicas. */
  replicaCount = 0;
  acceptedCount = 0;
  rejectedCount = 0;
  private readonly voidOutbox = createVoidOutbox();
  private lastId = 0;

  constructor(
    private readonly config: Config,
    private readonly keyspace: Keyspace,
    private readonly errorCounts: ErrorCounts,
  ) {}

  /** The client may come back already closed, having been told why. */
  accept(socket: SocketLocation, outbox: Outbox): Client {
    this.keyspace.context.clock.sync();
    const client = this.create(
      socket,
      new FrameReply(this.errorCounts, outbox, new Addressee(socket.slot, socket.generation)),
    );
    if (socket.peer.transport === 'unix') {
      const path = this.config.get('unixsocket');
      client.peer = { ...socket.peer, remoteHost: path, localHost: path };
    }
    const refusal = this.refusalOf(client);
    if (refusal === undefined) {
      this.acceptedCount++;
      this.byId.set(client.id, client);
      this.opened.emit(client);
      client.restrictInput(this.authority.needsAuthentication(client));
    } else {
      this.rejectedCount++;
      client.output.error(refusal);
      this.close(client);
    }
    return client;
  }

  /** A client with no socket, for scripts, the AOF and the link to a master. It is not in `byId`. */
  createInternal(flags: ClientFlag): Client {
    const client = this.create(undefined, this.createSilentReply());
    client.flags = flags;
    return client;
  }

  /** Shows an internal client in CLIENT LIST. CLIENT KILL can then close it, which its owner learns from `closed`. */
  enlist(client: Client, peer: Peer): void {
    client.peer = peer;
    this.byId.set(client.id, client);
  }

  /** A Reply that nobody reads. */
  createSilentReply(): FrameReply {
    const reply = new FrameReply(this.errorCounts, this.voidOutbox, undefined);
    reply.isAbandoned = true;
    return reply;
  }

  /** For a figure that takes a look at every client. Among many clients, it is used again for a while. */
  survey(measure: () => number): () => number {
    const { clock } = this.keyspace.context;
    let figure = 0;
    let dueMs = 0;
    return () => {
      if (this.byId.size > ALWAYS_SURVEYED_COUNT && clock.elapsedMs < dueMs) return figure;
      figure = measure();
      dueMs = clock.elapsedMs + this.byId.size * SURVEY_MS_PER_CLIENT;
      return figure;
    };
  }

  hold(client: Client, reason: Hold): void {
    client.holds |= reason;
  }

  release(client: Client, reason: Hold): void {
    client.holds &= ~reason;
    if (client.holds === Hold.None) this.released.emit(client);
  }

  /** Closes the connection after the replies that it has been given so far. */
  close(client: Client): void {
    this.end(client, Op.Close);
  }

  /** Closes the connection at once, and drops its output. */
  abort(client: Client): void {
    for (const socket of client.isClosed ? [] : [client.socket, client.formerWire]) {
      socket?.gauges.set(socket.slot, Gauge.AbortedGeneration, socket.generation);
    }
    this.end(client, Op.Abort);
  }

  /** For a client whose connection has ended. */
  forget(client: Client): void {
    if (client.isClosed) return;
    client.holds |= Hold.Closed;
    client.queue = undefined;
    client.output.outbox = this.voidOutbox;
    client.output.isAbandoned = true;
    this.byId.delete(client.id);
    this.closed.emit(client);
  }

  private end(client: Client, op: Op): void {
    client.output.writer().op(op);
    this.forget(client);
  }

  private create(socket: SocketLocation | undefined, output: FrameReply): Client {
    const { databases, context } = this.keyspace;
    return new Client(++this.lastId, socket, output, databases[0], context.clock.nowMs);
  }

  private refusalOf(client: Client): string | undefined {
    if (this.byId.size + this.busLinkCount.ask() >= this.config.get('maxclients')) {
      return this.busLinkCount.isProvided
        ? 'ERR max number of clients + cluster connections reached'
        : TOO_MANY_CLIENTS;
    }
    const isProtected = this.config.get('protected-mode') && this.authority.isOpenToAll;
    return isProtected && !client.isLocal ? PROTECTED_MODE_REFUSAL : undefined;
  }
}
