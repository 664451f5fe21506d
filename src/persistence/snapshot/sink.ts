import { Slice } from '../../bytes/slice.ts';
import type { Expiry } from '../../core/keyspace/key-record.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { WriterSettings } from '../../core/rdb/writer.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';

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

/** What precedes a value. One is used again for each key. */
export class KeyHead {
  dbIndex = 0;
  type = RdbType.String;
  readonly key = new Slice();
  expiry: Expiry = undefined;
  usage = 0;
  /** When the first field of a hash expires. */
  earliestMs = NEVER;
}

/**
 * Takes the content of a snapshot. Slices and heads are valid only during the call.
 *
 * A collection that comes in elements has an id from `open` until `close`, and other keys may come in between.
 *
 *                  first        second      number
 *     list         a listpack               its place in the list
 *     set          member
 *     sorted set   member                   score
 *     hash         field        value       expiry
 *     stream       master id    listpack                  a node, or
 *                               RDB bytes                 what precedes or follows the nodes
 */
export interface SnapshotSink {
  /** A string, or a small collection as the one block that it is. */
  whole(head: KeyHead, value: Slice): void;
  open(id: number, head: KeyHead, elementCount: number): void;
  element(id: number, first: Slice, second: Slice, number: number): void;
  close(id: number): void;
}
