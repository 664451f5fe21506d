import { Slice } from '../../bytes/slice.ts';
import { RdbType } from '../rdb/format.ts';
import type { RowRules } from '../rdb/listpack-check.ts';
import { checkListpack } from '../rdb/listpack-check.ts';
import { readModuleId } from '../rdb/module-values.ts';
import type { RdbReader } from '../rdb/reader.ts';
import type { LargeValue } from '../structures/large-value.ts';
import { copyIntoArena } from '../structures/packed-view.ts';
import type { Expiry } from './key-record.ts';
import { INLINE_MAX_BYTES, KeyRecord } from './key-record.ts';
import type { Store } from './store.ts';
import type { TypeDefinition, ValueSteps } from './type-definition.ts';
import type { Value, ValueKind } from './value.ts';
import { PLAIN_TYPE } from './value.ts';

/** Reads one value after another from a file or a payload, each into a new record that is in no dataset. */
export class ValueLoad {
  /** NULL until the type has begun it. After an error it can still be destroyed. */
  readonly record: KeyRecord;
  type = RdbType.String;
  /** For a module's type: the version of its encoding. The reader is just past the id. */
  moduleVersion = 0;
  key = new Slice();
  expiry: Expiry = undefined;
  /** The objects of an earlier value, which is parked by now. A type may take them for the next. */
  spare: LargeValue | undefined = undefined;
  private readonly listpack = new Slice();
  /** Whether the record was made in its resting form, which spares a look. */
  isKnownAtRest = false;
  private isKnownFilled = false;

  /** `warn` is told of whatever could not be kept as it was. */
  constructor(
    readonly store: Store,
    readonly reader: RdbReader,
    readonly warn: (loss: string) => void,
  ) {
    this.record = new KeyRecord(store);
  }

  /** Whether a collection came out with no elements, as old versions of Redis could save one. */
  get isVacant(): boolean {
    const { record } = this;
    return !this.isKnownFilled && record.type !== PLAIN_TYPE && new record.definition.kind(record).isVacant;
  }

  /** Has the value's type read it. See `StoredForm.load`. */
  start(type: RdbType, key: Slice, expiry: Expiry): ValueSteps | undefined {
    this.type = type;
    this.key = key;
    this.expiry = expiry;
    this.isKnownFilled = this.isKnownAtRest = false;
    return this.findDefinition().stored.load(this);
  }

  /** Creates the record with an empty value, for the type to fill. */
  begin<V extends Value>(kind: ValueKind<V>): V {
    kind.initialize(this.record.create(this.key, kind.type, this.expiry));
    return new kind(this.record);
  }

  /** Creates the record with a copy of a sound value of `count` elements that is one run of bytes. */
  copyPacked({ type }: ValueKind<Value>, encoding: number, bytes: Slice, count: number): void {
    const { record, key, expiry } = this;
    this.isKnownFilled = count > 0;
    this.isKnownAtRest = true;
    if (bytes.length <= INLINE_MAX_BYTES) record.create(key, type, expiry, bytes.length).writeInline(bytes);
    else record.create(key, type, expiry).holdBlock(copyIntoArena(this.store.arena, bytes));
    record.encoding = encoding;
  }

  /**
   * Reads a listpack and, if it is the usual kind with up to `maxRows`, creates the record with a copy of it. Any other
   * is returned, sound and regular, for the type to check its rows.
   */
  readRows(kind: ValueKind<Value>, encoding: number, rules: RowRules, maxRows: number): Slice | undefined {
    const { listpack } = this;
    const count = this.reader.usualRows(listpack, rules);
    if (count === undefined || count > maxRows) return checkListpack(listpack) ?? this.reader.fail('damaged listpack');
    this.copyPacked(kind, encoding, listpack, count);
    return undefined;
  }

  private findDefinition(): TypeDefinition {
    const { reader, type } = this;
    const { types } = this.store;
    if (type === RdbType.Module || type === RdbType.PrereleaseModule) {
      const { name, version } = readModuleId(reader);
      this.moduleVersion = version;
      const definition = type === RdbType.Module ? types.readingModule(name) : undefined;
      return definition ?? reader.lack(`it is a value of the module type '${name}', which this server lacks`);
    }
    if (reader.isFromValkey && type > RdbType.PrereleaseHashWithExpiry) reader.fail(`unknown type ${type}`);
    const definition = types.reading(type);
    if (definition !== undefined) return definition;
    if (type in RdbType) reader.lack(`it is of the type ${RdbType[type].toLowerCase()}, which this server lacks`);
    return reader.fail(`unknown type ${type}`);
  }
}
