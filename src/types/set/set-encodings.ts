/** The three ways to keep a set. SetValue chooses among them. */

import { Slice, UNHASHED } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { listpackBytesOf, listpackOf } from '../../core/keyspace/packed-values.ts';
import { NULL, type Ref } from '../../core/memory/ref.ts';
import { hashedKeyOf, keyOf } from '../../core/structures/entry.ts';
import { EntryTable } from '../../core/structures/entry-table.ts';
import { type Listpack, NOWHERE, type Position } from '../../core/structures/listpack.ts';
import { hasRoom, randomRow } from '../../core/structures/packed-rows.ts';
import { formatInt64, type Int64, parseInt64 } from '../../numbers/int64.ts';
import { Intset } from './intset.ts';

/** The member is valid during the call, which must not change the set. */
export type VisitMember = (member: Slice) => void;

/** For a set that is not a table. */
export enum SetEncoding {
  Intset,
  Listpack,
}

export function intsetOf(record: KeyRecord): Intset {
  return record.show(new Intset(record.store.arena));
}

export function packedSetBytes(record: KeyRecord): Slice {
  return record.encoding === SetEncoding.Intset ? intsetOf(record).toSlice() : listpackBytesOf(record);
}

export interface Members {
  readonly size: number;
  /** Whether this encoding can hold the set with this member added to it. */
  canTake(member: Slice): boolean;
  has(member: Slice): boolean;
  add(member: Slice): boolean;
  /** For a member that is known to be absent. */
  addNew(member: Slice): void;
  delete(member: Slice): boolean;
  pop(visit: VisitMember): void;
  scan(cursor: number, count: number, visit: VisitMember): number;
  draw(): number;
  show(drawn: number, visit: VisitMember): void;
}

export class IntegerSet implements Members {
  readonly intset: Intset;

  constructor(private readonly record: KeyRecord) {
    this.intset = intsetOf(record);
  }

  get size(): number {
    return this.intset.count;
  }

  /** The length of the longest member's text. */
  get maxLength(): number {
    const { intset, size } = this;
    return size === 0 ? 0 : Math.max(String(intset.at(0)).length, String(intset.at(size - 1)).length);
  }

  canTake(member: Slice): boolean {
    return this.size < this.record.store.limits.intsetEntries.value
      ? parseInt64(member) !== undefined
      : this.has(member);
  }

  has(member: Slice): boolean {
    return this.indexOf(member) >= 0;
  }

  add(member: Slice): boolean {
    const isNew = this.intset.add(parseInt64(member) as Int64);
    this.record.follow(this.intset);
    return isNew;
  }

  addNew(member: Slice): void {
    this.add(member);
  }

  delete(member: Slice): boolean {
    const index = this.indexOf(member);
    if (index >= 0) this.removeAt(index);
    return index >= 0;
  }

  pop(visit: VisitMember): void {
    const index = this.draw();
    this.show(index, visit);
    this.removeAt(index);
  }

  scan(_cursor: number, _count: number, visit: VisitMember): number {
    const { intset, size } = this;
    for (let index = 0; index < size; index++) visit(formatInt64(intset.at(index)));
    return 0;
  }

  draw(): number {
    return this.record.store.random.below(this.size);
  }

  show(index: number, visit: VisitMember): void {
    visit(formatInt64(this.intset.at(index)));
  }

  private indexOf(member: Slice): number {
    const value = parseInt64(member);
    return value === undefined ? -1 : this.intset.search(value);
  }

  private removeAt(index: number): void {
    this.intset.removeAt(index);
    this.record.follow(this.intset);
  }
}

export class PackedSet implements Members {
  readonly listpack: Listpack;

  constructor(private readonly record: KeyRecord) {
    this.listpack = listpackOf(record);
  }

  get size(): number {
    return this.listpack.count;
  }

  canTake(member: Slice): boolean {
    const { setEntries, setValueBytes } = this.record.store.limits;
    const fits = this.size < setEntries.value && member.length <= setValueBytes.value;
    return (fits && hasRoom(this.listpack, member.length)) || this.has(member);
  }

  has(member: Slice): boolean {
    return this.listpack.find(member) !== NOWHERE;
  }

  add(member: Slice): boolean {
    if (this.has(member)) return false;
    this.addNew(member);
    return true;
  }

  addNew(member: Slice): void {
    this.listpack.append(member);
    this.record.follow(this.listpack);
  }

  delete(member: Slice): boolean {
    const position = this.listpack.find(member);
    if (position === NOWHERE) return false;
    this.listpack.remove(position);
    this.record.follow(this.listpack);
    return true;
  }

  pop(visit: VisitMember): void {
    const { listpack, record } = this;
    const position = this.draw();
    this.show(position, visit);
    listpack.remove(position);
    record.follow(listpack);
  }

  scan(_cursor: number, _count: number, visit: VisitMember): number {
    const { listpack } = this;
    const member = new Slice();
    listpack.touch(listpack.first());
    for (let at = listpack.first(); at !== NOWHERE; at = listpack.next(at)) visit(listpack.read(at, member));
    return 0;
  }

  draw(): Position {
    return randomRow(this.listpack, 1, this.record.store.random);
  }

  show(position: Position, visit: VisitMember): void {
    visit(this.listpack.read(position));
  }
}

/** Each member is an entry with no payload. */
export class LargeSet extends EntryTable<VisitMember> implements Members {
  canTake(): boolean {
    return true;
  }

  has(member: Slice): boolean {
    return this.table.find(member) !== NULL;
  }

  add(member: Slice): boolean {
    if (this.has(member)) return false;
    this.addNew(member);
    return true;
  }

  addNew(member: Slice): void {
    const entry = this.allocateEntry(member, 0);
    try {
      this.table.insert(member, entry);
    } catch (error) {
      this.freeEntry(entry);
      throw error;
    }
  }

  delete(member: Slice): boolean {
    const entry = this.table.remove(member);
    if (entry !== NULL) this.freeEntry(entry);
    return entry !== NULL;
  }

  pop(visit: VisitMember): void {
    const entry = this.table.removeRandom();
    visit(keyOf(this.arena, entry));
    this.freeEntry(entry);
  }

  clone(): LargeSet {
    return new LargeSet(this.context).copyFrom(this);
  }

  protected showing(visit: VisitMember): (entry: Ref, hash?: number) => void {
    const { arena } = this;
    const member = new Slice();
    return (entry, hash = UNHASHED) => visit(hashedKeyOf(arena, entry, hash, member));
  }
}
