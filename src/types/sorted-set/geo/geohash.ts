/**
 * A place as the score of a sorted set's member. The map is a grid of 2^26 columns by 2^26 rows, and a score is a
 * cell's column and row with their bits interleaved, the column's in the higher place of each pair. All the cells
 * inside one cell of a coarser grid then have consecutive scores.
 *
 * The order of the floating-point operations here decides the last digit of coordinates, which clients can see.
 */

import { Slice } from '../../../bytes/slice.ts';
import { WORD_RANGE } from '../../../numbers/int64.ts';

/** In degrees. */
export interface Point {
  readonly longitude: number;
  readonly latitude: number;
}

/** One dimension of the map, which runs from -`limit` to `limit` degrees. A grid of level n cuts it into 2^n cells. */
export class Axis {
  constructor(readonly limit: number) {}

  contains(degrees: number): boolean {
    return Math.abs(degrees) <= this.limit;
  }

  /** The upper limit itself falls into a cell just past the last. */
  cellOf(degrees: number, level: number): number {
    return Math.floor(((degrees + this.limit) / (2 * this.limit)) * (1 << level));
  }

  startOf(cell: number, level: number): number {
    return (cell / (1 << level)) * (2 * this.limit) - this.limit;
  }

  /** For a cell of the finest grid, whose number has 32 bits. */
  middleOf(cell: number): number {
    const middle = (this.startOf(cell, FINEST_LEVEL) + this.startOf((cell + 1) >>> 0, FINEST_LEVEL)) / 2;
    return Math.min(middle, this.limit);
  }
}

export const FINEST_LEVEL = 26;
export const LONGITUDES = new Axis(180);
/** Where the Web Mercator projection becomes a square. */
export const LATITUDES = new Axis(85.05112878);
const STANDARD_LATITUDES = new Axis(90);

const HALF_WORD_BITS = 16;
const HALF_WORD_MASK = 0xffff;
const ROW_BITS = 0x5555_5555;
const COLUMN_BITS_OF_HIGH_WORD = 0x2aaa_aaaa;

/** Puts a zero above each of 16 bits. */
function spread(half: number): number {
  let bits = half & HALF_WORD_MASK;
  bits = (bits | (bits << 8)) & 0x00ff00ff;
  bits = (bits | (bits << 4)) & 0x0f0f0f0f;
  bits = (bits | (bits << 2)) & 0x33333333;
  return (bits | (bits << 1)) & 0x55555555;
}

/** Keeps every second of 32 bits, starting with the lowest. */
function gather(word: number): number {
  let bits = word & 0x55555555;
  bits = (bits | (bits >>> 1)) & 0x33333333;
  bits = (bits | (bits >>> 2)) & 0x0f0f0f0f;
  bits = (bits | (bits >>> 4)) & 0x00ff00ff;
  return (bits | (bits >>> 8)) & HALF_WORD_MASK;
}

function gatherCell(high: number, low: number): number {
  return ((gather(high) << HALF_WORD_BITS) | gather(low)) >>> 0;
}

export function interleave(column: number, row: number): number {
  const high = spread(column >>> HALF_WORD_BITS) * 2 + spread(row >>> HALF_WORD_BITS);
  return high * WORD_RANGE + (spread(column) * 2 + spread(row));
}

export function scoreOfPoint({ longitude, latitude }: Point, latitudes = LATITUDES): number {
  return interleave(LONGITUDES.cellOf(longitude, FINEST_LEVEL), latitudes.cellOf(latitude, FINEST_LEVEL));
}

/** A score that no place has is read as the 64-bit integer that x86 makes of it. */
function bitsOf(score: number): number {
  return score >= 2 ** 64 ? 0 : Math.trunc(Math.max(score, -(2 ** 63)));
}

/** A score with the bits of its row cleared. Such numbers are in the order of their columns, and cheap to come by. */
export function columnPartOf(score: number): number {
  return ((score / WORD_RANGE) & COLUMN_BITS_OF_HIGH_WORD) * WORD_RANGE + ((score & ~ROW_BITS) >>> 0);
}

/** The same for the row. The two parts add up to the whole part of a score on the map. */
export function rowPartOf(score: number): number {
  return ((score / WORD_RANGE) & ROW_BITS) * WORD_RANGE + (score & ROW_BITS);
}

function longitudeOfScore(score: number): number {
  const bits = bitsOf(score);
  return LONGITUDES.middleOf(gatherCell(Math.floor(bits / WORD_RANGE) >>> 1, bits >>> 1));
}

function latitudeOfScore(score: number): number {
  const bits = bitsOf(score);
  return LATITUDES.middleOf(gatherCell(Math.floor(bits / WORD_RANGE) | 0, bits | 0));
}

/** The middle of a score's cell. */
export function pointOfScore(score: number): Point {
  return { longitude: longitudeOfScore(score), latitude: latitudeOfScore(score) };
}

const BASE_32 = '0123456789bcdefghjkmnpqrstuvwxyz';
const DIGIT_BITS = 5;
const FULL_DIGITS = 10;
const FIRST_DIGIT_UNIT = 2 ** (2 * FINEST_LEVEL - DIGIT_BITS);

const geohash = Slice.of('0'.repeat(FULL_DIGITS + 1));

/**
 * The standard geohash, whose latitudes reach the poles. There are too few bits for its last character, which is 0. It is
 * valid until the next call.
 */
export function geohashOf(point: Point): Slice {
  // Longitude 180 is the one place whose score has a higher bit, and rounding would then reach the digits.
  const longitude = point.longitude === LONGITUDES.limit ? -point.longitude : point.longitude;
  const bits = scoreOfPoint({ longitude, latitude: point.latitude }, STANDARD_LATITUDES);
  for (let index = 0, unit = FIRST_DIGIT_UNIT; index < FULL_DIGITS; index++, unit /= BASE_32.length) {
    geohash.region.bytes[geohash.start + index] = BASE_32.charCodeAt(Math.floor(bits / unit) & (BASE_32.length - 1));
  }
  return geohash;
}
