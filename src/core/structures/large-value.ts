import type { Relocate } from '../memory/ref.ts';
import type { DescriptorReader, DescriptorWriter } from './descriptor.ts';
import type { HashTable } from './hash-table.ts';

/** Something that frees its memory in steps. */
export interface Garbage {
  /** Frees about `effort` blocks, and returns whether that was all. Nothing else is called on it afterwards. */
  release(effort: number): boolean;
}

/** Fills a structure that nothing owns yet, and frees it if that fails half-way. */
export function fillOrRelease<G extends Garbage>(structure: G, fill: (structure: G) => void): G {
  try {
    fill(structure);
    return structure;
  } catch (error) {
    while (!structure.release(Number.POSITIVE_INFINITY));
    throw error;
  }
}

/** The JavaScript object of a value that spans many blocks. The keyspace needs only this much of it. */
export interface LargeValue extends Garbage {
  /** The memory of its blocks, in constant time. */
  readonly sizeBytes: number;
  /** About what its objects take on the JavaScript heap, in constant time. It counts in `used_memory`. */
  readonly heapBytes: number;
  /** Whether a short descriptor can stand for it now. Never true during a capture. */
  readonly isParkable?: boolean;
  /** The table in which it finds a field or a member, if it has one. For batched look-ups alone. */
  readonly lookUpTable?: HashTable;
  /** Writes what its type's `unpark` makes it from again. */
  park?(out: DescriptorWriter): void;
  /** For one that was parked and that nothing refers to any more: turns its objects into those of another descriptor. */
  reuseFor?(descriptor: DescriptorReader): void;
  /** Its descriptor is about to be freed, so it must read any part that it has passed. */
  leaveDescriptor?(): void;
  clone(): LargeValue;
  /**
   * Offers a few thousand of its blocks at most to `relocate`, and returns the cursor to go on from; 0 both starts
   * and ends a pass. The value may change between calls, and a pass that then misses some blocks does no harm.
   */
  compact(cursor: number, relocate: Relocate): number;
}
