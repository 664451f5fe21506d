/**
 * A large hash: a table with an entry for each field, and a heap of those that expire. An entry's payload is
 *
 *     expires: 1 bit │ value length: 31 bits │ the heap's link, if it expires │ value
 *
 * While no field expires, that is the payload which `replyWithEntries` takes for a second column.
 */

import { Slice, UNHASHED } from '../../bytes/slice.ts';
import { NULL, type Ref, type Relocate } from '../../core/memory/ref.ts';
import { DeadlineHeap, HEAP_LINK_BYTES } from '../../core/structures/deadline-heap.ts';
import type { DescriptorReader, DescriptorWriter } from '../../core/structures/descriptor.ts';
import { hashedKeyOf, keyOf, keyPartBytes, payloadOffsetOf, payloadWordOf } from '../../core/structures/entry.ts';
import { EntryTable } from '../../core/structures/entry-table.ts';
import type { StructureContext } from '../../core/structures/hash-table.ts';
import { type Fields, NEVER, SAME_EXPIRY, type VisitField } from './hash-fields.ts';

const HEADER_BYTES = 4;
const LENGTH_MASK = 0x7fff_ffff;
const EXPIRES = ~LENGTH_MASK;

function valueOffset(expires: boolean): number {
  return expires ? HEADER_BYTES + HEAP_LINK_BYTES : HEADER_BYTES;
}

export class LargeHash extends EntryTable<VisitField> implements Fields {
  private readonly heap = new DeadlineHeap(this.arena, HEADER_BYTES);

  constructor(context: StructureContext, descriptor?: DescriptorReader) {
    super(context, descriptor);
    if (descriptor !== undefined) this.heap.unpark(descriptor);
  }

  override park(out: DescriptorWriter): void {
    super.park(out);
    this.heap.park(out);
  }

  override reuseFor(descriptor: DescriptorReader): void {
    super.reuseFor(descriptor);
    this.heap.unpark(descriptor);
  }

  override get sizeBytes(): number {
    return super.sizeBytes + this.heap.sizeBytes;
  }

  get nextExpiryMs(): number {
    return this.heap.firstDeadline;
  }

  nextToExpire(): Slice {
    return keyOf(this.arena, this.heap.firstEntry);
  }

  get(field: Slice): Slice | undefined {
    const entry = this.table.find(field);
    return entry === NULL ? undefined : this.valueIn(entry);
  }

  expiryOf(field: Slice): number | undefined {
    const entry = this.table.find(field);
    return entry === NULL ? undefined : this.expiryIn(entry);
  }

  set(field: Slice, value: Slice, expiryMs: number): boolean {
    const old = this.table.find(field);
    if (old === NULL) {
      this.addNew(field, value, expiryMs === SAME_EXPIRY ? NEVER : expiryMs);
    } else {
      this.table.willChange(field);
      this.overwrite(old, field, value, expiryMs === SAME_EXPIRY ? this.expiryIn(old) : expiryMs);
    }
    return old === NULL;
  }

  /** If memory runs out, nothing has changed. */
  addNew(field: Slice, value: Slice, expiryMs: number): void {
    const entry = this.create(field, value, expiryMs);
    try {
      this.table.insert(field, entry);
    } catch (error) {
      this.destroy(entry);
      throw error;
    }
  }

  setExpiry(field: Slice, expiryMs: number): void {
    const entry = this.table.find(field);
    this.table.willChange(field);
    if (this.expires(entry) && expiryMs !== NEVER) this.heap.change(entry, expiryMs);
    else this.replace(entry, field, this.valueIn(entry), expiryMs);
  }

  delete(field: Slice): boolean {
    const entry = this.table.remove(field);
    if (entry !== NULL) this.destroy(entry);
    return entry !== NULL;
  }

  clone(): LargeHash {
    const clone = new LargeHash(this.context);
    return clone.copyFrom(this, (copy, original) => {
      if (this.expires(original)) clone.heap.add(copy, this.heap.deadlineOf(original));
    });
  }

  /** The heap goes last, because a capture reads the expiries from it. */
  override release(effort: number): boolean {
    if (!super.release(effort)) return false;
    this.heap.clear();
    return true;
  }

  override compact(cursor: number, relocate: Relocate): number {
    if (cursor === 0) this.heap.compact(relocate);
    return this.table.compact(cursor, relocate, (entry) => {
      const moved = relocate(entry);
      if (moved !== entry && this.expires(moved)) this.heap.follow(moved);
      return moved;
    });
  }

  protected showing(visit: VisitField): (entry: Ref, hash?: number) => void {
    const { arena } = this;
    const field = new Slice();
    const value = new Slice();
    return (entry, hash = UNHASHED) =>
      visit(hashedKeyOf(arena, entry, hash, field), this.valueIn(entry, value), this.expiryIn(entry));
  }

  private expires(entry: Ref): boolean {
    return this.heap.size > 0 && (payloadWordOf(this.arena, entry) & EXPIRES) !== 0;
  }

  private expiryIn(entry: Ref): number {
    return this.expires(entry) ? this.heap.deadlineOf(entry) : NEVER;
  }

  private valueIn(entry: Ref, into = new Slice()): Slice {
    const region = this.arena.regionOf(entry);
    const at = payloadOffsetOf(this.arena, entry);
    const header = region.view.getInt32(at, true);
    return into.set(region, at + valueOffset((header & EXPIRES) !== 0), header & LENGTH_MASK);
  }

  private writeValue(entry: Ref, value: Slice, expires: boolean): void {
    const region = this.arena.regionOf(entry);
    const at = payloadOffsetOf(this.arena, entry);
    const header = expires ? value.length | EXPIRES : value.length;
    region.view.setInt32(at, header, true);
    value.copyTo(region, at + valueOffset(expires));
  }

  private create(field: Slice, value: Slice, expiryMs: number): Ref {
    const expires = expiryMs !== NEVER;
    const entry = this.allocateEntry(field, valueOffset(expires) + value.length);
    this.writeValue(entry, value, expires);
    try {
      if (expires) this.heap.add(entry, expiryMs);
    } catch (error) {
      this.freeEntry(entry);
      throw error;
    }
    return entry;
  }

  private overwrite(entry: Ref, field: Slice, value: Slice, expiryMs: number): void {
    const expires = expiryMs !== NEVER;
    const sizeBytes = keyPartBytes(field.length) + valueOffset(expires) + value.length;
    if (expires === this.expires(entry) && this.arena.suits(entry, sizeBytes)) {
      this.writeValue(entry, value, expires);
      if (expires) this.heap.change(entry, expiryMs);
    } else {
      this.replace(entry, field, value, expiryMs);
    }
  }

  private replace(old: Ref, field: Slice, value: Slice, expiryMs: number): void {
    this.table.replace(field, old, this.create(field, value, expiryMs));
    this.destroy(old);
  }

  private destroy(entry: Ref): void {
    if (this.expires(entry)) this.heap.remove(entry);
    this.freeEntry(entry);
  }
}
