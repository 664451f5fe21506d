/**
 * Listpacks that cross the border of the server.
 *
 * Inside, each text has one regular form, so elements are equal exactly when their bytes are. A sound listpack from
 * outside may hold other forms: an integer as text, a wider encoding than needed, or the padded trailing length that
 * Redis up to 7.4 gives the elements of three disputed sizes. Such a listpack is rebuilt.
 */

import type { Region } from '../../bytes/region.ts';
import { Slice } from '../../bytes/slice.ts';
import { CHUNK_BYTES, kernels, SCRATCH_AT } from '../../kernels/kernels.ts';
import { type Int64, parseInt64Range } from '../../numbers/int64.ts';
import {
  bodyBytesAt,
  COUNT_OFFSET,
  EMPTY_BYTES,
  END_MARK,
  HEADER_BYTES,
  integerAt,
  integerBodyBytes,
  readElement,
  stringBodyBytes,
  stringHeaderBytes,
  TOTAL_BYTES_OFFSET,
  UNKNOWN_COUNT,
  withBackLength,
} from '../structures/listpack-format.ts';
import { ListpackBuilder } from './listpack-builder.ts';

const SMALLEST_DISPUTED_BYTES = 2 ** 14 - 1;
const BACK_LENGTH_MORE = 0x80;

function isDisputed(bodyBytes: number): boolean {
  return bodyBytes === SMALLEST_DISPUTED_BYTES || bodyBytes === 2 ** 21 - 1 || bodyBytes === 2 ** 28 - 1;
}

/** In a listpack of ours, the first element that versions of Redis would read differently. */
export function findDisputedElement(listpack: Slice): { text: Slice; isAlone: boolean } | undefined {
  const { region, start, end, length } = listpack;
  for (let at = start + HEADER_BYTES; end - at > SMALLEST_DISPUTED_BYTES; ) {
    const bodyBytes = bodyBytesAt(region, at);
    const sizeBytes = withBackLength(bodyBytes);
    if (isDisputed(bodyBytes))
      return { text: readElement(region, at, new Slice()), isAlone: length === EMPTY_BYTES + sizeBytes };
    at += sizeBytes;
  }
  return undefined;
}

/** Where the element at `at` ends, or -1 unless it is sound and ends by `limit`. */
function checkedEnd(region: Region, at: number, limit: number): number {
  const { bytes } = region;
  if (at + stringHeaderBytes(bytes[at]) > limit) return -1;
  const bodyBytes = bodyBytesAt(region, at);
  const isPadded = bodyBytes >= SMALLEST_DISPUTED_BYTES && isDisputed(bodyBytes) && bytes[at + bodyBytes] === 0;
  const end = at + withBackLength(bodyBytes) + (isPadded ? 1 : 0);
  if (bodyBytes === 0 || end > limit) return -1;
  let backLength = bytes[at + bodyBytes];
  if (backLength >= BACK_LENGTH_MORE) return -1;
  for (let from = at + bodyBytes + 1; from < end; from++) {
    if (bytes[from] < BACK_LENGTH_MORE) return -1;
    backLength = backLength * BACK_LENGTH_MORE + bytes[from] - BACK_LENGTH_MORE;
  }
  return backLength === bodyBytes ? end : -1;
}

function isRegular(region: Region, at: number, end: number): boolean {
  const headerBytes = stringHeaderBytes(region.bytes[at]);
  if (headerBytes === 0) return withBackLength(integerBodyBytes(integerAt(region, at) as Int64)) === end - at;
  const length = bodyBytesAt(region, at) - headerBytes;
  return (
    withBackLength(stringBodyBytes(length)) === end - at &&
    parseInt64Range(region, at + headerBytes, length) === undefined
  );
}

function rebuild({ region, start, end }: Slice): Slice {
  const builder = new ListpackBuilder();
  const text = new Slice();
  for (let at = start + HEADER_BYTES; at < end - 1; at = checkedEnd(region, at, end - 1)) {
    builder.append(readElement(region, at, text));
  }
  return builder.finish();
}

/** One that has been found sound and regular. */
export type CheckedListpack = Slice & { readonly brand: 'CheckedListpack' };

/** What the rows of a listpack must be like. A width of 0 allows any elements. */
export interface RowRules {
  readonly width: number;
  readonly hasScores: boolean;
}

export const ANY_ELEMENTS: RowRules = { width: 0, hasScores: false };

/** A quick way for the usual listpack: how many rows it has, if a kernel finds it sound, regular and within the rules. */
export function countUsualRows(listpack: Slice, { width, hasScores }: RowRules): number | undefined {
  const { memory, run } = kernels();
  const { region, start, length } = listpack;
  if (length > CHUNK_BYTES) return undefined;
  if (region !== memory) listpack.copyTo(memory, SCRATCH_AT);
  const count = run.countUsualRows(region === memory ? start : SCRATCH_AT, length, width, hasScores);
  return count < 0 ? undefined : count;
}

/** The listpack in regular form, which is nearly always the slice itself, or undefined if it is damaged. */
export function checkListpack(listpack: Slice): CheckedListpack | undefined {
  return countUsualRows(listpack, ANY_ELEMENTS) === undefined ? checkInFull(listpack) : (listpack as CheckedListpack);
}

export function checkInFull(listpack: Slice): CheckedListpack | undefined {
  const { region, start, length } = listpack;
  const limit = start + length - 1;
  if (length < EMPTY_BYTES || region.bytes[limit] !== END_MARK) return undefined;
  if (region.view.getUint32(start + TOTAL_BYTES_OFFSET, true) !== length) return undefined;
  let count = 0;
  let isAllRegular = true;
  for (let at = start + HEADER_BYTES; at < limit; count++) {
    const end = checkedEnd(region, at, limit);
    if (end < 0) return undefined;
    isAllRegular &&= isRegular(region, at, end);
    at = end;
  }
  const statedCount = region.view.getUint16(start + COUNT_OFFSET, true);
  if (statedCount !== count && statedCount !== UNKNOWN_COUNT) return undefined;
  return (isAllRegular ? listpack : rebuild(listpack)) as CheckedListpack;
}
