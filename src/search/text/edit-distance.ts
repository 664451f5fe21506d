/**
 * How many characters must be added, removed or replaced to turn one word into another (Levenshtein's distance).
 *
 * The classic table has a row for each character of the candidate and a column for each of the pattern. A cell that
 * lies more than `maxDistance` from the diagonal is out of reach, so a row keeps only the band around it, and the work
 * does not grow with the pattern. The least value of a row never falls in later rows, so most candidates are given up
 * after two or three characters.
 */
import type { Slice } from '../../bytes/slice.ts';

const isContinuation = (byte: number) => (byte & 0xc0) === 0x80;

/** Where the character that starts at `at` ends. */
function characterEnd(text: Slice, at: number): number {
  let end = at + 1;
  if (text.at(at) >= 0xc0) while (end < text.length && end < at + 4 && isContinuation(text.at(end))) end++;
  return end;
}

/** A character's bytes as one number. It is only compared, so it need not be the code point. */
function characterOf(text: Slice, from: number, to: number): number {
  let character = 0;
  for (let at = from; at < to; at++) character = (character << 8) | text.at(at);
  return character;
}

export class EditDistance {
  /** After a miss: no word that starts with this many of the candidate's bytes can match. Infinity if some might. */
  hopelessBytes = 0;
  private readonly pattern: number[] = [];
  /** `band[i]` is the cell in column `row - maxDistance + i`. The last one is always out of reach. */
  private readonly band: Int32Array;

  constructor(
    pattern: Slice,
    readonly maxDistance: number,
  ) {
    for (let at = 0; at < pattern.length; at = characterEnd(pattern, at)) {
      this.pattern.push(characterOf(pattern, at, characterEnd(pattern, at)));
    }
    this.band = new Int32Array(2 * maxDistance + 2);
  }

  /** The distance to `candidate`, or some number above `maxDistance`. */
  to(candidate: Slice): number {
    return this.measure(candidate, false);
  }

  /** The least distance to any prefix of `candidate`, or some number above `maxDistance`. */
  toPrefixOf(candidate: Slice): number {
    return this.measure(candidate, true);
  }

  private measure(candidate: Slice, mayStopShort: boolean): number {
    const { band, maxDistance } = this;
    const tooFar = maxDistance + 1;
    for (let index = 0; index < band.length; index++) band[index] = index < maxDistance ? tooFar : index - maxDistance;
    let best = this.lastColumn(0);
    this.hopelessBytes = Number.POSITIVE_INFINITY;
    for (let at = 0, row = 1; at < candidate.length; row++) {
      const end = characterEnd(candidate, at);
      if (this.fillRow(row, characterOf(candidate, at, end)) > maxDistance) {
        this.hopelessBytes = end;
        return mayStopShort ? best : tooFar;
      }
      best = mayStopShort ? Math.min(best, this.lastColumn(row)) : this.lastColumn(row);
      at = end;
    }
    return best;
  }

  /** Returns the row's least value. */
  private fillRow(row: number, character: number): number {
    const { band, pattern, maxDistance } = this;
    const tooFar = maxDistance + 1;
    let left = tooFar;
    let least = tooFar;
    for (let index = 0, column = row - maxDistance; index < band.length - 1; index++, column++) {
      if (column < 0 || column > pattern.length) left = tooFar;
      else if (column === 0) left = row;
      else left = Math.min(band[index] + (pattern[column - 1] === character ? 0 : 1), band[index + 1] + 1, left + 1);
      band[index] = left;
      if (left < least) least = left;
    }
    return least;
  }

  private lastColumn(row: number): number {
    const index = this.pattern.length - row + this.maxDistance;
    return index >= 0 && index < this.band.length ? this.band[index] : this.maxDistance + 1;
  }
}
