import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Log } from '../../log/log.ts';
import type { Connection, ConnectionListener } from '../environment.ts';
import { MalformedReply, ReplyReader } from './reply-reader.ts';

/** How long commands that were sent just before closing may take to leave. */
const LINGER_MS = 1000;

export class SocketConnection implements Connection {
  localIp: string | undefined = undefined;
  private isClosed = false;
  private readonly reader = new ReplyReader();

  /** `socket` is still connecting. */
  constructor(
    private readonly socket: Socket,
    private readonly listener: ConnectionListener,
    private readonly log: Log,
  ) {
    socket.setEncoding('latin1');
    socket.on(socket instanceof TLSSocket ? 'secureConnect' : 'connect', () => {
      this.localIp = socket.localAddress;
    });
    socket.on('data', (piece: string) => this.receive(piece));
    socket.on('error', (error) => log.debug(`A link to a watched server failed: ${error.message}`));
    socket.on('close', () => {
      if (!this.isClosed) listener.onClose();
    });
  }

  /** The commands of one turn of the event loop leave together. */
  send(words: readonly string[]): void {
    const { socket } = this;
    socket.cork();
    socket.write(`*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join('')}`, 'latin1');
    process.nextTick(() => socket.uncork());
  }

  close(): void {
    const { socket } = this;
    this.isClosed = true;
    if (socket.connecting || socket.writableLength === 0) {
      socket.destroy();
      return;
    }
    socket.end();
    setTimeout(() => socket.destroy(), LINGER_MS);
  }

  private receive(piece: string): void {
    try {
      for (const reply of this.reader.read(piece)) if (!this.isClosed) this.listener.onReply(reply);
    } catch (error) {
      if (!(error instanceof MalformedReply)) throw error;
      const { remoteAddress, remotePort } = this.socket;
      this.log.warning(`Closing the link to ${remoteAddress}:${remotePort} over its reply: ${error.message}`);
      this.socket.destroy();
    }
  }
}
