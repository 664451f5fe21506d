import { copyBytes, EMPTY_REGION, Region } from '../bytes/region.ts';
import { Slice } from '../bytes/slice.ts';

const BLOCK_BYTES = 16 * 1024;
const MAX_SPARE_BLOCKS = 8;

/**
 * The latest part of the replication stream, in blocks of one size. An offset counts the bytes of the stream before a
 * place. Replicas have no copies of their own: each is an offset in here, and the slowest keeps its bytes alive.
 */
export class Backlog {
  start: number;
  end: number;
  /** By number. An array would be moved whole each time that its first block goes. */
  private readonly blocks = new Map<number, Region>();
  private lastBlock = EMPTY_REGION;
  private readonly spare: Region[] = [];
  /** Where block 0 begins. */
  private readonly origin: number;
  private readonly piece = new Slice();

  constructor(offset: number) {
    this.start = this.end = this.origin = offset;
  }

  get sizeBytes(): number {
    return this.blocks.size * BLOCK_BYTES;
  }

  /** Whether the stream can be read from this offset on. */
  covers(offset: number): boolean {
    return offset >= this.start && offset <= this.end;
  }

  append({ region, start, length }: Slice): void {
    for (let done = 0; done < length; ) {
      const at = (this.end - this.origin) % BLOCK_BYTES;
      if (at === 0) this.addBlock();
      const count = Math.min(length - done, BLOCK_BYTES - at);
      copyBytes(region, start + done, this.lastBlock, at, count);
      done += count;
      this.end += count;
    }
  }

  /** The bytes from an offset before `end` to the end of their block, valid until the next call of any method. */
  read(offset: number): Slice {
    const at = (offset - this.origin) % BLOCK_BYTES;
    const block = this.blocks.get(this.numberAt(offset)) as Region;
    return this.piece.set(block, at, Math.min(BLOCK_BYTES - at, this.end - offset));
  }

  /** Forgets what comes before this offset. */
  trim(offset: number): void {
    const { blocks, spare } = this;
    for (let number = this.numberAt(this.start); number < this.numberAt(offset); number++) {
      if (spare.length < MAX_SPARE_BLOCKS) spare.push(blocks.get(number) as Region);
      blocks.delete(number);
    }
    this.start = Math.max(this.start, offset);
  }

  private numberAt(offset: number): number {
    return Math.floor((offset - this.origin) / BLOCK_BYTES);
  }

  private addBlock(): void {
    this.lastBlock = this.spare.pop() ?? Region.allocate(BLOCK_BYTES);
    this.blocks.set(this.numberAt(this.end), this.lastBlock);
  }
}
