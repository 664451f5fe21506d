import type { Socket } from 'node:net';
import type { Peer } from './contract.ts';

export type Ends = Pick<Peer, 'remoteHost' | 'remotePort' | 'localHost' | 'localPort'>;

/** As in Redis, a silent peer gets three probes, and is given up after twice `tcp-keepalive` in all. */
export const PROBE_COUNT = 3;

export function probeIntervalSeconds(keepAliveSeconds: number): number {
  return Math.max(Math.floor(keepAliveSeconds / PROBE_COUNT), 1);
}

export interface SocketEvents {
  /** So many bytes have been put at the start of the buffer. */
  read(length: number): void;
  /** The peer has finished sending. */
  ended(): void;
  /** Comes last, also after a failure, and never from inside a call to the socket. */
  closed(): void;
}

/** The little that a Connection needs of a socket. */
export interface RawSocket {
  /** Negative unless the socket may be read and written directly. Once it is destroyed, the number is another's. */
  readonly descriptor: number;
  readonly isDestroyed: boolean;
  /** These two are for TCP alone. */
  tune(keepAliveSeconds: number): void;
  ends(): Ends;
  start(buffer: Buffer, listener: SocketEvents): void;
  setPaused(isPaused: boolean): void;
  /** Calls `done` later, if all has been written. Until then the bytes must not change. */
  write(bytes: Buffer, done: () => void): void;
  /** Closes in good order, when nothing is being written. */
  finish(): void;
  destroy(): void;
}

/** A RawSocket over one of Node's streams, which is what TLS gives. */
export class StreamSocket implements RawSocket {
  constructor(
    private readonly socket: Socket,
    private readonly ownDescriptor: number,
  ) {
    // Every error is followed by 'close', and a client's network trouble is no news for the log.
    socket.on('error', () => {});
  }

  /** A direct read must not overtake what the stream holds. */
  get descriptor(): number {
    return this.socket.readableLength === 0 ? this.ownDescriptor : -1;
  }

  get isDestroyed(): boolean {
    return this.socket.destroyed;
  }

  tune(keepAliveSeconds: number): void {
    const { socket } = this;
    socket.setNoDelay(true);
    // Older versions of Node ignore the last two.
    const probing = [keepAliveSeconds * 1000, probeIntervalSeconds(keepAliveSeconds) * 1000, PROBE_COUNT];
    if (keepAliveSeconds > 0) socket.setKeepAlive(true, ...probing);
  }

  ends(): Ends {
    const { remoteAddress = '', remotePort = 0, localAddress = '', localPort = 0 } = this.socket;
    return { remoteHost: remoteAddress, remotePort, localHost: localAddress, localPort };
  }

  start(buffer: Buffer, listener: SocketEvents): void {
    this.socket.on('data', (chunk: Buffer) => {
      for (let at = 0; at < chunk.length; at += buffer.length) listener.read(chunk.copy(buffer, 0, at));
    });
    this.socket.on('end', listener.ended).on('close', listener.closed).resume();
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.socket.pause();
    else this.socket.resume();
  }

  write(bytes: Buffer, done: () => void): void {
    this.socket.write(bytes, (error) => {
      if (!error && !this.isDestroyed) done();
    });
  }

  /** A TLS client takes an end that was not announced for an error. */
  finish(): void {
    this.socket.destroySoon();
  }

  destroy(): void {
    this.socket.destroy();
  }
}
