import { EMPTY_REGION, type Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Arena } from '../memory/arena.ts';
import { NULL, type Ref } from '../memory/ref.ts';

/** A new block that starts with these bytes. */
export function copyIntoArena(arena: Arena, bytes: Slice): Ref {
  const block = arena.allocate(bytes.length);
  bytes.copyTo(arena.regionOf(block), arena.offsetOf(block));
  return block;
}

/**
 * A view of a listpack or an intset, which lies in a block of its own or inside its owner's.
 * Any change may move it, so afterwards its owner must store `block` again or, if it is a KeyRecord, call `follow`.
 */
export abstract class PackedView {
  block = NULL;
  region = EMPTY_REGION;
  /** Where the bytes start in `region`. */
  base = 0;
  protected inlineCapacityBytes = 0;

  constructor(protected readonly arena: Arena) {}

  abstract get sizeBytes(): number;

  open(block: Ref): this {
    const region = this.arena.regionOf(block);
    this.block = block;
    if (this.region !== region) this.region = region;
    this.base = this.arena.offsetOf(block);
    return this;
  }

  /** Points the view into its owner's block. Its own `block` is NULL until it outgrows that room. */
  openInline(region: Region, base: number, capacityBytes: number): this {
    this.inlineCapacityBytes = capacityBytes;
    this.block = NULL;
    this.region = region;
    this.base = base;
    return this;
  }

  /** Points the view at a new copy of these bytes, which must be valid. */
  createFrom(bytes: Slice): this {
    return this.open(copyIntoArena(this.arena, bytes));
  }

  /** All of its bytes, valid until it changes. */
  toSlice(): Slice {
    return new Slice().set(this.region, this.base, this.sizeBytes);
  }
}
