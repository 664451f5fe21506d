/**
 * Redis packs an array of nothing but integers, or of nothing but floats, and that shows: a float in a narrow array is
 * rounded to its width, and printed with only the digits that the width needs.
 *
 * Here such an array is text like any other. Its kind mostly follows from that text. Where it does not, because of the
 * option FPHA or of the changes that the array has been through, the kind stands in place of the opening bracket.
 */
import type { ByteBuffer } from '../../../bytes/byte-buffer.ts';
import type { Region } from '../../../bytes/region.ts';
import { Slice } from '../../../bytes/slice.ts';
import { parseInt64 } from '../../../numbers/int64.ts';
import { formatFloat, isFloatText, readNumber, SAFE_INTEGER_DIGITS } from './numbers.ts';
import { Byte, LAST_MARK, skipValue, startsNumber } from './scanning.ts';

export enum ArrayKind {
  Mixed = 1,
  Half,
  Brain,
  Single,
  Double,
  Integer,
}

const HALF_MAX = 65_504;
const BRAIN_MAX = 2 ** 128 - 2 ** 120;
/** Any decimal of so many digits survives in a 32-bit float. */
const SINGLE_SAFE_DIGITS = 6;

export function isNarrow(kind: number): boolean {
  return kind >= ArrayKind.Half && kind <= ArrayKind.Single;
}

/** To the nearest, and to an even last bit at a tie. */
function roundToBits(value: number, fractionBits: number, leastExponent: number, max: number): number {
  const magnitude = Math.abs(value);
  const unit = 2 ** (Math.max(Math.floor(Math.log2(magnitude)), leastExponent) - fractionBits);
  const units = magnitude / unit;
  const rounded = (units % 2 === 0.5 ? Math.floor(units) : Math.round(units)) * unit;
  return Math.sign(value) * (rounded > max ? Number.POSITIVE_INFINITY : rounded);
}

/** What an array of this kind would hold. It is infinite if the value is out of range. */
export function roundFor(kind: ArrayKind, value: number): number {
  if (kind === ArrayKind.Half) return roundToBits(value, 10, -14, HALF_MAX);
  if (kind === ArrayKind.Brain) return roundToBits(value, 7, -126, BRAIN_MAX);
  return kind === ArrayKind.Single ? Math.fround(value) : value;
}

/** For a value that `roundFor` gave. */
export function formatFor(kind: ArrayKind, value: number): string {
  if (!isNarrow(kind) || value === 0) return formatFloat(value);
  const width = Number.isInteger(value) ? ArrayKind.Single : kind;
  for (let digits = width === ArrayKind.Single ? SINGLE_SAFE_DIGITS : 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (roundFor(width, short) === value) return formatFloat(short, 1e-6, 1e13);
  }
}

/** A float fits a narrow array only if it would lose no digit there, either in value or in print. */
function fits(kind: ArrayKind, text: Slice): boolean {
  const value = readNumber(text);
  return roundFor(kind, value) === value && formatFor(kind, value) === text.toString();
}

/** The kind of an array once it has taken this value. An empty array has none. */
export function kindWith(kind: ArrayKind | undefined, value: Slice): ArrayKind {
  if (kind === ArrayKind.Mixed || !startsNumber(value.at(0))) return ArrayKind.Mixed;
  if (isFloatText(value.region.bytes, value.start, value.end)) {
    if (kind === ArrayKind.Integer) return ArrayKind.Mixed;
    const narrowest = kind ?? ArrayKind.Half;
    return isNarrow(narrowest) && fits(narrowest, value) ? narrowest : ArrayKind.Double;
  }
  const isSigned = value.length <= SAFE_INTEGER_DIGITS || parseInt64(value) !== undefined;
  return isSigned && (kind ?? ArrayKind.Integer) === ArrayKind.Integer ? ArrayKind.Integer : ArrayKind.Mixed;
}

/** The kind that follows from the text of the array at `start`. */
function impliedKind(region: Region, start: number): ArrayKind | undefined {
  const { bytes } = region;
  const element = new Slice();
  let kind: ArrayKind | undefined;
  if (bytes[start + 1] === Byte.CloseArray) return undefined;
  for (let at = start; kind !== ArrayKind.Mixed && bytes[at] !== Byte.CloseArray; at = element.end) {
    if (!startsNumber(bytes[++at])) return ArrayKind.Mixed;
    kind = kindWith(kind, element.set(region, at, skipValue(bytes, at) - at));
  }
  return kind;
}

export function kindAt(region: Region, start: number): ArrayKind | undefined {
  const first = region.bytes[start];
  return first <= LAST_MARK ? first : impliedKind(region, start);
}

/** Opens the array at `start` with a mark if it needs one to be of this kind. Returns whether it does. */
export function markAs(kind: ArrayKind, region: Region, start: number): boolean {
  const needsMark = (impliedKind(region, start) ?? kind) !== kind;
  region.bytes[start] = needsMark ? kind : Byte.OpenArray;
  return needsMark;
}

/** Appends an array of floats that `roundFor` gave. Returns whether it has a mark. */
export function appendFloats(out: ByteBuffer, kind: ArrayKind, values: Iterable<number>): boolean {
  const start = out.length;
  out.appendByte(Byte.OpenArray);
  for (const value of values) out.appendText((out.length > start + 1 ? ',' : '') + formatFor(kind, value));
  out.appendByte(Byte.CloseArray);
  return markAs(kind, out.region, start);
}

/** For FPHA: rounds the numbers that the array at the end of `out` begins with. Returns whether it now has a mark. */
export function narrowLastArray(out: ByteBuffer, start: number, kind: ArrayKind): boolean {
  const { region } = out;
  const values: number[] = [];
  let at = start;
  while (region.bytes[at] !== Byte.CloseArray && startsNumber(region.bytes[at + 1])) {
    const end = skipValue(region.bytes, ++at);
    values.push(roundFor(kind, readNumber(new Slice().set(region, at, end - at))));
    at = end;
  }
  if (values.length === 0) return false;
  const rest = new Slice().set(region, at, out.length - at).copy();
  out.length = start;
  if (rest.length === 1) return appendFloats(out, kind, values);
  appendFloats(out, ArrayKind.Double, values);
  out.region.bytes[start] = Byte.OpenArray;
  out.length--;
  out.append(rest);
  return false;
}
