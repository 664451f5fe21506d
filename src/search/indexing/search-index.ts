/**
 * One index, and what keeps it true.
 *
 * Every change to a key that it covers reaches `update` or `removed` before the command ends, so there is nothing stale
 * to filter out of a result and no garbage to collect. Keys that were there before the index are found by a scan, in
 * slices; since `update` only makes the index agree with a key as it is now, the scan and the writes can overlap.
 * Time changes keys too, and `catchUp` applies that before each query.
 */
import { performance } from 'node:perf_hooks';
import { Slice } from '../../bytes/slice.ts';
import type { Config } from '../../config/config.ts';
import { toText } from '../../core/command/args.ts';
import { CommandError, echoed } from '../../core/command/errors.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { Dataset } from '../../core/keyspace/dataset.ts';
import { KeyRecord } from '../../core/keyspace/key-record.ts';
import type { TypeId } from '../../core/keyspace/value.ts';
import { OutOfMemory } from '../../core/memory/ref.ts';
import { expiryCutoffMs } from '../../types/hash/field-expirer.ts';
import { NEVER } from '../../types/hash/hash-fields.ts';
import { HashValue } from '../../types/hash/hash-value.ts';
import { JsonValue } from '../../types/json/json-value.ts';
import { HashSource } from '../documents/hash-source.ts';
import { JsonSource } from '../documents/json-source.ts';
import { Selector } from '../documents/selector.ts';
import type { Schema, Source } from '../documents/source.ts';
import { compileFilter, type Lookup } from '../expressions/compile.ts';
import type { TextIndex } from '../fields/text-index.ts';
import type { VectorIndex } from '../fields/vector-index.ts';
import type { Deadline } from '../query/deadline.ts';
import type { Definition, Field } from '../schema/definition.ts';
import { NO_ID } from '../storage/numbered-entries.ts';
import type { Steps } from '../storage/space.ts';
import { Contents } from './contents.ts';

/** A database of no more keys is scanned at once. */
const FEW_KEYS = 128;
const KEYS_IN_A_STEP = 4;
/** So many unlinked vectors slow no query, and do not count as a build. */
const FEW_VECTORS = 1024;
const UPDATE_WORK = 500;

export interface IndexHost {
  /** Database 0, which is the one that indexes cover. */
  readonly db: Database;
  readonly config: Config;
  startBuilding(index: SearchIndex): void;
}

export class SearchIndex implements Schema {
  readonly contents: Contents;
  readonly keyType: TypeId;
  /** Whether its catalog has let it go. */
  isTakenOut = false;
  /** Whether memory ran out in the middle of a change, which has left the contents unusable. */
  isBroken = false;
  /** The writes that left a document unfit for the index. */
  failures = { count: 0, lastError: 'N/A', lastKey: 'N/A' };
  useCount = 0;
  /** Those that queries have used. */
  readonly dialects = new Set<number>();
  /** The time that `update` has taken. */
  indexingMs = 0;
  usedAtMs: number;
  private readonly prefixes: readonly Slice[];
  private readonly passes: ((lookup: Lookup) => boolean) | undefined;
  private readonly fieldsByName = new Map<string, Field>();
  private scan: Steps | undefined = undefined;
  private scannedShare = 1;

  /** Throws a CommandError if the definition's FILTER is faulty. */
  constructor(
    private readonly host: IndexHost,
    private readonly dataset: Dataset,
    readonly definition: Definition,
  ) {
    this.passes = definition.filter === undefined ? undefined : compileFilter(definition.filter);
    this.keyType = definition.keyType === 'HASH' ? HashValue.type : JsonValue.type;
    this.prefixes = definition.prefixes.map(Slice.of);
    this.contents = new Contents(host.db.store, definition, host.config);
    this.usedAtMs = host.db.context.clock.nowMs;
    for (const field of definition.fields) this.fieldsByName.set(field.name, field);
  }

  /** Whether it is out of use, also because its dataset has been flushed or replaced. */
  get isDropped(): boolean {
    return this.isTakenOut || this.dataset !== this.host.db.data;
  }

  get size(): number {
    return this.contents.documents.size;
  }

  get text(): TextIndex {
    return this.contents.text;
  }

  get isScanning(): boolean {
    return this.scan !== undefined;
  }

  get hasWork(): boolean {
    return !this.isBroken && (this.isScanning || this.unlinkedVectors !== undefined);
  }

  /** From 0 to 1, which it reaches when the scan is over and the vectors are linked. */
  get builtShare(): number {
    let share = this.scannedShare;
    for (const { waitingCount, graph } of this.contents.vectors.values()) {
      if (waitingCount > FEW_VECTORS) share *= graph.size / (graph.size + waitingCount);
    }
    return share;
  }

  get hidesAny(): boolean {
    const { languageField, scoreField, payloadField } = this.definition;
    return (languageField ?? scoreField ?? payloadField) !== undefined;
  }

  fieldNamed(name: string): Field | undefined {
    return this.fieldsByName.get(name);
  }

  isHidden(name: string): boolean {
    const { languageField, scoreField, payloadField } = this.definition;
    return name === languageField || name === scoreField || name === payloadField;
  }

  keyOf(id: number): Slice {
    return this.contents.documents.keyOf(id);
  }

  /** Of a NUMERIC field, or any that is SORTABLE. */
  sortValueOf(field: Field, id: number): number | string | undefined {
    if (field.type !== 'NUMERIC') return this.contents.sortKeys.get(field)?.get(id);
    const number = this.contents.numbers.get(field)?.values.firstOf(id);
    return Number.isNaN(number) ? undefined : number;
  }

  open(id: number): Source {
    const { db } = this.host;
    return this.sourceOf((db.inspect(this.keyOf(id)) as KeyRecord).copyView(), expiryCutoffMs(db));
  }

  payloadOf(id: number): Slice | undefined {
    const { payloadField } = this.definition;
    return payloadField === undefined ? undefined : this.open(id).scalarAt(new Selector(payloadField));
  }

  /** Undefined unless the index has this key. */
  openKey(key: Slice): Source | undefined {
    const id = this.contents.documents.idOf(key);
    return id === NO_ID ? undefined : this.open(id);
  }

  /** Keeps a TEMPORARY index alive. */
  markUsed(): void {
    this.usedAtMs = this.host.db.context.clock.nowMs;
  }

  addFields(fields: readonly Field[]): void {
    for (const field of fields) {
      this.definition.fields.push(field);
      this.fieldsByName.set(field.name, field);
      this.contents.addField(field);
    }
  }

  /** The terms are in lower case. Documents that are indexed already get them by `rebuild`. */
  addSynonyms(group: string, terms: readonly string[]): void {
    const { synonyms } = this.definition;
    for (const term of terms) synonyms.set(term, [...new Set(synonyms.get(term)).add(group)]);
    this.text.revision++;
  }

  /** Goes over all the keys: at once if they are few, and otherwise by `work`. */
  rebuild(): void {
    this.scan = this.scanKeys();
    this.scannedShare = 0;
    if (this.dataset.keys.size <= FEW_KEYS) while (this.scan) this.work();
    else this.host.startBuilding(this);
  }

  /** Does a little of the building, if it `hasWork`. */
  work(): void {
    if (this.scan === undefined) this.guard(() => this.unlinkedVectors?.linkOne());
    else if (this.scan.next().done) this.scan = undefined;
  }

  /** For a key that it covers. What expires before `cutoffMs` counts as gone. */
  update(key: Slice, record: KeyRecord, cutoffMs = 0): void {
    const source = this.sourceOf(record, cutoffMs);
    const keyEndMs = Number(record.expiry ?? NEVER);
    const fieldEndMs = source instanceof HashSource ? source.nextExpiryMs : NEVER;
    if (keyEndMs < cutoffMs || fieldEndMs === undefined) {
      this.remove(key);
      return;
    }
    const startMs = performance.now();
    this.guard(() => {
      this.contents.expiries.set(key, Math.min(keyEndMs, fieldEndMs));
      if (!this.admit(key, source)) this.contents.remove(key);
    });
    this.indexingMs += performance.now() - startMs;
  }

  /** For a key that is being deleted. Redis counts a hash that has lost its last field among the failures. */
  removed(key: Slice, record: KeyRecord): void {
    const formerSize = this.size;
    this.remove(key);
    const wasEmptied = this.size < formerSize && this.keyType === HashValue.type && new HashValue(record).isVacant;
    if (wasEmptied) this.noteFailure(key, 'Key does not exist or is not a hash');
  }

  /** Hides the keys and fields whose time is up. What it has done when the deadline throws stays done. */
  catchUp(deadline?: Deadline): void {
    const { db } = this.host;
    const cutoffMs = expiryCutoffMs(db);
    const { expiries } = this.contents;
    for (let key = expiries.dueBefore(cutoffMs); key && !this.isBroken; key = expiries.dueBefore(cutoffMs)) {
      this.update(key, db.inspect(key) as KeyRecord, cutoffMs);
      deadline?.spend(UPDATE_WORK);
    }
  }

  private get unlinkedVectors(): VectorIndex | undefined {
    for (const vectors of this.contents.vectors.values()) if (vectors.waitingCount > 0) return vectors;
    return undefined;
  }

  private sourceOf(record: KeyRecord, cutoffMs: number): Source {
    if (this.keyType === JsonValue.type) return new JsonSource(record, this);
    return new HashSource(new HashValue(record), this, cutoffMs);
  }

  private remove(key: Slice): void {
    this.guard(() => {
      this.contents.expiries.set(key, NEVER);
      this.contents.remove(key);
    });
  }

  private noteFailure(key: Slice, lastError: string): void {
    this.failures = { count: this.failures.count + 1, lastError, lastKey: echoed(key) };
  }

  private admit(key: Slice, source: Source): boolean {
    const { passes } = this;
    try {
      if (passes && !passes((name) => (name === '__key' ? toText(key) : source.load(name, 'first')))) return false;
      this.contents.put(key, source);
      return true;
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      this.noteFailure(key, error.message);
      return false;
    }
  }

  /** A write that an index has no memory for still takes place. */
  private guard(change: () => void): void {
    try {
      if (!this.isBroken) change();
    } catch (error) {
      if (!(error instanceof OutOfMemory)) throw error;
      this.isBroken = true;
    }
  }

  private *scanKeys(): Steps {
    const { keys } = this.dataset;
    const record = new KeyRecord(this.host.db.store);
    const keyCount = this.contents.vectors.size > 0 ? 1 : KEYS_IN_A_STEP;
    let scannedCount = 0;
    let cursor = 0;
    do {
      cursor = keys.scan(cursor, keyCount, (entry) => {
        const key = record.open(entry).key();
        const isCovered = record.type === this.keyType && this.prefixes.some((one) => key.head(one.length).equals(one));
        if (isCovered) this.update(key, record);
        scannedCount++;
      });
      this.scannedShare = Math.min(scannedCount / (keys.size + 1), 0.99);
      if (cursor !== 0) yield;
    } while (cursor !== 0);
    this.scannedShare = 1;
  }
}
