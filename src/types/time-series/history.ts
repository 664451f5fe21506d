import { copyBytes } from '../../bytes/region.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { NULL } from '../../core/memory/ref.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { LargeValue } from '../../core/structures/large-value.ts';
import { CHUNK_SLACK_BYTES, Chunk } from './chunk.ts';

const CHUNKS_PER_COMPACTION_STEP = 1024;
/** Its objects on the JavaScript heap, and one place in its list. */
const OBJECT_BYTES = 300;
const PLACE_BYTES = 12;

/** A series that has filled a chunk: its head, and the chunks before the open one, oldest first. None is empty. */
export class History implements LargeValue {
  private readonly blocks: Ref[] = [];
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
    const block = this.blocks[index];
    return new Chunk(this.arena.regionOf(block), this.arena.offsetOf(block));
  }

  /** Puts copies of some chunks in the place of so many others. */
  splice(index: number, removedCount: number, ...chunks: Chunk[]): void {
    const copies = chunks.map(({ region, start, sizeBytes }) => {
      const block = this.account.allocate(sizeBytes + CHUNK_SLACK_BYTES);
      copyBytes(region, start, this.arena.regionOf(block), this.arena.offsetOf(block), sizeBytes);
      return block;
    });
    for (const block of this.blocks.splice(index, removedCount, ...copies)) this.account.free(block);
  }

  clone(): History {
    const copy = new History(this.arena, this.arena.duplicate(this.head));
    for (const block of this.blocks) copy.blocks.push(copy.account.duplicate(block));
    return copy;
  }

  compact(cursor: number, relocate: Relocate): number {
    const { blocks } = this;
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
}
