import type { Client } from '../../core/clients/client.ts';
import type { Core } from '../../core/core.ts';
import type { Tracking } from '../../tracking/tracking.ts';
import type { Watches } from '../../transactions/watches.ts';
import type { ClientEviction } from '../clients/client-eviction.ts';

const SAMPLE_MS = 1000;
const RECENT_SAMPLES = 8;

export interface ClientFeatures {
  readonly watches: Watches;
  readonly tracking: Tracking;
  readonly eviction: ClientEviction;
}

/** The largest of a figure of any client, now or at one of the last few samples. */
function recentMax({ clients, cron }: Core, figure: (client: Client) => number): () => number {
  const current = clients.survey(() => {
    let max = 0;
    for (const client of clients.byId.values()) max = Math.max(max, figure(client));
    return max;
  });
  let samples: number[] = [];
  let sampledMax = 0;
  cron.every(SAMPLE_MS, () => {
    samples = [current(), ...samples].slice(0, RECENT_SAMPLES);
    sampledMax = Math.max(...samples);
  });
  return () => Math.max(current(), sampledMax);
}

/** INFO's clients section, and the statistics of pub/sub, tracking and the limits on clients. */
export function attachClientInfo(core: Core, { watches, tracking, eviction }: ClientFeatures): void {
  const { info, config, clients, blocking, pause, pubsub, dispatcher, outputLimits } = core;
  const maxInputBytes = recentMax(core, (client) => client.inputBytes);
  const maxOutputBytes = recentMax(core, (client) => client.outputBytes);

  info.add('clients', () => ({
    connected_clients: clients.byId.size - clients.replicaCount,
    cluster_connections: 0,
    maxclients: config.get('maxclients'),
    client_recent_max_input_buffer: maxInputBytes(),
    client_recent_max_output_buffer: maxOutputBytes(),
    blocked_clients: blocking.waiters.size + pause.postponed.size,
    tracking_clients: tracking.trackers.size,
    pubsub_clients: pubsub.subscriberCount,
    watching_clients: watches.clientCount,
    clients_in_timeout_table: blocking.timedCount,
    total_watched_keys: watches.keyCount,
    total_blocking_keys: blocking.queues.size,
    total_blocking_keys_on_nokey: blocking.lossQueues.size,
  }));
  info.add('stats', () => ({
    evicted_clients: eviction.evictedCount,
    pubsub_channels: pubsub.subscriptions.channel.names.size,
    pubsub_patterns: pubsub.subscriptions.pattern.names.size,
    pubsubshard_channels: pubsub.subscriptions.shard.names.size,
    tracking_total_keys: tracking.table.size,
    tracking_total_items: tracking.table.idCount,
    tracking_total_prefixes: tracking.broadcasts.size,
    // A connection has no buffer of its own to resize.
    reply_buffer_shrinks: 0,
    reply_buffer_expands: 0,
    client_query_buffer_limit_disconnections: dispatcher.queryLimitDisconnectionCount,
    client_output_buffer_limit_disconnections: outputLimits.disconnectionCount,
  }));
  info.reset.add(() => {
    eviction.evictedCount = dispatcher.queryLimitDisconnectionCount = outputLimits.disconnectionCount = 0;
  });
}
