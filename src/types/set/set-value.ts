import type { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { holdEmptyListpack } from '../../core/keyspace/packed-values.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { HashTable } from '../../core/structures/hash-table.ts';
import { fillOrRelease } from '../../core/structures/large-value.ts';
import { Listpack, ROOMY_BLOCK_BYTES } from '../../core/structures/listpack.ts';
import { allRows, type Rows } from '../../core/structures/packed-rows.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { formatInt64, parseInt64 } from '../../numbers/int64.ts';
import { Intset } from './intset.ts';
import { IntegerSet, LargeSet, type Members, PackedSet, SetEncoding, type VisitMember } from './set-encodings.ts';

function openMembers(record: KeyRecord): Members {
  if (record.isLarge) return record.handle as LargeSet;
  return record.encoding === SetEncoding.Listpack ? new PackedSet(record) : new IntegerSet(record);
}

/** A set. It starts as an intset, and becomes a listpack or a table when Redis's would. */
export class SetValue extends Value {
  static readonly type = newTypeId();
  private members: Members;

  constructor(record: KeyRecord) {
    super(record);
    this.members = openMembers(record);
  }

  /** Room is made only for a set whose first member is no integer. */
  static initialize(record: KeyRecord, hasRoom?: boolean): void {
    if (!hasRoom) {
      record.holdBlock(new Intset(record.store.arena).create().block);
      return;
    }
    holdEmptyListpack(record, hasRoom);
    record.encoding = SetEncoding.Listpack;
  }

  get size(): number {
    return this.members.size;
  }

  override get isVacant(): boolean {
    return this.size === 0;
  }

  has(member: Slice): boolean {
    return this.members.has(member);
  }

  /** Chooses the encoding for so many members that are about to be added, of which `first` is one. */
  expect(count: number, first: Slice): void {
    if (this.members instanceof LargeSet) return;
    const { intsetEntries, setEntries } = this.record.store.limits;
    const isUndecided = this.members instanceof IntegerSet && this.isVacant;
    if (isUndecided && (count > intsetEntries.value || parseInt64(first) === undefined)) this.becomeListpack();
    if (count > (this.members instanceof IntegerSet ? intsetEntries : setEntries).value) this.becomeTable(count);
  }

  /** Returns whether the member is new. */
  add(member: Slice): boolean {
    if (!this.members.canTake(member)) this.makeRoomFor(member);
    return this.members.add(member);
  }

  /** For a member that is known to be absent, which spares the search. */
  addNew(member: Slice): void {
    if (!this.members.canTake(member)) this.makeRoomFor(member);
    this.members.addNew(member);
  }

  /** Its members, if it keeps them as integers. */
  get integers(): Intset | undefined {
    return this.members instanceof IntegerSet ? this.members.intset : undefined;
  }

  /** Its members, if it keeps them in a listpack. */
  get rows(): Rows | undefined {
    return this.members instanceof PackedSet ? allRows(this.members.listpack, 1) : undefined;
  }

  /** Its members, if it keeps them as the keys of a table. */
  get table(): HashTable | undefined {
    return this.members instanceof LargeSet ? this.members.lookUpTable : undefined;
  }

  /** The same, for a reply that lists them. */
  get listed(): LargeSet | undefined {
    return this.members instanceof LargeSet ? this.members : undefined;
  }

  /** Fills an empty set with the members of another. */
  fillFrom(source: SetValue): void {
    const { record } = this;
    const { size, members } = source;
    if (members instanceof LargeSet && source.needsTable) {
      const table = members.clone();
      record.holdHandle(table);
      this.members = table;
      return;
    }
    let isFirst = true;
    source.forEach((member) => {
      if (isFirst) this.expect(size, member);
      isFirst = false;
      this.addNew(member);
    });
  }

  /** Fills an empty set with integers that are distinct and in ascending order. */
  fillWithIntegers(integers: readonly Int64[]): void {
    const { record, members } = this;
    if (members instanceof IntegerSet && integers.length <= record.store.limits.intsetEntries.value) {
      members.intset.fill(integers);
      record.follow(members.intset);
    } else {
      this.becomeTable(integers.length);
      for (const integer of integers) this.members.addNew(formatInt64(integer));
    }
  }

  /** Returns whether the member was there. */
  delete(member: Slice): boolean {
    return this.members.delete(member);
  }

  /** Shows `visit` a random member, and removes it. The set must not be empty. */
  pop(visit: VisitMember): void {
    this.members.pop(visit);
  }

  forEach(visit: VisitMember): void {
    this.members.scan(0, this.size, visit);
  }

  /** Visits every member: at once or, if `isGradual`, by the capture that it returns. */
  visitAll(visit: VisitMember, isGradual: boolean): Capture | undefined {
    return isGradual ? (this.members as LargeSet).capture(visit) : void this.forEach(visit);
  }

  /** Visits about `count` members, or all of a small set, and returns the next cursor; 0 starts and ends a scan. */
  scan(cursor: number, count: number, visit: VisitMember): number {
    return this.members.scan(cursor, count, visit);
  }

  /** Picks a random member, and gives a number that stands for it until the set changes. */
  draw(): number {
    return this.members.draw();
  }

  show(drawn: number, visit: VisitMember): void {
    this.members.show(drawn, visit);
  }

  /** Whether it is plain that no smaller encoding could hold it. */
  private get needsTable(): boolean {
    const { intsetEntries, setEntries } = this.record.store.limits;
    if (this.size <= setEntries.value) return false;
    let hasText = false;
    this.scan(0, 1, (member) => {
      hasText ||= parseInt64(member) === undefined;
    });
    return hasText || this.size > intsetEntries.value;
  }

  private makeRoomFor(member: Slice): void {
    const { members } = this;
    const { setEntries, setValueBytes } = this.record.store.limits;
    const suitsListpack =
      members instanceof IntegerSet &&
      parseInt64(member) === undefined &&
      members.size < setEntries.value &&
      members.maxLength <= setValueBytes.value;
    if (suitsListpack) this.becomeListpack();
    if (!this.members.canTake(member)) this.becomeTable();
  }

  private becomeListpack(): void {
    const { record } = this;
    const listpack = new Listpack(record.store.arena).create(ROOMY_BLOCK_BYTES);
    this.forEach((member) => {
      listpack.append(member);
    });
    record.holdBlock(listpack.block);
    record.encoding = SetEncoding.Listpack;
    this.members = new PackedSet(record);
  }

  private becomeTable(expectedCount = 0): void {
    const { record } = this;
    const table = new LargeSet(record.store).expect(Math.max(this.size, expectedCount));
    fillOrRelease(table, () => this.forEach((member) => void table.addNew(member)));
    record.holdHandle(table);
    this.members = table;
  }
}
