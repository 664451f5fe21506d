import { RATE_SAMPLE_MS, Rate } from '../admin/info/rate.ts';
import type { Core } from '../core/core.ts';
import type { InfoFields } from '../core/execution/info.ts';
import { twoDecimals } from '../core/execution/info-numbers.ts';
import type { Failover } from './failover.ts';
import type { Guards } from './guards.ts';
import { type History, ID_LENGTH } from './history.ts';
import type { LocalExpiry } from './local-expiry.ts';
import type { MasterLink } from './master-link.ts';
import type { Replication } from './replication.ts';

const UNKNOWN = -1;

export interface InfoParts {
  readonly replication: Replication;
  readonly failover: Failover;
  readonly guards: Guards;
  readonly localExpiry: LocalExpiry;
}

const NO_ID = '0'.repeat(ID_LENGTH);

function toSeconds(durationMs: number): number {
  return Number.isFinite(durationMs) ? Math.floor(durationMs / 1000) : UNKNOWN;
}

function downloadFields({ download, silenceMs }: MasterLink): InfoFields {
  if (!download) return {};
  const { totalBytes, receivedBytes } = download;
  return {
    master_sync_total_bytes: totalBytes,
    master_sync_read_bytes: receivedBytes,
    master_sync_left_bytes: totalBytes - receivedBytes,
    master_sync_perc: (totalBytes > 0 ? (100 * receivedBytes) / totalBytes : 0).toFixed(2),
    master_sync_last_io_seconds_ago: toSeconds(silenceMs),
  };
}

function linkFields({ config }: Core, replication: Replication): InfoFields {
  const { master, link, isInSync, offset, stopReason } = replication;
  if (!master) return {};
  return {
    master_host: master.host,
    master_port: master.port,
    master_link_status: isInSync ? 'up' : 'down',
    master_last_io_seconds_ago: isInSync ? toSeconds(replication.masterSilenceMs) : UNKNOWN,
    master_sync_in_progress: link?.state === 'sync',
    slave_read_repl_offset: offset + (link?.waitingBytes ?? 0),
    slave_repl_offset: offset,
    ...(link && downloadFields(link)),
    ...(!isInSync && { master_link_down_since_seconds: toSeconds(replication.linkDownMs) }),
    ...(stopReason !== undefined && { master_link_stop_reason: stopReason }),
    // A replica that has stopped lacks writes that it will never get, so Sentinel must not promote it.
    slave_priority: stopReason === undefined ? config.get('replica-priority') : 0,
    slave_read_only: config.get('replica-read-only'),
    replica_announced: config.get('replica-announced'),
  };
}

function replicaFields({ clock }: Core, { guards, replication }: InfoParts): InfoFields {
  const { goodReplicaCount } = guards;
  const replicas = replication.replicas.all;
  const fields: InfoFields = { connected_slaves: replicas.size };
  if (goodReplicaCount !== undefined) fields.min_slaves_good_slaves = goodReplicaCount;
  let index = 0;
  for (const replica of replicas.values()) {
    const { host, port, state, appliedOffset } = replica;
    const lag = replica.isOnline ? replica.lagSeconds(clock.elapsedMs) : 0;
    fields[`slave${index++}`] =
      `ip=${host},port=${port},state=${state},offset=${Math.max(appliedOffset, 0)},lag=${lag}`;
  }
  return fields;
}

function historyFields({ config }: Core, { id, former, offset, backlog }: History): InfoFields {
  return {
    master_replid: id,
    master_replid2: former?.id ?? NO_ID,
    master_repl_offset: offset,
    second_repl_offset: former ? former.offset + 1 : UNKNOWN,
    repl_backlog_active: backlog !== undefined,
    repl_backlog_size: config.get('repl-backlog-size'),
    repl_backlog_first_byte_offset: backlog ? backlog.start + 1 : 0,
    repl_backlog_histlen: backlog ? offset - backlog.start : 0,
  };
}

export function attachReplicationInfo(core: Core, parts: InfoParts): void {
  const { clock, cron, info } = core;
  const { failover, localExpiry, replication } = parts;
  const { history, replicas, traffic } = replication;
  const { counts } = replicas;
  const inputRate = new Rate(clock, () => traffic.inputBytes);
  const outputRate = new Rate(clock, () => traffic.outputBytes);
  for (const { sample } of [inputRate, outputRate]) cron.every(RATE_SAMPLE_MS, sample);

  info.add('replication', () => linkFields(core, replication));
  info.add('replication', () => replicaFields(core, parts));
  info.add('replication', () => ({ master_failover_state: failover.state }));
  info.add('replication', () => historyFields(core, history));
  info.add('stats', () => ({
    total_net_repl_input_bytes: traffic.inputBytes,
    total_net_repl_output_bytes: traffic.outputBytes,
    instantaneous_input_repl_kbps: twoDecimals(inputRate.perSecond / 1024),
    instantaneous_output_repl_kbps: twoDecimals(outputRate.perSecond / 1024),
    sync_full: counts.full,
    sync_partial_ok: counts.partial,
    sync_partial_err: counts.refusedPartial,
    slave_expires_tracked_keys: localExpiry.size,
    unexpected_error_replies: replication.ignoredFailureCount,
  }));
  info.reset.add(() => {
    counts.full = counts.partial = counts.refusedPartial = 0;
    traffic.inputBytes = traffic.outputBytes = replication.ignoredFailureCount = 0;
  });
}
