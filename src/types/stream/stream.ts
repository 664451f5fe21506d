import { Slice } from '../../bytes/slice.ts';
import { SteadyMap } from '../../core/common/steady-map.ts';
import type { Store } from '../../core/keyspace/store.ts';
import type { Arena } from '../../core/memory/arena.ts';
import type { Ref, Relocate } from '../../core/memory/ref.ts';
import { RdbType } from '../../core/rdb/format.ts';
import type { CheckedListpack } from '../../core/rdb/listpack-check.ts';
import { ArenaAccount } from '../../core/structures/arena-account.ts';
import type { Capture } from '../../core/structures/capture.ts';
import { DescriptorReader, type DescriptorWriter } from '../../core/structures/descriptor.ts';
import { fillOrRelease, type Garbage, type LargeValue } from '../../core/structures/large-value.ts';
import { addInt64, type Int64, narrow } from '../../numbers/int64.ts';
import { CaptureState, type StreamCounters, type StreamVisitor, UNKNOWN } from './capture.ts';
import { Entries, type Entry, type Trim } from './entries.ts';
import { Group, inNameOrder } from './group.ts';
import type { IdMap } from './id-map.ts';
import { Idempotence } from './producers.ts';
import { StreamId } from './stream-id.ts';
import { surveyNode } from './stream-node-check.ts';

/** About what the JavaScript objects of an empty stream take. */
const STREAM_BYTES = 790;
/** A command may have to make all the objects of a parked stream. This allows for a few groups and a few consumers. */
const MAX_PARKED_HEAP_BYTES = 4096;
const COMPACTION_PAGES = 32;

/** What a stream may have used that Redis 7 lacks. */
enum Novelty {
  Released = 1,
  Idempotence = 2,
}

/** Zeros describe an empty stream, whose descriptor is shorter than this. */
const BLANK_DESCRIPTOR = Slice.allocate(128);

const partReader = new DescriptorReader();

type SavedCounters = Omit<StreamCounters, 'nodeCount' | 'firstId' | 'idempotence'>;

/** Counters can be set to any 64-bit integer, and wrap around as Redis's do. */
export function addWrapping(a: Int64, b: Int64): Int64 {
  return addInt64(a, b) ?? narrow(BigInt.asIntN(64, BigInt(a) + BigInt(b)));
}

/** A stream's entries, counters and consumer groups. */
export class Stream implements LargeValue, StreamCounters {
  lastId = StreamId.MIN;
  maxDeletedId = StreamId.MIN;
  entriesAdded: Int64 = 0;
  /** For reading. Changes go through the stream, which keeps the counters. */
  readonly entries: Entries;
  readonly idempotence: Idempotence;
  private readonly groupsByName = new SteadyMap<string, Group>();
  /** Their part of the descriptor, which is read only by a command that needs them. After that it is empty. */
  private readonly parkedGroups = new Slice();
  /** Whether they have been handed out since the descriptor was read or written. */
  private mayGroupsDiffer = false;
  private readonly account: ArenaAccount;
  private readonly captureState = new CaptureState();
  /** Undefined when it has to be looked up again. */
  private knownFirstId: StreamId | undefined = undefined;
  /** Groups that have been removed, and whose memory is still in the account. */
  private unreleasedGroupCount = 0;
  private compaction: Generator<void, void, Relocate> | undefined = undefined;

  constructor(private readonly store: Store) {
    this.account = new ArenaAccount(store.arena);
    this.entries = new Entries(this.account, this.captureState, store.limits);
    this.idempotence = new Idempotence(store.limits.streamIdmpSeconds.value, store.limits.streamIdmpCount.value);
    this.account.heapBytes = STREAM_BYTES;
  }

  static unpark(store: Store, descriptor: DescriptorReader): Stream {
    const stream = new Stream(store);
    stream.reuseFor(descriptor);
    return stream;
  }

  /** False if the stream with this descriptor surely has the oldest `storedType`. It needs no Stream. */
  static mayBeNewer(arena: Arena, descriptor: Ref): boolean {
    partReader.open(arena, descriptor).part(new Slice());
    return partReader.word() !== 0;
  }

  reuseFor(descriptor: DescriptorReader): void {
    const { account, captureState } = this;
    descriptor.part(this.parkedGroups);
    this.groupsByName.clear();
    this.mayGroupsDiffer = false;
    captureState.hasReleased = (descriptor.word() & Novelty.Released) !== 0;
    account.sizeBytes = descriptor.word();
    account.heapBytes = STREAM_BYTES;
    captureState.serial = descriptor.word();
    this.lastId = StreamId.unpark(descriptor);
    this.maxDeletedId = StreamId.unpark(descriptor);
    this.entriesAdded = descriptor.int64();
    this.knownFirstId = this.compaction = undefined;
    this.idempotence.unpark(descriptor);
    this.entries.unpark(descriptor);
  }

  /** Like `reuseFor`, but for a new stream. */
  startOver(): void {
    const { limits } = this.store;
    this.reuseFor(partReader.openPart(BLANK_DESCRIPTOR));
    this.idempotence.durationSeconds = limits.streamIdmpSeconds.value;
    this.idempotence.maxCount = limits.streamIdmpCount.value;
  }

  park(out: DescriptorWriter): void {
    if (this.mayGroupsDiffer || !out.keepPart()) this.parkGroups(out);
    this.mayGroupsDiffer = false;
    out.word(
      (this.captureState.hasReleased ? Novelty.Released : 0) | (this.idempotence.isUsed ? Novelty.Idempotence : 0),
    );
    out.word(this.account.sizeBytes);
    out.word(this.captureState.serial);
    this.lastId.park(out);
    this.maxDeletedId.park(out);
    out.int64(this.entriesAdded);
    this.idempotence.park(out);
    this.entries.park(out);
  }

  leaveDescriptor(): void {
    this.unparkGroups();
  }

  get groups(): SteadyMap<string, Group> {
    this.unparkGroups();
    this.mayGroupsDiffer = true;
    return this.groupsByName;
  }

  get isParkable(): boolean {
    const isBusy = this.captureState.visitor !== undefined || this.unreleasedGroupCount > 0;
    return !isBusy && this.idempotence.producers === undefined && this.account.heapBytes <= MAX_PARKED_HEAP_BYTES;
  }

  get heapBytes(): number {
    this.unparkGroups();
    return this.account.heapBytes + (this.idempotence.producers?.heapBytes ?? 0);
  }

  /** The oldest of the stored forms that holds all of it. */
  get storedType(): RdbType {
    if (this.captureState.hasReleased) {
      for (const group of this.groups.values()) if (group.releasedCount > 0) return RdbType.StreamWithReleasedEntries;
    }
    return this.idempotence.isUsed ? RdbType.StreamWithProducers : RdbType.StreamWithActiveTimes;
  }

  get sizeBytes(): number {
    return this.account.sizeBytes;
  }

  get length(): number {
    return this.entries.length;
  }

  get nodeCount(): number {
    return this.entries.nodes.size;
  }

  get firstId(): StreamId {
    this.knownFirstId ??= this.entries.first()?.id;
    return this.knownFirstId ?? StreamId.MIN;
  }

  /** `id` must be above `lastId`. `texts` are fields and values in turn. */
  append(id: StreamId, texts: readonly Slice[]): void {
    this.entries.append(id, texts);
    this.lastId = id;
    this.entriesAdded = addWrapping(this.entriesAdded, 1);
  }

  /**
   * Adds a saved node, and returns false if it is damaged. Nodes may come in any order, and are copied whole,
   * unless they have no live entry.
   * After an XSETID below a deleted entry Redis can save ids out of order; those nodes are taken entry by entry.
   */
  restoreNode(masterId: StreamId, listpack: CheckedListpack): boolean {
    const { entries } = this;
    this.knownFirstId = undefined;
    const survey = surveyNode(masterId, listpack);
    if (survey === undefined) return false;
    if (survey.greatestId.isAfter(this.lastId)) this.lastId = survey.greatestId;
    if (survey.liveCount === 0) return true;
    return entries.addNode(masterId, listpack, survey) || entries.appendNode(masterId, listpack);
  }

  /** Follows the nodes, and returns false if it contradicts them. */
  restoreCounters({ length, lastId, maxDeletedId, entriesAdded }: SavedCounters): boolean {
    if (length !== this.length || this.hasEntryAfter(lastId)) return false;
    this.setLastId(lastId);
    this.maxDeletedId = maxDeletedId;
    this.entriesAdded = entriesAdded;
    return true;
  }

  /** No live entry may be above `id`. Deleted ones that are go for good, so that the ids in the nodes stay in order. */
  setLastId(id: StreamId): void {
    if (this.lastId.isAfter(id)) this.entries.dropDeletedAfter(id);
    this.lastId = id;
  }

  /** Returns whether there was such an entry. */
  delete(id: StreamId): boolean {
    if (!this.entries.delete(id)) return false;
    if (id.isAfter(this.maxDeletedId)) this.maxDeletedId = id;
    if (this.knownFirstId?.equals(id)) this.knownFirstId = undefined;
    return true;
  }

  /** See `Entries.trim`. */
  trim(trim: Trim, mayRemove?: (id: StreamId) => boolean): number {
    const count = this.entries.trim(trim, mayRemove);
    if (count > 0) this.knownFirstId = undefined;
    return count;
  }

  /** The name must be free. */
  createGroup(name: string, lastId: StreamId, entriesRead: Int64): Group {
    const group = new Group(name, lastId, entriesRead, this.account, this.captureState);
    this.groups.set(name, group);
    return group;
  }

  /** Returns what is left of the group, if there was one, for the caller to release. */
  removeGroup(name: string): Garbage | undefined {
    const group = this.groups.get(name);
    if (group === undefined) return undefined;
    this.groups.delete(name);
    this.unreleasedGroupCount++;
    const release = (effort: number): boolean => {
      const isDone = group.release(effort);
      if (isDone) this.unreleasedGroupCount--;
      return isDone;
    };
    return { release };
  }

  /** Whether some group has yet to read or to acknowledge an id. */
  isAwaited(id: StreamId): boolean {
    for (const group of this.groups.values()) if (group.lastId.isBefore(id) || group.isPending(id)) return true;
    return false;
  }

  /** Whether there is an entry above `id`. */
  hasEntryAfter(id: StreamId): boolean {
    return this.lastId.isAfter(id) && this.entries.hasAfter(id);
  }

  /** Moves a group on by up to `count` entries, and returns how many. `visit` must not use the stream's entries. */
  readNew(group: Group, count: number, visit: (entry: Entry) => void): number {
    const { firstId, entries } = this;
    const start = group.lastId.next();
    let done = 0;
    for (
      let entry = start && entries.seekAtLeast(start);
      entry !== undefined;
      entry = ++done < count ? entries.next() : undefined
    ) {
      const { id } = entry;
      if (!group.lastId.isBefore(firstId) && this.isCounted(group))
        group.entriesRead = addWrapping(group.entriesRead, 1);
      else if (this.entriesAdded !== 0) group.entriesRead = this.countAddedUpTo(id);
      group.lastId = id;
      visit(entry);
    }
    return done;
  }

  /** How many entries a group has yet to read, unless deletions have made that unknowable without counting. */
  lagOf(group: Group): Int64 | undefined {
    const { lastId, entriesRead } = group;
    const { length } = this;
    if (this.entriesAdded === 0 || length === 0) return 0;
    // The first id takes a look into a node, which a group that has caught up can spare.
    const isBeforeAll = lastId.isBefore(this.lastId) && lastId.isBefore(this.firstId);
    if (isBeforeAll && this.maxDeletedId.isBefore(this.firstId)) return length;
    const read = this.isCounted(group) ? entriesRead : this.countAddedUpTo(lastId);
    return read === UNKNOWN ? undefined : addWrapping(this.entriesAdded, -read);
  }

  /** How many entries were ever added up to and including an id, where the counters tell; otherwise UNKNOWN. */
  countAddedUpTo(id: StreamId): Int64 {
    const { entriesAdded, firstId, lastId, maxDeletedId, length } = this;
    if (entriesAdded === 0) return 0;
    if (id.isAfter(lastId)) return UNKNOWN;
    if (length === 0) return entriesAdded;
    if (!id.equals(StreamId.MIN) && id.isBefore(maxDeletedId)) return UNKNOWN;
    if (id.equals(lastId)) return entriesAdded;
    if (id.isAfter(firstId) || !maxDeletedId.isBefore(firstId)) return UNKNOWN;
    return addWrapping(entriesAdded, (id.equals(firstId) ? 1 : 0) - length);
  }

  clone(): Stream {
    return fillOrRelease(new Stream(this.store), (copy) => {
      copy.captureState.serial = this.captureState.serial;
      copy.entries.copyFrom(this.entries);
      copy.lastId = this.lastId;
      copy.maxDeletedId = this.maxDeletedId;
      copy.entriesAdded = this.entriesAdded;
      copy.idempotence.copyFrom(this.idempotence);
      for (const group of this.groups.values())
        copy.createGroup(group.name, group.lastId, group.entriesRead).copyFrom(group);
    });
  }

  release(effort: number): boolean {
    let left = this.entries.release(effort);
    for (const group of this.groups.values()) {
      const groupEffort = 1 + 2 * group.pendingCount + group.consumers.size;
      if (left <= 0 || !group.release(left)) return false;
      this.groups.delete(group.name);
      left -= groupEffort;
    }
    return this.nodeCount === 0;
  }

  /** The stream remembers how far the pass has got, and the cursor says only whether one is under way. */
  compact(cursor: number, relocate: Relocate): number {
    if (cursor === 0 || this.compaction === undefined) this.compaction = this.compactPages(relocate);
    for (let left = COMPACTION_PAGES; left > 0; left--) {
      if (!this.compaction.next(relocate).done) continue;
      this.compaction = undefined;
      return 0;
    }
    return 1;
  }

  /** Hands `visitor` all that the stream holds at once, and leaves any capture undisturbed. */
  show(visitor: StreamVisitor): void {
    visitor.counters(this);
    this.entries.showNodes(visitor);
    for (const group of this.groups.values()) {
      visitor.group(group);
      for (const consumer of inNameOrder(group.consumers)) visitor.consumer(group.name, consumer);
      group.forEachPending(StreamId.MIN, undefined, (entry) => visitor.pending(group.name, entry));
    }
  }

  /** Hands `visitor` all that the stream holds now. See Capture. */
  capture(visitor: StreamVisitor): Capture {
    // Consumers take the serial at which they are unparked, so that must come first.
    const { captureState, groups } = this;
    captureState.serial++;
    captureState.visitor = visitor;
    visitor.counters(this);
    for (const group of groups.values()) visitor.group(group);
    const walks = [this.entries.walk(), ...[...groups.values()].map((group) => group.joinCapture())].reverse();
    const cancel = (): void => {
      walks.length = 0;
      if (captureState.visitor === visitor) captureState.visitor = undefined;
    };
    const step = (): boolean => {
      if (walks.at(-1)?.next().done) walks.pop();
      if (walks.length === 0) cancel();
      return walks.length === 0;
    };
    return { step, cancel };
  }

  private parkGroups(out: DescriptorWriter): void {
    const { groupsByName, parkedGroups } = this;
    if (parkedGroups.length > 0) {
      out.unreadPart(parkedGroups);
      return;
    }
    out.beginPart();
    if (groupsByName.size > 0) out.word(groupsByName.size);
    groupsByName.forEach((group) => {
      out.text(group.name);
      group.lastId.park(out);
      out.int64(group.entriesRead);
      group.park(out);
    });
    out.endPart();
  }

  private unparkGroups(): void {
    if (this.parkedGroups.length === 0) return;
    const descriptor = partReader.openPart(this.parkedGroups);
    this.parkedGroups.length = 0;
    for (let left = descriptor.word(); left > 0; left--) {
      this.createGroup(descriptor.text(), StreamId.unpark(descriptor), descriptor.int64()).unpark(descriptor);
    }
  }

  /** Whether a group's count of entries read is known, with no deleted entry ahead that would put it out. */
  private isCounted({ lastId, entriesRead }: Group): boolean {
    return entriesRead !== UNKNOWN && (this.maxDeletedId.isBefore(lastId) || this.maxDeletedId.isBefore(this.firstId));
  }

  private *compactPages(firstRelocate: Relocate): Generator<void, void, Relocate> {
    let relocate = firstRelocate;
    for (const part of this.compactedParts()) {
      for (let from: StreamId | undefined = StreamId.MIN; from !== undefined; relocate = yield)
        from = part.compact(from, relocate);
    }
  }

  private *compactedParts(): Generator<Entries | IdMap> {
    yield this.entries;
    for (const group of this.groups.values()) yield* group.maps();
  }
}
