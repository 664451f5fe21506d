import { writeSync, writevSync } from 'node:fs';
import { Backlog } from './backlog.ts';
import type { RawSocket } from './raw-socket.ts';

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
  /** Everything goes into the backlog, until `uncork`. */
  isCorked = false;
  private backlog = new Backlog();

  constructor(
    private readonly raw: RawSocket,
    private readonly events: WriterEvents,
  ) {}

  get backlogBytes(): number {
    return this.backlog.sizeBytes;
  }

  write(bytes: Buffer, start: number, length: number): void {
    const { raw } = this;
    if (raw.isDestroyed) return;
    const wasIdle = this.backlogBytes === 0 && !this.isCorked;
    const writtenBytes = wasIdle && raw.descriptor >= 0 ? this.writeNow(bytes, start, length) : 0;
    if (writtenBytes < length && !raw.isDestroyed) {
      this.backlog.append(bytes, start + writtenBytes, start + length);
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
    const kept = this.backlog;
    const hadOutput = kept.sizeBytes > 0;
    this.isCorked = false;
    this.backlog = new Backlog();
    while (kept.sizeBytes > 0) {
      const block = kept.take();
      this.write(block.bytes, 0, block.length);
      kept.finish(block);
    }
    if (hadOutput && this.backlogBytes === 0) this.events.drained();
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

  private writeNextBlock(): void {
    const { backlog } = this;
    const block = backlog.take();
    this.raw.write(block.bytes.subarray(0, block.length), () => {
      backlog.finish(block);
      this.events.progressed(block.length, backlog.sizeBytes);
      if (backlog.sizeBytes > 0) this.writeNextBlock();
      else this.events.drained();
    });
  }
}
