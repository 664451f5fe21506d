/** Checks a stream node that comes from outside, before anything trusts its counts and lengths. */
import type { Slice } from '../../bytes/slice.ts';
import {
  bodyBytesAt,
  COUNT_OFFSET,
  EMPTY_BYTES,
  END_MARK,
  HEADER_BYTES,
  integerAt,
  TOTAL_BYTES_OFFSET,
  UNKNOWN_COUNT,
  withBackLength,
} from '../../core/structures/listpack-format.ts';
import { ENTRY_LEAD_ELEMENTS, EntryFlag } from './stream-node.ts';

/** An element's first byte, and the 32-bit length that may follow it. */
const LONGEST_HEADER_BYTES = 5;
const LONG_STRING = 0xf0;
const BACK_LENGTH_MORE = 0x80;

/** Steps over a listpack's elements without reading past its end. After one fault, every step fails. */
class CheckedReader {
  isSound = true;
  elementCount = 0;
  at: number;

  constructor(private readonly listpack: Slice) {
    this.at = listpack.start + HEADER_BYTES;
  }

  get isAtEnd(): boolean {
    return this.at === this.listpack.end - 1;
  }

  skip(count: number): void {
    for (let left = count; left > 0 && this.isSound; left--) this.isSound = this.step();
  }

  /** Must be an integer, which is returned as a number. */
  integer(): number {
    const { at } = this;
    this.skip(1);
    const value = this.isSound ? integerAt(this.listpack.region, at) : undefined;
    this.isSound = value !== undefined;
    return Number(value);
  }

  count(): number {
    const value = this.integer();
    this.isSound &&= value >= 0;
    return value;
  }

  private step(): boolean {
    const { region, end } = this.listpack;
    const { at } = this;
    if (region.bytes[at] === LONG_STRING && at + LONGEST_HEADER_BYTES >= end) return false;
    const bodyBytes = bodyBytesAt(region, at);
    const next = at + withBackLength(bodyBytes);
    if (bodyBytes === 0 || next >= end) return false;
    let backLength = region.bytes[at + bodyBytes];
    if (backLength >= BACK_LENGTH_MORE) return false;
    for (let from = at + bodyBytes + 1; from < next; from++) {
      const byte = region.bytes[from];
      if (byte < BACK_LENGTH_MORE) return false;
      backLength = backLength * BACK_LENGTH_MORE + byte - BACK_LENGTH_MORE;
    }
    this.at = next;
    this.elementCount++;
    return backLength === bodyBytes;
  }
}

/** Returns the entry's flags. */
function checkEntry(reader: CheckedReader, masterFieldCount: number): EntryFlag {
  const { at, elementCount } = reader;
  const flags = reader.count();
  // Flags are changed in place, so they must take the least room.
  reader.isSound &&= flags <= (EntryFlag.Deleted | EntryFlag.MasterFields) && reader.at === at + withBackLength(1);
  for (let left = ENTRY_LEAD_ELEMENTS - 1; left > 0; left--) reader.integer();
  reader.skip(flags & EntryFlag.MasterFields ? masterFieldCount : 2 * reader.count());
  const ownCount = reader.elementCount - elementCount;
  if (reader.count() !== ownCount) reader.isSound = false;
  return flags;
}

/** Whether the bytes are a listpack laid out as a node with at least one entry. The order of its ids is not checked. */
export function isStreamNode(listpack: Slice): boolean {
  const { region, start, length } = listpack;
  if (length < EMPTY_BYTES || listpack.at(length - 1) !== END_MARK) return false;
  if (region.view.getUint32(start + TOTAL_BYTES_OFFSET, true) !== length) return false;
  const reader = new CheckedReader(listpack);
  let liveLeft = reader.count();
  let deletedLeft = reader.count();
  const masterFieldCount = reader.count();
  reader.skip(masterFieldCount);
  if (reader.integer() !== 0 || reader.isAtEnd) return false;
  while (reader.isSound && !reader.isAtEnd) {
    if (checkEntry(reader, masterFieldCount) & EntryFlag.Deleted) deletedLeft--;
    else liveLeft--;
  }
  const statedCount = region.view.getUint16(start + COUNT_OFFSET, true);
  const isCountRight = statedCount === UNKNOWN_COUNT || statedCount === reader.elementCount;
  return reader.isSound && liveLeft === 0 && deletedLeft === 0 && isCountRight;
}
