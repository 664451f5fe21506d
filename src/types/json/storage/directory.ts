/**
 * The lengths of the members of a document's outermost container, with which a path skips them unread.
 *
 *     directory:  length │ … │ 0
 *     length:     1 byte, or LONG and 2 bytes; it counts the comma or bracket after the member
 *
 * It is empty where it would add more than a tenth to the text.
 */

import type { Region } from '../../../bytes/region.ts';
import type { Slice } from '../../../bytes/slice.ts';
import { Byte, opensContainer, skipName, skipValue } from '../text/scanning.ts';

/** Shorter text has no directory at all. */
export const MIN_DIRECTED_BYTES = 256;
const LONG = 0xff;
const LONG_ENTRY_BYTES = 3;
const TEXT_BYTES_PER_MEMBER = 10;
const NO_MEMBERS: readonly number[] = [];

/** 0 at the end of the directory. */
export function memberLengthAt({ bytes, view }: Region, at: number): number {
  return bytes[at] === LONG ? view.getUint16(at + 1, true) : bytes[at];
}

export function entryBytesFor(memberLength: number): number {
  return memberLength < LONG ? 1 : LONG_ENTRY_BYTES;
}

function findMemberEnds({ region: { bytes }, start, end }: Slice): number[] {
  const ends: number[] = [];
  const isObject = bytes[start] === Byte.OpenObject;
  for (let at = start; at < end - 1; ends.push(at - start)) at = skipValue(bytes, skipName(bytes, at + 1, isObject));
  return ends;
}

/** The offsets at which the members end that a text's directory should list, given those of all if they are known. */
export function planDirectory(text: Slice, known: readonly number[] | undefined): readonly number[] {
  if (text.length < MIN_DIRECTED_BYTES || !opensContainer(text.at(0))) return NO_MEMBERS;
  const ends = known ?? findMemberEnds(text);
  return ends.length * TEXT_BYTES_PER_MEMBER > text.length ? NO_MEMBERS : ends;
}

export function directoryBytes(text: Slice, ends: readonly number[]): number {
  let sizeBytes = text.length < MIN_DIRECTED_BYTES ? 0 : 1;
  for (let index = 0, last = 0; index < ends.length; last = ends[index++])
    sizeBytes += entryBytesFor(ends[index] - last);
  return sizeBytes;
}

export function writeDirectory({ bytes, view }: Region, start: number, ends: readonly number[]): void {
  let at = start;
  for (let index = 0, last = 0; index < ends.length; last = ends[index++]) {
    const length = ends[index] - last;
    bytes[at] = Math.min(length, LONG);
    if (length >= LONG) view.setUint16(at + 1, length, true);
    at += entryBytesFor(length);
  }
  bytes[at] = 0;
}

/** Where the members of a stored text will end once the one around `offset` has grown by so much. */
export function shiftedMemberEnds(text: Slice, offset: number, growthBytes: number): number[] | undefined {
  if (text.length < MIN_DIRECTED_BYTES) return undefined;
  const ends: number[] = [];
  for (let at = text.end + 1, end = 0; ; ) {
    const length = memberLengthAt(text.region, at);
    if (length === 0) return ends.length > 0 ? ends : undefined;
    at += entryBytesFor(length);
    end += length;
    ends.push(end < offset ? end : end + growthBytes);
  }
}
