import type { NodeId } from '../../core/structures/hnsw/nodes.ts';
import { WORD_RANGE } from '../../numbers/int64.ts';
import type { Random } from '../../numbers/random.ts';

const FIRST_SLOT_BITS = 4;
const NO_ID = -1;

/**
 * Gives a node's id to each of the sparse ids that a file uses, when it is first named. A Map would be too small for
 * the largest sets.
 */
export class StoredIds {
  highest = 0;
  private count = 0;
  private slotBits = FIRST_SLOT_BITS;
  /** A stored id and then its node's, in each slot. */
  private slots = new Float64Array(2 << FIRST_SLOT_BITS).fill(NO_ID);
  private readonly lowMultiplier: number;
  private readonly highMultiplier: number;

  constructor(
    random: Random,
    private readonly takeId: () => NodeId,
  ) {
    this.lowMultiplier = random.int32() | 1;
    this.highMultiplier = random.int32() | 1;
  }

  /** `storedId` is a safe integer, 0 or more. */
  nodeOf(storedId: number): NodeId {
    const at = this.seek(storedId);
    if (this.slots[at] === storedId) return this.slots[at + 1] | 0;
    const id = this.takeId();
    this.slots[at] = storedId;
    this.slots[at + 1] = id;
    this.highest = Math.max(this.highest, storedId);
    if (++this.count > this.slots.length / 3) this.grow();
    return id;
  }

  private seek(storedId: number): number {
    const { slots } = this;
    const mixed = Math.imul(storedId, this.lowMultiplier) + Math.imul(storedId / WORD_RANGE, this.highMultiplier);
    let at = 2 * (Math.imul(mixed ^ (mixed >>> 16), this.highMultiplier) >>> (32 - this.slotBits));
    while (slots[at] !== storedId && slots[at] !== NO_ID) at = (at + 2) & (slots.length - 1);
    return at;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Float64Array(2 << ++this.slotBits).fill(NO_ID);
    for (let at = 0; at < old.length; at += 2) {
      if (old[at] === NO_ID) continue;
      const to = this.seek(old[at]);
      this.slots[to] = old[at];
      this.slots[to + 1] = old[at + 1];
    }
  }
}
