/**
 * The address of a block in the arena. It is kept as a signed 32-bit integer, which V8 never boxes.
 *
 *     segment: 9 bits │ slab in the segment: 8 bits │ offset in the slab, in 8-byte units: 15 bits
 *
 * A run has the address of its first byte. The last segment number marks a large block, and the other 23 bits are then its index in the list of those.
 */
export type Ref = number & { readonly brand: 'Ref' };

export const NULL = 0 as Ref;

/** Compaction's offer to move a block: returns its new address, with the same content and capacity, or the old one. */
export type Relocate = (block: Ref) => Ref;

/** Something that offers its blocks to compaction in steps. A cursor of 0 both starts and ends a pass. */
export interface Compactable {
  compact(cursor: number, relocate: Relocate): number;
}

export const UNIT_SHIFT = 3;
export const SLAB_SHIFT = 15;
export const SEGMENT_SHIFT = 23;
export const SEGMENT_UNIT_MASK = 0x7f_ffff;
export const LARGE_SEGMENT = 511;

export const SLAB_BYTES = 1 << (SLAB_SHIFT + UNIT_SHIFT);
export const SEGMENT_BYTES = 1 << (SEGMENT_SHIFT + UNIT_SHIFT);
export const SLABS_PER_SEGMENT = 1 << (SEGMENT_SHIFT - SLAB_SHIFT);

/** From this size on, callers ask for a block before they change anything for it. */
const UP_FRONT_BYTES = 64 * 1024;

export function addressOf(segment: number, offset: number): Ref {
  return ((segment << SEGMENT_SHIFT) | (offset >>> UNIT_SHIFT)) as Ref;
}

/** Whatever `proto-max-bulk-len` says: offsets within a block are 32-bit signed integers, and a length takes 4 bytes. */
export const MAX_STRING_BYTES = 2 ** 31 - 1 - 4;

/** The arena has no room, or the OS refused to give more. */
export class OutOfMemory extends Error {
  /** A large block is asked for before anything is changed for it. A small one may be one step of several. */
  isOfLargeBlock = false;

  static forBlock(sizeBytes: number, message: string, options?: ErrorOptions): OutOfMemory {
    return Object.assign(new OutOfMemory(message, options), { isOfLargeBlock: sizeBytes > UP_FRONT_BYTES });
  }
}
