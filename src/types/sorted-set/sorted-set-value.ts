import type { Slice } from '../../bytes/slice.ts';
import type { Database } from '../../core/keyspace/database.ts';
import type { KeyRecord } from '../../core/keyspace/key-record.ts';
import { holdEmptyListpack } from '../../core/keyspace/packed-values.ts';
import { newTypeId, Value } from '../../core/keyspace/value.ts';
import type { Capture } from '../../core/structures/capture.ts';
import type { HashTable } from '../../core/structures/hash-table.ts';
import type { Rows } from '../../core/structures/packed-rows.ts';
import { copyIntoArena } from '../../core/structures/packed-view.ts';
import type { LeafRun } from '../../core/structures/tree-node.ts';
import { type Gathering, gather } from './gathering.ts';
import { ABSENT, type Interval, type Place, type Span, type Visit } from './members.ts';
import type { Ordering } from './ordering.ts';
import { Origin, PackedMembers, packMembers } from './packed-members.ts';
import type { ScoreTable } from './score-table.ts';
import { TreeMembers } from './tree-members.ts';

/** A listpack states its size in 32 bits. It is given up long before that, whatever the limits allow. */
const MAX_PACKED_BYTES = 2 ** 30;
/** What a listpack takes for a member besides its bytes, with the longest score. */
const MAX_ROW_OVERHEAD_BYTES = 40;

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

  /** A draft for a key, with the members that `collect` gathers. */
  static draft(db: Database, key: Slice, collect: (members: Gathering) => void): SortedSetValue {
    const draft = db.draft(key, SortedSetValue);
    gather(db.store, (members) => {
      collect(members);
      draft.fill(members);
    });
    return draft;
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

  /** Its members, if it keeps them as the keys of a table. An entry of that is a Place. */
  get table(): HashTable | undefined {
    return this.members instanceof TreeMembers ? this.members.lookUpTable : undefined;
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

  /** Whether the scores among its rows are sure to be spelt as a reply spells them. */
  get hasPrintedScores(): boolean {
    return this.record.encoding === Origin.Here;
  }

  /** A span's members and scores as they lie, if the set is a listpack. */
  rowsOf(span = this.whole, isReverse = false): Rows | undefined {
    return this.members instanceof PackedMembers ? this.members.rowsOf(span, isReverse) : undefined;
  }

  /** A span's entries and scores as they lie, for a set that is not a listpack. */
  forEachRun(visit: (run: LeafRun) => void, span: Span, isReverse: boolean, needsScores = true): void {
    (this.members as TreeMembers).forEachRun(span, isReverse, needsScores, visit);
  }

  /** Likewise for the scores from `min` up to but excluding `max`, if they lie in one run. That takes a single search. */
  runBetween(min: number, max: number): LeafRun | undefined {
    return (this.members as TreeMembers).runBetween(min, max);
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

  /** The place of a random member. */
  draw(): Place {
    return this.members.draw();
  }

  show(place: Place, visit: Visit): void {
    this.members.show(place, visit);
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

  /** Fills an empty draft with gathered members, whose entries it may take over. */
  fill(members: Gathering): void {
    const { record } = this;
    const { size } = members;
    const maxLength = this.fitsPacked(size, 0) ? members.maxLength : 0;
    if (!this.fitsPacked(size, maxLength) || size * (maxLength + MAX_ROW_OVERHEAD_BYTES) >= MAX_PACKED_BYTES) {
      this.holdLarge(TreeMembers.from(record.store, members));
    } else if (size > 0) {
      record.holdBlock(copyIntoArena(record.store.arena, packMembers(members)));
      this.members = new PackedMembers(record);
    }
  }

  /** Fills an empty draft with the members of a table, which it takes over. It then has the large encoding. */
  adopt(table: ScoreTable, ordering: Ordering): void {
    this.holdLarge(TreeMembers.adopt(this.record.store, table, ordering));
  }

  /** Whether the configured limits let a listpack hold so many members, of this length. */
  isWithinLimits(count: number, memberBytes: number): boolean {
    const { sortedSetEntries, sortedSetValueBytes } = this.record.store.limits;
    return count <= sortedSetEntries.value && memberBytes <= sortedSetValueBytes.value;
  }

  private fitsPacked(count: number, memberBytes: number): boolean {
    return this.isWithinLimits(count, memberBytes) && this.members.sizeBytes + memberBytes < MAX_PACKED_BYTES;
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
