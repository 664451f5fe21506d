import type { Region } from '../bytes/region.ts';
import { queueSpares } from '../bytes/spare-regions.ts';

const BLOCK_BYTES = 64 * 1024;
/** Node cuts buffers below this size from one that they share. */
const SHORT_BYTES = 4 * 1024;

export interface BacklogBlock {
  readonly bytes: Buffer;
  length: number;
  /** Set if the block is borrowed. */
  readonly region: Region | undefined;
}

/** Output that a socket has yet to take, in large blocks. */
export class Backlog {
  /** With the blocks that have been taken and are not finished. */
  sizeBytes = 0;
  private readonly blocks: BacklogBlock[] = [];

  append(bytes: Buffer, start: number, end: number): void {
    for (let at = start; at < end; ) {
      const last = this.blocks.at(-1);
      const block = last && last.length < last.bytes.length ? last : this.addBlock(end - at);
      const copiedBytes = bytes.copy(block.bytes, block.length, at, end);
      block.length += copiedBytes;
      this.sizeBytes += copiedBytes;
      at += copiedBytes;
    }
  }

  /** The oldest block, to which nothing more is added. There must be one. */
  take(): BacklogBlock {
    return this.blocks.shift() as BacklogBlock;
  }

  /** For a block that was taken, and that nothing reads any more. */
  finish({ length, region }: BacklogBlock): void {
    this.sizeBytes -= length;
    if (region) queueSpares.release(region);
  }

  private addBlock(wantedBytes: number): BacklogBlock {
    // The first block goes out at once, so a short one need be no larger than what it holds.
    const region = this.sizeBytes === 0 && wantedBytes < SHORT_BYTES ? undefined : queueSpares.borrow(BLOCK_BYTES);
    const block = { bytes: region?.bytes ?? Buffer.allocUnsafe(wantedBytes), length: 0, region };
    this.blocks.push(block);
    return block;
  }
}
