import type { Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import type { Peer } from '../connection/contract.ts';
import { Args, type Argument } from '../core/commands/args.ts';
import { LF } from '../protocol/resp.ts';
import { encodeRequest, SIGN_OF_LIFE, type Traffic } from './wire.ts';

const MAX_LINE_BYTES = 64 * 1024;

/** The link cannot go on. The message is for the log. */
export class LinkError extends Error {}

/** The connection has ended, and nothing else is known to be wrong. */
export class Disconnection extends LinkError {}

/** Trying again would fail in the same way, so replication stops until someone has looked into it. */
export class CannotFollow extends LinkError {}

/** The connection to a master. It is read only as fast as its bytes are asked for. Reads throw LinkError. */
export class LinkSocket {
  private heardMs = performance.now();
  private isAwaited = false;
  private readonly chunks: AsyncIterator<Buffer>;
  private rest: Buffer | undefined = undefined;

  constructor(
    private readonly socket: Socket,
    private readonly traffic: Traffic,
  ) {
    this.chunks = socket[Symbol.asyncIterator]();
    // The next read reports it.
    socket.on('error', () => {});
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
    return this.isAwaited && this.silenceMs > timeoutMs;
  }

  send(...words: Argument[]): void {
    this.write(encodeRequest(Args.of(words)).toBuffer());
  }

  sendSignOfLife(): void {
    this.write(SIGN_OF_LIFE);
  }

  /** Some bytes, which are the caller's to keep. */
  async read(): Promise<Buffer> {
    const bytes = this.rest ?? (await this.receive());
    this.rest = undefined;
    return bytes;
  }

  /** Gives back the end of what was last read. */
  unread(bytes: Buffer): void {
    if (bytes.length > 0) this.rest = bytes;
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
    this.socket.destroy();
  }

  private write(bytes: Buffer | string): void {
    if (this.socket.writable && !this.socket.writableNeedDrain) this.socket.write(bytes);
  }

  private async receive(): Promise<Buffer> {
    this.heardMs = performance.now();
    this.isAwaited = true;
    const { done, value } = await this.chunks.next().catch((error: Error) => {
      throw new Disconnection(error.message);
    });
    this.isAwaited = false;
    if (done) throw new Disconnection('the master closed the connection');
    this.heardMs = performance.now();
    this.traffic.inputBytes += value.length;
    return value;
  }
}
