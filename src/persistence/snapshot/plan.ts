import type { Slice } from '../../bytes/slice.ts';
import { REDIS_VERSION, REDTHREAD_VERSION } from '../../core/common/version.ts';
import type { Core } from '../../core/core.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { AuxData } from '../../core/keyspace/redis-module.ts';
import { AuxPlace } from '../../core/keyspace/redis-module.ts';
import { Opcode, PORTABLE_VERSION } from '../../core/rdb/format.ts';
import { ModuleWriter } from '../../core/rdb/module-values.ts';
import type { WriterSettings } from '../../core/rdb/writer.ts';
import { RdbWriter } from '../../core/rdb/writer.ts';
import type { FunctionRegistry } from '../../scripting/function-registry.ts';

export type AuxFields = Record<string, string | number>;

/** What the modules keep beside their keys, as latin1: encoded for an RDB file, or else as commands. */
interface ModulePlan {
  readonly beforeKeys: string;
  readonly afterKeys: string;
  readonly commands: readonly (readonly string[])[];
}

/** All that is known of a snapshot's file at the cut. */
export interface FilePlan extends WriterSettings {
  readonly path: string;
  readonly format: 'rdb' | 'commands';
  readonly version: number;
  readonly aux: AuxFields;
  /** The source of each library of functions, as latin1. */
  readonly libraries: readonly string[];
  readonly modules: ModulePlan;
  /** For each database with keys: its index, its keys, and those of them that expire. */
  readonly sizes: readonly (readonly [number, number, number])[];
  /** What a KeyHead's `usage` means, if the eviction policy makes it worth keeping. */
  readonly usage: 'idle' | 'frequency' | 'none';
  /** Whether it is to be added to other data, whose libraries it then replaces. */
  readonly isPartial?: boolean;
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
  /** Picks the keys of a file of commands that is to be added to another server's data. */
  selects?(key: Slice): boolean;
}

export type PlanParts = Pick<Core, 'clock' | 'config' | 'keyspace'> & { readonly functions: FunctionRegistry };

function leastVersionOf({ data, store }: Database): number {
  const present = store.types.all.filter(({ kind }) => data.countOf(kind.type) > 0);
  return Math.max(...present.map(({ stored }) => stored.leastVersion?.(data) ?? PORTABLE_VERSION));
}

function planModules(auxData: readonly AuxData[], format: FilePlan['format']): ModulePlan {
  const present = auxData.filter((data) => data.isPresent());
  const encode = (place: AuxPlace): string => {
    const out = new RdbWriter({ compresses: false, hasChecksum: false });
    for (const data of present.filter((candidate) => format === 'rdb' && candidate.place === place)) {
      out.byte(Opcode.ModuleAux);
      const items = new ModuleWriter(out, data.id);
      items.integer(place);
      data.save(items);
      items.end();
    }
    return out.take().toString();
  };
  return {
    beforeKeys: encode(AuxPlace.BeforeKeys),
    afterKeys: encode(AuxPlace.AfterKeys),
    commands: format === 'commands' ? present.flatMap((data) => data.rewrite()) : [],
  };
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
    modules: planModules(keyspace.context.store.types.auxData, format),
    sizes: filled.map(({ index, size, data }) => [index, size, data.expiring.size]),
    usage: policy.endsWith('lfu') ? 'frequency' : /lr[um]$/.test(policy) ? 'idle' : 'none',
    compresses: config.get('rdbcompression'),
    hasChecksum: format === 'rdb' && config.get('rdbchecksum'),
    syncsAsItGoes: config.get(isAofBase ? 'aof-rewrite-incremental-fsync' : 'rdb-save-incremental-fsync'),
    isPartial: request.selects !== undefined,
    unixSeconds: config.get('aof-timestamp-enabled') && !request.selects ? unixSeconds : undefined,
  };
}

/** Reads `rdb-key-save-delay` or `key-load-delay`: microseconds a key or, if negative, keys a microsecond. */
export function delayPerKeyMs(setting: number): number {
  return (setting < 0 ? -1 / setting : setting) / 1000;
}
