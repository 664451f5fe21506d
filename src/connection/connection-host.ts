import type { Socket } from 'node:net';
import type { Hasher } from '../bytes/hasher.ts';
import { Region } from '../bytes/region.ts';
import { CommandIndex } from '../protocol/command-index.ts';
import { RequestParser } from '../protocol/request-parser.ts';
import { Connection, type ConnectionContext } from './connection.ts';
import {
  type ConnectionSettings,
  MAX_ARGUMENT_COUNT,
  type RequestSink,
  type Transport,
  type Tuning,
} from './contract.ts';
import { type Gauges, MAX_SLOTS } from './gauges.ts';
import { InputPool } from './input-pool.ts';
import { type Ends, type RawSocket, StreamSocket } from './raw-socket.ts';
import { ReplyRouter, type RouterOwner } from './reply-router.ts';
import type { StageMarks } from './stage-marks.ts';
import { StageProbe } from './stage-probe.ts';
import { TlsAcceptor } from './tls-acceptor.ts';

const READ_BUFFER_BYTES = 64 * 1024;
/** Offsets in a request and its table of arguments are 32-bit, whatever the configuration allows. */
const MAX_REQUEST_BYTES = 2 ** 31 - 2 ** 28;

const NO_ENDS: Ends = { remoteHost: '', remotePort: 0, localHost: '', localPort: 0 };

/** An accepted socket that has not been read from. */
export interface NewSocket {
  readonly transport: Transport;
  readonly descriptor: number;
  toRaw(): RawSocket;
  /** A paused socket instead, for a TLS layer to read. */
  toSocket(): Socket;
}

/** All the connections of one thread, be it an I/O worker or the core. */
export class ConnectionHost implements ConnectionContext, RouterOwner {
  readonly parser: RequestParser;
  readonly readBuffer = Region.allocate(READ_BUFFER_BYTES);
  readonly inputPool = new InputPool(READ_BUFFER_BYTES);
  readonly probe: StageProbe;
  readonly replies: ReplyRouter;
  maxQueryBytes = 0;
  onTuned = (_tuning: Tuning): void => {};
  /** Called after a connection has closed. */
  onClosed: () => void = () => {};
  /** The event loop has read from a socket. Whoever replaces this must call `receive`. */
  onReadable = (connection: Connection, length: number): void => connection.receive(length);
  /** Set where sockets can pass between threads. The duplicate reaches `expect` on that thread. */
  sendDuplicate = (_line: RawSocket, _thread: number, _ticket: number): void => {};
  private keepAliveSeconds = 0;
  private tls: TlsAcceptor | undefined = undefined;
  private readonly connections: (Connection | undefined)[] = [];
  private readonly freeSlots: number[] = [];
  private readonly throttled = new Set<Connection>();
  private readonly handshakes = new Set<Socket>();
  private lastGeneration = 0;

  constructor(
    readonly sink: RequestSink,
    readonly gauges: Gauges,
    hasher: Hasher,
    marks: StageMarks,
  ) {
    this.probe = new StageProbe(marks);
    this.replies = new ReplyRouter(this, this.probe);
    this.parser = new RequestParser(hasher);
    this.parser.maxArgumentCount = MAX_ARGUMENT_COUNT;
  }

  /** `isTuned` says that the socket has inherited its options from its listener. */
  adopt(socket: NewSocket, isTuned = false): void {
    if (socket.transport === 'tls') this.shakeHands(socket);
    else this.serve(socket, socket.toRaw(), isTuned);
  }

  /** Holds the duplicate of a connection that is moving here. */
  expect(raw: RawSocket, ticket: number): void {
    const connection = this.open(raw);
    if (!connection) return;
    connection.suspend();
    this.sink.arrived(connection.slot, connection.generation, ticket, raw.descriptor);
  }

  abortAll(): void {
    for (const socket of this.handshakes) socket.destroy();
    for (const connection of this.connections) connection?.abort();
  }

  find(slot: number, generation: number): Connection | undefined {
    const connection = this.connections[slot];
    return connection?.generation === generation ? connection : undefined;
  }

  configure(settings: ConnectionSettings): void {
    this.parser.commands = new CommandIndex(settings.commands);
    this.parser.maxBulkBytes = Math.min(settings.maxBulkBytes, MAX_REQUEST_BYTES);
    this.maxQueryBytes = Math.min(settings.maxQueryBytes, MAX_REQUEST_BYTES);
    this.keepAliveSeconds = settings.keepAliveSeconds;
    this.tls = settings.tls && new TlsAcceptor(settings.tls);
    if (!settings.tuning) return;
    this.probe.setInterval(settings.tuning.sampleInterval);
    this.onTuned(settings.tuning);
  }

  /** Resumes the sockets that were paused while the sink was congested, if it no longer is. */
  relieve(): void {
    if (this.throttled.size === 0 || this.sink.isCongested) return;
    for (const connection of this.throttled) connection.throttle(false);
    this.throttled.clear();
  }

  /** Reads every socket once without the event loop. */
  receiveNow(): void {
    for (const connection of this.connections) connection?.receiveNow();
  }

  private shakeHands(accepted: NewSocket): void {
    const socket = accepted.toSocket();
    const giveUp = (): void => {
      this.handshakes.delete(socket);
      this.onClosed();
    };
    this.handshakes.add(socket);
    socket.once('close', giveUp);
    // TLS may have been turned off since the socket was accepted.
    if (!this.tls) socket.destroy();
    this.tls?.accept(socket, (secure, commonName) => {
      this.handshakes.delete(socket);
      socket.off('close', giveUp);
      this.serve(accepted, new StreamSocket(secure, -1), false, commonName);
    });
  }

  private serve({ transport, descriptor }: NewSocket, raw: RawSocket, isTuned: boolean, commonName?: string): void {
    if (transport !== 'unix' && !isTuned) raw.tune(this.keepAliveSeconds);
    const { remoteHost, remotePort, localHost, localPort } = transport === 'unix' ? NO_ENDS : raw.ends();
    const connection = this.open(raw);
    const peer = { transport, descriptor, commonName, remoteHost, remotePort, localHost, localPort };
    if (connection) this.sink.opened(connection.slot, connection.generation, peer);
  }

  private open(raw: RawSocket): Connection | undefined {
    const slot = this.freeSlots.pop() ?? this.connections.length;
    if (slot === MAX_SLOTS) {
      raw.destroy();
      this.onClosed();
      return undefined;
    }
    this.lastGeneration = (this.lastGeneration % 0x7fff_ffff) + 1;
    const connection = new Connection(this, slot, this.lastGeneration, raw);
    raw.start(this.readBuffer.bytes, {
      read: (length) => {
        if (this.probe.isActive) this.probe.read(slot);
        this.onReadable(connection, length);
        if (this.sink.isCongested) this.throttle(connection);
      },
      ended: () => connection.endInput(),
      closed: () => this.forget(connection),
    });
    this.connections[slot] = connection;
    this.gauges.reset(slot);
    return connection;
  }

  private throttle(connection: Connection): void {
    connection.throttle(true);
    this.throttled.add(connection);
  }

  private forget(connection: Connection): void {
    connection.stopLingering();
    this.connections[connection.slot] = undefined;
    this.freeSlots.push(connection.slot);
    this.throttled.delete(connection);
    this.sink.closed(connection.slot);
    this.onClosed();
  }
}
