import { NodeFlag } from '../bus/message.ts';
import type { Environment } from './environment.ts';
import type { ClusterNode } from './node.ts';
import type { Role } from './role.ts';
import type { ClusterView } from './view.ts';

/** After a failover, the other replicas need a moment to find their new master. */
const ORPHAN_DELAY_MS = 5000;

function workingReplicasOf({ replicas }: ClusterNode): ClusterNode[] {
  return replicas.filter((replica) => !replica.isFailed);
}

function isOrphan(node: ClusterNode): boolean {
  return node.isVoter && !node.isFailed && node.has(NodeFlag.WantsReplica) && workingReplicasOf(node).length === 0;
}

/**
 * Moves a spare replica to a master that has none left. No one coordinates this: every replica works out which one
 * should go, the one with the lowest id among those of the best-served masters, and goes if that is itself.
 */
export class ReplicaMigration {
  private orphan: { readonly node: ClusterNode; readonly sinceMs: number } | undefined = undefined;

  constructor(
    private readonly environment: Pick<Environment, 'clock' | 'config'>,
    private readonly view: ClusterView,
    private readonly role: Role,
  ) {}

  tick(isClusterUp: boolean): void {
    const { nowMs } = this.environment.clock;
    const node = isClusterUp && this.isSpare() ? this.view.nodes.find(isOrphan) : undefined;
    if (this.orphan?.node !== node) this.orphan = node && { node, sinceMs: nowMs };
    if (this.orphan && nowMs - this.orphan.sinceMs > ORPHAN_DELAY_MS && this.isChosen()) {
      this.role.follow(this.orphan.node, 'it has no working replica');
    }
  }

  private isSpare(): boolean {
    const { config } = this.environment;
    const count = this.view.myself.master?.replicas.filter((replica) => replica.isReachable).length ?? 0;
    return (
      config.get('cluster-allow-replica-migration') && count > Math.max(config.get('cluster-migration-barrier'), 1)
    );
  }

  private isChosen(): boolean {
    const { nodes, myself } = this.view;
    const groups = nodes.filter((node) => node.isMaster && !node.isFailed).map(workingReplicasOf);
    const most = Math.max(...groups.map((group) => group.length));
    const ids = groups.flatMap((group) => (group.length === most ? group.map(({ id }) => id) : []));
    return ids.sort()[0] === myself.id;
  }
}
