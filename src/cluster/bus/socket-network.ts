import type { Socket } from 'node:net';
import type { Config } from '../../config/config.ts';
import { currentTls, type TlsServerSettings } from '../../config/tls-options.ts';
import { linkOptions, openLink } from '../../connection/outgoing-link.ts';
import { TlsAcceptor } from '../../connection/tls-acceptor.ts';
import { isLoopback } from '../../core/clients/client.ts';
import type { Log } from '../../log/log.ts';
import { MalformedPacket } from './decoder.ts';
import { encode } from './encoder.ts';
import type { Message } from './message.ts';
import type { Connection, ConnectionListener, Network } from './network.ts';
import { PacketReader } from './packet-reader.ts';

/** An inbound link is never probed otherwise, and its peer may have vanished. */
const KEEP_ALIVE_MS = 30_000;

interface Surroundings {
  readonly log: Log;
  /** Whether protected mode is keeping out clients on other machines. */
  isProtected(): boolean;
  /** Runs the handling of an event as a piece of the server's own work. */
  handle(event: () => void): void;
}

/** A broadcast is encoded once, and its bytes are shared. */
const packets = new WeakMap<Message, Buffer>();

function packetOf(message: Message): Buffer {
  const packet = packets.get(message) ?? encode(message);
  packets.set(message, packet);
  return packet;
}

class SocketConnection implements Connection {
  private readonly reader = new PacketReader();
  private isClosed = false;

  constructor(
    private readonly socket: Socket,
    private readonly listener: ConnectionListener,
    private readonly surroundings: Surroundings,
  ) {
    const end = (): void => {
      if (!this.isClosed) surroundings.handle(() => listener.closed());
    };
    socket.on('error', end).on('end', end).on('close', end);
    socket.on('data', (chunk) => surroundings.handle(() => this.read(chunk)));
  }

  get localIp(): string {
    return this.socket.localAddress ?? '';
  }

  get remoteIp(): string {
    return this.socket.remoteAddress ?? '';
  }

  get backlogBytes(): number {
    return this.socket.writableLength;
  }

  get partialBytes(): number {
    return this.reader.heldBytes;
  }

  /** They leave in one system call, and without waiting for the event loop, which a slow script may be holding up. */
  send(messages: readonly Message[]): void {
    const { socket } = this;
    socket.cork();
    for (const message of messages) socket.write(packetOf(message));
    socket.uncork();
  }

  close(): void {
    this.isClosed = true;
    this.socket.destroy();
  }

  private read(chunk: Buffer): void {
    try {
      for (const message of this.reader.read(chunk)) {
        if (this.isClosed) return;
        this.listener.received(message);
      }
    } catch (error) {
      if (!(error instanceof MalformedPacket)) throw error;
      this.surroundings.log.warning(`Closing a cluster link with ${this.remoteIp}: a packet has ${error.message}.`);
      this.listener.closed();
    }
  }
}

/** The bus over TCP, or over TLS if `tls-cluster` is on. Both sides of a TLS link must show a certificate. */
export class SocketNetwork implements Network {
  private readonly acceptors = new WeakMap<TlsServerSettings, TlsAcceptor>();
  private hasWarned = false;

  constructor(
    private readonly config: Config,
    private readonly surroundings: Surroundings,
  ) {}

  connect(ip: string, port: number, listener: ConnectionListener): Connection {
    const { config, surroundings } = this;
    const socket = openLink(ip, port, linkOptions(config, 'tls-cluster'), () => {
      if (!socket.destroyed) surroundings.handle(() => listener.opened());
    });
    return new SocketConnection(socket, listener, surroundings);
  }

  /** Offers an accepted socket to `take`, once it can carry messages. */
  admit(socket: Socket, take: (adopt: (listener: ConnectionListener) => Connection) => void): void {
    const { config, surroundings } = this;
    const offer = (ready: Socket): void => {
      surroundings.handle(() => take((listener) => new SocketConnection(ready, listener, surroundings)));
      ready.resume();
    };
    socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    const settings = config.get('tls-cluster') ? currentTls(config)?.server : undefined;
    if (settings) this.acceptorFor(settings).accept(socket, offer);
    else if (surroundings.isProtected() && !isLoopback(socket.remoteAddress ?? '')) this.refuse(socket);
    else offer(socket);
  }

  /** Whoever is let onto the bus can take this node's slots, and so delete its data. */
  private refuse(socket: Socket): void {
    if (!this.hasWarned) {
      this.surroundings.log.warning(
        `Protected mode keeps ${socket.remoteAddress} and all other machines off the cluster bus. To form a cluster ` +
          "across machines, set a password or, on a network that you trust, set 'protected-mode no'.",
      );
    }
    this.hasWarned = true;
    socket.destroy();
  }

  private acceptorFor(settings: TlsServerSettings): TlsAcceptor {
    const acceptor = this.acceptors.get(settings) ?? new TlsAcceptor({ ...settings, clientCertificates: 'yes' });
    this.acceptors.set(settings, acceptor);
    return acceptor;
  }
}
