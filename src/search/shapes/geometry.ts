/**
 * One geometry for the plane and the sphere.
 *
 * A point is a vector in space. A flat point (x, y) is (x, y, 1), and a place on the Earth is a unit vector. Either way,
 * the straightest line through two points is where the plane through them and the origin cuts the surface: a line in the
 * first case, and a great circle in the second. So which side of a line a point lies on is the sign of one determinant,
 * and everything else is built on that.
 */

export interface Vector {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

export interface Edge {
  readonly from: Vector;
  readonly to: Vector;
}

/** A point this near to a line, as a share of its coordinates' size, is on it. That is about what rounding loses. */
export const TOLERANCE = 4 * Number.EPSILON;

export const plus = (a: Vector, b: Vector): Vector => ({ x: a.x + b.x, y: a.y + b.y, z: a.z + b.z });
export const minus = (a: Vector, b: Vector): Vector => ({ x: a.x - b.x, y: a.y - b.y, z: a.z - b.z });
export const times = (a: Vector, factor: number): Vector => ({ x: a.x * factor, y: a.y * factor, z: a.z * factor });
export const dot = (a: Vector, b: Vector): number => a.x * b.x + a.y * b.y + a.z * b.z;
export const lengthOf = (a: Vector): number => Math.sqrt(dot(a, a));

export function cross(a: Vector, b: Vector): Vector {
  return { x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x };
}

export function isSamePoint(a: Vector, b: Vector): boolean {
  return lengthOf(minus(a, b)) <= TOLERANCE * lengthOf(a);
}

/** 1 if the point is left of the edge's line, -1 if it is right of it, and 0 if it is on it. */
export function sideOf({ from, to }: Edge, point: Vector): number {
  // Differences keep the digits that matter when the points are close together.
  const along = minus(to, from);
  const away = minus(point, from);
  const volume = dot(from, cross(along, away));
  const roundingError = TOLERANCE * (lengthOf(along) + lengthOf(away)) * Math.max(lengthOf(from), lengthOf(to));
  return Math.abs(volume) <= roundingError ? 0 : Math.sign(volume);
}

export function isOnEdge(edge: Edge, point: Vector): boolean {
  const { from, to } = edge;
  if (isSamePoint(from, point) || isSamePoint(to, point)) return true;
  return sideOf(edge, point) === 0 && dot(minus(from, point), minus(to, point)) < 0;
}

/** Whether each passes through the middle of the other. Asking for these very signs rules out the far side of a sphere. */
export function crossEachOther(a: Edge, b: Edge): boolean {
  const side = sideOf(a, b.to);
  return side !== 0 && sideOf(a, b.from) === -side && sideOf(b, a.from) === side && sideOf(b, a.to) === -side;
}

export function meet(a: Edge, b: Edge): boolean {
  return crossEachOther(a, b) || isOnEdge(a, b.from) || isOnEdge(a, b.to) || isOnEdge(b, a.from) || isOnEdge(b, a.to);
}
