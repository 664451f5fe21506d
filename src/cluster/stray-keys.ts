import { LifecycleError } from '../core/execution/lifecycle.ts';
import { attempt, reasonOf } from '../persistence/disk.ts';
import type { MigrationParts } from './migration/parts.ts';
import type { Transit } from './migration/transit.ts';

/**
 * After loading, a master may have keys in slots that are not its own. It takes on the slots that have no owner. Keys in
 * the slots of others are what a migration left behind, and are deleted. They could be something else, such as a dump
 * that was given to the wrong node, so the data is first saved as it is.
 */
export function accountForKeys(parts: MigrationParts, transit: Transit, occupiedSlots: readonly number[]): void {
  const { config, log, member, persistence } = parts;
  const { myself, slots } = member.view;
  if (myself.isReplica) return;
  const strays = occupiedSlots.filter((slot) => slots.ownerOf(slot) !== myself && !slots.importing.has(slot));
  const unowned = strays.filter((slot) => !slots.ownerOf(slot));
  const foreign = strays.filter((slot) => slots.ownerOf(slot));
  if (unowned.length > 0) log.notice(`I have keys for ${unowned.length} unassigned slots. Taking them on.`);
  member.view.assign(unowned, myself);
  if (foreign.length === 0) return;
  const path = config.resolvePath(`before-trim-${new Date().toISOString().replace(/[-:.]/g, '')}.rdb`);
  const error = attempt(() => {
    persistence.snapshots.writeNow({ path });
    persistence.disk.syncFolder(config.resolvePath('.'));
  });
  const found = `I have ${transit.countIn(foreign)} keys in slots that other nodes serve`;
  if (error) throw new LifecycleError(`${found}, and cannot save a copy before deleting them: ${reasonOf(error)}`);
  log.warning(`${found}. Deleting them. The data as it was is kept in ${path}`);
  for (const slot of foreign) transit.empty(slot);
  parts.executor.endBackgroundUnit();
}
