/**
 * Finds the members inside a shape. A grid is chosen so coarse that the center's cell and the eight around it cover the
 * shape. Each of those is one range of scores, and so is each of its quarters. A crowded cell is cut up, and the members
 * of the parts near the shape are measured.
 *
 * An unsorted search gives members in the order of the cells, so the grid and that order must be the ones Redis takes.
 */
import type { Slice } from '../../../bytes/slice.ts';
import type { Ref } from '../../../core/memory/ref.ts';
import { keyOf } from '../../../core/structures/entry.ts';
import type { LeafRun } from '../../../core/structures/tree-node.ts';
import { ScoreInterval, type Span } from '../members.ts';
import type { SortedSetValue } from '../sorted-set-value.ts';
import { Bounds } from './bounds.ts';
import { type Axis, FINEST_LEVEL, interleave, LATITUDES, LONGITUDES, type Point, pointOfScore } from './geohash.ts';
import { EARTH_RADIUS_METERS, RADIANS_PER_DEGREE, type Shape } from './sphere.ts';

const HALF_EQUATOR_METERS = 20037726.37;
/** Cells narrow towards the poles. Beyond each of these latitudes, the grid is one level coarser. */
const NARROWING_LATITUDES = [66, 80];
/** A search with a limit looks at it after this many members. */
const BATCH_SIZE = 256;
/** A cell with more members is searched by quarters. */
const MAX_READ_IN_CELL = 96;

type Step = -1 | 0 | 1;

/** Steps east and north from the center's cell. */
const VISITING_ORDER: readonly { readonly east: Step; readonly north: Step }[] = [
  { east: 0, north: 0 },
  { east: 0, north: 1 },
  { east: 0, north: -1 },
  { east: 1, north: 0 },
  { east: -1, north: 0 },
  { east: 1, north: 1 },
  { east: -1, north: 1 },
  { east: 1, north: -1 },
  { east: -1, north: -1 },
];

/** The degrees that a shape takes up along one axis. */
class Extent {
  private readonly low: number;
  private readonly high: number;

  constructor(
    private readonly axis: Axis,
    private readonly center: number,
    halfRadians: number,
  ) {
    this.low = center - halfRadians / RADIANS_PER_DEGREE;
    this.high = center + halfRadians / RADIANS_PER_DEGREE;
  }

  /** The center's cell or a neighbour, which may lie across the edge of the map. */
  cellAt(step: Step, level: number): number {
    const cell = this.axis.cellOf(this.center, level);
    return step === 0 ? cell : (cell + step) & ((1 << level) - 1);
  }

  fitsThreeCells(level: number): boolean {
    const { axis, low, high } = this;
    return !(
      axis.startOf(this.cellAt(-1, level), level) > low || axis.startOf(this.cellAt(1, level) + 1, level) < high
    );
  }

  reaches(step: Step, level: number): boolean {
    if (step === 0 || level === 1) return true;
    const edge = this.axis.startOf(this.cellAt(0, level) + Math.max(step, 0), level);
    return !(step < 0 ? edge < this.low : edge > this.high);
  }
}

function estimateLevel({ reachMeters }: Shape, { latitude }: Point): number {
  if (reachMeters === 0) return FINEST_LEVEL;
  let level = -1;
  for (const limit of NARROWING_LATITUDES) if (Math.abs(latitude) > limit) level--;
  for (let meters = reachMeters; meters < HALF_EQUATOR_METERS; meters *= 2) level++;
  return Math.min(Math.max(level, 1), FINEST_LEVEL);
}

export function coveringIntervals(center: Point, shape: Shape): ScoreInterval[] {
  const halfHeight = shape.halfHeightMeters / EARTH_RADIUS_METERS;
  const polewardLatitude = Math.abs(center.latitude) + halfHeight / RADIANS_PER_DEGREE;
  const halfWidth = shape.halfWidthMeters / EARTH_RADIUS_METERS / Math.cos(polewardLatitude * RADIANS_PER_DEGREE);
  const columns = new Extent(LONGITUDES, center.longitude, halfWidth);
  const rows = new Extent(LATITUDES, center.latitude, halfHeight);
  const estimate = estimateLevel(shape, center);
  const level =
    columns.fitsThreeCells(estimate) && rows.fitsThreeCells(estimate) ? estimate : Math.max(estimate - 1, 1);

  const side = 1 << (FINEST_LEVEL - level);
  const scoresPerCell = side * side;
  const intervals: ScoreInterval[] = [];
  for (const { east, north } of VISITING_ORDER) {
    if (!columns.reaches(east, level) || !rows.reaches(north, level)) continue;
    const min = interleave(columns.cellAt(east, level), rows.cellAt(north, level)) * scoresPerCell;
    const isRepeat = intervals.some((earlier) => earlier.min === min);
    if (!isRepeat) intervals.push(new ScoreInterval(min, false, min + scoresPerCell, true));
  }
  return intervals;
}

export interface Hit {
  /** Valid until the set changes. */
  readonly member: Slice;
  readonly score: number;
  readonly meters: number;
}

class Search {
  readonly hits: Hit[] = [];
  private readonly bounds: Bounds;

  constructor(
    private readonly set: SortedSetValue,
    private readonly center: Point,
    private readonly shape: Shape,
    private readonly limit: number,
  ) {
    this.bounds = new Bounds(center, shape);
  }

  /** Reading a listpack once is quicker than seeking each interval in it. */
  inListpack(intervals: readonly ScoreInterval[]): void {
    const inside: Hit[] = [];
    this.set.forEach((member, score) => {
      const meters = this.metersTo(score);
      if (meters !== undefined) inside.push({ member: member.sub(0), score, meters });
    });
    for (const { min, max } of intervals) {
      for (const hit of inside) if (hit.score >= min && hit.score < max && !this.isDone) this.hits.push(hit);
    }
  }

  /** For a set that is a tree. */
  inCell(min: number, max: number): void {
    const isOnMap = max <= Number.MAX_SAFE_INTEGER;
    const interval = isOnMap ? this.bounds.narrow(min, max) : new ScoreInterval(min, false, max, true);
    if (interval === undefined) return;
    const run = this.set.runBetween(interval.min, interval.max);
    if (run !== undefined) {
      this.inRun(run);
      return;
    }
    const span = this.set.spanOf(interval);
    if (span.to - span.from > MAX_READ_IN_CELL && max - min > 1 && isOnMap) this.inQuarters(min, max);
    else this.inSpan(span);
  }

  private inQuarters(min: number, max: number): void {
    for (let first = min, quarter = (max - min) / 4; first < max && !this.isDone; first += quarter) {
      this.inCell(first, first + quarter);
    }
  }

  private inSpan({ from: first, to }: Span): void {
    for (let from = first; from < to && !this.isDone; from += BATCH_SIZE) {
      this.set.forEachRun((run) => this.inRun(run), { from, to: Math.min(from + BATCH_SIZE, to) }, false);
    }
  }

  private get isDone(): boolean {
    return this.hits.length >= this.limit;
  }

  private inRun({ count, scores, entries }: LeafRun): void {
    const { arena } = this.set.record.store;
    for (let index = 0; index < count && !this.isDone; index++) {
      const score = scores[index];
      const meters = this.metersTo(score);
      if (meters !== undefined) this.hits.push({ member: keyOf(arena, entries[index] as Ref), score, meters });
    }
  }

  private metersTo(score: number): number | undefined {
    return this.bounds.has(score) ? this.shape.metersTo(this.center, pointOfScore(score)) : undefined;
  }
}

/** Stops once it has found `limit` members. */
export function search(set: SortedSetValue, center: Point, shape: Shape, limit: number): Hit[] {
  const intervals = coveringIntervals(center, shape);
  const found = new Search(set, center, shape, limit);
  if (set.table === undefined) found.inListpack(intervals);
  else for (const { min, max } of intervals) found.inCell(min, max);
  return found.hits;
}
