import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';
import type { Database } from '../../core/keyspace/database.ts';
import { PORTABLE_VERSION } from '../../core/rdb/format.ts';
import type { WriterSettings } from '../../core/rdb/writer.ts';
import type { FunctionRegistry } from '../../scripting/function-registry.ts';

export type AuxFields = Record<string, string | number>;

/** All that is known of a snapshot's file at the cut. */
export interface FilePlan extends WriterSettings {
  readonly path: string;
  readonly format: 'rdb' | 'commands';
  readonly version: number;
  readonly aux: AuxFields;
  /** The source of each library of functions, as latin1. */
  readonly libraries: readonly string[];
  /** For each database with keys: its index, its keys, and those of them that expire. */
  readonly sizes: readonly (readonly [number, number, number])[];
  /** What a KeyHead's `usage` means, if the eviction policy makes it worth keeping. */
  readonly usage: 'idle' | 'frequency' | 'none';
  readonly syncsAsItGoes: boolean;
  /** For a file of commands that is to begin with the time. */
  readonly unixSeconds?: number;
}

export interface FileRequest {
  /** A name for the file while it is being written. */
  readonly path: string;
  /** The base of an AOF follows the AOF's directives. */
  readonly isAofBase?: boolean;
  readonly format?: FilePlan['format'];
}

export type PlanParts = Pick<Core, 'clock' | 'config' | 'keyspace'> & { readonly functions: FunctionRegistry };

function leastVersionOf({ data, store }: Database): number {
  const present = store.types.all.filter(({ kind }) => data.countOf(kind.type) > 0);
  return Math.max(...present.map(({ stored }) => stored.leastVersion?.(data) ?? PORTABLE_VERSION));
}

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
    version: filled.reduce((version, db) => Math.max(version, leastVersionOf(db)), PORTABLE_VERSION),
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
