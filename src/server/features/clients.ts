import { clientCommands } from '../../admin/clients/client.ts';
import { ClientEviction } from '../../admin/clients/client-eviction.ts';
import { clientFlowCommands } from '../../admin/clients/client-flow.ts';
import { clientListCommands } from '../../admin/clients/client-list.ts';
import { clientTrackingCommands } from '../../admin/clients/client-tracking.ts';
import { connectionCommands } from '../../admin/clients/connection.ts';
import { describeClient } from '../../admin/clients/description.ts';
import { attachHttpGuard } from '../../admin/clients/http-guard.ts';
import { attachIdleTimeout } from '../../admin/clients/idle.ts';
import { monitorCommands } from '../../admin/clients/monitor.ts';
import { Monitors } from '../../admin/clients/monitors.ts';
import { Muting } from '../../admin/clients/muting.ts';
import { attachClientInfo } from '../../admin/info/client-info.ts';
import type { Core } from '../../core/core.ts';
import { pubsubCommands } from '../../pubsub/commands.ts';
import { attachKeyspaceEvents } from '../../pubsub/keyspace-events.ts';
import { Tracking } from '../../tracking/tracking.ts';
import { transactionCommands } from '../../transactions/commands.ts';
import { Transactions } from '../../transactions/transactions.ts';

export function attachClients(core: Core): void {
  const { clients, clock, config, keyspace, pause, pubsub } = core;
  const transactions = new Transactions(core);
  const { watches } = transactions;
  const tracking = new Tracking(core);
  clients.description.provide((client, args) => describeClient({ clock, watches, pubsub, tracking }, client, args));
  core.commands.add(
    connectionCommands(core),
    transactionCommands(transactions),
    pubsubCommands(pubsub),
    monitorCommands(new Monitors(core, transactions)),
    clientCommands,
    clientListCommands(core, (client, args) => clients.description.ask(client, args)),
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
