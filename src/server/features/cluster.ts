import { clusterCommands } from '../../cluster/commands/index.ts';
import { refuseLateMemoryStats } from '../../cluster/stats/slot-stats.ts';
import type { Core } from '../../core/core.ts';
import type { Persistence } from '../../persistence/persistence.ts';
import type { ReplicationControl } from '../../replication/control.ts';
import { joinCluster } from './cluster.lazy.ts';

export function attachCluster(core: Core, replication: ReplicationControl, persistence: Persistence): void {
  const cluster = core.identity.mode === 'cluster' ? joinCluster(core, replication, persistence) : undefined;
  refuseLateMemoryStats(core.config);
  core.commands.add(...clusterCommands(cluster));
}
