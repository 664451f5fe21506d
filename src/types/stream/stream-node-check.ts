/** Checks a stream node that comes from outside, before anything trusts its counts. */
import type { Region } from '../../bytes/region.ts';
import type { CheckedListpack } from '../../core/rdb/listpack-check.ts';
import { END_MARK, elementBytesAt, HEADER_BYTES, integerAt } from '../../core/structures/listpack-format.ts';
import type { Int64 } from '../../numbers/int64.ts';
import type { StreamId } from './stream-id.ts';
import { ENTRY_LEAD_ELEMENTS, EntryFlag, TINY_BYTES, TINY_MAX } from './stream-node.ts';

export interface NodeSurvey {
  readonly liveCount: number;
  /** Of all entries, with the deleted ones. */
  readonly greatestId: StreamId;
  /** Whether the ids begin with the master id, and rise from there. */
  readonly isOrdered: boolean;
}

/** Steps over the elements of a sound listpack, and stops at its end. After a fault, what it reads means nothing. */
class CheckedReader {
  isSound = true;

  constructor(
    private readonly region: Region,
    private at: number,
  ) {}

  get isAtEnd(): boolean {
    return this.region.bytes[this.at] === END_MARK;
  }

  skip(count: number): void {
    let left = count;
    for (; left > 0 && !this.isAtEnd; left--) this.at += elementBytesAt(this.region, this.at);
    if (left > 0) this.isSound = false;
  }

  integer(): Int64 {
    const first = this.region.bytes[this.at];
    if (first > TINY_MAX) return this.wideInteger();
    this.at += TINY_BYTES;
    return first;
  }

  count(): number {
    const value = this.integer();
    return typeof value === 'number' && value >= 0 ? value : this.fail();
  }

  /** Passes what follows an entry's id. */
  skipTexts(flags: EntryFlag, masterFieldCount: number): void {
    const hasMasterFields = (flags & EntryFlag.MasterFields) !== 0;
    const textCount = hasMasterFields ? masterFieldCount : 2 * this.count();
    this.skip(textCount);
    const ownCount = ENTRY_LEAD_ELEMENTS + (hasMasterFields ? 0 : 1) + textCount;
    if (this.count() !== ownCount || flags > (EntryFlag.Deleted | EntryFlag.MasterFields)) this.fail();
  }

  private wideInteger(): Int64 {
    const value = integerAt(this.region, this.at);
    this.skip(1);
    return value ?? this.fail();
  }

  private fail(): 0 {
    this.isSound = false;
    return 0;
  }
}

/** Undefined unless the listpack is laid out as a node with at least one entry. Its ids may be in any order. */
export function surveyNode(masterId: StreamId, { region, start }: CheckedListpack): NodeSurvey | undefined {
  const reader = new CheckedReader(region, start + HEADER_BYTES);
  const liveCount = reader.count();
  let liveLeft = liveCount;
  let deletedLeft = reader.count();
  const masterFieldCount = reader.count();
  reader.skip(masterFieldCount);
  if (reader.count() !== 0) return undefined;
  let greatestId: StreamId | undefined;
  let isOrdered = true;
  while (reader.isSound && !reader.isAtEnd) {
    const flags = reader.count();
    const id = masterId.offsetBy(reader.integer(), reader.integer());
    reader.skipTexts(flags, masterFieldCount);
    if (flags & EntryFlag.Deleted) deletedLeft--;
    else liveLeft--;
    if (greatestId === undefined) isOrdered = id.equals(masterId);
    if (greatestId === undefined || id.isAfter(greatestId)) greatestId = id;
    else isOrdered = false;
  }
  const isSound = reader.isSound && liveLeft === 0 && deletedLeft === 0;
  return isSound && greatestId !== undefined ? { liveCount, greatestId, isOrdered } : undefined;
}
