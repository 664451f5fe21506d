import { machine, release, type } from 'node:os';
import { fileURLToPath } from 'node:url';
import { encodeUtf8 } from '../../bytes/text.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';

const SECONDS_PER_DAY = 86400;

/** The INFO fields of the core itself. */
export function attachServerInfo(core: Core): void {
  const { info, config, identity, clock, clients, executor, keyspace, errorCounts } = core;
  const { context } = keyspace;
  const startedMs = clock.elapsedMs;

  info.add('server', () => {
    const uptimeSeconds = Math.floor((clock.elapsedMs - startedMs) / 1000);
    return {
      redis_version: REDIS_VERSION,
      redthread_version: REDTHREAD_VERSION,
      node_version: process.versions.node,
      redis_mode: identity.mode,
      os: `${type()} ${release()} ${machine()}`,
      arch_bits: 64,
      process_id: process.pid,
      process_supervised: config.get('supervised'),
      run_id: identity.runId,
      tcp_port: config.get('port') || config.get('tls-port'),
      server_time_usec: clock.readMicroseconds(),
      uptime_in_seconds: uptimeSeconds,
      uptime_in_days: Math.floor(uptimeSeconds / SECONDS_PER_DAY),
      hz: config.get('hz'),
      configured_hz: config.get('hz'),
      executable: encodeUtf8(fileURLToPath(new URL('cli.js', import.meta.url))),
      config_file: encodeUtf8(config.path),
      io_threads_active: config.get('io-threads') > 1,
    };
  });
  info.add('stats', () => ({
    total_connections_received: clients.acceptedCount,
    total_commands_processed: executor.commandCount,
    rejected_connections: clients.rejectedCount,
    expired_keys: context.expiredCount,
    evicted_keys: context.evictedCount,
    keyspace_hits: context.hitCount,
    keyspace_misses: context.missCount,
    total_error_replies: errorCounts.total,
  }));
  info.add('replication', () => ({ role: identity.role === 'master' ? 'master' : 'slave' }));
  info.add('cpu', () => {
    const { system, user } = process.cpuUsage();
    return { used_cpu_sys: (system / 1e6).toFixed(6), used_cpu_user: (user / 1e6).toFixed(6) };
  });
  info.add('modules', () => ({}));
  info.add('cluster', () => ({ cluster_enabled: identity.mode === 'cluster' }));
  info.reset.add(() => {
    clients.acceptedCount = clients.rejectedCount = executor.commandCount = 0;
    context.expiredCount = context.evictedCount = context.hitCount = context.missCount = 0;
  });
}
