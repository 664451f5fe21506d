import { LinkError, type LinkSocket } from './link-socket.ts';
import { MARK_BYTES, MARKED_HEADER } from './wire.ts';

/** Reads the RDB of a full sync off the link, in either of its forms. */
export class Download {
  /** Negative while it is unknown, and 0 for the marked form. */
  totalBytes = -1;
  receivedBytes = 0;
  private mark: Buffer | undefined = undefined;

  constructor(private readonly socket: Pick<LinkSocket, 'read' | 'readLine' | 'unread'>) {}

  /** Waits until the master begins to send. */
  async readHeader(): Promise<void> {
    const header = await this.socket.readLine();
    if (header.startsWith(MARKED_HEADER) && header.length === MARKED_HEADER.length + MARK_BYTES) {
      this.totalBytes = 0;
      this.mark = Buffer.from(header.slice(MARKED_HEADER.length), 'latin1');
    } else if (/^\$\d{1,15}$/.test(header)) {
      this.totalBytes = Number(header.slice(1));
    } else {
      throw new LinkError(`the master sent '${header}' in place of its snapshot`);
    }
  }

  /** The bytes of the RDB, and no others. */
  pieces(): AsyncGenerator<Buffer> {
    return this.mark ? this.upToMark(this.mark) : this.upToLength();
  }

  private async *upToLength(): AsyncGenerator<Buffer> {
    while (this.receivedBytes < this.totalBytes) {
      const bytes = await this.socket.read();
      const piece = bytes.subarray(0, this.totalBytes - this.receivedBytes);
      this.socket.unread(bytes.subarray(piece.length));
      this.receivedBytes += piece.length;
      yield piece;
    }
  }

  /** The last bytes may be the start of the mark, so they are held back until more have come. */
  private async *upToMark(mark: Buffer): AsyncGenerator<Buffer> {
    for (let held = Buffer.alloc(0); !held.equals(mark); ) {
      const bytes = Buffer.concat([held, await this.socket.read()]);
      const piece = bytes.subarray(0, Math.max(bytes.length - MARK_BYTES, 0));
      held = bytes.subarray(piece.length);
      this.receivedBytes += piece.length;
      yield piece;
    }
  }
}
