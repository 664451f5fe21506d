import { copyBytes } from '../../bytes/region.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import { fillOrRelease, type LargeValue } from '../../core/structures/large-value.ts';
import { CHUNK_SLACK_BYTES, Chunk } from './chunk.ts';

const CHUNKS_PER_COMPACTION_STEP = 1024;
/** Its objects on the JavaScript heap, and one place in its list. */
const OBJECT_BYTES = 300;
const PLACE_BYTES = 12;

/** A series that has filled a chunk: its head, and the chunks before the open one, oldest first. None is empty. */
export class History implements LargeValue {
  sampleCount = 0;
  private readonly blocks: Ref[] = [];
  /** While it is frozen: the blocks that it would have freed. */
  private retired: Ref[] | undefined = undefined;
  private readonly account: ArenaAccount;

  constructor(
    private readonly arena: Arena,
    public head: Ref,
  ) {
    this.account = new ArenaAccount(arena);
  }

  get count(): number {
    return this.blocks.length;
  }

  get sizeBytes(): number {
    return this.account.sizeBytes + (this.head === NULL ? 0 : this.arena.capacityOf(this.head));
  }

  get heapBytes(): number {
    return OBJECT_BYTES + this.blocks.length * PLACE_BYTES;
  }

  chunk(index: number): Chunk {
    return this.chunkIn(this.blocks[index]);
  }

  /** Its chunks as they are now. They are never changed in place, and until `thaw` none is freed or moved. */
  freeze(): Iterable<Chunk> {
    this.retired = [];
    return this.chunksIn(this.blocks.slice());
  }

  thaw(): void {
    for (const block of this.retired ?? []) this.account.free(block);
    this.retired = undefined;
  }

  /** Puts copies of some chunks in the place of so many others. */
  splice(index: number, removedCount: number, ...chunks: Chunk[]): void {
    const copies = chunks.map(({ region, start, sizeBytes }) => {
      const block = this.account.allocate(sizeBytes + CHUNK_SLACK_BYTES);
      copyBytes(region, start, this.arena.regionOf(block), this.arena.offsetOf(block), sizeBytes);
      return block;
    });
    for (const { count } of chunks) this.sampleCount += count;
    for (const block of this.blocks.splice(index, removedCount, ...copies)) {
      this.sampleCount -= this.chunkIn(block).count;
      if (this.retired) this.retired.push(block);
      else this.account.free(block);
    }
  }

  clone(): History {
    return fillOrRelease(new History(this.arena, this.arena.duplicate(this.head)), (copy) => {
      copy.sampleCount = this.sampleCount;
      for (const block of this.blocks) copy.blocks.push(copy.account.duplicate(block));
    });
  }

  compact(cursor: number, relocate: Relocate): number {
    const { blocks } = this;
    if (this.retired) return 0;
    const end = Math.min(cursor + CHUNKS_PER_COMPACTION_STEP, blocks.length);
    if (cursor === 0) this.head = relocate(this.head);
    for (let at = cursor; at < end; at++) blocks[at] = relocate(blocks[at]);
    return end < blocks.length ? end : 0;
  }

  release(effort: number): boolean {
    this.splice(Math.max(this.count - effort, 0), effort);
    if (this.count > 0) return false;
    this.arena.free(this.head);
    this.head = NULL;
    return true;
  }

  private chunkIn(block: Ref): Chunk {
    return new Chunk(this.arena.regionOf(block), this.arena.offsetOf(block));
  }

  private *chunksIn(blocks: readonly Ref[]): Generator<Chunk> {
    for (const block of blocks) yield this.chunkIn(block);
  }
}
