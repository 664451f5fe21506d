import type { Hasher } from '../../bytes/hasher.ts';
import type { Config, Setting } from '../../config/config.ts';
import type { Random } from '../../numbers/random.ts';
import type { Arena } from '../memory/arena.ts';
import type { StructureContext } from '../structures/hash-table.ts';
import { Handles } from './handles.ts';
import { ParkedValues } from './parked-values.ts';
import { TypeRegistry } from './type-registry.ts';
import { ViewChecker } from './view-checker.ts';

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
  readonly streamIdmpSeconds: Setting<number>;
  readonly streamIdmpCount: Setting<number>;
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
    this.streamIdmpSeconds = config.setting('stream-idmp-duration');
    this.streamIdmpCount = config.setting('stream-idmp-maxsize');
    this.sparseHyperLogLogBytes = config.setting('hll-sparse-max-bytes');
    this.stringBytes = config.setting('proto-max-bulk-len');
  }
}

/** Everything that a value needs in order to exist. */
export class Store implements StructureContext {
  readonly types = new TypeRegistry();
  readonly handles: Handles;
  readonly parked: ParkedValues;
  readonly views = new ViewChecker();

  constructor(
    readonly arena: Arena,
    readonly hasher: Hasher,
    readonly random: Random,
    readonly limits: EncodingLimits,
  ) {
    this.handles = new Handles(arena);
    this.parked = new ParkedValues(this);
  }
}
