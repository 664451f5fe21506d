import type { DirectiveName } from '../../config/directives/index.ts';
import type { ModuleId, ModuleReader, ModuleWriter } from '../rdb/module-values.ts';
import type { Dataset } from './dataset.ts';

/** One of the modules that come with Redis 8. The types that stand for it here make the server report it as loaded. */
export interface RedisModule {
  /** As MODULE LIST gives it. */
  readonly name: string;
  /** Such as 80800, for 8.8.0. */
  readonly version: number;
  /** Matches the name of its file in a `loadmodule` line, in lower case and without the folder. */
  readonly library: RegExp;
  /** The directive that each of the named arguments of such a line stands for, by the name in lower case. */
  readonly arguments?: Readonly<Record<string, DirectiveName>>;
}

/** Redis's numbers for the two places in an RDB file at which a module's own data can stand. */
export enum AuxPlace {
  BeforeKeys = 1,
  AfterKeys = 2,
}

/**
 * What a module keeps in a snapshot beside its keys, such as the definitions of indexes.
 *
 * A load fills `datasets`, one for each database. They need not be the live ones, and are dropped if the load fails, so
 * what is read belongs in a DatasetIndex of theirs.
 */
export interface AuxData {
  /** `load` is given the data of every version that has this name. */
  readonly id: ModuleId;
  readonly place: AuxPlace;
  /** While there is nothing to save, the file stays one that a server without the module can load. */
  isPresent(): boolean;
  /** Writes the items, and does not end them. */
  save(items: ModuleWriter): void;
  /** The same as commands, for an AOF that has no RDB base. They come before the keys, and start in database 0. */
  rewrite(): readonly (readonly string[])[];
  /** Reads the items, and does not end them. It may fail or lack through `items.reader`. */
  load(items: ModuleReader, version: number, datasets: readonly Dataset[]): void;
  /** Is offered each auxiliary field of the file, such as `redis-ver`. */
  loadField?(name: string, value: string, datasets: readonly Dataset[]): void;
}
