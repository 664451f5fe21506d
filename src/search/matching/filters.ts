/** The matchers for fields whose index is not in the order of the ids: numbers, places and shapes. */
import { pointOfScore } from '../../types/sorted-set/geo/geohash.ts';
import { coveringIntervals } from '../../types/sorted-set/geo/search.ts';
import { circle } from '../../types/sorted-set/geo/sphere.ts';
import type { NumberIndex } from '../fields/number-index.ts';
import { overlap, type ShapeIndex } from '../fields/shape-index.ts';
import type { Deadline } from '../query/deadline.ts';
import type { Bound, CircleNode, RangeNode, ShapeNode } from '../query/syntax.ts';
import { boundsOf } from '../shapes/bounds.ts';
import { RELATIONS } from '../shapes/relations.ts';
import { END } from '../storage/column.ts';
import type { Interval } from '../storage/number-tree.ts';
import { IdList } from './id-list.ts';
import { Matcher } from './matcher.ts';
import type { Scorer } from './scorers.ts';

const PLACE_WORK = 16;
const MAX_LATITUDE = 85;

/** It answers about one document from that document's values, and lists all of its own only if it has to lead. */
export class Filter extends Matcher {
  private listed: IdList | undefined = undefined;

  constructor(
    kind: string,
    estimate: number,
    readonly matches: (id: number) => boolean,
    private readonly list: (ids: IdList) => void,
  ) {
    super(kind, estimate);
  }

  seek(target: number): number {
    if (this.listed === undefined) {
      this.listed = new IdList();
      this.list(this.listed);
      this.listed.sort();
    }
    return this.listed.seek(target);
  }

  score(scorer: Scorer): number {
    return this.weight * scorer.ofFilter();
  }
}

const double = new Float64Array(1);
const doubleBits = new BigInt64Array(double.buffer);

/** The least number that is not below a bound. `sign` -1 mirrors that. */
function closed({ value, isOpen }: Bound, sign: 1 | -1): number {
  if (!isOpen) return value;
  if (value === 0) return sign * Number.MIN_VALUE;
  double[0] = value;
  doubleBits[0] += Math.sign(value) === sign ? 1n : -1n;
  return double[0];
}

/** `accepts` holds only for numbers in the intervals. */
function numberFilter(
  kind: string,
  { values, tree }: NumberIndex,
  intervals: readonly Interval[],
  accepts: (value: number) => boolean,
): Filter {
  const matches = (id: number): boolean => {
    const first = values.firstOf(id);
    return !Number.isNaN(first) && (accepts(first) || (values.hasLongLists && values.get(id).some(accepts)));
  };
  const estimate = intervals.reduce((total, interval) => total + tree.estimate(interval), 0);
  return new Filter(kind, estimate, matches, (ids) => {
    const visit = (id: number, value: number) => accepts(value) && ids.add(id);
    for (const interval of intervals) tree.forEach(interval, visit);
  });
}

export function rangeFilter(node: RangeNode, index: NumberIndex, deadline: Deadline): Filter {
  const min = closed(node.min, 1);
  const max = closed(node.max, -1);
  return numberFilter('NUMERIC', index, [{ min, max }], (value) => {
    deadline.spend(1);
    return value >= min && value <= max;
  });
}

export function circleFilter(
  { center, radius, unitMeters }: CircleNode,
  index: NumberIndex,
  deadline: Deadline,
): Filter {
  const area = circle(radius, unitMeters);
  // The grid of geohashes ends before the poles.
  const intervals =
    Math.abs(center.latitude) > MAX_LATITUDE || !Number.isFinite(radius)
      ? [{ min: 0, max: Number.POSITIVE_INFINITY }]
      : coveringIntervals(center, area);
  return numberFilter('GEO', index, intervals, (geohash) => {
    deadline.spend(PLACE_WORK);
    return area.metersTo(center, pointOfScore(geohash)) !== undefined;
  });
}

export function shapeFilter(
  { relation, text }: ShapeNode,
  index: ShapeIndex,
  size: number,
  deadline: Deadline,
): Filter {
  const shape = index.parse(text);
  const bounds = boundsOf(shape);
  const isDisjoint = relation === 'DISJOINT';
  const matches = (id: number): boolean => {
    deadline.spend(PLACE_WORK);
    const ownBounds = index.boundsOf(id);
    if (ownBounds === undefined || !overlap(ownBounds, bounds)) return ownBounds !== undefined && isDisjoint;
    deadline.check();
    return RELATIONS[relation](index.parse(index.textOf(id)), shape);
  };
  return new Filter('GEO-SHAPE', isDisjoint ? size : index.estimateNear(bounds), matches, (ids) => {
    const visit = (id: number) => matches(id) && ids.add(id);
    if (isDisjoint) for (let id = index.nextId(0); id !== END; id = index.nextId(id + 1)) visit(id);
    else index.forEachNear(bounds, visit);
  });
}

export function listFilter(given: readonly number[]): Filter {
  const members = new Set(given);
  return new Filter(
    'ID-LIST',
    members.size,
    (id) => members.has(id),
    (ids) => {
      for (const id of members) ids.add(id);
    },
  );
}
