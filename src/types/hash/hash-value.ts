import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { holdEmptyListpack } from '../../core/keyspace/packed-values.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { fillOrRelease } from '../../core/structures/large-value.ts';
import type { Rows } from '../../core/structures/packed-rows.ts';
import { type Int64, parseInt64 } from '../../numbers/int64.ts';
import { type Fields, MISSING, NEVER, type VisitField } from './hash-fields.ts';
import { LargeHash } from './large-hash.ts';
import { type HashEncoding, PackedHash } from './packed-hash.ts';

/**
 * A hash. It starts as a listpack, and becomes a table when Redis's would, or a little later.
 *
 * It keeps the expiries of its fields but has no clock: a field whose time is up is there until someone deletes it.
 * A Slice that it returns is valid until it changes.
 */
export class HashValue extends Value {
  static readonly type = newTypeId();
  /** For a view that was opened for change, `nextExpiryMs` as it was then. For any other, NEVER. */
  readonly formerExpiryMs: number;
  private fields: Fields;
  /** What `expect` was last told. */
  private expectedCount = 0;

  constructor(record: KeyRecord) {
    super(record);
    this.fields = record.isLarge ? (record.handle as LargeHash) : new PackedHash(record);
    this.formerExpiryMs = record.edit === undefined ? NEVER : this.nextExpiryMs;
  }

  static initialize(record: KeyRecord, hasRoom?: boolean): void {
    holdEmptyListpack(record, hasRoom);
  }

  get size(): number {
    return this.fields.size;
  }

  override get isVacant(): boolean {
    return this.size === 0;
  }

  /** The earliest expiry of any field, or NEVER. */
  get nextExpiryMs(): number {
    return this.fields.nextExpiryMs;
  }

  /** Its fields and values as they lie, if it is a listpack and none of them expires before `cutoffMs`. */
  rowsAt(cutoffMs: number): Rows | undefined {
    return this.fields instanceof PackedHash && this.nextExpiryMs >= cutoffMs ? this.fields.rows : undefined;
  }

  /** Its table, if it has one and no field expires. An entry's payload is then just a length and the value. */
  get listed(): LargeHash | undefined {
    return this.fields instanceof LargeHash && this.nextExpiryMs === NEVER ? this.fields : undefined;
  }

  /** The field with the earliest expiry. There must be one. */
  nextToExpire(): Slice {
    return this.fields.nextToExpire();
  }

  /** A field that expires before `cutoffMs` counts as missing. */
  get(field: Slice, cutoffMs = 0): Slice | undefined {
    return this.expiresBefore(field, cutoffMs) ? undefined : this.fields.get(field);
  }

  /** Undefined for a value that is no integer. */
  integerOf(field: Slice): Int64 | typeof MISSING | undefined {
    if (this.fields instanceof PackedHash) return this.fields.integerOf(field);
    const text = this.fields.get(field);
    return text === undefined ? MISSING : parseInt64(text);
  }

  /** Changes an existing field's value without making text of the integer. Returns false if that is left to `set`. */
  replaceInteger(field: Slice, value: Int64): boolean {
    return this.fields instanceof PackedHash && this.fields.replaceInteger(field, value);
  }

  /** NEVER for a field that stays, and undefined for one that is missing. */
  expiryOf(field: Slice): number | undefined {
    return this.fields.expiryOf(field);
  }

  expiresBefore(field: Slice, cutoffMs: number): boolean {
    return this.nextExpiryMs < cutoffMs && (this.expiryOf(field) ?? NEVER) < cutoffMs;
  }

  /** Chooses the encoding for so many fields that are about to be set: now, and when one of them is long. */
  expect(count: number): void {
    this.expectedCount = count;
    if (this.fields instanceof PackedHash && count > this.record.store.limits.hashEntries.value) this.becomeTable();
  }

  /** Gives a new hash the distinct fields that a FieldPacker has packed. */
  fill(listpack: Slice, encoding: HashEncoding): void {
    (this.fields as PackedHash).fill(listpack, encoding);
  }

  /** Chooses the encoding for a hash whose fields are about to be given expiries. */
  expectExpiries(): void {
    if (this.fields instanceof PackedHash) this.fields.allowExpiries();
  }

  /** Returns whether the field is new. `expiryMs` may be SAME_EXPIRY. */
  set(field: Slice, value: Slice, expiryMs = NEVER): boolean {
    this.makeRoomFor(field, value);
    const isNew = this.fields.set(field, value, expiryMs);
    if (isNew) this.noteGrowth();
    return isNew;
  }

  /** For a field that is known to be missing, which spares the search. */
  addNew(field: Slice, value: Slice): void {
    this.makeRoomFor(field, value);
    this.fields.addNew(field, value, NEVER);
    this.noteGrowth();
  }

  /** The field must exist. */
  setExpiry(field: Slice, expiryMs: number): void {
    this.fields.setExpiry(field, expiryMs);
  }

  /** Returns whether the field was there. */
  delete(field: Slice): boolean {
    return this.fields.delete(field);
  }

  /** `readsValues` only says what is worth loading ahead. */
  forEach(visit: VisitField, readsValues = true): void {
    this.fields.scan(0, this.size, visit, readsValues);
  }

  /** Visits every field: at once or, if `isGradual`, by the capture that it returns. */
  visitAll(visit: VisitField, isGradual: boolean): Capture | undefined {
    return isGradual ? (this.fields as LargeHash).capture(visit) : void this.forEach(visit);
  }

  /** Visits about `count` fields, or all of a small hash, and returns the next cursor; 0 starts and ends a scan. */
  scan(cursor: number, count: number, visit: VisitField, readsValues: boolean): number {
    return this.fields.scan(cursor, count, visit, readsValues);
  }

  /** Picks a random field, and gives a number that stands for it until the hash changes. */
  draw(): number {
    return this.fields.draw();
  }

  show(drawn: number, visit: VisitField): void {
    this.fields.show(drawn, visit);
  }

  /** For one that is packed. */
  becomeTable(): void {
    const { record } = this;
    const table = new LargeHash(record.store).expect(Math.max(this.size, this.expectedCount));
    fillOrRelease(table, () => this.forEach((field, value, expiryMs) => void table.addNew(field, value, expiryMs)));
    record.holdHandle(table);
    this.fields = table;
  }

  private makeRoomFor(field: Slice, value: Slice): void {
    if (this.fields instanceof PackedHash && !this.fields.admit(field, value, this.expectedCount)) this.becomeTable();
  }

  private noteGrowth(): void {
    if (this.size > this.expectedCount) this.expect(this.size);
  }
}
