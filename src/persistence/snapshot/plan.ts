import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';
import { FIELD_EXPIRY_VERSION, PORTABLE_VERSION } from '../../core/rdb/format.ts';
import type { FunctionRegistry } from '../../scripting/function-registry.ts';
import type { AuxFields, FilePlan } from './sink.ts';

export interface FileRequest {
  /** A name for the file while it is being written. */
  readonly path: string;
  /** The base of an AOF follows the AOF's directives. */
  readonly isAofBase?: boolean;
  readonly format?: FilePlan['format'];
}

export type PlanParts = Pick<Core, 'clock' | 'config' | 'keyspace'> & { readonly functions: FunctionRegistry };

/** Describes a file of the data as it is now. */
export function planFile(parts: PlanParts, request: FileRequest, aux: AuxFields | undefined): FilePlan {
  const { config, keyspace, clock, functions } = parts;
  const { path, isAofBase = false, format = 'rdb' } = request;
  const filled = keyspace.databases.filter((db) => db.size > 0);
  const policy = config.get('maxmemory-policy');
  const unixSeconds = Math.floor(clock.nowMs / 1000);
  return {
    path,
    format,
    version: filled.some(({ data }) => data.fieldExpiries.size > 0) ? FIELD_EXPIRY_VERSION : PORTABLE_VERSION,
    aux: {
      'redis-ver': REDIS_VERSION,
      'redthread-ver': REDTHREAD_VERSION,
      'redis-bits': 64,
      ctime: unixSeconds,
      'used-mem': keyspace.context.store.arena.usedBytes,
      'aof-base': Number(isAofBase),
      ...aux,
    },
    libraries: functions.sources(),
    sizes: filled.map(({ index, size, data }) => [index, size, data.expiring.size]),
    usage: policy.endsWith('lfu') ? 'frequency' : /lr[um]$/.test(policy) ? 'idle' : 'none',
    compresses: config.get('rdbcompression'),
    hasChecksum: format === 'rdb' && config.get('rdbchecksum'),
    syncsAsItGoes: config.get(isAofBase ? 'aof-rewrite-incremental-fsync' : 'rdb-save-incremental-fsync'),
    unixSeconds: config.get('aof-timestamp-enabled') ? unixSeconds : undefined,
  };
}

/** Reads `rdb-key-save-delay` or `key-load-delay`: microseconds a key or, if negative, keys a microsecond. */
export function delayPerKeyMs(setting: number): number {
  return (setting < 0 ? -1 / setting : setting) / 1000;
}
