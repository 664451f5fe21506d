/** Checks the listpacks in which small sets, sorted sets and hashes are stored. */

import type { Hasher } from '../../bytes/hasher.ts';
import { equalBytes, type Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import type { Int64 } from '../../numbers/int64.ts';
import { END_MARK, elementBytesAt, HEADER_BYTES, integerAt, readElement } from '../structures/listpack-format.ts';
import { ANY_ELEMENTS, type CheckedListpack, checkInFull, findDisputedElement } from './listpack-check.ts';
import { ziplistToListpack } from './old-encodings.ts';
import type { RdbReader } from './reader.ts';

/** Thousands of times what any threshold is set to. It bounds the memory that checking one takes. */
const MAX_ELEMENTS = 2 ** 22;
/** Serves every listpack that is short enough, since no element takes less than a byte. */
const sharedStarts = new Int32Array(16 * 1024);

/** Valid until the next one is read. */
export function readListpack(reader: RdbReader): CheckedListpack {
  const listpack = new Slice();
  if (reader.usualRows(listpack, ANY_ELEMENTS) !== undefined) return listpack as CheckedListpack;
  return checkInFull(listpack) ?? reader.fail('damaged listpack');
}

export function readZiplist(reader: RdbReader): Slice {
  return ziplistToListpack(reader.string()) ?? reader.fail('damaged ziplist');
}

/** Whether every Redis reads a listpack alike. If not, its value is written element by element. */
export function isPortable(listpack: Slice): boolean {
  return findDisputedElement(listpack) === undefined;
}

/** The elements of a checked listpack, in rows of one width. Valid until the next is made. */
export class Rows {
  readonly count: number;
  private readonly region: Region;
  /** Where each element starts, and then the end mark. */
  private readonly starts: Int32Array;

  constructor(
    private readonly reader: RdbReader,
    private readonly listpack: Slice,
    private readonly width: number,
  ) {
    const { region, length } = listpack;
    const starts = length <= sharedStarts.length ? sharedStarts : new Int32Array(Math.min(length, MAX_ELEMENTS + 1));
    let elementCount = 0;
    let at = listpack.start + HEADER_BYTES;
    for (; region.bytes[at] !== END_MARK; at += elementBytesAt(region, at)) {
      if (elementCount === MAX_ELEMENTS) reader.lack(`a listpack has more than ${MAX_ELEMENTS} elements`);
      starts[elementCount++] = at;
    }
    if (elementCount % width !== 0) reader.fail('a listpack ends in the middle of an entry');
    starts[elementCount] = at;
    this.region = region;
    this.starts = starts;
    this.count = elementCount / width;
  }

  text(row: number, column = 0): Slice {
    return readElement(this.region, this.starts[row * this.width + column], new Slice());
  }

  integer(row: number, column: number): Int64 | undefined {
    return integerAt(this.region, this.starts[row * this.width + column]);
  }

  /** The listpack, once no two rows have been seen to start alike. */
  distinct(hasher: Hasher): Slice {
    if (this.count > 1 && this.repeats(hasher)) refuseRepeat(this.reader);
    return this.listpack;
  }

  private startAlike(row: number, other: number): boolean {
    const { region, starts, width } = this;
    const at = starts[row * width];
    const otherAt = starts[other * width];
    const length = starts[row * width + 1] - at;
    return length === starts[other * width + 1] - otherAt && equalBytes(region, at, region, otherAt, length);
  }

  private repeats(hasher: Hasher): boolean {
    const { region, starts, width, count } = this;
    const mask = -1 >>> (Math.clz32(count) - 1);
    const table = new Array<number>(mask + 1).fill(-1);
    for (let row = 0; row < count; row++) {
      const at = starts[row * width];
      let slot = hasher.ofRange(region, at, starts[row * width + 1] - at) & mask;
      for (; table[slot] >= 0; slot = (slot + 1) & mask) if (this.startAlike(row, table[slot])) return true;
      table[slot] = row;
    }
    return false;
  }
}

export function refuseRepeat(reader: RdbReader): never {
  return reader.fail('a member or a field occurs twice');
}
