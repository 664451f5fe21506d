import type { OnReadOpts, Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';
import type { Peer } from '../connection/contract.ts';
import { Args, type Argument } from '../core/command/args.ts';
import { LF } from '../protocol/resp.ts';
import { encodeRequest, SIGN_OF_LIFE, type Traffic } from './wire.ts';

const MAX_LINE_BYTES = 64 * 1024;
const READ_BYTES = 64 * 1024;
/** With so many chunks that nobody has asked for, the rest is left to the kernel. */
const MAX_UNREAD_CHUNKS = 16;

/** The link cannot go on. The message is for the log. */
export class LinkError extends Error {}

/** The connection has ended, and nothing else is known to be wrong. */
export class Disconnection extends LinkError {}

/** Trying again would fail in the same way, so replication stops until someone has looked into it. */
export class CannotFollow extends LinkError {}

interface Reader {
  /** Returns whether it wants more. */
  take(bytes: Slice): boolean;
  resolve(): void;
  reject(error: unknown): void;
}

/** The connection to a master. It is read only as fast as its bytes are asked for. Reads throw LinkError. */
export class LinkSocket {
  private readonly socket: Socket;
  private readonly region = Region.allocate(READ_BYTES);
  private readonly chunk = new Slice();
  /** Empty while there is a reader. */
  private readonly unreadChunks: Buffer[] = [];
  private reader: Reader | undefined = undefined;
  private ending: Disconnection | undefined = undefined;
  private heardMs = performance.now();

  constructor(
    open: (onread: OnReadOpts) => Socket,
    private readonly traffic: Traffic,
  ) {
    this.socket = open({ buffer: this.region.bytes, callback: this.onRead });
    this.socket.on('error', (error) => this.end(error.message));
    this.socket.on('close', () => this.end('the master closed the connection'));
  }

  get peer(): Peer {
    const { remoteAddress = '', remotePort = 0, localAddress = '', localPort = 0 } = this.socket;
    const transport = 'encrypted' in this.socket ? 'tls' : 'tcp';
    return { transport, remoteHost: remoteAddress, remotePort, localHost: localAddress, localPort, descriptor: -1 };
  }

  get silenceMs(): number {
    return performance.now() - this.heardMs;
  }

  /** Silence counts against the master only while we are listening. */
  hasTimedOut(timeoutMs: number): boolean {
    return this.reader !== undefined && this.silenceMs > timeoutMs;
  }

  send(...words: Argument[]): void {
    this.write(encodeRequest(Args.of(words)).toBuffer());
  }

  sendSignOfLife(): void {
    this.write(SIGN_OF_LIFE);
  }

  /**
   * Hands over bytes, each valid during its call, until `take` returns false or throws. It is called straight from the
   * socket: a stream arrives in many small pieces, and a promise for each would cost more than its commands.
   */
  async readWhile(take: Reader['take']): Promise<void> {
    const { unreadChunks } = this;
    for (let bytes = unreadChunks.shift(); bytes; bytes = unreadChunks.shift()) if (!take(Slice.over(bytes))) return;
    if (this.ending) throw this.ending;
    this.heardMs = performance.now();
    this.socket.resume();
    return new Promise((resolve, reject) => {
      this.reader = { take, resolve, reject };
    });
  }

  /** Some bytes, which are the caller's to keep. */
  async read(): Promise<Buffer> {
    let bytes = Buffer.alloc(0);
    await this.readWhile((chunk) => {
      bytes = Buffer.from(chunk.toBuffer());
      return false;
    });
    return bytes;
  }

  /** Gives back the end of what was last read. */
  unread(bytes: Buffer): void {
    if (bytes.length > 0) this.unreadChunks.unshift(bytes);
  }

  /** The next line that is not empty, in latin1. */
  async readLine(): Promise<string> {
    for (let line = ''; line.length <= MAX_LINE_BYTES; ) {
      const bytes = await this.read();
      const end = bytes.indexOf(LF) + 1;
      line = (line + bytes.toString('latin1', 0, end || bytes.length)).trimStart();
      if (end === 0) continue;
      this.unread(bytes.subarray(end));
      if (line !== '') return line.trimEnd();
    }
    throw new LinkError('the master sent a line without end');
  }

  close(): void {
    this.unreadChunks.length = 0;
    this.end('the link was closed');
    this.socket.destroy();
  }

  private write(bytes: Buffer | string): void {
    if (this.socket.writable && !this.socket.writableNeedDrain) this.socket.write(bytes);
  }

  /** Returns whether the socket is to go on reading. */
  private readonly onRead = (length: number): boolean => {
    const { reader, unreadChunks } = this;
    const chunk = this.chunk.set(this.region, 0, length);
    this.traffic.inputBytes += length;
    if (reader) this.serve(reader, chunk);
    else if (!this.ending) unreadChunks.push(Buffer.from(chunk.toBuffer()));
    this.heardMs = performance.now();
    return unreadChunks.length < MAX_UNREAD_CHUNKS;
  };

  private serve(reader: Reader, chunk: Slice): void {
    try {
      if (reader.take(chunk)) return;
      reader.resolve();
    } catch (error) {
      reader.reject(error);
    }
    this.reader = undefined;
  }

  private end(reason: string): void {
    this.ending ??= new Disconnection(reason);
    this.reader?.reject(this.ending);
    this.reader = undefined;
  }
}
