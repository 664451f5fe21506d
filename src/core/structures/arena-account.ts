import type { Arena } from '../memory/arena.ts';
import { OutOfMemory, type Ref } from '../memory/ref.ts';

/** Allocates for a value that is made of many structures, and keeps their total size. */
export class ArenaAccount {
  sizeBytes = 0;
  /** The structures' objects, which their owners add and take away. */
  heapBytes = 0;

  constructor(readonly arena: Arena) {}

  allocate(sizeBytes: number): Ref {
    return this.count(this.arena.allocate(sizeBytes));
  }

  duplicate(block: Ref): Ref {
    return this.count(this.arena.duplicate(block));
  }

  /** Moves the first `keptBytes` of a block to a new one of `sizeBytes`. */
  move(block: Ref, sizeBytes: number, keptBytes: number): Ref {
    const moved = this.count(this.arena.duplicate(block, sizeBytes, keptBytes));
    this.free(block);
    return moved;
  }

  /** The same for a smaller block. A removal must not fail, so without the memory for one, the block stays. */
  shrink(block: Ref, sizeBytes: number, keptBytes: number): Ref {
    try {
      return this.move(block, sizeBytes, keptBytes);
    } catch (error) {
      if (error instanceof OutOfMemory) return block;
      throw error;
    }
  }

  free(block: Ref): void {
    this.sizeBytes -= this.arena.capacityOf(block);
    this.arena.free(block);
  }

  /** For a block that was taken from the arena directly. */
  count(block: Ref): Ref {
    this.sizeBytes += this.arena.capacityOf(block);
    return block;
  }
}
