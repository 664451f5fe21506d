import { lowerCaseByte, type Slice } from './slice.ts';

const STAR = 0x2a;
const QUESTION_MARK = 0x3f;
const BACKSLASH = 0x5c;
const OPEN_CLASS = 0x5b;
const CLOSE_CLASS = 0x5d;
const CARET = 0x5e;
const DASH = 0x2d;
const MISMATCH = -1;

/**
 * Matches by Redis's glob rules: `*`, `?`, `[a-c]`, `[^a]` and backslash escapes.
 *
 * Everything but a star consumes exactly one byte, so after a mismatch only the latest star needs to try again, one
 * byte further on. The time is at most the product of the two lengths.
 */
export function matchesGlob(pattern: Slice, text: Slice, ignoreCase = false): boolean {
  if (text.length === 0) return pattern.length === 0;
  let patternAt = 0;
  let textAt = 0;
  let afterStar = MISMATCH;
  let starEnd = 0;
  while (textAt < text.length) {
    if (patternAt < pattern.length && pattern.at(patternAt) === STAR) {
      afterStar = ++patternAt;
      if (afterStar === pattern.length) return true;
      starEnd = textAt = skipToLikely(pattern.at(afterStar), text, textAt, ignoreCase);
      continue;
    }
    patternAt = matchByte(pattern, patternAt, text.at(textAt++), ignoreCase);
    if (patternAt !== MISMATCH) continue;
    if (afterStar === MISMATCH) return false;
    patternAt = afterStar;
    starEnd = textAt = skipToLikely(pattern.at(afterStar), text, starEnd + 1, ignoreCase);
  }
  while (patternAt < pattern.length && pattern.at(patternAt) === STAR) patternAt++;
  return patternAt === pattern.length;
}

/** The first place from `from` on where an element that begins with this byte may match, or else the text's end. */
function skipToLikely(
  first: number,
  { region: { bytes }, start, length }: Slice,
  from: number,
  ignoreCase: boolean,
): number {
  if (ignoreCase || first === STAR || first === QUESTION_MARK || first === OPEN_CLASS || first === BACKSLASH)
    return from;
  let at = from;
  while (at < length && bytes[start + at] !== first) at++;
  return at;
}

/** KEYS and SCAN treat a lone star as matching everything, even the empty string, which the glob rules do not. */
export function isLoneStar(pattern: Slice): boolean {
  return pattern.length === 1 && pattern.at(0) === STAR;
}

function fold(byte: number, ignoreCase: boolean): number {
  return ignoreCase ? lowerCaseByte(byte) : byte;
}

/** Matches one byte against the element at `at`, and returns where the next element starts. */
function matchByte(pattern: Slice, at: number, byte: number, ignoreCase: boolean): number {
  if (at === pattern.length) return MISMATCH;
  const first = pattern.at(at);
  if (first === QUESTION_MARK) return at + 1;
  if (first === OPEN_CLASS) return matchClass(pattern, at + 1, byte, ignoreCase);
  const literalAt = first === BACKSLASH && at + 1 < pattern.length ? at + 1 : at;
  return fold(pattern.at(literalAt), ignoreCase) === fold(byte, ignoreCase) ? literalAt + 1 : MISMATCH;
}

/** Redis compares the ends of a range as C's signed `char`. */
function signed(byte: number): number {
  return (byte << 24) >> 24;
}

/** A class that is never closed runs to the end of the pattern. */
function matchClass(pattern: Slice, start: number, byte: number, ignoreCase: boolean): number {
  const isNegated = start < pattern.length && pattern.at(start) === CARET;
  const folded = signed(fold(byte, ignoreCase));
  let isMember = false;
  let at = isNegated ? start + 1 : start;
  while (at < pattern.length) {
    const first = pattern.at(at++);
    if (first === CLOSE_CLASS) break;
    if (first === BACKSLASH && at < pattern.length) {
      if (pattern.at(at++) === byte) isMember = true;
    } else if (at + 1 < pattern.length && pattern.at(at) === DASH) {
      const ends = [signed(first), signed(pattern.at(at + 1))];
      const low = fold(Math.min(ends[0], ends[1]), ignoreCase);
      const high = fold(Math.max(ends[0], ends[1]), ignoreCase);
      if (folded >= low && folded <= high) isMember = true;
      at += 2;
    } else if (signed(fold(first, ignoreCase)) === folded) {
      isMember = true;
    }
  }
  return isMember === isNegated ? MISMATCH : at;
}
