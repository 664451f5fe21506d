/** What the five types of RedisBloom share at start. Their bodies are behind `probabilistic.lazy.ts`. */

import type { Declaration, Family } from '../../core/command/command.ts';
import { Flag, family } from '../../core/command/command.ts';
import { firstKey } from '../../core/command/key-specs.ts';
import { EventClass } from '../../core/keyspace/event-class.ts';
import type { RedisModule } from '../../core/keyspace/redis-module.ts';
import type { StoredForm } from '../../core/keyspace/type-definition.ts';
import type { Value, ValueKind } from '../../core/keyspace/value.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { TypeModule } from '../type-module.ts';
import { digestSketch, isLongSketch } from './probabilistic.lazy.ts';

const MODULE: RedisModule = {
  name: 'bf',
  version: 80800,
  library: /^(?:redisbloom|rebloom)\./,
  arguments: {
    error_rate: 'bf-error-rate',
    initial_size: 'bf-initial-size',
    cf_max_expansions: 'cf-max-expansions',
  },
};

type Parts<V extends Value> = Pick<StoredForm<V>, 'save' | 'load' | 'isSavedInPieces'> &
  Pick<TypeModule<V>, 'attach'> &
  Partial<Pick<TypeModule<V>, 'digest'>>;

/** `name` is the nine characters of the module's type. */
export function sketchType<V extends Value>(name: string, kind: ValueKind<V>, parts: Parts<V>): TypeModule<V> {
  const { save, load, attach, digest = digestSketch, isSavedInPieces = isLongSketch } = parts;
  return {
    name,
    kind,
    module: MODULE,
    eventClass: EventClass.Module,
    digestNumber: 5,
    refusesCopy: true,
    prefetchBytes: 256,
    stored: { reads: name, typeOf: () => RdbType.Module, isSavedInPieces, save, load },
    encodingName: () => 'raw',
    digest,
    attach,
  };
}

export const WRITING = { flags: Flag.Write | Flag.DenyOom, keys: firstKey('RW') };
export const READING = { flags: Flag.Readonly, keys: firstKey('RO') };
export const FAST_READING = { ...READING, flags: Flag.Readonly | Flag.Fast };
export const DUMPING = { ...FAST_READING, keys: firstKey('RW') };
export const DEBUGGING = { ...FAST_READING, keys: firstKey('RW', 'access', 'update') };

/** RedisBloom puts a command into @fast whatever its flags. */
type Row = Omit<Declaration, 'since' | 'categories'> & { readonly isInFast?: boolean };

export function sketchFamily(group: string, title: string, category: string, rows: readonly Row[]): Family {
  return family(
    { group, title, module: MODULE.name, categories: [category] },
    rows.map(({ isInFast, ...row }) => ({
      ...row,
      since: '8.0.0',
      categories: isInFast ? [row.flags & Flag.Write ? 'write' : 'read', 'fast', category] : undefined,
    })),
  );
}
