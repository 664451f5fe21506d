/** How two shapes lie to each other, as the OGC's Simple Features define it. */
import { crossEachOther, type Edge, isOnEdge, isSamePoint, lengthOf, meet, minus, type Vector } from './geometry.ts';
import { type Location, Polygon, type Ring } from './polygon.ts';

export type Shape = Vector | Polygon;

export const RELATIONS = {
  WITHIN: isWithin,
  CONTAINS: (a: Shape, b: Shape) => isWithin(b, a),
  INTERSECTS: intersect,
  DISJOINT: (a: Shape, b: Shape) => !intersect(a, b),
};

export type Relation = keyof typeof RELATIONS;

/** Touching is enough. */
function intersect(a: Shape, b: Shape): boolean {
  if (!(a instanceof Polygon)) return b instanceof Polygon ? b.locate(a) !== 'outside' : isSamePoint(a, b);
  if (!(b instanceof Polygon)) return a.locate(b) !== 'outside';
  if (intersect(a.edges[0].from, b) || intersect(b.edges[0].from, a)) return true;
  const [fewer, more] = a.edges.length < b.edges.length ? [a, b] : [b, a];
  return fewer.edges.some((edge) => more.edgesNear(edge).some((other) => meet(edge, other)));
}

/**
 * A polygon may touch the boundary from inside, but a point on the boundary is not within.
 *
 * If none of the outer polygon's boundary is inside the inner one, the inner one is all in or all out. If its own
 * boundary is nowhere outside either, it can be out only by filling a hole exactly.
 */
function isWithin(inner: Shape, outer: Shape): boolean {
  if (!(outer instanceof Polygon)) return !(inner instanceof Polygon) && isSamePoint(inner, outer);
  if (!(inner instanceof Polygon)) return outer.locate(inner) === 'inside';
  if (reaches(inner.edges, 'outside', outer) || reaches(outer.edges, 'inside', inner)) return false;
  const isFilled = (hole: Ring) =>
    !reaches(hole, 'outside', inner) && !reaches(inner.rings[0], 'outside', new Polygon([hole], outer.surface));
  return !outer.rings.slice(1).some(isFilled);
}

/** Whether some of these edges lie at `location`, which is not the boundary. */
function reaches(edges: Ring, location: Location, polygon: Polygon): boolean {
  // Between two places where they touch the boundary, edges stay on one side of it. So one look serves until the next.
  let last: Location = 'boundary';
  let lastEnd: Vector | undefined;
  return edges.some((edge) => {
    const met = polygon.edgesNear(edge).filter((other) => meet(edge, other));
    if (met.some((other) => crossEachOther(edge, other))) return true;
    if (met.length > 0) return middlesOf(edge, met, polygon).some((middle) => polygon.locate(middle) === location);
    if (lastEnd !== edge.from) last = polygon.locate(edge.from);
    lastEnd = edge.to;
    return last === location;
  });
}

/** A point in each of the pieces into which the ends of `others` cut an edge. */
function middlesOf(edge: Edge, others: readonly Edge[], { surface }: Polygon): Vector[] {
  const cuts = others.flatMap(({ from, to }) => [from, to]).filter((corner) => isOnEdge(edge, corner));
  const distanceTo = (point: Vector) => lengthOf(minus(point, edge.from));
  const points = [edge.from, ...cuts, edge.to].sort((a, b) => distanceTo(a) - distanceTo(b));
  return points.slice(1).map((point, index) => surface.halfway(points[index], point));
}
