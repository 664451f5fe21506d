/**
 * The rectangle of the finest grid outside which a shape has no point.
 *
 * Its edges are kept as parts of scores, so no score is decoded to be held against them. And since a score rises with its
 * column and with its row, all the scores in a rectangle lie between those of its south-western and north-eastern corners.
 */
import { ScoreInterval } from '../members.ts';
import { columnPartOf, FINEST_LEVEL, interleave, LATITUDES, LONGITUDES, type Point, rowPartOf } from './geohash.ts';
import { degreesAcross, degreesAlong, type Shape } from './sphere.ts';

const UNBOUNDED = Number.POSITIVE_INFINITY;

export class Bounds {
  private readonly west: number;
  private readonly east: number;
  private readonly south: number;
  private readonly north: number;

  constructor(center: Point, shape: Shape) {
    const { longitude, latitude } = center;
    const across = degreesAcross(center, shape);
    const along = degreesAlong(shape);
    // A shape that reaches longitude 180 goes on at the other side of the map.
    const isOnOneSide = Math.abs(longitude) + across < LONGITUDES.limit;
    this.west = isOnOneSide ? columnPartAt(longitude - across) : -UNBOUNDED;
    this.east = isOnOneSide ? columnPartAt(longitude + across) : UNBOUNDED;
    this.south = latitude - along > -LATITUDES.limit ? rowPartAt(latitude - along) : -UNBOUNDED;
    this.north = latitude + along < LATITUDES.limit ? rowPartAt(latitude + along) : UNBOUNDED;
  }

  has(score: number): boolean {
    const column = columnPartOf(score);
    if (column < this.west || column > this.east) return false;
    const row = rowPartOf(score);
    return row >= this.south && row <= this.north;
  }

  /** For the scores of a cell, from `min` up to but excluding `max`: those that may be inside, if any. */
  narrow(min: number, max: number): ScoreInterval | undefined {
    const west = Math.max(columnPartOf(min), this.west);
    const east = Math.min(columnPartOf(max - 1), this.east);
    const south = Math.max(rowPartOf(min), this.south);
    const north = Math.min(rowPartOf(max - 1), this.north);
    return west > east || south > north ? undefined : new ScoreInterval(west + south, false, east + north + 1, true);
  }
}

function columnPartAt(longitude: number): number {
  return interleave(LONGITUDES.cellOf(longitude, FINEST_LEVEL), 0);
}

function rowPartAt(latitude: number): number {
  return interleave(0, LATITUDES.cellOf(latitude, FINEST_LEVEL));
}
