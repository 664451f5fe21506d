import type { Member } from './member/member.ts';

/** After loading, a master may have keys in slots that are not its own. They are made reachable, and never deleted. */
export function accountForKeys({ view, environment: { log } }: Member, occupiedSlots: readonly number[]): void {
  const { myself, slots } = view;
  if (myself.isReplica) return;
  const strays = occupiedSlots.filter((slot) => slots.ownerOf(slot) !== myself && !slots.importing.has(slot));
  const unowned = strays.filter((slot) => !slots.ownerOf(slot));
  for (const slot of strays) {
    const owner = slots.ownerOf(slot);
    if (!owner) continue;
    log.notice(`I have keys for slot ${slot}, which belongs to ${owner}. Setting it to importing state.`);
    slots.importing.set(slot, owner);
    view.touch();
  }
  if (unowned.length > 0) log.notice(`I have keys for ${unowned.length} unassigned slots. Taking them on.`);
  view.assign(unowned, myself);
}
