import { Slice } from '../../bytes/slice.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { holdEmptyListpack } from '../../core/keyspace/packed-values.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { keyOf } from '../../core/structures/entry.ts';
import type { Rows } from '../../core/structures/packed-rows.ts';
import type { LeafRun } from '../../core/structures/tree-node.ts';
import type { ScoredMember } from './few-members.ts';
import { ABSENT, type Interval, type Place, type Span, type Visit } from './members.ts';
import { Ordering } from './ordering.ts';
import { PackedMembers } from './packed-members.ts';
import type { ScoreTable } from './score-table.ts';
import { TreeMembers } from './tree-members.ts';

/** A listpack states its size in 32 bits. It is given up long before that, whatever the limits allow. */
const MAX_PACKED_BYTES = 2 ** 30;

export enum Change {
  None,
  Added,
  Updated,
}

/**
 * Members ordered by score, and by their bytes where scores are equal. No score is NaN, and a member that is passed in
 * must not point into this set.
 */
export class SortedSetValue extends Value {
  static readonly type = newTypeId();
  private members: PackedMembers | TreeMembers;

  constructor(record: KeyRecord) {
    super(record);
    this.members = record.isLarge ? (record.handle as TreeMembers) : new PackedMembers(record);
  }

  static initialize(record: KeyRecord, hasRoom?: boolean): void {
    holdEmptyListpack(record, hasRoom);
  }

  get size(): number {
    return this.members.size;
  }

  override get isVacant(): boolean {
    return this.size === 0;
  }

  get whole(): Span {
    return { from: 0, to: this.size };
  }

  /** Spares a second search for a member that is read and then set. */
  find(member: Slice): Place {
    return this.members.find(member);
  }

  has(member: Slice): boolean {
    return this.find(member) !== ABSENT;
  }

  scoreAt(place: Place): number | undefined {
    return place === ABSENT ? undefined : this.members.scoreAt(place);
  }

  scoreOf(member: Slice): number | undefined {
    return this.scoreAt(this.find(member));
  }

  rankOf(member: Slice): number | undefined {
    const place = this.members.find(member);
    return place === ABSENT ? undefined : this.members.rankAt(place);
  }

  /** The ranks of the members inside an interval. */
  spanOf(interval: Interval, isReverse = false): Span {
    return this.members.spanOf(interval, isReverse);
  }

  /** Visits members with their scores, by default all of them from the lowest up. */
  forEach(visit: Visit, span = this.whole, isReverse = false): void {
    this.members.forEach(span, isReverse, true, visit);
  }

  /** Like `forEach`, without the cost of reading the scores. */
  forEachMember(visit: (member: Slice) => void, span = this.whole, isReverse = false): void {
    this.members.forEach(span, isReverse, false, visit);
  }

  /** A span's members and scores as they lie, if the set is a listpack. */
  rowsOf(span = this.whole, isReverse = false): Rows | undefined {
    return this.members instanceof PackedMembers ? this.members.rowsOf(span, isReverse) : undefined;
  }

  /** A span's entries and scores as they lie, for a set that is not a listpack. */
  forEachRun(visit: (run: LeafRun) => void, span: Span, isReverse: boolean): void {
    (this.members as TreeMembers).forEachRun(span, isReverse, visit);
  }

  /** Visits every member: at once from the highest down or, if `isGradual`, by the capture that it returns. */
  visitAll(visit: Visit, isGradual: boolean): Capture | undefined {
    return isGradual ? (this.members as TreeMembers).capture(visit) : void this.forEach(visit, this.whole, true);
  }

  /** One step of ZSCAN, which returns the next cursor. A small set is visited whole. */
  scan(cursor: number, count: number, visit: Visit): number {
    if (this.members instanceof TreeMembers) return this.members.scan(cursor, count, visit);
    this.forEach(visit);
    return 0;
  }

  /** Each call of the result visits one member, and all are equally likely. */
  sampler(): (visit: Visit) => void {
    const { members } = this;
    if (members instanceof TreeMembers) return (visit) => members.visitRandom(visit);
    return (visit) => {
      const rank = this.record.store.random.below(members.size);
      this.forEach(visit, { from: rank, to: rank + 1 });
    };
  }

  /** Adds a member, or gives it another score. */
  set(member: Slice, score: number, place = this.find(member)): Change {
    const { members } = this;
    if (place === ABSENT) {
      if (members instanceof PackedMembers && !this.fitsPacked(members.size + 1, member.length)) this.unpack();
      this.members.add(member, score);
      return Change.Added;
    }
    if (members.scoreAt(place) === score) return Change.None;
    members.rescore(place, member, score);
    return Change.Updated;
  }

  /** Adds a member that belongs after all the others, which spares the searches. */
  append(member: Slice, score: number): void {
    const { members } = this;
    if (members instanceof PackedMembers && this.fitsPacked(members.size + 1, member.length))
      members.append(member, score);
    else this.set(member, score);
  }

  remove(member: Slice): boolean {
    return this.members.remove(member);
  }

  removeSpan(span: Span): void {
    if (span.from < span.to) this.members.removeSpan(span);
  }

  /** Shows `visit` the member at one end, and removes it. The set must not be empty. */
  pop(isHighest: boolean, visit: Visit): void {
    this.members.pop(isHighest, visit);
  }

  /** Changes to the large encoding at once if so many members would not fit the small one. */
  expect(count: number): void {
    if (this.members instanceof PackedMembers && !this.fitsPacked(count, 0)) this.unpack(count);
  }

  /** Fills an empty draft with distinct members that are in order. */
  fillInOrder(members: readonly ScoredMember[]): void {
    if (members.some(({ member }) => !this.fitsPacked(members.length, member.length))) this.unpack(members.length);
    for (const { member, score } of members) this.append(member, score);
  }

  /** Fills an empty draft with the members of a table, which it takes over. It then has the large encoding. */
  adopt(table: ScoreTable, ordering?: Ordering): void {
    this.holdLarge(TreeMembers.adopt(this.record.store, table, ordering));
  }

  /** The same, but it stays small if the members allow. */
  adoptOrPack(table: ScoreTable): void {
    const { arena } = this.record.store;
    const { entries } = table;
    const member = new Slice();
    let fits = this.fitsPacked(entries.size, 0);
    if (fits) {
      entries.forEach((entry) => {
        fits &&= this.fitsPacked(entries.size, keyOf(arena, entry, member).length);
      });
    }
    if (!fits) {
      this.adopt(table);
      return;
    }
    const { size, scoreAt, entryAt } = Ordering.of(arena, table);
    for (let rank = 0; rank < size; rank++) this.append(keyOf(arena, entryAt(rank), member), scoreAt(rank));
    table.release(Number.POSITIVE_INFINITY);
  }

  private fitsPacked(count: number, memberBytes: number): boolean {
    const { sortedSetEntries, sortedSetValueBytes } = this.record.store.limits;
    const isSmall = count <= sortedSetEntries.value && memberBytes <= sortedSetValueBytes.value;
    return isSmall && this.members.sizeBytes + memberBytes < MAX_PACKED_BYTES;
  }

  private unpack(expectedCount = 0): void {
    const large = new TreeMembers(this.record.store);
    large.expect(Math.max(this.size, expectedCount));
    this.forEach(large.add.bind(large));
    this.holdLarge(large);
  }

  private holdLarge(large: TreeMembers): void {
    this.record.holdHandle(large);
    this.members = large;
  }
}
