import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import type { Ref, Relocate } from '../memory/ref.ts';

const LENGTH = 0;
const TAG = 4;
const NAME = 8;
const MIN_BLOCK_BYTES = 64;
const MAX_BLOCK_BYTES = 16 * 1024;
const BLOCKS_PER_STEP = 64;

/**
 * The names that one client has put in a NameTable, so that they can be taken out again. It only grows, until it is
 * cleared. Each block of the arena holds a run of these:
 *
 *     length: 4 bytes │ the owner's tag: 4 bytes │ name
 */
export class NameList {
  size = 0;
  sizeBytes = 0;
  private blocks: { ref: Ref; usedBytes: number }[] = [];

  constructor(private readonly arena: Arena) {}

  /** Throws OutOfMemory, with nothing changed. */
  push(name: Slice, tag = 0): void {
    const { arena } = this;
    const neededBytes = NAME + name.length;
    let block = this.blocks.at(-1);
    if (block === undefined || block.usedBytes + neededBytes > arena.capacityOf(block.ref)) {
      const ref = arena.allocate(Math.max(neededBytes, MIN_BLOCK_BYTES, Math.min(this.sizeBytes, MAX_BLOCK_BYTES)));
      block = { ref, usedBytes: 0 };
      this.blocks.push(block);
      this.sizeBytes += arena.capacityOf(ref);
    }
    const region = arena.regionOf(block.ref);
    const at = arena.offsetOf(block.ref) + block.usedBytes;
    region.view.setInt32(at + LENGTH, name.length, true);
    region.view.setInt32(at + TAG, tag, true);
    name.copyTo(region, at + NAME);
    block.usedBytes += neededBytes;
    this.size++;
  }

  /** Lends `test` each name in turn, and returns whether one passed. It must not change the list. */
  some(test: (name: Slice, tag: number) => boolean): boolean {
    const name = new Slice();
    for (const { ref, usedBytes } of this.blocks) {
      const region = this.arena.regionOf(ref);
      const start = this.arena.offsetOf(ref);
      for (let at = start; at < start + usedBytes; at = name.end) {
        name.set(region, at + NAME, region.view.getInt32(at + LENGTH, true));
        if (test(name, region.view.getInt32(at + TAG, true))) return true;
      }
    }
    return false;
  }

  /** Lends `visit` each name, and then frees them all. */
  drain(visit: (name: Slice, tag: number) => void): void {
    this.some((name, tag) => {
      visit(name, tag);
      return false;
    });
    for (const { ref } of this.blocks) this.arena.free(ref);
    this.blocks = [];
    this.size = this.sizeBytes = 0;
  }

  /** The cursor is the index of a block. */
  compact(cursor: number, relocate: Relocate): number {
    const end = cursor + BLOCKS_PER_STEP;
    for (const block of this.blocks.slice(cursor, end)) block.ref = relocate(block.ref);
    return end < this.blocks.length ? end : 0;
  }
}
