import type { Slice } from '../../bytes/slice.ts';
import type { Ref, Relocate } from '../memory/ref.ts';
import type { Garbage } from '../structures/large-value.ts';
import type { KeyRecord } from './key-record.ts';
import type { Store } from './store.ts';
import type { TypeId, Value } from './value.ts';

/**
 * Something that is derived from the keys of one dataset and kept true by it. Since the dataset owns it, it follows
 * loading, SWAPDB, a flush and a full sync with no code of its own. Keys and records are valid only during a call.
 */
export interface DatasetIndex extends Garbage {
  readonly sizeBytes: number;
  /** Whether it has something, such as definitions, that a flush must remove even from a dataset without keys. */
  readonly hasOwnData?: boolean;
  /** If this throws OutOfMemory, the key must be left out of the index. A new value may still be empty. */
  added(key: Slice, record: KeyRecord): void;
  /**
   * A command has had the value open for change, through `view` if that is given. If this throws OutOfMemory, it must
   * change nothing, and is repeated without the view.
   */
  changed?(key: Slice, record: KeyRecord, view?: Value): void;
  /** The key has been given an expiry, or has lost it. */
  retimed?(key: Slice, record: KeyRecord): void;
  /** The key may be one that `added` did not take. */
  removed(key: Slice, record: KeyRecord): void;
  /** The key has a new record with the same value. The former one must not be read. */
  moved?(key: Slice, former: Ref, record: KeyRecord): void;
  /** As in `LargeValue.compact`. */
  compact(cursor: number, relocate: Relocate): number;
}

/** One sort of index, of which each dataset of a server that uses it has one. */
export interface IndexKind<I extends DatasetIndex = DatasetIndex> {
  /** The types of the keys that it hears of. By default, all. */
  readonly types?: readonly TypeId[];
  new (store: Store): I;
}
