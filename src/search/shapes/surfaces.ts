/** The little in which the plane and the sphere differ. */
import { type Edge, lengthOf, minus, plus, times, type Vector } from './geometry.ts';

export interface Surface {
  /** Undefined if there is no such point. */
  pointAt(x: number, y: number): Vector | undefined;
  halfway(a: Vector, b: Vector): Vector;
  /** How far an edge can stray from the straight line through space between its ends. */
  bulgeOf(edge: Edge): number;
  /** A point that a polygon with this outline does not hold. */
  outsideOf(outline: readonly Edge[]): Vector;
  /** Where x or y is at its most or least, which may be in the middle of a polygon. */
  readonly extremes: readonly Vector[];
}

/** So that a product of three coordinates is still a number. */
const MAX_FLAT_COORDINATE = 1e100;
const INFINITELY_FAR_EAST: Vector = { x: 1, y: 0, z: 0 };

const FLAT: Surface = {
  pointAt: (x, y) => (Math.max(Math.abs(x), Math.abs(y)) <= MAX_FLAT_COORDINATE ? { x, y, z: 1 } : undefined),
  halfway: (a, b) => times(plus(a, b), 0.5),
  bulgeOf: () => 0,
  outsideOf: () => INFINITELY_FAR_EAST,
  extremes: [],
};

const RADIANS_PER_DEGREE = Math.PI / 180;
/** No one line leads from a point to its antipode, so the outside point must not be that of a likely one, like a centre. */
const ASKEW: Vector = { x: Math.SQRT2 / 1000, y: Math.E / 1000, z: Math.PI / 1000 };

const onSphere = (vector: Vector) => times(vector, 1 / (lengthOf(vector) || 1));
const chordOf = ({ from, to }: Edge) => lengthOf(minus(to, from));

const SPHERICAL: Surface = {
  pointAt(longitude, latitude) {
    if (!(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 360)) return undefined;
    const [east, north] = [longitude * RADIANS_PER_DEGREE, latitude * RADIANS_PER_DEGREE];
    return { x: Math.cos(north) * Math.cos(east), y: Math.cos(north) * Math.sin(east), z: Math.sin(north) };
  },
  halfway: (a, b) => onSphere(plus(a, b)),
  bulgeOf: (edge) => chordOf(edge) ** 2 / 4,
  /** An outline cuts the sphere in two. The polygon is the part on the side of the outline's centre of mass. */
  outsideOf(outline) {
    const centre = outline.map((edge) => times(plus(edge.from, edge.to), chordOf(edge))).reduce(plus);
    return onSphere(minus(ASKEW, onSphere(centre)));
  },
  extremes: [-1, 1].flatMap((sign) => [
    { x: sign, y: 0, z: 0 },
    { x: 0, y: sign, z: 0 },
  ]),
};

export const SURFACES = { FLAT, SPHERICAL };
export type CoordinateSystem = keyof typeof SURFACES;
