import type { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { RdbType } from '../rdb/format.ts';
import type { Layouts } from '../rdb/layout.ts';
import type { RdbOutput } from '../rdb/writer.ts';
import type { Capture } from '../structures/capture.ts';
import type { DescriptorReader } from '../structures/descriptor.ts';
import type { LargeValue } from '../structures/large-value.ts';
import type { Database } from './database.ts';
import type { Dataset } from './dataset.ts';
import type { Digest } from './digest.ts';
import type { EventClass } from './event-class.ts';
import type { KeyRecord } from './key-record.ts';
import { Storage } from './key-record.ts';
import type { RedisModule } from './redis-module.ts';
import type { Store } from './store.ts';
import type { Value, ValueKind } from './value.ts';
import type { ValueLoad } from './value-load.ts';

/** All that the keyspace, snapshots and the commands on keys know of a type of value. */
export interface TypeDefinition<V extends Value = Value> {
  /** As TYPE reports it. */
  readonly name: string;
  readonly kind: ValueKind<V>;
  readonly eventClass: EventClass;
  /** For a type that Redis keeps in a module. */
  readonly module?: RedisModule;
  /** For a type that Redis's COPY does not take. */
  readonly refusesCopy?: boolean;
  /** Redis's number for the type, with which DEBUG DIGEST begins. */
  readonly digestNumber: number;
  readonly stored: StoredForm<V>;
  /** As OBJECT ENCODING reports it, which need not be how the value is kept. */
  encodingName(record: KeyRecord): string;
  digest(value: V, digest: Digest): void;
  /** For a type whose short values may lie inside their records: the bytes in use of a value's one block. */
  packedBytes?(record: KeyRecord): Slice;
  /** How far into a value's one block its usual command reads, if that is past the first cache line. */
  readonly prefetchBytes?: number;
  /** For a type whose LargeValue can be parked. */
  unpark?(store: Store, descriptor: DescriptorReader): LargeValue;
  /** For a type whose values name each other's keys: follows a RENAME, and may open edits. */
  renamed?(db: Database, formerKey: Slice, key: Slice): void;
  /** Whether the value is still sound after a write to it was refused a large block. If not, the server stops. */
  survivesRefusal?(record: KeyRecord): boolean;
}

/** How a type is saved and loaded: for snapshots, DUMP, RESTORE and MIGRATE alike. */
export interface StoredForm<V extends Value> {
  /** The RDB types that `load` reads or, for what Redis keeps in a module, the nine characters that name it there. */
  readonly reads: readonly RdbType[] | string;
  /** The outlines of those RDB types that a large dump is likely to hold. Without one, no thread helps to load it. */
  readonly layouts?: Layouts;
  /** The RDB type that `save` writes this value as. */
  typeOf(record: KeyRecord): RdbType;
  /** The RDB version that a dataset's values of this type need, if that can be above PORTABLE_VERSION. */
  leastVersion?(dataset: Dataset): number;
  /** Whether a background snapshot should give `pieces` to `save` or `rewrite`. By default it never does. */
  isSavedInPieces?(record: KeyRecord): boolean;
  /**
   * Writes what follows the type and the key. Given `pieces`, it only begins, and returns a Capture of the record's
   * LargeValue that writes the rest. Otherwise it writes all, and leaves any capture undisturbed.
   */
  save(record: KeyRecord, type: RdbType, out: RdbOutput, pieces?: Pieces): Capture | undefined;
  /** Likewise, as the commands that build the value. Without this, an AOF of commands has a RESTORE for it. */
  rewrite?(value: V, out: CommandOutput, pieces?: Pieces): Capture | undefined;
  /** Reads a small value at once. For any other it returns the steps, each of which reads an element or a node. */
  load(load: ValueLoad): ValueSteps | undefined;
}

export type ValueSteps = Iterator<void>;

/** For a value whose parts are not written in the order in which they belong. */
export interface Pieces {
  /** What is written next goes after all that is written at lower places. The first place is 0. */
  moveTo(place: number): void;
  /** Writes one piece of the value's one long RDB string, which follows all that is at place 0. Places count from 1. */
  stringPiece(place: number, bytes: Slice): void;
}

export const AFTER_ALL_PIECES = 2 ** 31 - 1;

export type CommandPart = Slice | string | Int64;

/** Takes commands on one key, which follows each command's name. */
export interface CommandOutput {
  command(name: string, parts: readonly CommandPart[]): void;
  /** Gives a function to call once for each of `count` elements. It puts many of them into each command. */
  batches(name: string, count: number): (...parts: CommandPart[]) => void;
  /** Begins a command whose one argument after the key is so long. Its bytes, and then CRLF, go to the result. */
  longCommand(name: string, length: number): RdbOutput;
}

/** A large value below this size is saved at once, so that few are ever half saved. */
const AT_ONCE_BYTES = 16 * 1024;

/** The usual `isSavedInPieces`, for a type whose LargeValue has a capture. */
export function hasLargeHandle(record: KeyRecord): boolean {
  return record.storage === Storage.Handle && record.handle.sizeBytes > AT_ONCE_BYTES;
}
