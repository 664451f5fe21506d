/** Checks a stream node that comes from outside, before anything trusts its counts. */
import type { Region } from '../../bytes/region.ts';
import type { CheckedListpack } from '../../core/rdb/listpack-check.ts';
import { END_MARK, elementBytesAt, HEADER_BYTES, integerAt } from '../../core/structures/listpack-format.ts';
import { ENTRY_LEAD_ELEMENTS, EntryFlag } from './stream-node.ts';

/** Steps over the elements of a sound listpack, and stops at its end. After a fault, every integer is 0. */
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

  /** Passes an element that must be an integer. */
  skipInteger(): void {
    if (integerAt(this.region, this.at) === undefined) this.isSound = false;
    this.skip(1);
  }

  count(): number {
    const value = integerAt(this.region, this.at);
    this.skip(1);
    if (this.isSound && typeof value === 'number' && value >= 0) return value;
    this.isSound = false;
    return 0;
  }
}

/** Returns the entry's flags. */
function checkEntry(reader: CheckedReader, masterFieldCount: number): EntryFlag {
  const flags = reader.count();
  for (let left = ENTRY_LEAD_ELEMENTS - 1; left > 0; left--) reader.skipInteger();
  const hasMasterFields = (flags & EntryFlag.MasterFields) !== 0;
  const textCount = hasMasterFields ? masterFieldCount : 2 * reader.count();
  reader.skip(textCount);
  const ownCount = ENTRY_LEAD_ELEMENTS + (hasMasterFields ? 0 : 1) + textCount;
  if (reader.count() !== ownCount || flags > (EntryFlag.Deleted | EntryFlag.MasterFields)) reader.isSound = false;
  return flags;
}

/** Whether a listpack is laid out as a node with at least one entry. Its ids may be in any order. */
export function isStreamNode({ region, start }: CheckedListpack): boolean {
  const reader = new CheckedReader(region, start + HEADER_BYTES);
  let liveLeft = reader.count();
  let deletedLeft = reader.count();
  const masterFieldCount = reader.count();
  reader.skip(masterFieldCount);
  if (reader.count() !== 0 || reader.isAtEnd) return false;
  while (reader.isSound && !reader.isAtEnd) {
    if (checkEntry(reader, masterFieldCount) & EntryFlag.Deleted) deletedLeft--;
    else liveLeft--;
  }
  return reader.isSound && liveLeft === 0 && deletedLeft === 0;
}
