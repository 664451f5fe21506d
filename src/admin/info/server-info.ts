import { createHash } from 'node:crypto';
import { machine, release, type } from 'node:os';
import { fileURLToPath } from 'node:url';
import { encodeUtf8 } from '../../bytes/text.ts';
import type { Config } from '../../config/config.ts';
import { lazily } from '../../core/common/lazily.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';
import type { InfoFields } from '../../core/execution/info.ts';
import { moduleLines } from '../modules.ts';
import { cpuFields } from './cpu-info.ts';
import { recent } from './recent.ts';

const SECONDS_PER_DAY = 86400;
const LRU_CLOCK_PERIOD_SECONDS = 2 ** 24;
const LISTENER_FIELDS = ['listener0', 'listener1', 'listener2'];
const MULTIPLEXING_APIS: Partial<Record<NodeJS.Platform, string>> = {
  linux: 'epoll',
  android: 'epoll',
  win32: 'iocp',
  sunos: 'evport',
  aix: 'pollset',
};

/** As in Redis, each kind of listener has its own number, whichever others there are. */
function listenerFields(config: Config): InfoFields {
  const addresses = config.get('bind').map((address) => `bind=${address}`);
  const onPort = (name: string, port: number) =>
    port !== 0 && addresses.length > 0 && `name=${name},${addresses},port=${port}`;
  const path = config.get('unixsocket');
  const listeners = [
    onPort('tcp', config.get('port')),
    path && `name=unix,bind=${path}`,
    onPort('tls', config.get('tls-port')),
  ];
  const fields: InfoFields = {};
  for (const [index, text] of listeners.entries()) if (text) fields[LISTENER_FIELDS[index]] = text;
  return fields;
}

function describeInstallation(config: Config) {
  return {
    buildId: createHash('sha1').update(`${REDTHREAD_VERSION} ${process.version}`).digest('hex').slice(0, 16),
    system: `${type()} ${release()} ${machine()}`,
    nodeVersion: process.versions.node,
    configFile: encodeUtf8(config.path),
    executable: encodeUtf8(fileURLToPath(new URL('cli.js', import.meta.url))),
  };
}

/** The INFO fields of the core itself. */
export function attachServerInfo(core: Core): void {
  const { info, config, identity, clock, clients, executor, keyspace, errorCounts } = core;
  const { context } = keyspace;
  const startedMs = clock.elapsedMs;
  const installation = lazily(() => describeInstallation(config));

  info.add('server', () => {
    const uptimeSeconds = Math.floor((clock.elapsedMs - startedMs) / 1000);
    const { buildId, system, nodeVersion, configFile, executable } = installation();
    return {
      redis_version: REDIS_VERSION,
      redis_git_sha1: '00000000',
      redis_git_dirty: 0,
      redis_build_id: buildId,
      redthread_version: REDTHREAD_VERSION,
      node_version: nodeVersion,
      redis_mode: identity.mode,
      os: system,
      arch_bits: 64,
      monotonic_clock: 'libuv uv_hrtime',
      multiplexing_api: MULTIPLEXING_APIS[process.platform] ?? 'kqueue',
      atomicvar_api: 'javascript-atomics',
      // What Redis says when another compiler has built it.
      gcc_version: '0.0.0',
      process_id: process.pid,
      process_supervised: config.get('supervised'),
      run_id: identity.runId,
      tcp_port: config.get('port') || config.get('tls-port'),
      server_time_usec: clock.readMicroseconds(),
      uptime_in_seconds: uptimeSeconds,
      uptime_in_days: Math.floor(uptimeSeconds / SECONDS_PER_DAY),
      hz: config.get('hz'),
      configured_hz: config.get('hz'),
      lru_clock: Math.floor(clock.nowMs / 1000) % LRU_CLOCK_PERIOD_SECONDS,
      executable,
      config_file: configFile,
      io_threads_active: config.get('io-threads') > 1,
    };
  });
  let listeners: InfoFields | undefined;
  config.follow(['bind', 'port', 'tls-port', 'unixsocket'], () => {
    listeners = undefined;
  });
  info.add('server', () => {
    listeners ??= listenerFields(config);
    return listeners;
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
  info.add('cpu', recent(clock, cpuFields));
  info.add(
    'modules',
    lazily(() => ({ module: moduleLines(core.store.types.modules) })),
  );
  info.add('cluster', () => ({ cluster_enabled: identity.mode === 'cluster' }));
  info.reset.add(() => {
    clients.acceptedCount = clients.rejectedCount = executor.commandCount = 0;
    context.expiredCount = context.evictedCount = context.hitCount = context.missCount = 0;
  });
}
