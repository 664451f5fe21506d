import { writeSync, writevSync } from 'node:fs';
import type { RawSocket } from './raw-socket.ts';

const BACKLOG_BLOCK_BYTES = 64 * 1024;

export interface WriterEvents {
  /** Some bytes reached the kernel, or the backlog changed. */
  progressed(writtenBytes: number, backlogBytes: number): void;
  /** A backlog has emptied. */
  drained(): void;
}

/**
 * Writes to a socket without ever holding on to the caller's bytes.
 *
 * Normally that is one `write` call on the descriptor, which skips the stream machinery. What the kernel refuses is
 * copied into a backlog of large blocks, and those go through the socket one at a time, as it becomes writable.
 */
export class SocketWriter {
  backlogBytes = 0;
  /** Everything goes into the backlog, until `uncork`. */
  isCorked = false;
  private readonly blocks: Buffer[] = [];
  private lastBlockBytes = 0;

  constructor(
    private readonly raw: RawSocket,
    private readonly events: WriterEvents,
  ) {}

  write(bytes: Buffer, start: number, length: number): void {
    const { raw } = this;
    if (raw.isDestroyed) return;
    const wasIdle = this.backlogBytes === 0 && !this.isCorked;
    const writtenBytes = wasIdle && raw.descriptor >= 0 ? this.writeNow(bytes, start, length) : 0;
    if (writtenBytes < length && !raw.isDestroyed) {
      this.keep(bytes, start + writtenBytes, start + length);
      if (wasIdle) this.writeNextBlock();
    }
    this.events.progressed(writtenBytes, this.backlogBytes);
  }

  /** Several pieces in one call to the kernel, which then cuts them into fewer packets too. */
  writeAll(pieces: readonly Buffer[]): void {
    const { raw } = this;
    const isDirect = this.backlogBytes === 0 && !this.isCorked && raw.descriptor >= 0 && !raw.isDestroyed;
    const writtenBytes = isDirect ? this.writeAllNow(pieces) : 0;
    if (writtenBytes > 0) this.events.progressed(writtenBytes, 0);
    let skippedBytes = writtenBytes;
    for (const piece of pieces) {
      if (skippedBytes < piece.length) this.write(piece, skippedBytes, piece.length - skippedBytes);
      skippedBytes = Math.max(skippedBytes - piece.length, 0);
    }
  }

  uncork(): void {
    const blocks = this.blocks.splice(0);
    const { lastBlockBytes } = this;
    this.isCorked = false;
    this.backlogBytes = 0;
    for (const block of blocks) this.write(block, 0, block === blocks.at(-1) ? lastBlockBytes : block.length);
    if (blocks.length > 0 && this.backlogBytes === 0) this.events.drained();
  }

  private writeNow(bytes: Buffer, start: number, length: number): number {
    try {
      return writeSync(this.raw.descriptor, bytes, start, length);
    } catch (error) {
      return this.failToWrite(error);
    }
  }

  private writeAllNow(pieces: readonly Buffer[]): number {
    try {
      return writevSync(this.raw.descriptor, pieces);
    } catch (error) {
      return this.failToWrite(error);
    }
  }

  private failToWrite(error: unknown): 0 {
    // macOS gives the second while the kernel is short of buffers.
    const { code } = error as NodeJS.ErrnoException;
    if (code !== 'EAGAIN' && code !== 'ENOBUFS') this.raw.destroy();
    return 0;
  }

  private keep(bytes: Buffer, start: number, end: number): void {
    const { blocks } = this;
    for (let at = start; at < end; ) {
      if (blocks.length === 0 || this.lastBlockBytes === blocks[blocks.length - 1].length) {
        // The first block goes out at once, so it need be no larger than what it holds.
        blocks.push(Buffer.allocUnsafe(this.backlogBytes === 0 ? end - at : BACKLOG_BLOCK_BYTES));
        this.lastBlockBytes = 0;
      }
      const copiedBytes = bytes.copy(blocks[blocks.length - 1], this.lastBlockBytes, at, end);
      this.lastBlockBytes += copiedBytes;
      this.backlogBytes += copiedBytes;
      at += copiedBytes;
    }
  }

  private writeNextBlock(): void {
    const block = this.blocks.shift() as Buffer;
    const length = this.blocks.length === 0 ? this.lastBlockBytes : block.length;
    this.raw.write(block.subarray(0, length), () => {
      this.backlogBytes -= length;
      this.events.progressed(length, this.backlogBytes);
      if (this.backlogBytes > 0) this.writeNextBlock();
      else this.events.drained();
    });
  }
}
