import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import type { SlotSet } from '../bus/slot-set.ts';
import type { ClusterNode } from './node.ts';

/** Who serves each slot. It keeps the nodes' own `slots` and `slotCount` in step. */
export class SlotMap {
  /** The slots that an operator is moving from this node, with where to. */
  readonly migrating = new Map<number, ClusterNode>();
  /** The slots that an operator is moving to this node, with where from. */
  readonly importing = new Map<number, ClusterNode>();
  /** Slots whose owner has stopped claiming them. Clients are still sent there, but any other claim now holds. */
  readonly disclaimed = new Set<number>();
  /** Slots of this node that the other side of a migration may be serving by now. Nobody is served from them. */
  undecided: SlotSet | undefined = undefined;
  assignedCount = 0;
  private readonly owners = new Array<ClusterNode | undefined>(SLOT_COUNT).fill(undefined);

  ownerOf(slot: number): ClusterNode | undefined {
    return this.owners[slot];
  }

  /** The owner, unless it has disclaimed the slot. */
  claimantOf(slot: number): ClusterNode | undefined {
    return this.disclaimed.has(slot) ? undefined : this.owners[slot];
  }

  /** A node's slots without those that it has disclaimed. */
  claimsOf(node: ClusterNode): SlotSet {
    return node.slots.without(this.disclaimed);
  }

  assign(slots: readonly number[], owner: ClusterNode | undefined): void {
    const losers = new Set<ClusterNode>();
    for (const slot of slots) {
      const former = this.owners[slot];
      if (former) {
        former.slotCount--;
        losers.add(former);
      }
      if (owner) owner.slotCount++;
      this.assignedCount += Number(owner !== undefined) - Number(former !== undefined);
      this.owners[slot] = owner;
      this.disclaimed.delete(slot);
    }
    for (const loser of losers) loser.slots = loser.slots.without(slots);
    if (owner) owner.slots = owner.slots.with(slots);
  }

  stopMoves(): void {
    this.migrating.clear();
    this.importing.clear();
  }
}
