import { SLOT_COUNT } from '../../bytes/hash-slot.ts';

/** Both ends belong to it. */
export type SlotRange = readonly [first: number, last: number];

export const BITMAP_BYTES = SLOT_COUNT / 8;

/**
 * A set of slots that never changes. It is kept as the bus has it: a bitmap, in which slot 0 is the lowest bit of the
 * first byte. So a heartbeat that brings no news costs one copy and one comparison, however scattered the slots are.
 */
export class SlotSet {
  static readonly EMPTY = new SlotSet(Buffer.alloc(BITMAP_BYTES));
  private knownRanges: SlotRange[] | undefined = undefined;
  private knownText: string | undefined = undefined;

  constructor(readonly bitmap: Buffer) {}

  get ranges(): readonly SlotRange[] {
    this.knownRanges ??= this.mapRanges((first, last) => [first, last]);
    return this.knownRanges;
  }

  /** As in nodes.conf: `3 7-9`. */
  get text(): string {
    this.knownText ??= this.mapRanges((first, last) => (first === last ? first : `${first}-${last}`)).join(' ');
    return this.knownText;
  }

  equals(other: SlotSet): boolean {
    return this.bitmap.equals(other.bitmap);
  }

  has(slot: number): boolean {
    return (this.bitmap[slot >> 3] & (1 << (slot & 7))) !== 0;
  }

  with(slots: readonly number[]): SlotSet {
    const bitmap = Buffer.from(this.bitmap);
    for (const slot of slots) bitmap[slot >> 3] |= 1 << (slot & 7);
    return new SlotSet(bitmap);
  }

  without(slots: Iterable<number>): SlotSet {
    const bitmap = Buffer.from(this.bitmap);
    for (const slot of slots) bitmap[slot >> 3] &= ~(1 << (slot & 7));
    return new SlotSet(bitmap);
  }

  /** In rising order. */
  list(except = SlotSet.EMPTY): number[] {
    const slots: number[] = [];
    for (let at = 0; at < BITMAP_BYTES; at++) {
      let bits = this.bitmap[at] & ~except.bitmap[at];
      for (let slot = 8 * at; bits !== 0; bits >>= 1, slot++) if (bits & 1) slots.push(slot);
    }
    return slots;
  }

  private mapRanges<T>(describe: (first: number, last: number) => T): T[] {
    const { bitmap } = this;
    const results: T[] = [];
    let first = 0;
    let isInside = false;
    for (let at = 0; at < BITMAP_BYTES; at++) {
      if (bitmap[at] === (isInside ? 0xff : 0)) continue;
      for (let slot = 8 * at; slot < 8 * at + 8; slot++) {
        if (this.has(slot) === isInside) continue;
        if (isInside) results.push(describe(first, slot - 1));
        first = slot;
        isInside = !isInside;
      }
    }
    if (isInside) results.push(describe(first, SLOT_COUNT - 1));
    return results;
  }
}
