import { ClientEviction } from '../../core/clients/client-eviction.ts';
import { describeClient } from '../../core/clients/description.ts';
import { attachHttpGuard } from '../../core/clients/http-guard.ts';
import { attachIdleTimeout } from '../../core/clients/idle.ts';
import { Monitors } from '../../core/clients/monitors.ts';
import { Muting } from '../../core/clients/muting.ts';
import { Tracking } from '../../core/clients/tracking.ts';
import { Transactions } from '../../core/clients/transactions.ts';
import { clientCommands } from '../../core/commands/client.ts';
import { clientFlowCommands } from '../../core/commands/client-flow.ts';
import { clientListCommands } from '../../core/commands/client-list.ts';
import { clientTrackingCommands } from '../../core/commands/client-tracking.ts';
import { connectionCommands } from '../../core/commands/connection.ts';
import { monitorCommands } from '../../core/commands/monitor.ts';
import { pubsubCommands } from '../../core/commands/pubsub.ts';
import { transactionCommands } from '../../core/commands/transactions.ts';
import type { Core } from '../../core/core.ts';
import { attachKeyspaceEvents } from '../../core/pubsub/keyspace-events.ts';
import { attachClientInfo } from '../../core/stats/client-info.ts';

export function attachClients(core: Core): void {
  const { clients, clock, config, keyspace, pause, pubsub } = core;
  const transactions = new Transactions(core);
  const { watches } = transactions;
  const tracking = new Tracking(core);
  clients.describe = (client, args) => describeClient({ clock, watches, pubsub, tracking }, client, args);
  core.commands.add(
    connectionCommands(core),
    transactionCommands(transactions),
    pubsubCommands(pubsub),
    monitorCommands(new Monitors(core, transactions)),
    clientCommands,
    clientListCommands(core, clients.describe),
    clientFlowCommands(pause, new Muting(core)),
    clientTrackingCommands(tracking, clients),
  );
  config.follow(['prefetch-batch-max-size'], () => {
    keyspace.context.prefetcher.windowSize = config.get('prefetch-batch-max-size');
  });
  attachKeyspaceEvents(core);
  attachIdleTimeout(core);
  attachHttpGuard(core);
  attachClientInfo(core, { watches, tracking, eviction: new ClientEviction(core) });
}
