import { SLOT_COUNT } from '../../bytes/hash-slot.ts';
import type { SlotRange } from '../bus/message.ts';
import type { ClusterNode } from './node.ts';

const NO_RANGES: readonly SlotRange[] = [];

export function slotsIn(ranges: readonly SlotRange[]): number[] {
  const slots: number[] = [];
  for (const [first, last] of ranges) for (let slot = first; slot <= last; slot++) slots.push(slot);
  return slots;
}

export function areSameRanges(a: readonly SlotRange[], b: readonly SlotRange[]): boolean {
  return a.length === b.length && a.every(([first, last], index) => first === b[index][0] && last === b[index][1]);
}

/** Who serves each slot. */
export class SlotMap {
  /** The slots that an operator is moving from this node, with where to. */
  readonly migrating = new Map<number, ClusterNode>();
  /** The slots that an operator is moving to this node, with where from. */
  readonly importing = new Map<number, ClusterNode>();
  /** Slots whose owner has stopped claiming them. Clients are still sent there, but any other claim now holds. */
  readonly disclaimed = new Set<number>();
  assignedCount = 0;
  private readonly owners = new Array<ClusterNode | undefined>(SLOT_COUNT).fill(undefined);
  private rangesByOwner: Map<ClusterNode, SlotRange[]> | undefined = undefined;

  ownerOf(slot: number): ClusterNode | undefined {
    return this.owners[slot];
  }

  /** The owner, unless it has disclaimed the slot. */
  claimantOf(slot: number): ClusterNode | undefined {
    return this.disclaimed.has(slot) ? undefined : this.owners[slot];
  }

  assign(slot: number, owner: ClusterNode | undefined): void {
    const former = this.owners[slot];
    if (former) former.slotCount--;
    if (owner) owner.slotCount++;
    this.assignedCount += Number(owner !== undefined) - Number(former !== undefined);
    this.owners[slot] = owner;
    this.disclaimed.delete(slot);
    this.rangesByOwner = undefined;
  }

  rangesOf(node: ClusterNode): readonly SlotRange[] {
    this.rangesByOwner ??= this.gatherRanges();
    return this.rangesByOwner.get(node) ?? NO_RANGES;
  }

  /** A node's slots without those that it has disclaimed. */
  claimedRangesOf(node: ClusterNode): readonly SlotRange[] {
    if (this.disclaimed.size === 0) return this.rangesOf(node);
    return this.gatherRanges((slot) => this.claimantOf(slot)).get(node) ?? NO_RANGES;
  }

  stopMoves(): void {
    this.migrating.clear();
    this.importing.clear();
  }

  private gatherRanges(ownerOf = (slot: number) => this.owners[slot]): Map<ClusterNode, SlotRange[]> {
    const byOwner = new Map<ClusterNode, SlotRange[]>();
    const { length } = this.owners;
    for (let first = 0, end = 1; first < length; first = end++) {
      const owner = ownerOf(first);
      while (end < length && ownerOf(end) === owner) end++;
      if (!owner) continue;
      const ranges = byOwner.get(owner) ?? [];
      ranges.push([first, end - 1]);
      byOwner.set(owner, ranges);
    }
    return byOwner;
  }
}
