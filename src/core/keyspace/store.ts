import type { Hasher } from '../../bytes/hasher.ts';
import type { Config, Setting } from '../../config/config.ts';
import type { Random } from '../../numbers/random.ts';
import type { Arena } from '../memory/arena.ts';
import type { Relocate } from '../memory/ref.ts';
import type { HashTable, StructureContext } from '../structures/hash-table.ts';

/** The one JavaScript object of a collection that spans many blocks. The keyspace needs only this much of it. */
export interface LargeValue {
  /** The memory that it takes, in constant time. */
  readonly sizeBytes: number;
  /** The table in which it finds a field or a member, if it has one. For batched look-ups alone. */
  readonly lookUpTable?: HashTable;
  clone(): LargeValue;
  /** Frees about `effort` of its blocks, and returns whether that was all. Nothing else is called on it afterwards. */
  release(effort: number): boolean;
  /**
   * Offers a few thousand of its blocks at most to `relocate`, and returns the cursor to go on from; 0 both starts
   * and ends a pass. The value may change between calls, and a pass that then misses some blocks does no harm.
   */
  compact(cursor: number, relocate: Relocate): number;
}

/** Numbers LargeValues, so that a record can refer to one. */
export class Handles {
  private readonly values: (LargeValue | undefined)[] = [];
  private readonly freeIds: number[] = [];

  add(value: LargeValue): number {
    const id = this.freeIds.pop() ?? this.values.length;
    this.values[id] = value;
    return id;
  }

  get(id: number): LargeValue {
    return this.values[id] as LargeValue;
  }

  remove(id: number): void {
    this.values[id] = undefined;
    this.freeIds.push(id);
  }
}

/** The thresholds between encodings. */
export class EncodingLimits {
  readonly hashEntries: Setting<number>;
  readonly hashValueBytes: Setting<number>;
  readonly listNodeSize: Setting<number>;
  readonly intsetEntries: Setting<number>;
  readonly setEntries: Setting<number>;
  readonly setValueBytes: Setting<number>;
  readonly sortedSetEntries: Setting<number>;
  readonly sortedSetValueBytes: Setting<number>;
  readonly streamNodeBytes: Setting<number>;
  readonly streamNodeEntries: Setting<number>;
  readonly sparseHyperLogLogBytes: Setting<number>;
  readonly stringBytes: Setting<number>;

  constructor(config: Config) {
    this.hashEntries = config.setting('hash-max-listpack-entries');
    this.hashValueBytes = config.setting('hash-max-listpack-value');
    this.listNodeSize = config.setting('list-max-listpack-size');
    this.intsetEntries = config.setting('set-max-intset-entries');
    this.setEntries = config.setting('set-max-listpack-entries');
    this.setValueBytes = config.setting('set-max-listpack-value');
    this.sortedSetEntries = config.setting('zset-max-listpack-entries');
    this.sortedSetValueBytes = config.setting('zset-max-listpack-value');
    this.streamNodeBytes = config.setting('stream-node-max-bytes');
    this.streamNodeEntries = config.setting('stream-node-max-entries');
    this.sparseHyperLogLogBytes = config.setting('hll-sparse-max-bytes');
    this.stringBytes = config.setting('proto-max-bulk-len');
  }
}

/** Everything that a value needs in order to exist. */
export class Store implements StructureContext {
  readonly handles = new Handles();

  constructor(
    readonly arena: Arena,
    readonly hasher: Hasher,
    readonly random: Random,
    readonly limits: EncodingLimits,
    /** Whether keys are also indexed by their cluster slot. */
    readonly isClustered = false,
  ) {}
}
