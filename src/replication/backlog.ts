import { copyBytes, Region } from '../bytes/region.ts';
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
  private readonly blocks: Region[] = [];
  private readonly spare: Region[] = [];
  /** The offset of the first block's first byte. */
  private origin: number;
  private readonly piece = new Slice();

  constructor(offset: number) {
    this.start = this.end = this.origin = offset;
  }

  get sizeBytes(): number {
    return this.blocks.length * BLOCK_BYTES;
  }

  /** Whether the stream can be read from this offset on. */
  covers(offset: number): boolean {
    return offset >= this.start && offset <= this.end;
  }

  append({ region, start, length }: Slice): void {
    const { blocks } = this;
    for (let done = 0; done < length; ) {
      const at = (this.end - this.origin) % BLOCK_BYTES;
      if (at === 0) blocks.push(this.spare.pop() ?? Region.allocate(BLOCK_BYTES));
      const count = Math.min(length - done, BLOCK_BYTES - at);
      copyBytes(region, start + done, blocks[blocks.length - 1], at, count);
      done += count;
      this.end += count;
    }
  }

  /** The bytes from an offset before `end` to the end of their block, valid until the next call of any method. */
  read(offset: number): Slice {
    const distance = offset - this.origin;
    const at = distance % BLOCK_BYTES;
    const block = this.blocks[(distance - at) / BLOCK_BYTES];
    return this.piece.set(block, at, Math.min(BLOCK_BYTES - at, this.end - offset));
  }

  /** Forgets what comes before this offset. */
  trim(offset: number): void {
    this.start = Math.max(this.start, offset);
    const count = Math.floor((this.start - this.origin) / BLOCK_BYTES);
    if (count === 0) return;
    this.origin += count * BLOCK_BYTES;
    this.spare.push(...this.blocks.splice(0, count).slice(0, MAX_SPARE_BLOCKS - this.spare.length));
  }
}
