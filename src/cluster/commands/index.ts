import { type Family, Flag, family } from '../../core/command/command.ts';
import { helpFor } from '../../core/command/command-table.ts';
import { routingCommands } from './connection.ts';
import { diagnosticCommands } from './diagnostics.ts';
import { migrationCommands, trimSlotsCommand } from './migration.ts';
import { nodeCommands } from './nodes.ts';
import { slotStatsCommand } from './slot-stats.ts';
import { slotCommands } from './slots.ts';
import { bind, type Cluster, type ClusterDeclaration } from './subcommand.ts';
import { topologyCommands } from './topology.ts';

const declarations: ClusterDeclaration[] = [
  {
    name: 'cluster',
    arity: -2,
    flags: Flag.None,
    since: '3.0.0',
    syntax: '',
    summary: 'Inspects and changes the cluster.',
  },
  ...topologyCommands,
  ...slotCommands,
  ...migrationCommands,
  slotStatsCommand,
  ...nodeCommands,
  ...diagnosticCommands,
  helpFor('cluster', '5.0.0'),
  ...routingCommands,
];

/** `cluster` is undefined outside cluster mode. */
export function clusterCommands(cluster: Cluster | undefined): Family[] {
  return [
    family(
      { group: 'cluster', categories: [] },
      declarations.map((declaration) => bind(declaration, cluster)),
    ),
    family({ group: 'server', categories: ['keyspace', 'dangerous'] }, [bind(trimSlotsCommand, cluster)]),
  ];
}
