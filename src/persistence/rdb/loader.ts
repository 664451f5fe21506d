import { performance } from 'node:perf_hooks';
import { quote } from '../../bytes/quoting.ts';
import { Slice } from '../../bytes/slice.ts';
import type { KeyspaceContext } from '../../core/keyspace/context.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import { type Expiry, KeyRecord, Storage } from '../../core/keyspace/key-record.ts';
import { bringToRest } from '../../core/keyspace/settler.ts';
import type { ValueSteps } from '../../core/keyspace/type-definition.ts';
import { ValueLoad } from '../../core/keyspace/value-load.ts';
import { NULL, OutOfMemory } from '../../core/memory/ref.ts';
import {
  CHECKSUM_BYTES,
  FIRST_VERSION_WITH_CHECKSUM,
  isKnownVersion,
  Opcode,
  type RdbType,
  SIGNATURE_BYTES,
  VALKEY_VERSION,
} from '../../core/rdb/format.ts';
import { ModuleReader, readModuleId } from '../../core/rdb/module-values.ts';
import type { RdbReader } from '../../core/rdb/reader.ts';
import { ChecksumError, RdbError } from '../../core/rdb/reader.ts';
import { KeyBatch } from './key-batch.ts';

/** The clock is read after about this much input. */
const BYTES_PER_LOOK = 16 * 1024;
const SHOWN_KEY_BYTES = 128;
const ABSENT = -1;
/** A key rarely takes fewer bytes of a file, which bounds the count that is believed. */
const MIN_KEY_BYTES = 16;
/** Making room for so many takes some tens of milliseconds. */
const MAX_EXPECTED_KEYS = 2 ** 22;

export interface LoadTarget {
  readonly context: KeyspaceContext;
  /** By database: the live ones, or new ones that the caller puts in their place afterwards. No hook hears of a key. */
  readonly datasets: readonly Dataset[];
  /** Keys that expired before this time are left out. A replica and an AOF's base must keep them, and give none. */
  readonly dropsExpiredBeforeMs?: number;
  /** Whether a key replaces one of the same name, which otherwise counts as damage. */
  readonly replacesKeys?: boolean;
  /** Returns the reason if the library is refused, which stops the load. */
  addFunctionLibrary(code: Slice): string | undefined;
  /** Is told, in latin1, of whatever could not be kept as it was. */
  warn(message: string): void;
  /** What a message may show in place of a key's name. */
  showKey?(quotedName: string): string;
  onExpired?(dbIndex: number, key: Slice): void;
}

/** A slot import that Valkey had under way is given as an aux field whose name begins with this. */
export const SLOT_IMPORT_FIELD = 'slot-import ';

/** Loads an RDB file, all at once or in slices of time. No slice needs to hold a whole collection. */
export class RdbLoader {
  /** The auxiliary fields so far, such as `redis-ver`, `ctime` and `repl-id`. */
  readonly aux = new Map<string, string>();
  loadedCount = 0;
  expiredCount = 0;
  /** Collections without elements, which are left out. */
  emptyCount = 0;
  private readonly batch: KeyBatch;
  private isDone = false;
  private dbIndex = 0;
  /** Those whose tables have made room for the keys to come, and for how many more that may be done. */
  private readonly roomyDatasets: Dataset[] = [];
  private roomLeft = MAX_EXPECTED_KEYS;

  // The key that is being read. Its record belongs to the loader unless it is NULL.
  private readonly key = new Slice();
  private readonly value: ValueLoad;
  private readonly record: KeyRecord;
  private readonly successor: KeyRecord;
  private isInValue = false;
  private steps: ValueSteps | undefined = undefined;
  private expiry: Expiry = undefined;
  private idleSeconds = ABSENT;
  private frequency = ABSENT;

  /** `reader.offset` tells the progress and, once the load is done, where the RDB ended. */
  constructor(
    readonly reader: RdbReader,
    private readonly target: LoadTarget,
  ) {
    this.value = new ValueLoad(target.context.store, reader, (loss) => target.warn(this.aboutKey(loss)));
    this.batch = new KeyBatch(target.context.store, (key) => this.admitRepeat(key));
    this.record = this.value.record;
    this.successor = new KeyRecord(target.context.store);
  }

  /**
   * Works for about `budgetMs`, and returns whether the file is loaded. Throws RdbError, OutOfMemory or an error of the
   * file system; the keys loaded until then stay in the datasets.
   */
  run(budgetMs = Number.POSITIVE_INFINITY): boolean {
    const deadlineMs = performance.now() + budgetMs;
    try {
      if (this.reader.version === 0) this.readSignature();
      do this.readUpTo(this.reader.offset + BYTES_PER_LOOK);
      while (!this.isDone && performance.now() < deadlineMs);
      return this.isDone;
    } catch (error) {
      // A listpack that was cut short in the middle of a pair may have moved unnoticed, so it is left, not freed.
      const { record } = this;
      if (error instanceof OutOfMemory && record.ref !== NULL && record.storage === Storage.Block) record.ref = NULL;
      this.cancel();
      if (!(error instanceof RdbError && this.isInValue)) throw error;
      throw new RdbError(this.aboutKey(error.reason), error.offset, error.isUnsupported);
    }
  }

  get isBetweenRecords(): boolean {
    return this.steps === undefined;
  }

  /** Frees what a load holds besides its keys, for one that is given up. It does no harm after one that has ended. */
  cancel(): void {
    this.dropValue();
    this.giveUpRoom();
  }

  private dropValue(): void {
    if (this.record.ref !== NULL) this.dataset.destroy(this.record);
  }

  private get dataset(): Dataset {
    return this.target.datasets[this.dbIndex];
  }

  private aboutKey(text: string, key = this.key): string {
    const name = quote(key.sub(0, Math.min(key.length, SHOWN_KEY_BYTES)).toString());
    return `key ${this.target.showKey?.(name) ?? name} in database ${this.dbIndex}: ${text}`;
  }

  private readSignature(): void {
    const { reader } = this;
    const [, redis, valkey] = /^(?:REDIS(\d{4})|VALKEY(\d{3}))$/.exec(reader.raw(SIGNATURE_BYTES).toString()) ?? [];
    const version = Number(redis ?? valkey);
    if (!(version > 0)) throw new RdbError('Wrong signature: this is not an RDB file', reader.offset - SIGNATURE_BYTES);
    if (!isKnownVersion(version) || (valkey !== undefined) !== version >= VALKEY_VERSION) {
      reader.lack(`Can't handle RDB format version ${version}`);
    }
    reader.version = version;
  }

  private readUpTo(offset: number): void {
    const { reader } = this;
    try {
      while (reader.offset < offset && !this.isDone) this.readNext();
    } finally {
      this.batch.moveInto(this.dataset);
    }
  }

  private readNext(): void {
    if (this.steps === undefined) {
      const type = this.reader.byte();
      if (type < Opcode.Extension) this.readKey(type);
      else this.readOpcode(type);
    } else if (this.steps.next().done) {
      this.steps = undefined;
      this.endKey();
    }
  }

  private readKey(type: RdbType): void {
    this.reader.string(this.key);
    this.isInValue = true;
    this.steps = this.value.start(type, this.key, this.expiry);
    if (this.steps === undefined) this.endKey();
  }

  private endKey(): void {
    const { target, expiry } = this;
    if (this.value.isVacant) {
      this.emptyCount++;
      this.dropValue();
    } else if (expiry !== undefined && expiry < (target.dropsExpiredBeforeMs ?? Number.NEGATIVE_INFINITY)) {
      this.expiredCount++;
      this.dropValue();
      target.onExpired?.(this.dbIndex, this.key);
    } else {
      this.addKey();
    }
    this.isInValue = false;
    this.expiry = undefined;
    this.idleSeconds = this.frequency = ABSENT;
    if (this.batch.isFull) this.batch.moveInto(this.dataset);
  }

  private addKey(): void {
    const { record, key } = this;
    const { context } = this.target;
    if (!this.value.isKnownAtRest && bringToRest(record, key, this.successor)) {
      record.free();
      record.open(this.successor.ref);
    }
    if (record.storage === Storage.Parked) this.value.spare = context.store.parked.takeObjects(record.block);
    record.mark = context.birthMark;
    context.access.start(record);
    if (this.idleSeconds !== ABSENT) context.access.setIdleSeconds(record, this.idleSeconds);
    if (this.frequency !== ABSENT) context.access.setFrequency(record, this.frequency);
    this.batch.add(key, record.ref);
    record.ref = NULL;
    this.loadedCount++;
  }

  private admitRepeat(key: Slice): void {
    if (this.target.replacesKeys) return;
    this.isInValue = false;
    this.reader.fail(this.aboutKey('the key occurs twice', key));
  }

  private readOpcode(opcode: Opcode): void {
    const { reader } = this;
    if (opcode === Opcode.ExpiryMs) this.expiry = reader.time();
    else if (opcode === Opcode.ExpirySeconds) this.expiry = reader.int32() * 1000;
    else if (opcode === Opcode.Idle) this.idleSeconds = reader.length();
    else if (opcode === Opcode.Frequency) this.frequency = reader.byte();
    else this.readSection(opcode);
  }

  /** What is not about the next key. */
  private readSection(opcode: Opcode): void {
    const { reader } = this;
    this.batch.moveInto(this.dataset);
    if (opcode === Opcode.Aux) this.readField(reader.text(), reader.text());
    else if (opcode === Opcode.ModuleAux) this.readModuleData();
    else if (opcode === Opcode.SelectDb) this.select(reader.length());
    else if (opcode === Opcode.ResizeDb) this.readSizeHints();
    else if (opcode === Opcode.SlotInfo) this.skipLengths(3);
    else if (opcode === Opcode.Function) this.readFunctionLibrary();
    else if (opcode === Opcode.Extension && reader.isFromValkey) this.readSlotImport();
    else if (opcode === Opcode.End) this.readEnd();
    else reader.lack(`the file holds ${this.describe(opcode)}, which this server cannot load`);
  }

  private readField(name: string, value: string): void {
    const { context, datasets } = this.target;
    this.aux.set(name, value);
    for (const owner of context.store.types.auxData) owner.loadField?.(name, value, datasets);
  }

  private readModuleData(): void {
    const { context, datasets } = this.target;
    const { name, version } = readModuleId(this.reader);
    const items = new ModuleReader(this.reader);
    const owners = context.store.types.auxData.filter(({ id }) => id.name === name);
    const place = owners.length > 0 && items.integer();
    const owner = owners.find((candidate) => candidate.place === place);
    if (!owner) this.reader.lack(`the file holds data of the module type '${name}', which this server cannot load`);
    owner?.load(items, version, datasets);
    items.end();
  }

  private describe(opcode: Opcode): string {
    if (opcode === Opcode.PrereleaseFunction) return 'functions from a release candidate of Redis 7.0';
    return "a module's metadata about a key";
  }

  /** A name, a number of ranges, and the first and last slot of each. */
  private readSlotImport(): void {
    const { reader } = this;
    const name = reader.text();
    const ranges: string[] = [];
    for (let left = reader.length(); left > 0; left--) ranges.push(`${reader.length()}-${reader.length()}`);
    this.aux.set(SLOT_IMPORT_FIELD + name, ranges.join(' '));
    this.target.warn('The file was saved during a slot import, and the keys of those slots may be incomplete');
  }

  private select(index: number): void {
    const { length } = this.target.datasets;
    if (index >= length) this.reader.lack(`the file has a database ${index}, but 'databases' is ${length}`);
    this.dbIndex = index;
  }

  /** The counts of a database's keys, and of those that expire. They may be wrong, and keys may be left out. */
  private readSizeHints(): void {
    const { reader, dataset } = this;
    const count = Math.min(Number(reader.integer()), Math.floor(reader.leftBytes / MIN_KEY_BYTES), this.roomLeft);
    this.skipLengths(1);
    if (count <= 0 || dataset.keys.size > 0) return;
    dataset.keys.expect(count, count);
    this.roomLeft -= count;
    this.roomyDatasets.push(dataset);
  }

  private giveUpRoom(): void {
    for (const { keys } of this.roomyDatasets.splice(0)) keys.tighten();
  }

  private skipLengths(count: number): void {
    for (let left = count; left > 0; left--) this.reader.integer();
  }

  private readFunctionLibrary(): void {
    const refusal = this.target.addFunctionLibrary(this.reader.string());
    if (refusal !== undefined) this.reader.fail(`a function library is refused: ${refusal}`);
  }

  private readEnd(): void {
    const { reader } = this;
    if (reader.version >= FIRST_VERSION_WITH_CHECKSUM) {
      const computed = reader.checksum();
      const stored = reader.raw(CHECKSUM_BYTES);
      const isAbsent = stored.equals(Slice.allocate(CHECKSUM_BYTES));
      if (computed && !isAbsent && !stored.equals(computed))
        throw new ChecksumError('Wrong RDB checksum', reader.offset);
    }
    this.giveUpRoom();
    this.isDone = true;
  }
}
