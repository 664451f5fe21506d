import type { Ref } from '../memory/ref.ts';

export const BATCH_SLOTS = 128;

/** Some slots that are not gaps, with their entries. One walk may start another, so each borrows its own. */
export class SlotBatch {
  private static readonly spares: SlotBatch[] = [];
  count = 0;
  readonly slots = new Int32Array(BATCH_SLOTS);
  readonly entries = new Int32Array(BATCH_SLOTS);
  /** Of the entries' keys, in a batch that `forEachBatch` gives. */
  readonly hashes = new Int32Array(BATCH_SLOTS);

  static borrow(): SlotBatch {
    return SlotBatch.spares.pop() ?? new SlotBatch();
  }

  keep(isWanted: (entry: Ref) => boolean): void {
    const { slots, entries, count } = this;
    let keptCount = 0;
    for (let index = 0; index < count; index++) {
      slots[keptCount] = slots[index];
      entries[keptCount] = entries[index];
      keptCount += Number(isWanted(entries[index] as Ref));
    }
    this.count = keptCount;
  }

  /** One that is not given back is merely garbage. */
  giveBack(): void {
    SlotBatch.spares.push(this);
  }
}
